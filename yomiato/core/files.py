"""Read the text files that users save, and write files atomically."""

import gzip
import io
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 1_000_000_000
# Real recordings expand about four times.
MAX_EXPANSION_RATIO = 200
CHUNK_BYTES = 1 << 20
RETRY_DELAYS_S = [0.01, 0.04, 0.15, 0.3, 0.5, 1.0]

JAPANESE_AND_WESTERN_ENCODINGS = ["utf-8", "utf-8-sig", "cp932", "euc-jp", "cp1252"]
ENCODINGS = [*JAPANESE_AND_WESTERN_ENCODINGS, "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5"]
_ASCII_BYTES = bytes(range(128))


def decode_text(data: bytes, encodings: Sequence[str] = ENCODINGS) -> str:
    """Decode `data` with the most probable of `encodings`."""
    import chardet

    # chardet takes its statistics from the start, and a results file can be ASCII for its first megabytes.
    # The sample starts at an even offset, so that UTF-16 stays aligned.
    line_start = data.rfind(b"\n", 0, _find_non_ascii(data)) + 1
    sample = data[line_start & ~1 :]
    result = chardet.detect(
        sample, max_bytes=len(sample) or 1, include_encodings=encodings, compat_names=False
    )
    return data.decode(result["encoding"] or "cp1252", errors="replace")


def _find_non_ascii(data: bytes) -> int:
    """Return the offset of the first byte above 127, or the length of `data`."""
    for start in range(0, len(data), CHUNK_BYTES):
        if not (chunk := data[start : start + CHUNK_BYTES]).isascii():
            return start + len(chunk) - len(chunk.lstrip(_ASCII_BYTES))
    return len(data)


def read_text(path: PathLike, max_bytes: int = MAX_TEXT_BYTES, encodings: Sequence[str] = ENCODINGS) -> str:
    """Read a text file, gzipped or not, and convert every line ending to a line feed."""
    path = Path(path)
    text = decode_text(_read_bytes(path, max_bytes), encodings)
    if "\0" in text:
        message = "not a text file. Save it as CSV or plain text."
        raise YomiatoError(message, "not-text", Location(path))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    """Read in chunks, since `read(max_bytes)` would allocate `max_bytes` even for a small file."""
    with open_input(path) as file:
        file_size, data = path.stat().st_size, io.BytesIO()
        while max(file_size, data.tell()) <= max_bytes:
            if not data.write(file.read(CHUNK_BYTES)):
                return data.getvalue()
            if data.tell() > MAX_EXPANSION_RATIO * max(file_size, CHUNK_BYTES):
                message = f"expands past the limit of {MAX_EXPANSION_RATIO} times its size. Unpack it."
                raise YomiatoError(message, "size-limit", Location(path))
    message = f"larger than the limit of {max_bytes / 1e6:,.0f} MB. Split the file."
    raise YomiatoError(message, "size-limit", Location(path))


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file for binary reading, and decompress it if its extension is .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise make_read_error(path, error) from error


def make_read_error(path: Path, error: Exception) -> YomiatoError:
    """Return the user's error for a library's `error` in reading `path`."""
    reason = getattr(error, "strerror", None) or error
    message = f"cannot be read ({reason}). Check the name, and that the file is complete."
    return YomiatoError(message, "unreadable-file", Location(path))


def move_path(source: Path, target: Path) -> None:
    """Rename a file or directory, with retries: Windows denies access while a virus scanner reads a new file."""
    for delay_s in RETRY_DELAYS_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(delay_s)
    source.replace(target)


@contextmanager
def create_temporary_directory(parent: Path) -> Iterator[Path]:
    """Create a directory in `parent`, and delete it on exit.

    `tempfile` is not used: on Windows, files moved out of its directories stay unreadable to other users.
    """
    directory = parent / f".unfinished-{secrets.token_hex(4)}"
    directory.mkdir(parents=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds."""
    path = Path(path)
    temporary_path = path.with_name(f".{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary_path
            move_path(temporary_path, path)
        finally:
            with suppress(OSError):
                temporary_path.unlink()
    except OSError as error:
        message = (
            f"cannot be written ({error.strerror or error}). "
            "If Excel or another program has it open, close it. If not, check the directory and the disk space."
        )
        raise YomiatoError(message, "unwritable-file", Location(path)) from error


def write_text(path: PathLike, text: str) -> None:
    """Write `text` atomically, as UTF-8 with line feeds."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")
