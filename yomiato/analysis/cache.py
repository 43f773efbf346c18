"""Skip the analysis of a study while its inputs, the code and the results are unchanged."""

import hashlib
import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from yomiato.analysis.results.directory import replace_results
from yomiato.analysis.results.store import CACHE_DIRECTORY, Results
from yomiato.core.errors import Problem, YomiatoWarning, emit_warning
from yomiato.core.files import write_text
from yomiato.core.fingerprint import compute_code_fingerprint
from yomiato.core.output_directory import EDITED_OUTPUT_CODE
from yomiato.study.study import Study

MAX_HASHED_BYTES = 1_000_000
_OUTPUT_NAMES = {"results", "preview", "diagnostics.json"}
# Results are shared, so the record holds this in place of the study's path. No path contains a NUL.
_PATH_PLACEHOLDER = "\0"


def run_cached_analysis(study: Study, options: object, write_results: Callable[[Path], Results]) -> Results:
    """Replace the results by those of `write_results` or, if nothing has changed, repeat its problems and warnings.

    The cache key covers `options`, the settings, the study's files and the code fingerprint.
    """
    record_path = study.results_directory / CACHE_DIRECTORY / "last-run.json"
    key = _compute_digest([repr((options, study)), compute_code_fingerprint(), *_describe_inputs(study)])
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = _replace_text(json.loads(record_path.read_bytes()), _PATH_PLACEHOLDER, str(study.directory))
        files = [study.results_directory / name for name in record["files"]]
        if (record["inputs"], record["outputs"]) == (key, _compute_output_digest(files)):
            problems = [Problem.from_dict(fields) for fields in record["problems"]]
            for message in record["warnings"]:
                emit_warning(message)
            return Results(files, problems)
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", YomiatoWarning)
        results = replace_results(study.results_directory, write_results)
    for warning in caught_warnings:
        warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    # An error may be transient, as when another program has locked a recording.
    if all(problem.severity != "error" for problem in results.problems):
        messages = {
            "problems": [
                problem.to_dict() for problem in results.problems if problem.code != EDITED_OUTPUT_CODE
            ],
            "warnings": [
                str(warning.message) for warning in caught_warnings if warning.category is YomiatoWarning
            ],
        }
        record = {
            "inputs": key,
            "outputs": _compute_output_digest(results.files),
            "files": [file.relative_to(study.results_directory).as_posix() for file in results.files],
            **_replace_text(messages, str(study.directory), _PATH_PLACEHOLDER),
        }
        write_text(record_path, json.dumps(record))
    return results


def _replace_text(value: Any, old: str, new: str) -> Any:
    """Replace `old` with `new` in every string of a JSON value, except in dictionary keys."""
    if isinstance(value, dict):
        return {key: _replace_text(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace_text(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value


def _describe_inputs(study: Study) -> Iterator[str]:
    """Describe each file of `study`. Small files are hashed, since an edit can preserve size and timestamps."""
    for directory, subdirectories, names in os.walk(study.directory, followlinks=True):
        skipped = _OUTPUT_NAMES if Path(directory) == study.directory else set()
        subdirectories[:] = sorted(
            name for name in subdirectories if name not in skipped and not name.startswith(".")
        )
        for path in (Path(directory, name) for name in sorted(set(names) - skipped)):
            # Excel can lock a file against reading. The analysis reports that if it needs the file.
            with suppress(OSError):
                yield _describe_file(path)
                if path.suffix.lower() not in {".png", ".ias"} and path.stat().st_size < MAX_HASHED_BYTES:
                    yield hashlib.sha256(path.read_bytes()).hexdigest()


def _describe_file(path: Path) -> str:
    stat = path.stat()
    return f"{path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _compute_output_digest(files: list[Path]) -> str:
    return _compute_digest([_describe_file(path) for path in files])


def _compute_digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()
