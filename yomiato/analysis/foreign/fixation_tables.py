"""Read the trials of a table of fixations: a Data Viewer report, or a table with yomiato's column names."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import find_fixated_areas
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, build_trial_index
from yomiato.analysis.foreign.area_files import expand_areas, require_boxes, select_area_files
from yomiato.analysis.foreign.data_viewer import AREA_INDEX_COLUMN, ImportedTable, read_fixation_table
from yomiato.analysis.foreign.file_tables import (
    FileTables,
    create_fixated_only_warning,
    merge_variables,
    rename_variables,
    select_screens_with_areas,
    select_trial_variables,
)
from yomiato.analysis.foreign.headers import get_header_words, read_first_lines
from yomiato.analysis.foreign.identity import IS_COMPLETE, IS_POSITION, NAME
from yomiato.analysis.foreign.interest_periods import add_periods, build_screen_names, get_trial_keys
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import require_columns


def is_fixation_table(path: Path) -> bool:
    """Return True if the header of a text file names a fixation's duration, and no reading time."""
    words = get_header_words(read_first_lines(path))
    if any(word.startswith("current_fix_") for word in words):
        return True
    return {"start_ms", "duration_ms"} <= words and not words & {"reading_ms", "total_ms"}


def read_fixation_file(
    path: Path, area_table: ImportedTable | None, by_position: bool, columns: Mapping[str, str]
) -> FileTables:
    """Read the fixations in `path`, with the areas in `area_table` or else the fixated areas.

    With `by_position`, fixations are mapped by their coordinates if they and the areas have them.
    """
    table, area_table = add_periods(read_fixation_table(path, columns), area_table, columns)
    screens, screen_index = _list_screens(table.rows, area_table)
    names, problems = build_screen_names(screens, Location(path))
    screens = screens.assign(trial=screens["screen"], screen=names)
    fixations = table.rows.drop(columns="period", errors="ignore").assign(
        screen=names.array.take(screen_index)
    )
    problems += table.problems
    variables = merge_variables(
        screens[[]], screens, select_trial_variables(table, fixations.index, fixations)
    )
    has_units = "unit" in fixations
    if area_table:
        # Data Viewer's area numbers do not apply to a table of areas from elsewhere.
        has_foreign_units = table.is_report and not area_table.is_report
        if "x" in fixations and "left" in area_table.rows and (by_position or has_foreign_units):
            has_units = False
        if not has_units:
            require_boxes(area_table, path)
        area_names = screens["trial"]
        if area_table.path.is_dir():
            candidates = rename_variables(variables, columns).assign(screen=area_names)
            area_names = select_area_files(candidates, area_table, path)
        areas = expand_areas(screens, area_table, area_names)
        area_variables = select_trial_variables(area_table, areas.pop("row"), areas)
        variables = merge_variables(variables, screens, area_variables)
        if has_units and table.source_names["unit"] == AREA_INDEX_COLUMN:
            fixations = _convert_indexes_to_ids(fixations, areas)
    elif has_units:
        fixated = fixations.dropna(subset="unit").drop_duplicates([*TRIAL_KEYS, "unit"])
        areas = fixated.reindex(columns=[*TRIAL_KEYS, "unit", "text"]).astype({"unit": int, "text": "str"})
        problems.append(create_fixated_only_warning(path))
    else:
        message = "it does not say which area each fixation is in. Give the areas with --areas."
        raise YomiatoError(message, "missing-areas", Location(path))
    screens, problems = select_screens_with_areas(screens, areas, path, problems)
    fixations = fixations[np.isin(screen_index, screens.index)]
    order = _validate_fixations(fixations, areas, has_units, path)
    keys = screens.filter([*TRIAL_KEYS, "period"])
    variables = keys.join(rename_variables(variables, columns).drop(columns=keys.columns, errors="ignore"))
    # Areas that are listed by screen alone are the same for every participant, so the screen names a text.
    is_shared = area_table is not None and "participant" not in area_table.rows and not area_table.is_report
    variables[NAME] = screens["screen"]
    variables[IS_POSITION] = table.is_report and not is_shared
    variables[IS_COMPLETE] = area_table is not None
    screens = screens[TRIAL_KEYS].assign(
        simulated=False, screen_ms=np.nan, has_units=has_units, has_lines="line" in fixations
    )
    if "eye" in fixations:
        screens = screens.merge(fixations.drop_duplicates(TRIAL_KEYS)[[*TRIAL_KEYS, "eye"]], "left")
    return FileTables(fixations.iloc[order], areas, screens, variables, problems)


def _list_screens(
    fixations: pd.DataFrame, area_table: ImportedTable | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the trials' keys, including trials that have areas but no fixation, and each fixation's trial."""
    keys = get_trial_keys(fixations)
    listed = fixations[keys].iloc[:0]
    if area_table and set(keys) <= set(area_table.rows):
        listed = area_table.rows[keys].drop_duplicates()
        for key in {"participant", "period"}.intersection(keys):
            listed = listed[listed[key].isin(fixations[key].unique())]
    rows = pd.concat([listed, fixations[keys]], ignore_index=True)
    index = rows.groupby(keys, sort=False).ngroup().to_numpy()
    return rows.iloc[np.unique(index, return_index=True)[1]].reset_index(drop=True), index[len(listed) :]


def _convert_indexes_to_ids(fixations: pd.DataFrame, areas: pd.DataFrame) -> pd.DataFrame:
    """Replace each area's position in its trial's list, from 1, by its id."""
    units = areas[[*TRIAL_KEYS, "unit"]].drop_duplicates()
    ids = units.assign(index=units.groupby(TRIAL_KEYS).cumcount() + 1.0).set_index([*TRIAL_KEYS, "index"])
    unit = fixations[[*TRIAL_KEYS, "unit"]].join(ids["unit"].rename("id"), on=[*TRIAL_KEYS, "unit"])["id"]
    return fixations.assign(unit=unit.fillna(fixations["unit"]))


def _validate_fixations(
    fixations: pd.DataFrame, areas: pd.DataFrame, has_units: bool, path: Path
) -> np.ndarray:
    """Return the row positions in time order. An invalid row is reported here, so it stops only its own file."""
    trials = build_trial_index(
        fixations if has_units else fixations.drop(columns="unit", errors="ignore"), areas
    )
    if has_units:
        find_fixated_areas(trials)
    elif "line" not in fixations:
        require_columns(fixations, ["y"], Location(path))
    return trials.order
