"""Convert recordings to table files."""

from collections.abc import Iterable
from pathlib import Path

from yomiato.core.errors import Problem
from yomiato.core.files import PathLike, write_text
from yomiato.core.paths import reject_overwriting
from yomiato.core.tables import write_table
from yomiato.recordings.batch import deserialize_problems, map_recordings, serialize_problems
from yomiato.recordings.cache import TableDict
from yomiato.recordings.paths import collect_recording_paths, get_recording_stem
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import TABLE_SCHEMAS


def convert_recordings(
    paths: Iterable[PathLike], output_directory: PathLike, extension: str = "csv", samples: bool = True
) -> tuple[int, list[Problem]]:
    """Write STEM-TABLE.EXTENSION for each table of each recording, and STEM-header.txt.

    Return the number of recordings converted, and the problems found.
    """
    files, problems = collect_recording_paths(paths)
    output_directory = Path(output_directory)
    suffixes = [*(f"{name}.{extension}" for name in TABLE_SCHEMAS), "header.txt"]
    reject_overwriting(
        (_get_output_path(path, output_directory, suffix) for path in files for suffix in suffixes), files
    )
    calls = [(path, output_directory, extension, samples) for path in files]
    results = map_recordings(_convert_recording, calls, reads_samples=samples)
    for result in results:
        problems += [result] if isinstance(result, Problem) else deserialize_problems(result["problems"])
    return sum(not isinstance(result, Problem) for result in results), problems


def _get_output_path(path: Path, output_directory: Path, suffix: str) -> Path:
    return output_directory / f"{get_recording_stem(path)}-{suffix}"


def _convert_recording(path: Path, output_directory: Path, extension: str, samples: bool) -> TableDict:
    recording = read_recording(path, samples)
    write_text(_get_output_path(path, output_directory, "header.txt"), recording.header + "\n")
    for name, table in recording.get_tables().items():
        if samples or name != "samples":
            write_table(table, _get_output_path(path, output_directory, f"{name}.{extension}"))
    return {"problems": serialize_problems(recording.problems)}
