"""Find the byte offset of each record in an EDF file, without decoding it."""

import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import MAX_EXPANSION_RATIO
from yomiato.recordings.eyelink.assemble import MAX_RECORDS, make_record_limit_error
from yomiato.recordings.eyelink.edf import constants as edf
from yomiato.recordings.eyelink.edf.samples import EdfSampleLayout, SampleRuns, detect_sample_layout

MAX_HEADER_BYTES = 1_000_000
MAX_DECOMPRESSED_BYTES = 2_000_000_000
CHUNK_BYTES = 1 << 25
MAX_DEFLATE_RATIO = 1032
MAX_LAYOUTS = 64

EVENT_TYPES, MESSAGE_TYPE = frozenset(map(int, edf.EventType)), int(edf.EventType.MESSAGE)
_TAGS_BY_SIZE = {
    size: b"".join(
        rb"\x%02x" % tag for tag in range(32, 256) if edf.get_field_size(tag) == size and tag & 0x1F < 0x1E
    )
    for size in (2, 4)
}
# Matches an event up to its terminator or its text field.
EVENT_PATTERN = re.compile(
    rb"..(?:[%s].{4}|[%s].{2}){0,40}" % (_TAGS_BY_SIZE[4], _TAGS_BY_SIZE[2]), re.DOTALL
)


@dataclass
class RecordIndex:
    """The offsets of the records in `data`, which is the decompressed file."""

    header: bytes
    data: bytes
    event_offsets: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    message_bodies: list[bytes] = field(default_factory=list)
    sample_runs: SampleRuns = field(default_factory=lambda: defaultdict(list))
    truncation_offset: int | None = None


def make_record_error(path: Path, offset: int, description: str) -> YomiatoError:
    """Return the error for an unrecognized record at the byte `offset`."""
    message = (
        f"cannot parse {description} at byte {offset}. If a new copy from the Host PC also fails, "
        "convert the file with SR Research's edf2asc, and read the ASC file."
    )
    return YomiatoError(message, "unknown-record", Location(path))


def index_records(path: Path, data: bytes) -> RecordIndex:
    """Index `data`, the contents of `path`, after decompressing it if necessary."""
    header_size = data.find(edf.HEADER_END, 0, MAX_HEADER_BYTES)
    if header_size < 0:
        message = "the file ends within its header. Copy it again from the Host PC."
        raise YomiatoError(message, "truncated-header", Location(path))
    start = header_size + len(edf.HEADER_END)
    first_line, _, header = data[:header_size].partition(b"\n")
    if first_line.rstrip().endswith(b"ZIP"):
        data = data[:start] + _decompress_records(path, memoryview(data)[start:])
    # After a crash, a file system can pad a file with zeros, which would be decoded as values.
    if data.endswith(bytes(32)):
        data = data.rstrip(b"\0") + bytes(2)
    index = RecordIndex(header, data)
    _scan_records(path, index, start)
    return index


def _decompress_records(path: Path, stream: memoryview) -> bytes:
    max_size = min(max(MAX_EXPANSION_RATIO * len(stream), CHUNK_BYTES), MAX_DECOMPRESSED_BYTES)
    try:
        if len(data := zlib.decompressobj().decompress(stream, CHUNK_BYTES)) < CHUNK_BYTES:
            return data
        # Measure a large stream chunk by chunk before allocating its output.
        decompressor, size, step = zlib.decompressobj(), 0, CHUNK_BYTES // MAX_DEFLATE_RATIO
        for start in range(0, len(stream), step):
            size += len(decompressor.decompress(stream[start : start + step]))
            if size > max_size:
                message = (
                    f"the file expands past the limit of {MAX_EXPANSION_RATIO} times its size or "
                    f"{MAX_DECOMPRESSED_BYTES / 1e9:.0f} GB. Copy it again from the Host PC."
                )
                raise YomiatoError(message, "file-too-large", Location(path))
            if decompressor.eof:
                break
        return zlib.decompressobj().decompress(stream)
    except zlib.error as error:
        message = f"the compressed data is corrupt ({error}). Copy the file again from the Host PC."
        raise YomiatoError(message, "unreadable-file", Location(path)) from error


def _scan_records(path: Path, index: RecordIndex, position: int) -> None:
    """Add the records from `position` onward to `index`. An IndexError inside the loop signals truncation."""
    data, layout = index.data, None
    try:
        for _ in range(2 * MAX_RECORDS):
            if data[position + 1] & edf.SAMPLE:
                if layout is None or not (run := layout.run_pattern.match(data, position)):
                    layout, run = _match_new_layout(path, index, position)
                index.sample_runs[layout].append(span := run.span())
                position = span[1]
                continue
            if (event_type := data[position] & 0x3F) not in EVENT_TYPES:
                if data[position:].strip(b"\0"):
                    raise make_record_error(path, position, f"a record of type {event_type}")
                return
            end = EVENT_PATTERN.match(data, position).end()  # type: ignore[union-attr]
            text = b""
            if data[end] == edf.TEXT:
                start = end + 3
                end = start + (data[end + 1] << 8 | data[end + 2])
                text = data[start:end]
            if data[end]:
                if end + edf.get_field_size(data[end]) >= len(data):
                    raise IndexError
                raise make_record_error(path, position, f"an event with the field {data[end]:#04x}")
            index.event_offsets[event_type].append(position)
            if event_type == MESSAGE_TYPE:
                index.message_bodies.append(text)
            position = end + 1
    except IndexError:
        index.truncation_offset = position
        return
    raise make_record_limit_error(path)


def _match_new_layout(
    path: Path, index: RecordIndex, position: int
) -> tuple[EdfSampleLayout, re.Match[bytes]]:
    """Match a run of samples after a layout change. Raise IndexError if its first sample is truncated."""
    layout = detect_sample_layout(index.data, position)
    has_time_origin = index.sample_runs or index.data[position] << 8 & edf.FULL_TIME
    if not (layout and has_time_origin) or len(index.sample_runs) > MAX_LAYOUTS:
        raise make_record_error(path, position, "a sample")
    if not (run := layout.run_pattern.match(index.data, position)):
        raise IndexError
    return layout, run
