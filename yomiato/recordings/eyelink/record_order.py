"""Write records in the tracker's order, which is the same in ASC and EDF."""

from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO, Protocol

import numpy as np
import pandas as pd

from yomiato.recordings.eyelink.message_parser import TIME_OFFSET
from yomiato.recordings.recording import EYES, TABLE_SCHEMAS, ColumnDict, Recording

# The rank of records with equal timestamps. ADJACENT_END is a block's end at the next block's start time.
ADJACENT_END, MESSAGE, BLOCK_START, EVENT_START, SAMPLE, EVENT_END, BLOCK_END = range(7)


class RecordEncoder(Protocol):
    """A file format's encoding of each record type. Each table has all the columns of its schema."""

    footer: bytes

    def encode_header(self, text: str) -> bytes:
        """Return the file's header."""

    def encode_blocks(self, blocks: pd.DataFrame) -> tuple[list[bytes], list[bytes]]:
        """Return the start records and the end records of `blocks`."""

    def encode_events(self, name: str, events: pd.DataFrame) -> tuple[list[bytes], list[bytes]]:
        """Return the start records and the end records of `events`, which is the table `name`."""

    def encode_messages(self, timestamps: np.ndarray, bodies: list[bytes]) -> list[bytes]:
        """Return one record for each message."""

    def encode_buttons(self, buttons: pd.DataFrame) -> list[bytes]:
        """Return one record for each button change."""

    def encode_inputs(self, inputs: pd.DataFrame) -> list[bytes]:
        """Return one record for each input port value."""

    def encode_samples(self, samples: ColumnDict, eyes: tuple[str, ...]) -> tuple[memoryview, np.ndarray]:
        """Return the concatenated sample records, and the offset of each followed by the total length."""


def parse_block_eyes(eyes: str) -> tuple[str, ...]:
    """Convert a value of the `eyes` column to a tuple of eye names."""
    return EYES if eyes == "both" else (eyes,)


def write_records(recording: Recording, encoder: RecordEncoder, file: BinaryIO) -> None:
    """Write `recording` to `file`, interleaving the samples and the other records by time."""
    blocks = _get_complete_table(recording, "blocks").sort_values("start_ms")
    samples = {name: column.to_numpy(dtype=float) for name, column in recording.samples.items()}
    sample_times = samples["time_ms"]
    block_bounds = np.append(np.searchsorted(sample_times, blocks["start_ms"]), len(sample_times))
    blocks["has_samples"] = np.diff(block_bounds) > 0
    blocks["has_events"] = len(recording.fixations) > 0 or not len(sample_times)

    groups = list(_encode_record_groups(recording, blocks, encoder))
    times = np.concatenate([np.asarray(times, dtype=float) for times, _, _ in groups])
    ranks = np.concatenate([np.broadcast_to(rank, len(records)) for _, rank, records in groups])
    records = [record for _, _, group in groups for record in group]
    order = np.lexsort((ranks, times))
    next_sample = np.where(
        ranks < SAMPLE, np.searchsorted(sample_times, times), np.searchsorted(sample_times, times, "right")
    )

    file.write(encoder.encode_header(recording.header))
    written_count = 0
    for (start, stop), eyes in zip(pairwise(block_bounds), blocks["eyes"], strict=True):
        if start == stop:
            continue
        block_samples = {name: values[start:stop] for name, values in samples.items()}
        data, offsets = encoder.encode_samples(block_samples, parse_block_eyes(eyes))
        record_indexes = order[written_count : np.searchsorted(next_sample[order], stop)]
        insertion_offsets = offsets[np.maximum(next_sample[record_indexes] - start, 0)]
        position = 0
        for index, offset in zip(record_indexes.tolist(), insertion_offsets.tolist(), strict=True):
            file.write(data[position:offset])
            file.write(records[index])
            position = offset
        file.write(data[position : offsets[-1]])
        written_count += len(record_indexes)
    file.writelines(records[index] for index in order[written_count:])
    file.write(encoder.footer)


def _encode_record_groups(
    recording: Recording, blocks: pd.DataFrame, encoder: RecordEncoder
) -> Iterator[tuple[pd.Series | np.ndarray, int | np.ndarray, list[bytes]]]:
    """Yield the timestamps, ranks and encoded records of each record type except samples."""
    start_records, end_records = encoder.encode_blocks(blocks)
    yield blocks["start_ms"], BLOCK_START, start_records
    is_adjacent = blocks["end_ms"] == blocks["start_ms"].shift(-1)
    yield blocks["end_ms"], np.where(is_adjacent, ADJACENT_END, BLOCK_END), end_records
    # A blink is nested in its saccade, so the end records are in the reverse order of the start records.
    events = {name: _get_complete_table(recording, name) for name in ["fixations", "saccades", "blinks"]}
    encoded = {name: encoder.encode_events(name, table) for name, table in events.items()}
    for name in events:
        yield events[name]["start_ms"], EVENT_START, encoded[name][0]
    for name in reversed(events):
        yield events[name]["end_ms"], EVENT_END, encoded[name][1]
    messages = _get_complete_table(recording, "messages")
    offsets = messages["offset_ms"].fillna(0).to_numpy(dtype=int)
    timestamps = messages["time_ms"].to_numpy(dtype=float) + offsets
    bodies = list(map(_encode_message_body, offsets, messages["text"].tolist()))
    yield timestamps, MESSAGE, encoder.encode_messages(timestamps, bodies)
    yield recording.buttons["time_ms"], EVENT_START, encoder.encode_buttons(recording.buttons)
    yield recording.inputs["time_ms"], EVENT_START, encoder.encode_inputs(recording.inputs)


def _encode_message_body(offset: int, text: str) -> bytes:
    """Prefix `offset`, even if 0 when `text` starts with a number, which would otherwise be read as the offset."""
    body = text.encode().strip()
    return b"%d %s" % (offset, body) if offset or TIME_OFFSET.match(body) else body


def _get_complete_table(recording: Recording, name: str) -> pd.DataFrame:
    """Return the table `name`, with NaN for any column of its schema that it lacks."""
    return getattr(recording, name).reindex(columns=list(TABLE_SCHEMAS[name]))
