"""Locks between processes. The operating system releases a lock even if its holder is killed."""

from contextlib import AbstractContextManager
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError


def acquire_lock(lock_path: Path, protected_path: Path, code: str) -> AbstractContextManager[object]:
    """Lock `lock_path` until the context exits. If it is held, raise an error with `code` at `protected_path`."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(lock_path, blocking=False).acquire()
    except Timeout as error:
        message = "another run is writing this. Let it finish, or close it."
        raise YomiatoError(message, code, Location(protected_path)) from error
