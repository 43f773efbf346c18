"""Combine the tables of several files of gaze data into one `ReadingData`."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS
from yomiato.analysis.foreign.data_viewer import BOX_COLUMNS, FIXATION_COLUMNS
from yomiato.analysis.foreign.file_tables import FileTables
from yomiato.analysis.foreign.identity import (
    IS_COMPLETE,
    IS_POSITION,
    NAME,
    UNKNOWN_ITEMS_MESSAGE,
    ItemSource,
    find_lookalike_ids,
    resolve_items,
)
from yomiato.analysis.reading_data import AREA_LAYER, SCREEN_KEYS, ReadingData
from yomiato.core.errors import NO_LOCATION, Location, Problem, YomiatoError
from yomiato.study.paradigms import EYE_TRACKING

type TrialPaths = dict[tuple[str, str], tuple[Path, str | None]]
"""The file and the period of each participant and screen."""

_SCREEN_COLUMNS = [*SCREEN_KEYS, "simulated", "screen_ms"]
_RECORDING_FLAGS = ["clipped", "blink_before", "blink_after"]


def register_trials(part: FileTables, path: Path, trial_paths: TrialPaths) -> FileTables:
    """Add the trials of `part` to `trial_paths`, and return it. A trial that is already there is an error.

    Data Viewer exports one report for each interest period, so another period of a trial becomes a new screen.
    """
    periods = part.variables["period"].dropna().unique() if "period" in part.variables else []
    period = periods[0] if len(periods) == 1 else None
    keys = list(zip(*(part.screens[key].tolist() for key in TRIAL_KEYS), strict=True))
    if duplicate := next((key for key in keys if key in trial_paths), None):
        other_path, other_period = trial_paths[duplicate]
        if period and other_period and period != other_period:
            tables = (table.assign(screen=table["screen"] + f":{period}") for table in part[:4])
            part = FileTables(*tables, part.problems)  # type: ignore[call-arg]
            if NAME in part.variables:
                part.variables[NAME] += f":{period}"
            return register_trials(part, path, trial_paths)
        message = "participant {}, screen {} is also in {}. Give it once.".format(*duplicate, other_path)
        raise YomiatoError(message, "duplicate-trial", Location(path))
    trial_paths |= dict.fromkeys(keys, (path, period))
    return part


def combine_files(
    parts: list[FileTables], problems: list[Problem], columns: Mapping[str, str], items: ItemSource
) -> ReadingData:
    """Concatenate `parts`, and identify each trial's item. `columns` and `items` are as for `read_gaze`."""
    if not parts:
        return ReadingData(
            fixations=pd.DataFrame(columns=[*TRIAL_KEYS, "start_ms", "duration_ms", "x", "y"]),
            areas={AREA_LAYER: pd.DataFrame(columns=[*TRIAL_KEYS, "unit", "line", "text", *BOX_COLUMNS])},
            problems=tuple(problems),
        )
    fixations, areas, screens, variables = (
        pd.concat([getattr(part, name) for part in parts], ignore_index=True)
        for name in ["fixations", "areas", "screens", "variables"]
    )
    for name, requested_name in columns.items():
        if name not in variables and name not in FIXATION_COLUMNS:
            names = ", ".join(name for name in variables.columns[2:] if not name.startswith("<")) or "none"
            message = f'no trial variable "{requested_name}" for {name}. The variables are: {names}.'
            raise YomiatoError(message, "missing-column", Location(name="columns"))
    if pair := find_lookalike_ids(screens["participant"].unique()):
        message = '"{}" and "{}" look like one person, and are kept apart. If they are, rename one.'.format(
            *pair
        )
        problems = [*problems, Problem("lookalike-ids", NO_LOCATION, message, "warning")]
    variables, item_problems = _add_items(variables, areas, items)
    # The rows from tables have no flags if recordings are read with them.
    flags = {name: fixations[name].isin([True]) for name in _RECORDING_FLAGS if name in fixations}
    screens = screens.assign(method=EYE_TRACKING.name)
    return ReadingData(
        screens=screens[_SCREEN_COLUMNS],
        tracking=screens.drop(columns=["simulated", "screen_ms"]),
        fixations=fixations.assign(**flags),
        areas={AREA_LAYER: areas},
        documents=variables.set_index(TRIAL_KEYS),
        problems=(*problems, *item_problems),
    )


def _add_items(
    variables: pd.DataFrame, areas: pd.DataFrame, source: ItemSource
) -> tuple[pd.DataFrame, list[Problem]]:
    """Return `variables` with `item`. A conflict is a problem, since fixations can be reviewed despite it."""
    if "period" in variables and variables["period"].nunique() < 2:
        variables = variables.drop(columns="period")
    elif "period" in variables and variables["period"].dropna().str.isdecimal().all():
        variables = variables.assign(period=variables["period"].fillna("1"))
    if IS_POSITION in variables:
        variables = variables.assign(**{IS_POSITION: variables[IS_POSITION].isin([True])})
    trial = pd.MultiIndex.from_frame(variables[TRIAL_KEYS]).get_indexer(
        pd.MultiIndex.from_frame(areas[TRIAL_KEYS])
    )
    units = areas[["unit", "text"]].astype({"text": "str"}).assign(trial=trial)
    # A unit that spans lines has several areas.
    units = units[trial >= 0].drop_duplicates(["trial", "unit"]).sort_values(["trial", "unit"])
    problems = []
    try:
        items = resolve_items(variables, units, source)
    except YomiatoError as error:
        items, problems = resolve_items(variables, units, "input"), [Problem.from_error(error)]
    if items.hasnans:
        problems.append(Problem("unknown-items", NO_LOCATION, UNKNOWN_ITEMS_MESSAGE, "warning"))
    return variables.drop(columns=[NAME, IS_POSITION, IS_COMPLETE], errors="ignore").assign(
        item=items
    ), problems
