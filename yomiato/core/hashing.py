"""Compute the SHA-256 of files."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from yomiato.core.files import make_read_error

THREAD_COUNT = 4


def compute_file_hash(path: Path) -> str:
    """Return the SHA-256 of the file at `path`, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise make_read_error(path, error) from error


def compute_file_hashes(paths: Iterable[Path]) -> list[str]:
    """Return the SHA-256 of each of `paths`. Hashing releases the GIL, so threads run it in parallel."""
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        return list(pool.map(compute_file_hash, paths))
