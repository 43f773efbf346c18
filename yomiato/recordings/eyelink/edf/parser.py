"""Parse EDF files, as docs/reference/edf-format.md describes them."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from yomiato.recordings.eyelink.assemble import ParsedFile, RecordingBlock
from yomiato.recordings.eyelink.edf import constants as edf
from yomiato.recordings.eyelink.edf.constants import EventType
from yomiato.recordings.eyelink.edf.records import RecordIndex, index_records, make_record_error
from yomiato.recordings.eyelink.edf.samples import decode_samples, decode_words, read_values_at
from yomiato.recordings.recording import ColumnDict

ABSENT = -1
FIELD_SIZES = np.array([edf.get_field_size(tag) for tag in range(256)])
BLOCK_TYPES = EventType.SAMPLES_START, EventType.SAMPLES_END, EventType.EVENTS_START, EventType.EVENTS_END


class EventRecords:
    """The events of the given types, in file order. `fields[tag]` has each event's value, or ABSENT."""

    def __init__(self, path: Path, index: RecordIndex, *event_types: EventType) -> None:
        self.path = path
        offsets = (offset for event_type in event_types for offset in index.event_offsets[event_type])
        self.offsets = np.array(sorted(offsets), dtype=int)
        self.flags = read_values_at(index.data, self.offsets, ">u2").astype(int)
        self.fields: dict[int, np.ndarray] = defaultdict(lambda: np.full(len(self.offsets), ABSENT))
        # Each iteration decodes the next field of all events at once.
        rows, positions = np.arange(len(self.offsets)), self.offsets + 2
        while len(rows):
            tags = read_values_at(index.data, positions, "u1")
            has_field = (tags != 0) & (tags != edf.TEXT)
            rows, positions, tags = rows[has_field], positions[has_field], tags[has_field]
            for tag in set(tags.tobytes()):
                has_tag = tags == tag
                values = read_values_at(index.data, positions[has_tag] + 1, f">u{FIELD_SIZES[tag]}")
                self.fields[tag][rows[has_tag]] = values
            positions = positions + 1 + FIELD_SIZES[tags]

    def require_valid(self, is_valid: np.ndarray, description: str) -> None:
        """Raise `YomiatoError` for the first event for which `is_valid` is False."""
        if not is_valid.all():
            raise make_record_error(self.path, self.offsets[is_valid.argmin()], description)

    def require_field(self, tag: int) -> np.ndarray:
        """Return the field `tag`. Raise `YomiatoError` if an event lacks it."""
        self.require_valid(self.fields[tag] != ABSENT, f"an event without the field {tag:#04x}")
        return self.fields[tag]

    def decode_scalar(self, tag: int) -> np.ndarray:
        """Return the field `tag` as floats, NaN if absent."""
        values = self.fields[tag]
        return np.where(values == ABSENT, np.nan, values)

    def decode_pair(self, tag: int) -> np.ndarray:
        """Return the two signed 16-bit halves of the field `tag` as rows of floats, NaN if absent."""
        values = self.fields[tag]
        return np.where(values == ABSENT, np.nan, decode_words(np.array([values >> 16, values])))


def parse_edf(path: Path, data: bytes) -> ParsedFile:
    """Parse `data`, the contents of `path`. Samples are decoded on demand."""
    index = index_records(path, data)
    select_events = partial(EventRecords, path, index)
    blocks, block_offsets = _parse_blocks(select_events(*BLOCK_TYPES))
    for spans in index.sample_runs.values():
        if not block_offsets or spans[0][0] < block_offsets[0]:
            raise make_record_error(path, spans[0][0], "a sample before the start of recording")
    inputs = select_events(EventType.INPUT)
    timestamps = select_events(EventType.MESSAGE).require_field(edf.START_TIME)
    # The tracker can write its settings messages after a message with a later timestamp.
    order = np.argsort(timestamps, kind="stable")
    events = {
        name: _parse_eye_events(
            name, select_events(start_type, EventType(start_type + 1)), blocks, block_offsets
        )
        for name, start_type in edf.START_TYPES.items()
    }
    events["blinks"] = _merge_blinks(events["blinks"], events["saccades"])
    prescalers = [block.prescaler for block in blocks]
    parsed = ParsedFile(
        path,
        index.header,
        blocks,
        events,
        timestamps[order].tolist(),
        [index.message_bodies[row] for row in order.tolist()],
        _parse_buttons(select_events(EventType.BUTTON)),
        {"time_ms": inputs.require_field(edf.START_TIME), "value": inputs.require_field(edf.INPUT_VALUE)},
        partial(decode_samples, index.data, index.sample_runs, block_offsets, prescalers),
    )
    if index.truncation_offset is not None:
        message = f"the file is truncated at byte {index.truncation_offset}. All complete records were read."
        parsed.add_warning("cut-short", message)
    return parsed


def _parse_blocks(records: EventRecords) -> tuple[list[RecordingBlock], list[int]]:
    """Return the blocks and their byte offsets. A block's samples and events have separate start and end records."""
    blocks: list[RecordingBlock] = []
    offsets = []
    for row, flags in enumerate(records.flags.tolist()):
        event_type = flags >> 8 & 0x3F
        fields = defaultdict(
            lambda: ABSENT, {tag: int(values[row]) for tag, values in records.fields.items()}
        )
        if event_type in {EventType.SAMPLES_END, EventType.EVENTS_END}:
            if blocks and fields[edf.END_TIME] >= blocks[-1].start_ms:
                blocks[-1].end_ms = fields[edf.END_TIME]
            continue
        starts_samples = event_type == EventType.SAMPLES_START
        eye_flags = max(fields[edf.CONTENTS if starts_samples else edf.EVENT_TYPES], 0)
        eyes = edf.decode_eyes(eye_flags, edf.EYE_BITS if starts_samples else edf.EVENT_BLOCK_EYE_BITS)
        if not eyes or min(fields[edf.RATE], fields[edf.PRESCALER]) <= 0 or fields[edf.START_TIME] == ABSENT:
            raise make_record_error(records.path, records.offsets[row], "a block's start record")
        attribute = "has_samples" if starts_samples else "has_events"
        if not blocks or getattr(blocks[-1], attribute) or not np.isnan(blocks[-1].end_ms):
            blocks.append(RecordingBlock(fields[edf.START_TIME], eyes, prescaler=fields[edf.PRESCALER]))
            blocks[-1].rate_hz = fields[edf.RATE] / 0x10000
            blocks[-1].pupil_unit = "diameter" if fields[edf.PUPIL_TYPE] == edf.DIAMETER else "area"
            offsets.append(int(records.offsets[row]))
        setattr(blocks[-1], attribute, True)
    return blocks, offsets


def _parse_eye_events(
    name: str, records: EventRecords, blocks: list[RecordingBlock], block_offsets: list[int]
) -> ColumnDict:
    """Return one row for each end record. `records` has the start and end records of the table `name`."""
    eye = records.flags & 0xC000
    is_right = eye == edf.EYE_BITS["right"]
    records.require_valid(is_right | (eye == edf.EYE_BITS["left"]), "an event without exactly one eye")
    records.require_valid(np.full(len(eye), bool(blocks)), "an event outside any block")
    block_index = np.maximum(np.searchsorted(block_offsets, records.offsets) - 1, 0)
    prescaler = np.array([block.prescaler for block in blocks])[block_index]
    sample_ms = 1000 / np.array([block.rate_hz for block in blocks])[block_index]
    start, end = records.decode_scalar(edf.START_TIME), records.decode_scalar(edf.END_TIME)
    is_end = records.flags >> 8 & 0x3F == edf.START_TYPES[name] + 1
    # After a blink, an end record's start time can be too late. The start record's, if there is one, is correct.
    order = np.argsort(eye, kind="stable")
    previous, current = order[:-1], order[1:]
    is_paired = ~is_end[previous] & is_end[current]
    is_paired &= (eye[previous] == eye[current]) & (block_index[previous] == block_index[current])
    start[current[is_paired]] = start[previous[is_paired]]
    columns = {"is_right": is_right, "start_ms": start, "end_ms": end, "duration_ms": end - start + sample_ms}
    if name == "fixations":
        columns["x"], columns["y"] = records.decode_pair(edf.MEAN_GAZE) / prescaler
        columns["pupil"] = records.decode_scalar(edf.MEAN_PUPIL)
    elif name == "saccades":
        source, target = records.decode_pair(edf.START_GAZE), records.decode_pair(edf.END_GAZE)
        columns["start_x"], columns["start_y"] = source / prescaler
        columns["end_x"], columns["end_y"] = target / prescaler
        resolution = (records.decode_pair(edf.START_RESOLUTION) + records.decode_pair(edf.END_RESOLUTION)) / 2
        columns["amplitude_deg"] = np.hypot(*(target - source) / np.where(resolution > 0, resolution, np.nan))
        columns["peak_velocity"] = records.decode_scalar(edf.PEAK_VELOCITY) / prescaler
    return {column: values[is_end] for column, values in columns.items()}


def _merge_blinks(blinks: ColumnDict, saccades: ColumnDict) -> ColumnDict:
    """Merge the blinks within one saccade, between which the pupil was detected only briefly."""
    order = np.lexsort((blinks["start_ms"], blinks["is_right"]))
    is_right, start, end, duration = (
        blinks[column][order] for column in ["is_right", "start_ms", "end_ms", "duration_ms"]
    )
    is_continuation = np.zeros(len(order), dtype=bool)
    for eye in (False, True):
        saccade_mask = saccades["is_right"] == eye
        started_count = np.searchsorted(np.sort(saccades["start_ms"][saccade_mask]), start[:-1], "right")
        ended_count = np.searchsorted(np.sort(saccades["end_ms"][saccade_mask]), end[1:])
        is_continuation[1:] |= (started_count > ended_count) & (is_right[:-1] == eye) & (is_right[1:] == eye)
    is_first, is_last = ~is_continuation, ~np.roll(is_continuation, -1)
    return {
        "is_right": is_right[is_first],
        "start_ms": start[is_first],
        "end_ms": end[is_last],
        "duration_ms": duration[is_last] + start[is_last] - start[is_first],
    }


def _parse_buttons(records: EventRecords) -> ColumnDict:
    """Return one row for each change. The state's high byte marks changed buttons, its low byte pressed ones."""
    state = records.require_field(edf.BUTTON_STATE)
    row, bit = np.nonzero(state[:, None] >> 8 + np.arange(8) & 1)
    return {
        "time_ms": records.require_field(edf.START_TIME)[row],
        "button": bit + 1,
        "pressed": state[row] >> bit & 1,
    }
