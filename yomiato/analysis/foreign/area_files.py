"""Read the areas that `--areas` names, and select those of each screen."""

from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.data_viewer import ImportedTable, add_missing_lines, read_area_report
from yomiato.core.errors import Location, YomiatoError
from yomiato.recordings.eyelink.interest_areas import InterestArea, add_line_numbers, read_area_file


def read_area_table(path: Path, columns: Mapping[str, str]) -> ImportedTable:
    """Read a table of areas, a report, an .ias file or a directory of them.

    One .ias file has no `screen`. In a directory, `screen` is each file's relative path without its extension.
    """
    if path.is_dir():
        paths = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == ".ias")
        if not paths:
            message = "the directory has no .ias file. Check the path."
            raise YomiatoError(message, "no-area-files", Location(path))
        names = [file.relative_to(path).with_suffix("").as_posix().casefold() for file in paths]
        return ImportedTable(_read_area_files(dict(zip(names, paths, strict=True))), path)
    if path.suffix.lower() == ".ias":
        return ImportedTable(_read_area_files({"": path}).drop(columns="screen"), path)
    return read_area_report(path, columns)


def require_boxes(area_table: ImportedTable, path: Path) -> None:
    """Raise `YomiatoError` unless `area_table` has the boxes that the fixations in `path` need."""
    if "left" not in area_table.rows:
        names = "left, top, right and bottom"
        if area_table.is_report:
            names = "IA_LEFT, IA_TOP, IA_RIGHT and IA_BOTTOM"
        message = f"its fixations have only positions, so {area_table.path} needs {names}. Add them."
        raise YomiatoError(message, "missing-boxes", Location(path))


def expand_areas(screens: pd.DataFrame, area_table: ImportedTable, screen_names: pd.Series) -> pd.DataFrame:
    """Return the areas of each of `screens`, whose names in `area_table` are `screen_names`.

    The column `row` has each area's index label in `area_table`.
    """
    keys = screens.filter([*TRIAL_KEYS, "period"]).assign(name=screen_names.to_numpy())
    rows = area_table.rows.rename(columns={"screen": "name"}).assign(row=area_table.rows.index)
    shared_keys = list(rows.columns.intersection(keys.columns))
    areas = keys.merge(rows, on=shared_keys) if shared_keys else keys.merge(rows, "cross")
    return add_missing_lines(areas.drop(columns=["name", "period"], errors="ignore"))


def select_area_files(candidates: pd.DataFrame, area_table: ImportedTable, path: Path) -> pd.Series:
    """Return the name of each screen's file in a directory of .ias files.

    `candidates` has a row for each screen of `path`. The column whose values name the most files is used.
    """
    files = set(area_table.rows["screen"].unique())
    names = candidates.astype("str").apply(lambda column: column.str.casefold().str.removesuffix(".ias"))
    names = names.where(names.isin(files))
    counts = names.nunique()
    best = counts.index[counts == counts.max()]
    if counts.max() == 0:
        message = (
            f"no file in {area_table.path} is named after a trial. Name each file after the TRIALID or after "
            "the value of a trial variable, as in 12.ias."
        )
        raise YomiatoError(message, "missing-areas", Location(path))
    if preferred := [name for name in ["area file", "item"] if name in best]:
        return names[preferred[0]]
    if other := next((name for name in best if not names[name].equals(names[best[0]])), None):
        message = (
            f"the files in {area_table.path} could be named after {best[0]} or after {other}. "
            "Say which, as in --column item=NAME."
        )
        raise YomiatoError(message, "ambiguous-areas", Location(path))
    return names[best[0]]


def match_area_reference(reference: str, participant: str, files: set[str]) -> str | None:
    """Return the longest of `files` that ends the path in an IAREA FILE message."""
    parts = [part.casefold() for part in PureWindowsPath(reference.strip('"')).with_suffix("").parts]
    # Experiment Builder gives each participant a directory in which the same names have other contents.
    stop = parts.index(participant.casefold()) + 1 if participant.casefold() in parts else len(parts)
    return next((name for start in range(stop) if (name := "/".join(parts[start:])) in files), None)


def _read_area_files(paths: Mapping[str, Path]) -> pd.DataFrame:
    rows = [(name, *area) for name, path in paths.items() for area in read_area_file(path)]
    return add_line_numbers(pd.DataFrame(rows, columns=["screen", *InterestArea._fields]), ["screen"])
