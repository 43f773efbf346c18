"""A disk cache of the tables that a job derives from one recording."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.ipc

from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike, write_atomically
from yomiato.core.fingerprint import compute_code_fingerprint

type TableDict = dict[str, pd.DataFrame]
type RecordingJob = Callable[..., TableDict]


def get_entry_path(
    cache_directory: PathLike, job: RecordingJob, path: PathLike, *arguments: Any
) -> Path | None:
    """Return the cache file for `job(path, *arguments)`, or None if `path` is inaccessible.

    The key covers the code fingerprint, `arguments`, and the file's path, size, timestamps and inode.
    """
    import joblib

    try:
        stat = Path(path).stat()
    except OSError:
        return None
    file_identity = str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino
    key = joblib.hash((compute_code_fingerprint(), file_identity, arguments))
    job_name = f"{job.__module__}.{job.__name__}"
    return Path(cache_directory, _hash_relative_path(path, cache_directory), job_name, f"{key}.arrow")


def _hash_relative_path(path: PathLike, cache_directory: PathLike) -> str:
    """Hash `path` relative to `cache_directory`, so that a moved study still replaces its stale entries."""
    path = Path(path).resolve()
    with suppress(ValueError):  # Windows has no relative path to another drive.
        path = Path(os.path.relpath(path, Path(cache_directory).resolve()))
    return hashlib.sha256(os.fsencode(path.as_posix())).hexdigest()[:16]


def store_entry(entry_path: Path, tables: TableDict) -> None:
    """Write `tables` as consecutive Arrow streams, and delete the job's previous entry for the recording."""
    # A failed write is ignored, since it only causes a cache miss.
    with suppress(YomiatoError, OSError):
        for stale_path in entry_path.parent.glob("*.arrow"):
            stale_path.unlink()
        with write_atomically(entry_path) as temporary_path, temporary_path.open("wb") as file:
            for frame in [pd.DataFrame({"name": list(tables)}), *tables.values()]:
                table = pa.Table.from_pandas(frame, preserve_index=False)
                with pyarrow.ipc.new_stream(file, table.schema) as stream:
                    stream.write_table(table)


def load_entry(entry_path: Path) -> TableDict | None:
    """Return the tables in `entry_path`, or None if the file is missing or corrupt."""
    try:
        source = pa.BufferReader(entry_path.read_bytes())
        return {name: _read_next_table(source) for name in _read_next_table(source)["name"]}
    except (OSError, ValueError, KeyError, pa.ArrowException):
        return None


def _read_next_table(source: pa.BufferReader) -> pd.DataFrame:
    table = pyarrow.ipc.open_stream(source).read_all()
    table.validate(full=True)
    return table.to_pandas()
