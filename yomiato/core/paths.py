"""Find input files and validate output paths."""

from collections.abc import Callable, Iterable
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.normalization import normalize_keyword

SHEET_SUFFIXES = {".xlsx", ".xls", ".ods", ".csv", ".tsv"}


def expand_paths(paths: Iterable[PathLike], list_directory: Callable[[Path], Iterable[Path]]) -> list[Path]:
    """Replace each directory in `paths` by `list_directory(directory)`, and drop repeats of a file."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        for file in list_directory(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def find_sheet(directory: Path, stem: str) -> Path | None:
    """Return the sheet named `stem` in `directory`, in any letter case and format. Two matches are an error."""
    paths = [
        path
        for path in sorted(directory.glob("*"))
        if normalize_keyword(path.stem) == stem and path.suffix.lower() in SHEET_SUFFIXES
    ]
    if len(paths) > 1:
        names = " and ".join(path.name for path in paths)
        raise YomiatoError(f"{names} are both here. Keep one.", "duplicate-sheet", Location(directory))
    return next(iter(paths), None)


def reject_overwriting(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Raise `YomiatoError` if one of `outputs` is the same file as one of `inputs`."""
    existing_inputs = [path for path in inputs if path and path.exists()]
    for output in outputs:
        if output and output.exists() and any(map(output.samefile, existing_inputs)):
            message = "this input would be overwritten. Choose another --out."
            raise YomiatoError(message, "overwrites-input", Location(output))


def require_empty_directory(directory: Path) -> None:
    """Raise `YomiatoError` unless `directory` is empty or does not exist."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        message = "exists already, and is not an empty directory. Choose a new name."
        raise YomiatoError(message, "directory-not-empty", Location(directory))
