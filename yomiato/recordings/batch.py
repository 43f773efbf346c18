"""Run one job over many recordings, with caching and, for large inputs, in parallel."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import PathLike, make_read_error
from yomiato.core.progress import show_progress
from yomiato.recordings.cache import RecordingJob, TableDict, get_entry_path, load_entry, store_entry

# A worker takes about a second to start and uses up to 270 MB. The memory budget of an analysis is 1 GB.
BYTES_PER_WORKER = 400_000_000
MAX_WORKERS = 2
SAMPLE_COST_FACTOR = 3


def map_recordings(
    job: RecordingJob,
    arguments: Sequence[Sequence[Any]],
    cache_directory: PathLike | None = None,
    *,
    reads_samples: bool = False,
) -> list[TableDict | Problem]:
    """Call `job` on each recording.

    Inside `joblib.parallel_config`, the configured backend and worker count are used.

    Parameters
    ----------
    job
        A module-level function that reduces one file to a dict of small tables. Their indexes are dropped.
        It must read no other file, since the cache key covers only that one.
    arguments
        The positional arguments of each call. The first is the recording's path.
    cache_directory
        The directory of cached results. None disables the cache.
    reads_samples
        Whether `job` processes samples, which makes workers worthwhile for smaller inputs.

    Returns
    -------
    list
        For each call, its tables, or a `Problem` if it failed.
    """
    entry_paths = [
        get_entry_path(cache_directory, job, *call) if cache_directory else None for call in arguments
    ]
    results: dict[int, TableDict | Problem] = {}
    for index, entry_path in enumerate(entry_paths):
        if entry_path and (tables := load_entry(entry_path)) is not None:
            results[index] = tables
    uncached_indexes = [index for index in range(len(arguments)) if index not in results]
    calls = [arguments[index] for index in uncached_indexes]
    new_results = show_progress(_run_jobs(job, calls, reads_samples), "Reading recordings", len(calls))
    for index, result in zip(uncached_indexes, new_results, strict=True):
        results[index] = result
        if (entry_path := entry_paths[index]) and not isinstance(result, Problem):
            store_entry(entry_path, result)
    return [results[index] for index in range(len(arguments))]


def serialize_problems(problems: Sequence[Problem]) -> pd.DataFrame:
    """Return `problems` as a table of JSON strings, which a job can return and the cache can store."""
    return pd.DataFrame({"problem": [json.dumps(problem.to_dict()) for problem in problems]}, dtype="str")


def deserialize_problems(table: pd.DataFrame) -> list[Problem]:
    """Invert `serialize_problems`."""
    return [Problem.from_dict(json.loads(text)) for text in table["problem"]]


def convert_error_to_problem(path: PathLike, error: YomiatoError | OSError) -> Problem:
    """Return `error` as a problem located in `path`. A location outside `path` becomes part of the message."""
    if isinstance(error, OSError):
        error = make_read_error(Path(path), error)
    if error.location.path is not None and Path(error.location.path) == Path(path):
        return Problem.from_error(error)
    return Problem(error.code, Location(path), str(error))


def _run_jobs(
    job: RecordingJob, calls: list[Sequence[Any]], reads_samples: bool
) -> Iterator[TableDict | Problem]:
    if len(calls) < 2:
        yield from (_run_job(job, *call) for call in calls)
        return
    import joblib
    from joblib.externals.loky import get_reusable_executor

    backend, configured_count = joblib.parallel.get_active_backend()
    if configured_count is not None or not isinstance(backend, joblib.parallel.LokyBackend):
        worker_count = None
    else:
        total_bytes = sum(Path(path).stat().st_size for path, *_ in calls if Path(path).is_file())
        cost = total_bytes * (SAMPLE_COST_FACTOR if reads_samples else 1)
        worker_count = min(1 + cost // BYTES_PER_WORKER, MAX_WORKERS, joblib.cpu_count(), len(calls))
    yield from joblib.Parallel(worker_count, return_as="generator")(
        joblib.delayed(_run_job)(job, *call) for call in calls
    )
    if worker_count and worker_count > 1:
        # Idle workers would hold their memory until the analysis ends.
        get_reusable_executor(reuse=True).shutdown()


def _run_job(job: RecordingJob, path: PathLike, *arguments: Any) -> TableDict | Problem:
    try:
        return {name: table.reset_index(drop=True) for name, table in job(path, *arguments).items()}
    except (YomiatoError, OSError) as error:
        return convert_error_to_problem(path, error)
