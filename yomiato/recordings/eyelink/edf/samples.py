"""Decode EDF samples, which are stored in long runs with one layout.

A full sample has an absolute timestamp. A delta sample has the difference from the previous sample's.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from yomiato.recordings.eyelink.edf import constants as edf
from yomiato.recordings.recording import ColumnDict

MAX_HEAD_VALUES = 8
EYE_FIELDS = edf.RAW | edf.HREF | edf.GAZE | edf.PUPIL_SIZE


@dataclass(frozen=True, eq=False)
class EdfSampleLayout:
    """The fields after a sample's timestamp."""

    size: int
    column_offsets: dict[str, int]
    run_pattern: re.Pattern[bytes]
    """Matches consecutive samples."""
    group_pattern: re.Pattern[bytes]
    """Matches one sample and the delta samples after it."""


type SampleRuns = dict[EdfSampleLayout, list[tuple[int, int]]]


def read_values_at(data: bytes, positions: np.ndarray, dtype: str) -> np.ndarray:
    """Return the value of type `dtype` that starts at each of the byte `positions`."""
    count = max(len(data) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray(count, dtype, data, strides=(1,))[positions]


def detect_sample_layout(data: bytes, position: int) -> EdfSampleLayout | None:
    """Return the layout of the sample at `position`, or None if unknown. Raise IndexError if it is truncated."""
    flags = data[position] << 8 | data[position + 1]
    if flags & edf.UNKNOWN_BITS or not (flags & EYE_FIELDS and edf.decode_eyes(flags)):
        return None
    field_flags = flags & ~(edf.FULL_TIME | edf.HALF_MS)
    layout = _build_layout(field_flags, None)
    if not flags & edf.HEAD:
        return layout
    head_type = data[position + (6 if flags & edf.FULL_TIME else 3) + layout.size]
    return _build_layout(field_flags, head_type) if head_type & 0x0F <= MAX_HEAD_VALUES else None


@lru_cache(maxsize=64)
def _build_layout(flags: int, head_type: int | None) -> EdfSampleLayout:
    eyes = edf.decode_eyes(flags)
    gaze_columns = [f"{eye}_{axis}" for eye in eyes for axis in "xy"]
    # An empty name is a 16-bit word that is not decoded.
    columns_by_flag = {
        edf.RAW: [""] * len(gaze_columns),
        edf.HREF: [""] * len(gaze_columns),
        edf.GAZE: gaze_columns,
        edf.RESOLUTION: ["", ""],
        edf.PUPIL_SIZE: [f"{eye}_pupil" for eye in eyes],
        **{flag: [""] for flag in [edf.STATUS, edf.INPUT, edf.BUTTONS]},
    }
    names = [name for flag, columns in columns_by_flag.items() if flags & flag for name in columns]
    size = 2 * len(names)
    head_pattern = b"" if head_type is None else rb"\x%02x.{%d}" % (head_type, 2 * (head_type & 0x0F))

    def build_sample_pattern(flags: int, time_size: int) -> bytes:
        low_byte = flags & 0xFF
        flags_pattern = rb"\x%02x[\x%02x\x%02x]" % (flags >> 8, low_byte, low_byte | edf.HALF_MS)
        return b"%s.{%d}%s" % (flags_pattern, time_size + size, head_pattern)

    full, delta = build_sample_pattern(flags | edf.FULL_TIME, 4), build_sample_pattern(flags, 1)
    # Every tenth sample is a full sample, and matching ten at once is twice as fast.
    ten_samples = full + delta * 9
    return EdfSampleLayout(
        size + (0 if head_type is None else 1 + 2 * (head_type & 0x0F)),
        {name: 2 * index for index, name in enumerate(names) if name},
        re.compile(b"(?:%s|%s|%s){1,1000}" % (ten_samples, delta, full), re.DOTALL),
        re.compile(b"%s|(?:%s|%s)(?:%s){0,1000}" % (ten_samples, full, delta, delta), re.DOTALL),
    )


def decode_samples(
    data: bytes, runs: SampleRuns, block_offsets: list[int], prescalers: list[float]
) -> ColumnDict:
    """Return the time, gaze and pupil columns of `runs`. `prescalers` has one value for each block."""
    if not runs:
        return {}
    offsets_by_layout = {layout: _find_sample_offsets(data, layout, spans) for layout, spans in runs.items()}
    offsets = np.sort(np.concatenate(list(offsets_by_layout.values())), kind="stable")
    flags = read_values_at(data, offsets, ">u2")
    is_full = flags & edf.FULL_TIME > 0
    columns = {"time_ms": _decode_times(data, offsets, is_full) + (flags & edf.HALF_MS > 0) / 2}
    block_lengths = np.diff(np.searchsorted(offsets, block_offsets), append=len(offsets))
    prescaler = np.repeat(prescalers, block_lengths) if len(set(prescalers)) > 1 else np.array(prescalers[:1])
    for layout, layout_offsets in offsets_by_layout.items():
        rows = np.searchsorted(offsets, layout_offsets) if len(runs) > 1 else slice(None)
        field_offsets = layout_offsets + np.where(is_full[rows], 6, 3)
        for name, column_offset in layout.column_offsets.items():
            values = read_values_at(data, field_offsets + column_offset, ">i2")
            if name not in columns:
                columns[name] = np.full(len(offsets), np.nan)
            columns[name][rows] = decode_words(values, signed=not name.endswith("pupil"))
    for name, values in columns.items():
        if name.endswith(("_x", "_y")):
            values /= prescaler
    return columns


def decode_words(words: np.ndarray, *, signed: bool = True) -> np.ndarray:
    """Convert 16-bit words to floats. If `signed`, the missing-value code becomes NaN."""
    if not signed:
        return words.astype(np.uint16).astype(float)
    words = words.astype(np.int16)
    return np.where(words == edf.MISSING, np.nan, words)


def _find_sample_offsets(data: bytes, layout: EdfSampleLayout, spans: list[tuple[int, int]]) -> np.ndarray:
    """Return the byte offset of each sample in `spans`."""
    view = memoryview(data)
    packed = b"".join([view[start:end] for start, end in spans])
    group_sizes = np.fromiter(map(len, layout.group_pattern.findall(packed)), int)
    group_offsets = group_sizes.cumsum() - group_sizes
    extra_bytes = np.where(read_values_at(packed, group_offsets, ">u2") & edf.FULL_TIME, 3, 0)
    stride = 3 + layout.size
    counts = (group_sizes - extra_bytes) // stride
    first_rows = counts.cumsum() - counts
    offsets = np.repeat(group_offsets + extra_bytes - first_rows * stride, counts)
    offsets += np.arange(0, counts.sum() * stride, stride)
    offsets[first_rows] = group_offsets
    # Convert offsets in `packed` to offsets in `data` by adding the gaps between spans.
    span_starts, span_ends = np.fromiter(chain.from_iterable(spans), int).reshape(-1, 2).T
    packed_ends = (span_ends - span_starts).cumsum()
    span_lengths = np.diff(np.searchsorted(offsets, packed_ends), prepend=0)
    return offsets + np.repeat(span_ends - packed_ends, span_lengths)


def _decode_times(data: bytes, offsets: np.ndarray, is_full: np.ndarray) -> np.ndarray:
    """Return the latest full timestamp plus the deltas since then. The first sample must be a full sample."""
    elapsed = read_values_at(data, offsets + 2, "u1").cumsum(dtype=float)
    full_rows = np.flatnonzero(is_full)
    origins = read_values_at(data, offsets[full_rows] + 2, ">u4") - elapsed[full_rows]
    return elapsed + np.repeat(origins, np.diff(full_rows, append=len(offsets)))
