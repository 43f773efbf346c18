"""Encode records as ASC, in the format of SR Research's converter."""

import re
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from yomiato.recordings.eyelink.record_order import parse_block_eyes
from yomiato.recordings.recording import ColumnDict

# For each table: its keyword, and the number of decimals of each value after the duration.
EVENT_FORMATS: dict[str, tuple[str, dict[str, int]]] = {
    "fixations": ("FIX", {"x": 1, "y": 1, "pupil": 0}),
    "saccades": (
        "SACC",
        {"start_x": 1, "start_y": 1, "end_x": 1, "end_y": 1, "amplitude_deg": 2, "peak_velocity": 0},
    ),
    "blinks": ("BLINK", {}),
}


class AscEncoder:
    """The `RecordEncoder` for ASC."""

    footer = b""

    def encode_header(self, text: str) -> bytes:
        """Return `text` as lines that start with **."""
        return "".join(f"** {line}\n" for line in text.splitlines()).encode() + b"**\n\n"

    def encode_blocks(self, blocks: pd.DataFrame) -> tuple[list[bytes], list[bytes]]:
        """Return each block's START line with its settings, and its END line."""
        start_records, end_records = [], []
        for block in blocks.itertuples():
            eyes = "\t".join(parse_block_eyes(block.eyes)).upper()
            data_types = list(compress(["SAMPLES", "EVENTS"], [block.has_samples, block.has_events]))
            lines = [
                "\t".join(["START", f"{block.start_ms:.11g} ", eyes, *data_types]),
                "PRESCALER\t1",
                "VPRESCALER\t1",
                "PUPIL\tDIAMETER" if block.pupil_unit == "diameter" else "PUPIL\tAREA",
                *(
                    f"{data_type}\tGAZE\t{eyes}\tRATE\t{block.rate_hz:7.2f}\tTRACKING\tCR\tFILTER\t2"
                    for data_type in reversed(data_types)
                ),
            ]
            start_records.append("\n".join([*lines, ""]).encode())
            end_fields = ["END", f"{block.end_ms:.11g} ", *data_types, "RES", "   .", "   .\n"]
            end_records.append("\t".join(end_fields).encode())
        return start_records, end_records

    def encode_events(self, name: str, events: pd.DataFrame) -> tuple[list[bytes], list[bytes]]:
        """Return each event's start line and end line, such as SFIX and EFIX."""
        keyword, decimals_by_column = EVENT_FORMATS[name]
        eye = pa.array(np.where(events["eye"] == "right", "R", "L"), pa.string())
        start, end, duration = (
            _format_times(events[column]) for column in ["start_ms", "end_ms", "duration_ms"]
        )
        prefix = _join_columns(keyword + " ", eye, " " * max(6 - len(keyword), 1), start)
        values = [
            _format_fixed_point(events[column].to_numpy(dtype=float), decimals)
            for column, decimals in decimals_by_column.items()
        ]
        return _encode_lines("S", prefix), _encode_lines("E", prefix, "\t", end, "\t", duration, *values)

    def encode_messages(self, timestamps: np.ndarray, bodies: list[bytes]) -> list[bytes]:
        """Return MSG lines. Continuation lines get the prefix "> ", so that none is parsed as a record."""
        return [
            b"MSG\t%.11g %s\n" % (timestamp, re.sub(rb"\r\n?|\n(?!>|[ \t]+[-\d])", b"\n> ", body))
            for timestamp, body in zip(timestamps.tolist(), bodies, strict=True)
        ]

    def encode_buttons(self, buttons: pd.DataFrame) -> list[bytes]:
        """Return BUTTON lines."""
        rows = buttons[["time_ms", "button", "pressed"]].itertuples(index=False, name=None)
        return [b"BUTTON\t%.11g\t%d\t%d\n" % row for row in rows]

    def encode_inputs(self, inputs: pd.DataFrame) -> list[bytes]:
        """Return INPUT lines."""
        rows = inputs[["time_ms", "value"]].itertuples(index=False, name=None)
        return [b"INPUT\t%.11g\t%d\n" % row for row in rows]

    def encode_samples(self, samples: ColumnDict, eyes: tuple[str, ...]) -> tuple[memoryview, np.ndarray]:
        """Return the concatenated sample lines, and their offsets."""
        cells = []
        for eye in eyes:
            x, y, pupil = samples[f"{eye}_x"], samples[f"{eye}_y"], samples[f"{eye}_pupil"]
            cells += [_format_fixed_point(values, 1) for values in [x, y, np.nan_to_num(pupil).round()]]
        status_flags = "\t...\n" if len(eyes) == 1 else "\t.....\n"
        lines = _join_columns(_format_times(samples["time_ms"]), *cells, status_flags)
        _, offsets, data = lines.buffers()
        return memoryview(data), np.frombuffer(offsets, np.int32)[: len(lines) + 1]


def _join_columns(*columns: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*columns, "")


def _encode_lines(*columns: str | pa.Array) -> list[bytes]:
    return _join_columns(*columns, "\n").cast(pa.binary()).to_pylist()


def _format_times(values: pd.Series | np.ndarray) -> pa.Array:
    times = np.asarray(values, dtype=float)
    return pa.array(times.astype(int) if (times == times.round()).all() else times.round(3)).cast(pa.string())


def _format_fixed_point(values: np.ndarray, decimals: int) -> pa.Array:
    """Format each value after a tab, with "." for NaN. Each unique value is formatted once, for speed."""
    codes, uniques = pd.factorize(values.round(decimals), use_na_sentinel=False)
    numbers = pa.array(uniques, mask=~np.isfinite(uniques)).cast(pa.decimal128(38, decimals))
    return _join_columns("\t", pc.ascii_lpad(numbers.cast(pa.string()), 7).fill_null("   .")).take(codes)
