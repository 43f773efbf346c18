"""An append-only file of JSON lines that survives a kill, a power failure or a full disk."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import make_read_error
from yomiato.core.locks import acquire_lock

JOURNAL_VERSION = 1

type Entry = dict[str, Any]


def iter_entries(path: Path) -> Iterator[Entry]:
    """Yield a journal's entries, or none if the file does not exist.

    A line that a crash truncated is skipped if it is the last, or if the next writer marked it with a `torn` entry.
    """
    try:
        with path.open("rb") as file:
            invalid_line = None
            for line_number, line in enumerate(file, 1):
                entry = parse_entry(line)
                if entry is None:
                    invalid_line = invalid_line or line_number
                    continue
                if invalid_line and entry["event"] != "torn":
                    message = "the journal is damaged. Restore it from a backup."
                    raise YomiatoError(message, "damaged-journal", Location(path, line=invalid_line))
                if entry.get("version", JOURNAL_VERSION) != JOURNAL_VERSION:
                    message = "written by a newer yomiato. Upgrade yomiato to open it."
                    raise YomiatoError(message, "newer-format", Location(path))
                invalid_line = None
                yield entry
    except FileNotFoundError:
        return
    except OSError as error:
        raise make_read_error(path, error) from error


def is_truncated(path: Path) -> bool:
    """Return whether the journal ends in an incomplete entry."""
    last_line = _read_last_line(path)
    return bool(last_line.strip()) and parse_entry(last_line) is None


def _read_last_line(path: Path) -> bytes:
    return b"".join(path.read_bytes().splitlines(keepends=True)[-1:])


def parse_entry(line: bytes) -> Entry | None:
    """Return the entry on `line`, or None if it is not a complete entry."""
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    return entry if isinstance(entry, dict) and "event" in entry else None


class Journal:
    """A journal that is open for writing. `entries` lists its contents."""

    def __init__(self, path: Path, file: BinaryIO, sync: bool) -> None:
        self.path, self._file, self._sync = path, file, sync
        self.entries = list(iter_entries(path))
        last_line = _read_last_line(path)
        self._is_truncated = bool(last_line) and not (last_line.endswith(b"\n") and parse_entry(last_line))

    def append(self, event: str, **fields: Any) -> Entry:
        """Write an entry. This blocks until it is on the disk, so do not call it during a timed step."""
        entry = {
            "event": event,
            **fields,
            "at": datetime.now().astimezone().isoformat(timespec="milliseconds"),
        }
        if all(previous["event"] == "torn" for previous in self.entries):
            entry["version"] = JOURNAL_VERSION
        data = json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        if self._is_truncated:
            data = b'\n{"event": "torn"}\n' + data
        self._is_truncated = True
        try:
            while data:
                data = data[self._file.write(data) :]
            if self._sync:
                os.fsync(self._file.fileno())
        except OSError as error:
            message = (
                f"cannot be written ({error.strerror}). All that was finished before is safe. "
                "Free some disk space, then run the same command to resume."
            )
            raise YomiatoError(message, "unwritable-journal", Location(self.path)) from error
        self._is_truncated = False
        self.entries.append(entry)
        return entry


def lock_journal(path: Path) -> AbstractContextManager[object]:
    """Exclude other writers from a journal until the context exits."""
    return acquire_lock(path.with_name(f".{path.stem}.lock"), path, "journal-locked")


@contextmanager
def open_journal(path: Path, *, sync: bool = True) -> Iterator[Journal]:
    """Open a journal for a single writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with lock_journal(path), path.open("ab", buffering=0) as file:
        yield Journal(path, file, sync)
