"""Read a recording, detecting its format from its content."""

import codecs
import io
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, make_read_error, read_text
from yomiato.recordings.event_detection import detect_events
from yomiato.recordings.eyelink.asc.parser import AscParser
from yomiato.recordings.eyelink.assemble import ParsedFile, assemble_recording
from yomiato.recordings.eyelink.edf.constants import MAGIC
from yomiato.recordings.eyelink.edf.parser import parse_edf
from yomiato.recordings.intervals import mark_overlaps
from yomiato.recordings.recording import Recording, build_recording_table

MAX_FILE_BYTES = 4_000_000_000
PREFIX_BYTES = 4096
EUROPEAN_DATA_FORMAT = re.compile(rb"(0 {7}|\xffBIOSEMI)[^\n]{160}")
ASC_LINE = re.compile(
    rb"(^|[\r\n]|\A\xef\xbb\xbf)(\*\*|(MSG|START|INPUT|BUTTON)[ \t]+\d|[SE]FIX[ \t]+[LR]\b)"
)


def read_recording(path: PathLike, samples: bool = False) -> Recording:
    """Read an EyeLink EDF or ASC file.

    In a block that has samples but no events, the events are detected from the samples.

    Parameters
    ----------
    path
        The file. Its format is detected from its content, and an ASC file may be gzipped.
    samples
        Whether to read the samples. If False, the `samples` table is empty.

    Returns
    -------
    Recording
        The file's tables. Its `problems` lists any data that was lost or skipped.

    Raises
    ------
    YomiatoError
        If the file is unreadable, is not an EyeLink recording, exceeds a size limit, or has an
        unrecognized EDF record.

    Examples
    --------
    >>> recording = yomiato.read_recording("p01.edf", samples=True)
    >>> durations = recording.fixations["duration_ms"]
    """
    path = Path(path)
    try:
        with path.open("rb") as file:
            parsed = _parse_file(path, file)
            recording = assemble_recording(parsed, samples)
            if (lacks_events := _mark_blocks_without_events(recording)).any():
                if not samples:
                    recording = assemble_recording(parsed, include_samples=True)
                recording = detect_events(recording, lacks_events)
    except OSError as error:
        raise make_read_error(path, error) from error
    if not samples and len(recording.samples):
        return replace(recording, samples=build_recording_table("samples"))
    return recording


def is_recording(path: PathLike) -> bool:
    """Return whether `path` is a recording and not a table, judging by its extension or first bytes."""
    path = Path(path)
    if path.name.lower().endswith((".edf", ".asc", ".asc.gz")) or not path.is_file():
        return True
    with path.open("rb") as file:
        prefix = file.read(PREFIX_BYTES)
    return prefix.startswith(MAGIC) or (b"\0" not in prefix and bool(ASC_LINE.search(prefix)))


def _parse_file(path: Path, file: BinaryIO) -> ParsedFile:
    location = Location(path)
    if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
        message = f"the file is over the limit of {MAX_FILE_BYTES / 1e9:.0f} GB. Record shorter files."
        raise YomiatoError(message, "file-too-large", location)
    prefix = file.read(PREFIX_BYTES)
    file.seek(0)
    if not prefix:
        message = "the file is empty. Copy it again from the tracker's Host PC."
        raise YomiatoError(message, "empty-file", location)
    if prefix.startswith(MAGIC):
        return parse_edf(path, file.read())
    if EUROPEAN_DATA_FORMAT.match(prefix):
        message = (
            "the file is in the European Data Format (EEG and similar signals), which only shares its "
            "extension with EyeLink's format. Use the file from the tracker's Host PC."
        )
        raise YomiatoError(message, "not-a-recording", location)
    is_utf16 = prefix.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    has_cr_line_ends = b"\r" in prefix and b"\n" not in prefix
    if is_utf16 or has_cr_line_ends or path.suffix.lower() == ".gz":
        file = io.BytesIO(read_text(path).encode())
    elif b"\0" in prefix and not ASC_LINE.match(prefix):
        message = "the content is not an EyeLink recording. Use an EDF or ASC file."
        raise YomiatoError(message, "not-a-recording", location)
    return AscParser(path, file).parse_file()


def _mark_blocks_without_events(recording: Recording) -> np.ndarray:
    """Return True for each block that has samples, but whose events were not recorded or not converted."""
    blocks, fixations = recording.blocks, recording.fixations
    file_has_events = len(fixations) + len(recording.saccades) > 0
    has_events = blocks["has_events"].to_numpy() & file_has_events
    has_fixations = mark_overlaps(
        blocks["start_ms"], blocks["end_ms"], fixations["start_ms"], fixations["end_ms"]
    )
    return blocks["has_samples"].to_numpy() & ~has_events & ~has_fixations
