"""Keep the interest periods of a table's trials apart, by making each period a screen."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from yomiato.analysis.foreign.data_viewer import ImportedTable
from yomiato.analysis.foreign.headers import find_column
from yomiato.core.errors import Location, Problem, YomiatoError

PERIOD_COLUMNS = ["IP_LABEL", "IP_INDEX", "IP_START_TIME"]
"""Data Viewer's columns that identify an interest period, in order of preference."""


def get_trial_keys(rows: pd.DataFrame) -> list[str]:
    """Return those of participant, screen and period that `rows` has."""
    return [name for name in ["participant", "screen", "period"] if name in rows]


def add_periods(
    fixations: ImportedTable, areas: ImportedTable | None, columns: Mapping[str, str]
) -> tuple[ImportedTable, ImportedTable | None]:
    """Add `period` to the rows of each table that distinguishes periods, and remove repeated areas."""
    name = _select_period_column(fixations, areas, columns)
    if name:
        fixations = _add_period_column(fixations, name)
        if areas and name in areas.variables:
            areas = _add_period_column(areas, name)
    if areas and areas.is_report:
        areas = _remove_repeated_areas(areas)
    return fixations, areas


def build_screen_names(screens: pd.DataFrame, location: Location) -> tuple[pd.Series, list[Problem]]:
    """Return a name such as 3:question for each of `screens` if they have several periods, and a warning."""
    if "period" not in screens or screens["period"].nunique() < 2:
        return screens["screen"], []
    message = (
        f"the periods {', '.join(screens['period'].unique()[:10])} are kept apart: each is a screen, "
        "and the column period names it."
    )
    return screens["screen"] + ":" + screens["period"], [
        Problem("several-periods", location, message, "warning")
    ]


def _count_groups(table: ImportedTable, name: str) -> int:
    return len(table.rows[get_trial_keys(table.rows)].assign(period=table.variables[name]).drop_duplicates())


def _select_period_column(
    fixations: ImportedTable, areas: ImportedTable | None, columns: Mapping[str, str]
) -> str | None:
    if "period" in columns:
        if name := find_column(fixations.variables, [columns["period"]]):
            return name
        message = f'no column "{columns["period"]}" for period. Check its spelling.'
        raise YomiatoError(message, "unknown-column", Location(fixations.path))
    names = [name for name in [*PERIOD_COLUMNS, "period"] if name in fixations.variables]
    if areas and areas.is_report and _has_conflicting_areas(areas.rows):
        # The periods have their own areas, so the column must be one that both reports have.
        shared = [name for name in [*names, *fixations.variables] if name in areas.variables]
        names = [
            name
            for name in dict.fromkeys(shared)
            if not _has_conflicting_areas(areas.rows.assign(period=areas.variables[name]))
        ]
        return min(
            names,
            key=lambda name: (areas.variables[name].nunique(), _count_groups(areas, name)),
            default=None,
        )
    return max(names, key=lambda name: _count_groups(fixations, name), default=None)


def _add_period_column(table: ImportedTable, name: str) -> ImportedTable:
    period = table.variables[name].str.strip()
    if name == "IP_START_TIME":
        trials = [table.rows[key] for key in get_trial_keys(table.rows)]
        ranks = pd.to_numeric(period, errors="coerce").fillna(0).groupby(trials).rank("dense")
        period = ranks.astype(int).astype("str")
    variables = table.variables.drop(columns=["period", *PERIOD_COLUMNS], errors="ignore")
    return replace(table, rows=table.rows.assign(period=period), variables=variables)


def _has_conflicting_areas(rows: pd.DataFrame) -> bool:
    keys = [*get_trial_keys(rows), "unit"]
    return bool(rows[rows.duplicated(keys, keep=False)].drop_duplicates().duplicated(keys).any())


def _remove_repeated_areas(areas: ImportedTable) -> ImportedTable:
    keys = [*get_trial_keys(areas.rows), "unit"]
    if not areas.rows.duplicated(keys).any():
        return areas
    rows = areas.rows.drop_duplicates()
    if (is_repeat := rows.duplicated(keys)).any():
        row = is_repeat.idxmax()
        message = (
            f"trial {rows.at[row, 'screen']} has two different areas with IA_ID {rows.at[row, 'unit']}. "
            "Export both reports with RECORDING_SESSION_LABEL and IP_LABEL, or for one interest period."
        )
        raise YomiatoError(message, "repeated-area", Location(areas.path, row=row))
    return replace(areas, rows=rows, variables=areas.variables.loc[rows.index])
