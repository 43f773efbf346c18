"""Find the recordings among input files and directories."""

from collections.abc import Iterable
from pathlib import Path

from yomiato.core.errors import Location, Problem
from yomiato.core.files import PathLike
from yomiato.core.paths import expand_paths
from yomiato.recordings.read import is_recording


def get_recording_stem(path: Path) -> str:
    """Return the file name without its extension: `p01.asc.gz` gives `p01`."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def collect_recording_paths(paths: Iterable[PathLike]) -> tuple[list[Path], list[Problem]]:
    """Replace each directory in `paths` by its recordings, and return the files and any problems.

    The stem identifies a recording, so a recording that repeats an earlier stem is reported and skipped.
    """
    problems = []

    def list_directory(directory: Path) -> list[Path]:
        if not (recording_paths := _list_recordings(directory)):
            message = "the directory has no EDF or ASC file. Check the path."
            problems.append(Problem("no-recordings", Location(directory), message))
        return recording_paths

    files: dict[str | Path, Path] = {}
    for path in expand_paths(paths, list_directory):
        key = get_recording_stem(path).casefold() if is_recording(path) else path
        if (first_path := files.setdefault(key, path)) != path:
            message = f"skipped, since {first_path} has the same name. Rename one, or pass them separately."
            problems.append(Problem("same-name", Location(path), message))
    return list(files.values()), problems


def _list_recordings(directory: Path) -> list[Path]:
    """List recordings recursively, omitting hidden files (macOS writes `._*`) and an ASC file beside its EDF."""
    paths = sorted(path for path in directory.rglob("[!.]*") if path.suffix.lower() in {".edf", ".asc"})
    edf_stems = {path.with_suffix("") for path in paths if path.suffix.lower() == ".edf"}
    return [path for path in paths if path.suffix.lower() == ".edf" or path.with_suffix("") not in edf_stems]
