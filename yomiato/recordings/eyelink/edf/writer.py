"""Encode records as EDF, in the tracker's format."""

import struct
from itertools import compress

import numpy as np
import pandas as pd

from yomiato.core.errors import YomiatoError
from yomiato.recordings.eyelink.edf import constants as edf
from yomiato.recordings.eyelink.edf.constants import EventType
from yomiato.recordings.eyelink.record_order import parse_block_eyes
from yomiato.recordings.recording import ColumnDict

PRESCALER = 10
FULL_TIME_INTERVAL = 10
MAX_TEXT_BYTES = 0xFFFE
SAMPLE_FIELDS = edf.GAZE | edf.PUPIL_SIZE | edf.STATUS
# The second byte of an event within a block.
IN_BLOCK = 0xC0
# The values that trackers write: fixations, saccades, blinks and messages; with time, gaze, resolution,
# pupil size and velocity.
EVENT_TYPES, EVENT_CONTENTS = 0x3640, 0xE6C0
CORNEAL_REFLECTION = 0x01210000
DEFAULT_HEADER = {
    "DATE:": "Thu Jan  1 00:00:00 1970",
    "TYPE:": "EDF_FILE BINARY EVENT SAMPLE TAGGED",
    "VERSION:": "EYELINK II 1",
    "SOURCE:": "EYELINK CL",
}


class EdfEncoder:
    """The `RecordEncoder` for EDF."""

    footer = edf.FILE_END

    def encode_header(self, text: str) -> bytes:
        """Return the header, with a default for each standard line that `text` lacks."""
        lines = [f"{key} {value}" for key, value in DEFAULT_HEADER.items() if key not in text]
        body = "".join(f"{line}\n" for line in [*lines, *text.splitlines()]).encode()
        return edf.MAGIC + b"1000FILE\n" + body.replace(edf.HEADER_END, b"ENDP\n") + edf.HEADER_END

    def encode_blocks(self, blocks: pd.DataFrame) -> tuple[list[bytes], list[bytes]]:
        """Return each block's start records and end records, for samples and events as present."""

        def encode_eyes(eye_bits: dict[str, int]) -> np.ndarray:
            flags = [sum(eye_bits[eye] for eye in parse_block_eyes(eyes)) for eyes in blocks["eyes"]]
            return np.array(flags, dtype=int)

        start_fields = {
            edf.START_TIME: blocks["start_ms"],
            edf.RATE: blocks["rate_hz"] * 0x10000,
            edf.PRESCALER: PRESCALER,
            edf.VELOCITY_PRESCALER: PRESCALER,
            edf.TRACKING: CORNEAL_REFLECTION,
            edf.PUPIL_TYPE: np.where(blocks["pupil_unit"] == "diameter", edf.DIAMETER, 1),
            edf.FILTER: 1,
        }
        sample_fields = {
            edf.PUPIL_PRESCALER: 1,
            edf.CONTENTS: encode_eyes(edf.EYE_BITS) | edf.FULL_TIME | SAMPLE_FIELDS,
        }
        event_fields = {
            edf.EVENT_TYPES: encode_eyes(edf.EVENT_BLOCK_EYE_BITS) | EVENT_TYPES,
            edf.CONTENTS: EVENT_CONTENTS,
        }
        end_fields = {edf.END_TIME: blocks["end_ms"]}
        start_pairs = zip(
            _encode_records(EventType.SAMPLES_START << 8, start_fields | sample_fields),
            _encode_records(EventType.EVENTS_START << 8 | IN_BLOCK, start_fields | event_fields),
            strict=True,
        )
        end_pairs = zip(
            _encode_records(EventType.SAMPLES_END << 8, end_fields),
            _encode_records(EventType.EVENTS_END << 8 | IN_BLOCK, end_fields),
            strict=True,
        )
        masks = blocks[["has_samples", "has_events"]].to_numpy().tolist()
        return (
            [b"".join(compress(pair, mask)) for pair, mask in zip(start_pairs, masks, strict=True)],
            [b"".join(list(compress(pair, mask))[::-1]) for pair, mask in zip(end_pairs, masks, strict=True)],
        )

    def encode_events(self, name: str, events: pd.DataFrame) -> tuple[list[bytes], list[bytes]]:
        """Return each event's start record and end record."""
        flags = np.where(events["eye"] == "right", edf.EYE_BITS["right"], edf.EYE_BITS["left"]) | IN_BLOCK
        start_fields = {edf.START_TIME: events["start_ms"]}
        end_fields = start_fields | {edf.END_TIME: events["end_ms"]}
        if name == "fixations":
            end_fields |= {
                edf.MEAN_GAZE: _encode_pair(events["x"], events["y"]),
                edf.MEAN_PUPIL: _encode_unsigned(events["pupil"]),
            }
        elif name == "saccades":
            # The format stores no amplitude, only the pixels per degree from which it is computed.
            distance_px = np.hypot(events["end_x"] - events["start_x"], events["end_y"] - events["start_y"])
            px_per_degree = distance_px / events["amplitude_deg"]
            resolution = _encode_pair(px_per_degree, px_per_degree)
            end_fields |= {
                edf.START_GAZE: _encode_pair(events["start_x"], events["start_y"]),
                edf.END_GAZE: _encode_pair(events["end_x"], events["end_y"]),
                edf.PEAK_VELOCITY: _encode_unsigned(events["peak_velocity"] * PRESCALER),
                edf.START_RESOLUTION: resolution,
                edf.END_RESOLUTION: resolution,
            }
        start_type = edf.START_TYPES[name]
        return (
            _encode_records(flags | start_type << 8, start_fields),
            _encode_records(flags | (start_type + 1) << 8, end_fields),
        )

    def encode_messages(self, timestamps: np.ndarray, bodies: list[bytes]) -> list[bytes]:
        """Return message records. Raise `YomiatoError` if a body exceeds the 16-bit length field."""
        if any(len(body) > MAX_TEXT_BYTES for body in bodies):
            message = f"An EDF file cannot hold a message of over {MAX_TEXT_BYTES:,} bytes. Shorten it."
            raise YomiatoError(message, "message-too-long")
        records = _encode_records(EventType.MESSAGE << 8, {edf.START_TIME: timestamps})
        return [
            record[:-1] + struct.pack(">BH", edf.TEXT, len(body) + 1) + body + b"\0\0"
            for record, body in zip(records, bodies, strict=True)
        ]

    def encode_buttons(self, buttons: pd.DataFrame) -> list[bytes]:
        """Return button records."""
        state = (0x100 | buttons["pressed"].to_numpy(dtype=int)) << buttons["button"].to_numpy(dtype=int) - 1
        fields = {edf.START_TIME: buttons["time_ms"], edf.BUTTON_STATE: state}
        return _encode_records(EventType.BUTTON << 8, fields)

    def encode_inputs(self, inputs: pd.DataFrame) -> list[bytes]:
        """Return input records."""
        fields = {edf.START_TIME: inputs["time_ms"], edf.INPUT_VALUE: inputs["value"]}
        return _encode_records(EventType.INPUT << 8, fields)

    def encode_samples(self, samples: ColumnDict, eyes: tuple[str, ...]) -> tuple[memoryview, np.ndarray]:
        """Return the concatenated sample records, and their offsets."""
        time = samples["time_ms"].astype(int)
        delta = np.diff(time, prepend=time[0])
        is_full = (np.arange(len(time)) % FULL_TIME_INTERVAL == 0) | (delta > 0xFF)
        words = [_encode_position(samples[f"{eye}_{axis}"]) for eye in eyes for axis in "xy"]
        words += [_encode_unsigned(samples[f"{eye}_pupil"]) for eye in eyes]
        rows = np.zeros(len(time), [("flags", ">u2"), ("time", ">u4"), ("words", ">u2", len(words) + 1)])
        flags = sum(edf.EYE_BITS[eye] for eye in eyes) | SAMPLE_FIELDS | edf.SAMPLE
        rows["flags"] = flags | is_full * edf.FULL_TIME | (samples["time_ms"] - time >= 0.5) * edf.HALF_MS
        rows["time"] = np.where(is_full, time, delta)
        for column, values in enumerate(words):
            rows["words"][:, column] = values
        # A delta sample keeps only the last of the four time bytes.
        byte_mask = np.ones((len(time), rows.itemsize), dtype=bool)
        byte_mask[:, 2:5] = is_full[:, None]
        sizes = np.where(is_full, rows.itemsize, rows.itemsize - 3)
        return rows.view(np.uint8)[byte_mask.ravel()].data, np.append(0, sizes.cumsum())


def _encode_records(flags: int | np.ndarray, fields: dict) -> list[bytes]:
    """Return one event record for each element of the first of `fields`, which maps tags to values."""
    dtype = [("flags", ">u2")]
    for tag in fields:
        dtype += [(f"tag {tag}", "u1"), (f"value {tag}", f">u{edf.get_field_size(tag)}")]
    rows = np.zeros(len(next(iter(fields.values()))), [*dtype, ("terminator", "u1")])
    rows["flags"] = flags
    for tag, values in fields.items():
        rows[f"tag {tag}"], rows[f"value {tag}"] = tag, np.asarray(values)
    return rows.view(f"V{rows.itemsize}").tolist()


def _encode_position(pixels: pd.Series | np.ndarray) -> np.ndarray:
    scaled = (np.asarray(pixels, dtype=float) * PRESCALER).round().clip(-0x7FFF, 0x7FFF)
    return np.where(np.isnan(scaled), edf.MISSING, scaled).astype(np.int16).view(np.uint16)


def _encode_pair(x: pd.Series, y: pd.Series) -> np.ndarray:
    return _encode_position(x).astype(np.uint32) << 16 | _encode_position(y)


def _encode_unsigned(values: pd.Series | np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.asarray(values, dtype=float)).round().clip(0, 0xFFFF).astype(np.uint16)
