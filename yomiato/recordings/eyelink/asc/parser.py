"""Parse ASC files.

Nearly every line is a sample. The first pass finds the other lines without parsing the samples. The second
pass, which runs only on demand, parses the byte ranges between them.
"""

import codecs
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.recordings.eyelink.asc.samples import (
    AscSampleLayout,
    parse_number_lines,
    read_asc_samples,
    scale_to_pixels,
)
from yomiato.recordings.eyelink.assemble import (
    MAX_RECORDS,
    ParsedFile,
    RecordingBlock,
    make_record_limit_error,
)
from yomiato.recordings.recording import EYES, TABLE_SCHEMAS, ColumnDict

CHUNK_BYTES = 1 << 18
MAX_LINE_BYTES = 100_000_000

# For each end event: its table, and the number of head-referenced values after the duration under EVENTS HREF.
EVENT_KEYWORDS = {b"EFIX": ("fixations", 3), b"ESACC": ("saccades", 6), b"EBLINK": ("blinks", 0)}
IGNORED_KEYWORDS = {b"SFIX", b"SSACC", b"SBLINK", b"FIXUPDATE", b"VPRESCALER", b"STARTPARSE", b"ENDPARSE"}
BLOCK_KEYWORDS = {b"START", b"END", b"SAMPLES", b"EVENTS", b"PUPIL", b"PRESCALER"}
COMMENT_PREFIXES = b"#", b";", b"/"
MESSAGE_LINE = re.compile(rb"MSG[ \t]+(\d{1,10}(?:\.\d*)?)(?:[ \t](.*)|\r?)", re.DOTALL)
POSITION_PREFIXES = {b"GAZE": "", b"HREF": "href_", b"PUPIL": "raw_"}


@dataclass
class AscBlock(RecordingBlock):
    """A block, with the byte offset of its START line and the format of its lines."""

    offset: int = 0
    has_href_events: bool = False
    position_type: bytes = b"GAZE"

    def get_sample_layout(self) -> AscSampleLayout:
        """Return the layout of the block's sample lines."""
        prefix = POSITION_PREFIXES[self.position_type]
        names = (f"{eye}_{name}" for eye in self.eyes for name in [f"{prefix}x", f"{prefix}y", "pupil"])
        return AscSampleLayout(("time_ms", *names), self.prescaler)


class AscParser:
    """A parser of one file. A `row` is an index into `lines`, which holds the lines that are not samples."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self.file = path, file
        self.problems: list[Problem] = []
        self.header_lines: list[bytes] = []
        self.blocks: list[AscBlock] = []
        self.message_timestamps: list[float] = []
        self.message_lines: list[list[bytes]] = []
        self.rows_by_keyword: dict[bytes, list[int]] = {
            keyword: [] for keyword in [*EVENT_KEYWORDS, b"BUTTON", b"INPUT"]
        }
        self.damaged_rows: list[int] = []
        self.lines, self.line_starts, self.total_line_count = _find_non_sample_lines(path, file)
        self.file_size = file.tell()
        self.line_ends = self.line_starts + np.fromiter(map(len, self.lines), int, len(self.lines)) + 1

    def parse_file(self) -> ParsedFile:
        """Parse all records except samples. The file must stay open until the samples have been read."""
        self._drop_truncated_line()
        self._classify_lines()
        has_records = self.blocks or self.message_timestamps or self.rows_by_keyword[b"EFIX"]
        if not (has_records or b"EYELINK" in b"".join(self.header_lines)):
            message = (
                "not an EyeLink recording: it has no START, MSG or EFIX line. "
                "Use the EDF file, or an ASC file that was converted with its events."
            )
            raise YomiatoError(message, "not-a-recording", Location(self.path))
        events = {name: self._parse_events(keyword) for keyword, (name, _) in EVENT_KEYWORDS.items()}
        buttons = self._parse_integer_records(b"BUTTON", "buttons")
        inputs = self._parse_integer_records(b"INPUT", "inputs")
        if self.damaged_rows:
            message = f"damaged or unknown lines were skipped: {len(self.damaged_rows)}. This is the first."
            self._add_warning("damaged-line", message, self._find_line_number(min(self.damaged_rows)))
        return ParsedFile(
            self.path,
            b"\n".join(self.header_lines),
            list(self.blocks),
            events,
            self.message_timestamps,
            [b"\n".join(lines) for lines in self.message_lines],
            buttons,
            inputs,
            self._read_samples,
            self.problems,
        )

    def _add_warning(self, code: str, message: str, line_number: int | None = None) -> None:
        self.problems.append(Problem(code, Location(self.path, line=line_number), message, "warning"))

    def _drop_truncated_line(self) -> None:
        """Drop an unterminated last line in a block with no END, since it may have lost digits."""
        self.file.seek(max(self.file_size - 4096, 0))
        last_line = self.file.read().rpartition(b"\n")[2]
        boundaries = (line for line in reversed(self.lines) if line.startswith((b"START", b"END")))
        if last_line and next(boundaries, b"").startswith(b"START"):
            self.file_size -= len(last_line)
            if self.line_ends[-1] > self.file_size:
                self.file_size = self.line_starts[-1]
                self.lines = self.lines[:-1]
                self.line_starts, self.line_ends = self.line_starts[:-1], self.line_ends[:-1]

    def _classify_lines(self) -> None:
        message_row = -2
        for row, line in enumerate(self.lines):
            words = line.split(None, 1)
            keyword = words[0] if words else b""
            if keyword in IGNORED_KEYWORDS:
                continue
            if keyword in self.rows_by_keyword:
                self.rows_by_keyword[keyword].append(row)
            elif keyword == b"MSG" and (match := MESSAGE_LINE.fullmatch(line.strip())):
                self.message_timestamps.append(float(match[1]))
                self.message_lines.append([match[2] or b""])
                message_row = row
            elif keyword.startswith(b"**"):
                self.header_lines.append(line.strip()[2:].strip())
            elif line.startswith(COMMENT_PREFIXES) or (
                keyword in BLOCK_KEYWORDS and self._parse_block_line(row, *line.split())
            ):
                continue
            elif (
                message_row == row - 1
                and keyword not in {b"MSG", *BLOCK_KEYWORDS}
                and self.line_starts[row] == self.line_ends[row - 1]
            ):
                self.message_lines[-1].append(line.rstrip())
                message_row = row
            elif keyword and not keyword.startswith(b">>>"):
                self.damaged_rows.append(row)

    def _parse_block_line(self, row: int, keyword: bytes, *fields: bytes) -> bool:
        """Apply a line that starts, describes or ends a block. Return whether it is valid."""
        eyes = tuple(eye for eye in EYES if eye.upper().encode() in fields)
        number = _parse_number(fields[0]) if fields else math.nan
        if keyword == b"START":
            if not (eyes and number >= 0):
                return False
            has_samples, has_events = b"SAMPLES" in fields, b"EVENTS" in fields
            self.blocks.append(AscBlock(number, eyes, has_samples, has_events, offset=self.line_starts[row]))
            return True
        if not (self.blocks and fields):
            return False
        block = self.blocks[-1]
        if keyword == b"END" and number >= block.start_ms and math.isnan(block.end_ms):
            block.end_ms = number
        elif keyword == b"PRESCALER" and number > 0:
            block.prescaler = number
        elif keyword == b"PUPIL" and fields[0] in {b"AREA", b"DIAMETER"}:
            block.pupil_unit = fields[0].decode().lower()
        elif keyword in {b"SAMPLES", b"EVENTS"} and fields[0] in POSITION_PREFIXES:
            if b"RATE" in fields[:-1] and (rate_hz := _parse_number(fields[fields.index(b"RATE") + 1])) > 0:
                block.rate_hz = rate_hz
            if keyword == b"EVENTS":
                block.has_events, block.has_href_events = True, fields[0] == b"HREF"
            else:
                block.has_samples, block.position_type, block.eyes = True, fields[0], eyes or block.eyes
        else:
            return False
        return True

    def _parse_events(self, keyword: bytes) -> ColumnDict:
        name, href_count = EVENT_KEYWORDS[keyword]
        column_names = [column for column, dtype in TABLE_SCHEMAS[name].items() if dtype is float]
        rows = np.array(self.rows_by_keyword[keyword], dtype=int)
        lines = [self.lines[row].lstrip()[len(keyword) :].lstrip() for row in self.rows_by_keyword[keyword]]
        eyes = np.array([line[:1] for line in lines], dtype="S1")
        lines = [line[1:] for line in lines]
        # An event before the first block has index -1, which selects the appended default.
        block_index = np.searchsorted([block.offset for block in self.blocks], self.line_starts[rows]) - 1
        is_href = np.array([block.has_href_events for block in self.blocks] + [False])[block_index]
        prescaler = np.array([block.prescaler for block in self.blocks] + [1])[block_index]
        values, is_valid = parse_number_lines(lines, len(column_names))
        if is_href.any():
            href_values, is_valid_href = parse_number_lines(lines, len(column_names) + href_count)
            values[is_href, 3:] = href_values[is_href, 3 + href_count :]
            is_valid[is_href] = is_valid_href[is_href]
        is_valid &= (eyes == b"L") | (eyes == b"R")
        self.damaged_rows += rows[~is_valid].tolist()
        columns = dict(zip(column_names, values[is_valid].T, strict=True))
        scale_to_pixels(columns, prescaler[is_valid])
        return columns | {"is_right": eyes[is_valid] == b"R"}

    def _parse_integer_records(self, keyword: bytes, name: str) -> ColumnDict:
        rows = self.rows_by_keyword[keyword]
        lines = [self.lines[row].lstrip()[len(keyword) :] for row in rows]
        values, is_valid = parse_number_lines(lines, len(TABLE_SCHEMAS[name]))
        is_valid &= (abs(values) < 2**32).all(axis=1)
        self.damaged_rows += np.array(rows, dtype=int)[~is_valid].tolist()
        return dict(zip(TABLE_SCHEMAS[name], values[is_valid].T, strict=True))

    def _find_line_number(self, row: int) -> int:
        self.file.seek(0)
        chunk_sizes = np.diff([*range(0, self.line_starts[row], CHUNK_BYTES), self.line_starts[row]])
        return 1 + sum(self.file.read(size).count(b"\n") for size in chunk_sizes)

    def _read_samples(self) -> ColumnDict:
        starts, ends = np.append(0, self.line_ends), np.append(self.line_starts, self.file_size)
        starts, ends = starts[starts < ends], ends[starts < ends]
        block_indexes = np.searchsorted([block.offset for block in self.blocks], starts) - 1
        layouts = [block.get_sample_layout() for block in self.blocks]
        ranges = [
            (start, end, layouts[index])
            for start, end, index in zip(starts.tolist(), ends.tolist(), block_indexes.tolist(), strict=True)
            if index >= 0
        ]
        columns, damaged_count = read_asc_samples(self.file, ranges, self.total_line_count - len(self.lines))
        if len(ranges) < len(starts):
            message = "samples before the first START line were skipped, since their columns are unknown."
            self._add_warning("damaged-line", message)
        if damaged_count:
            self._add_warning("damaged-line", f"damaged samples were skipped: {damaged_count}.")
        if any(block.position_type != b"GAZE" for block in self.blocks):
            message = "the samples are not in pixels, so x and y are missing. Read the EDF file instead."
            self._add_warning("not-pixels", message)
        return columns


def _find_non_sample_lines(path: Path, file: BinaryIO) -> tuple[list[bytes], np.ndarray, int]:
    """Return the lines that do not start with a digit, their byte offsets, and the file's total line count."""
    lines: list[bytes] = []
    offsets = [np.empty(0, dtype=int)]
    chunk_offset, line_count = 0, 1
    while chunk := file.read(CHUNK_BYTES):
        chunk += (line_remainder := file.readline(MAX_LINE_BYTES))
        if len(line_remainder) == MAX_LINE_BYTES:
            message = (
                f"a line is over the limit of {MAX_LINE_BYTES / 1e6:.0f} MB. Convert the EDF file again."
            )
            raise YomiatoError(message, "line-too-long", Location(path))
        codes = np.frombuffer(chunk, np.uint8)
        is_start = codes - ord("0") > 9
        is_line_end = codes == ord("\n")
        is_start[1:] &= is_line_end[:-1]
        line_count += int(np.count_nonzero(is_line_end))
        starts = is_start.nonzero()[0]
        if len(lines) + len(starts) > MAX_RECORDS:
            raise make_record_limit_error(path)
        terminated = chunk if chunk.endswith(b"\n") else chunk + b"\n"
        lines += [terminated[start : terminated.index(b"\n", start)] for start in starts.tolist()]
        offsets.append(starts + chunk_offset)
        chunk_offset += len(chunk)
    if lines and lines[0].startswith(codecs.BOM_UTF8):
        lines[0] = lines[0].replace(codecs.BOM_UTF8, b"   ", 1)
    return lines, np.concatenate(offsets), line_count


def _parse_number(word: bytes) -> float:
    return float(word) if re.fullmatch(rb"\d{1,10}(\.\d*)?", word) else math.nan
