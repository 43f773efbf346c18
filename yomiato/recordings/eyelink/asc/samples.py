"""Parse the numeric lines of an ASC file into columns."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from yomiato.recordings.recording import ColumnDict

CHUNK_BYTES = 1 << 19
MAX_THREADS = 4
NUMBER_PATTERN = r"^([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?|\.)$"
PIXEL_COLUMN = re.compile("((left|right|start|end)_)?[xy]")


class AscSampleLayout(NamedTuple):
    """The leading columns of a block's sample lines, and the number of position units per pixel."""

    column_names: tuple[str, ...]
    prescaler: float


type SampleRange = tuple[int, int, AscSampleLayout]
"""The start and end byte offsets of consecutive sample lines, and their layout."""


def parse_number_lines(lines: list[bytes], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first `count` numbers of each line (NaN for "."), and whether the line has that many."""
    words = pc.ascii_split_whitespace(
        pc.ascii_trim_whitespace(pa.array(lines, pa.binary()).view(pa.string()))
    )
    offsets = words.offsets.to_numpy()
    is_valid = np.diff(offsets) >= count
    cells = words.values.take((offsets[:-1][is_valid, None] + np.arange(count)).ravel())
    values = np.full((len(lines), count), np.nan)
    try:
        values[is_valid] = _parse_floats(cells).reshape(-1, count)
    except pa.ArrowInvalid:
        is_number = pc.match_substring_regex(cells.view(pa.binary()), NUMBER_PATTERN)
        values[is_valid] = _parse_floats(pc.if_else(is_number, cells, "inf")).reshape(-1, count)
    is_valid &= ~np.isinf(values).any(axis=1)
    return values, is_valid


def _parse_floats(cells: pa.Array) -> np.ndarray:
    return pc.if_else(pc.equal(cells, "."), "nan", cells).cast(pa.float64()).to_numpy()


def scale_to_pixels(columns: ColumnDict, prescaler: float | np.ndarray) -> None:
    """Replace each gaze position column in `columns` by its values divided by `prescaler`."""
    for name in filter(PIXEL_COLUMN.fullmatch, columns):
        columns[name] = columns[name] / prescaler


def read_asc_samples(file: BinaryIO, ranges: Iterable[SampleRange], max_count: int) -> tuple[ColumnDict, int]:
    """Return the columns of up to `max_count` sample lines, and the number of damaged lines skipped."""
    columns: ColumnDict = defaultdict(lambda: np.full(max_count, np.nan))
    row_count = damaged_count = 0
    for chunk_columns, chunk_damaged_count in _parse_chunks(_iter_chunks(file, ranges)):
        for name, values in chunk_columns.items():
            columns[name][row_count : row_count + len(values)] = values
        row_count += len(chunk_columns["time_ms"])
        damaged_count += chunk_damaged_count
    return {name: values[:row_count] for name, values in columns.items()}, damaged_count


def _iter_chunks(file: BinaryIO, ranges: Iterable[SampleRange]) -> Iterator[tuple[bytes, AscSampleLayout]]:
    """Yield the text of `ranges` in chunks of complete lines with one layout."""
    parts: list[bytes] = []
    chunk_size, chunk_layout = 0, None
    for start, end, layout in ranges:
        file.seek(start)
        while start < end and (text := file.read(min(end - start, CHUNK_BYTES))):
            if chunk_layout and (chunk_layout != layout or chunk_size >= CHUNK_BYTES):
                yield b"".join(parts), chunk_layout
                parts, chunk_size = [], 0
            if start + len(text) < end and not text.endswith(b"\n"):
                text += file.readline()
            parts.append(text)
            chunk_size, start, chunk_layout = chunk_size + len(text), start + len(text), layout
    if chunk_layout:
        yield b"".join(parts), chunk_layout


def _parse_chunks(chunks: Iterator[tuple[bytes, AscSampleLayout]]) -> Iterator[tuple[ColumnDict, int]]:
    """Parse `chunks` in threads, since Arrow releases the GIL. The queue is bounded to limit memory."""
    thread_count = min(MAX_THREADS, pa.cpu_count())
    with ThreadPoolExecutor(thread_count) as pool:
        futures: deque[Future] = deque()
        for chunk in chunks:
            futures.append(pool.submit(_parse_chunk, *chunk))
            if len(futures) > thread_count:
                yield futures.popleft().result()
        yield from (future.result() for future in futures)


def _parse_chunk(text: bytes, layout: AscSampleLayout) -> tuple[ColumnDict, int]:
    column_count = len(layout.column_names)
    try:
        values, damaged_count = _parse_tab_separated(text, column_count), 0
    except (pa.ArrowInvalid, KeyError):
        rows, is_valid = parse_number_lines(text.removesuffix(b"\n").split(b"\n"), column_count)
        values, damaged_count = list(rows[is_valid].T), int((~is_valid).sum())
    columns = dict(zip(layout.column_names, values, strict=True))
    if layout.prescaler != 1:
        scale_to_pixels(columns, layout.prescaler)
    return columns, damaged_count


def _parse_tab_separated(text: bytes, column_count: int) -> list[np.ndarray]:
    """Parse lines that all have the same number of tabs. This is the fast path."""
    names = [f"f{index}" for index in range(column_count)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=len(text) + 1),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.float64()),
            include_columns=names,
            null_values=[" " * space_count + "." for space_count in range(8)],
        ),
    )
    columns = [column.to_numpy() for column in table.columns]
    line_count = np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    if len(table) != line_count or any(np.isinf(column).any() for column in columns):
        raise pa.ArrowInvalid("a line contains a bare carriage return or an infinite number")
    return columns
