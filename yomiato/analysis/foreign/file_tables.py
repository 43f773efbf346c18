"""The tables of one file of gaze data, and the steps that the readers of all such files share."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.data_viewer import FIXATION_COLUMNS, ImportedTable
from yomiato.analysis.foreign.headers import find_column
from yomiato.analysis.foreign.identity import DESIGN_ALIASES
from yomiato.analysis.measures.eye_tracking import MEASURES
from yomiato.analysis.quality.exclusion_rules import match_keys
from yomiato.core.errors import Location, Problem, YomiatoError

MAX_LISTED_TRIALS = 10
NULL_VALUES = ["", ".", "UNDEFINED", "UNDEFINEDnull"]
"""What Experiment Builder and Data Viewer write for a variable that has no value."""
# A trial variable with one of these names gets the suffix _variable.
_RESERVED_NAMES = [
    *TRIAL_KEYS,
    "simulated",
    "eye",
    "unit",
    "line",
    "text",
    "length",
    "build",
    "method",
    *MEASURES,
]


class FileTables(NamedTuple):
    """One file's share of `ReadingData`. Every table has `participant` and `screen`."""

    fixations: pd.DataFrame
    areas: pd.DataFrame
    screens: pd.DataFrame
    """With `simulated`, `screen_ms`, `has_units`, `has_lines` and, where known, `eye` and quality metrics."""
    variables: pd.DataFrame
    """The trial variables as text, with the rows of `screens`, and the columns that `resolve_items` reads."""
    problems: list[Problem]


def select_trial_variables(table: ImportedTable, rows: pd.Series, screens: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `table.variables` that are constant within each screen, indexed by its keys.

    `rows` are index labels of `table`, and `screens` has the participant and screen of each.
    """
    if table.variables.columns.empty:
        return pd.DataFrame(index=pd.MultiIndex.from_frame(screens[TRIAL_KEYS].iloc[:0]))
    variables = table.variables.loc[rows]
    trial = screens.groupby(TRIAL_KEYS, sort=False).ngroup().to_numpy()
    first_rows = np.unique(trial, return_index=True)[1]
    design_names = {find_column(variables, names) for names in DESIGN_ALIASES.values()}
    constant_names = []
    for name, values in variables.items():
        codes = pd.factorize(values)[0]
        if not (is_different := codes != codes[first_rows][trial]).any():
            constant_names.append(name)
        elif name in design_names:
            index = is_different.argmax()
            message = (
                f'"{values.iloc[index]}" differs from the first row of screen {screens["screen"].iloc[index]}. '
                "Give each presentation its own screen, and each participant their own id."
            )
            raise YomiatoError(
                message, "mixed-trial", Location(table.path, row=values.index[index], column=name)
            )
    keys = pd.MultiIndex.from_frame(screens[TRIAL_KEYS].iloc[first_rows])
    return variables[constant_names].iloc[first_rows].set_axis(keys)


def merge_variables(variables: pd.DataFrame, screens: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Complete the `variables` of `screens` with `others`, a result of `select_trial_variables`."""
    others = others.reindex(pd.MultiIndex.from_frame(screens[TRIAL_KEYS])).set_axis(screens.index)
    shared = others.columns.intersection(variables.columns)
    return variables.fillna(others[shared]).join(others.drop(columns=shared))


def rename_variables(variables: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Give standard names to the variables that `columns` maps or that name the design. Rename any that collide."""
    sources = {name: find_column(variables, aliases) for name, aliases in DESIGN_ALIASES.items()}
    for name, requested_name in columns.items():
        if name not in FIXATION_COLUMNS:
            sources[name] = find_column(variables, [requested_name])
    renames = {name: f"{name}_variable" for name in _RESERVED_NAMES}
    renames |= {name: f"user_{name}" for name, source in sources.items() if source != name}
    # A variable that is only recognized by an alias also keeps its own column.
    replaced = [source for name, source in sources.items() if source and (name in columns or source == name)]
    values = {name: variables[source] for name, source in sources.items() if source}
    for name in values.keys() & DESIGN_ALIASES:
        labels = (
            values[name]
            .astype("str")
            .str.normalize("NFKC")
            .str.strip()
            .mask(lambda cells: cells.isin(NULL_VALUES))
        )
        # pandas writes 7 as 7.0 in a column with missing values.
        values[name] = (
            labels.str.removesuffix(".0") if labels.dropna().str.fullmatch(r"\d+\.0").all() else labels
        )
    replaced += [source for name, source in sources.items() if source and source.casefold() == name]
    return variables.drop(columns=replaced).rename(columns=renames).assign(**values)


def create_fixated_only_warning(path: Path) -> Problem:
    """Return the warning for a file whose areas are known only from its fixations."""
    message = "only fixated areas have rows, so skipping is understated. Give all the areas with --areas."
    return Problem("fixated-only", Location(path), message, "warning")


def select_screens_with_areas(
    screens: pd.DataFrame, areas: pd.DataFrame, path: Path, problems: list[Problem]
) -> tuple[pd.DataFrame, list[Problem]]:
    """Apply `select_valid_screens` to the screens that have `areas`."""
    has_areas = match_keys(screens, areas[TRIAL_KEYS].drop_duplicates())
    hint = "Give a table of their areas with --areas."
    return select_valid_screens(screens, has_areas, path, problems, "have no areas", hint)


def select_valid_screens(
    screens: pd.DataFrame,
    is_valid: np.ndarray | pd.Series,
    path: Path,
    problems: list[Problem],
    defect: str,
    hint: str,
) -> tuple[pd.DataFrame, list[Problem]]:
    """Return the valid `screens`, and `problems` with a warning that the others have `defect`.

    A file may contain trials of another kind, but having no valid trial is an error, unless `problems` already
    has an error that explains it.
    """
    if is_valid.all():
        return screens, problems
    if not is_valid.any() and not any(problem.severity == "error" for problem in problems):
        raise YomiatoError(f"all its trials {defect}. {hint}", "no-valid-trials", Location(path))
    warning = create_trial_warning(
        "trials-left-out", path, screens.loc[~is_valid, "screen"].tolist(), f"{defect}, and are left out"
    )
    return screens[is_valid], [*problems, warning]


def create_trial_warning(code: str, path: Path, screen_names: list[str], predicate: str) -> Problem:
    """Return a warning that lists the trials in `path` of which `predicate` is true."""
    names = ", ".join(screen_names[:MAX_LISTED_TRIALS])
    if len(screen_names) > MAX_LISTED_TRIALS:
        names += f" and {len(screen_names) - MAX_LISTED_TRIALS} more"
    return Problem(code, Location(path), f"these trials {predicate}: {names}.", "warning")
