"""Join the rows of a unit that continues on the next page, so that each unit has one row in each trial."""

import re

import numpy as np
import pandas as pd

from yomiato.analysis.measures.eye_tracking import COUNT_MEASURES, DURATION_MEASURES, MEASURES
from yomiato.analysis.measures.lost_units import PATH_MEASURES, TOTAL_MEASURES

_UNIT_KEYS = ["build", "screen", "unit"]
_START_COLUMNS = {"entropy", "unit", "page", "line", "sentence", "start", "dependents"}
"""With the `position_*` columns, the numeric columns of a unit that are not sums over its parts."""
_ANY_COLUMNS = ["is_first", "is_last", "is_second_last", "regression_out", "regression_in", "reached"]


def join_page_parts(times: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """Return `times`, a table of one layer with metadata, with one row per trial and unit.

    `units` has a row for each screen and unit of the layer. A joined row has the screen and position of its first
    part, and the sums of its parts' times and lengths. A measure is missing if any part was lost or not presented.
    """
    is_continuation = (units["unit"] == units["unit"].shift()) & (units["page"] > units["page"].shift())
    if not is_continuation.any():
        return times
    whole_index = (~is_continuation).cumsum() - 1
    whole_units = _join_unit_rows(units, whole_index)
    positions = pd.MultiIndex.from_frame(units[_UNIT_KEYS]).get_indexer(
        pd.MultiIndex.from_frame(times[_UNIT_KEYS])
    )
    row_whole = whole_index.to_numpy()[positions]
    part_count = pd.Series(np.bincount(whole_index)[row_whole], times.index)
    row_index = times.groupby([times["participant"], row_whole], sort=False).ngroup()
    is_first_part = ~row_index.duplicated()

    unit_columns = whole_units.columns.drop(_UNIT_KEYS).intersection(times.columns)
    table = times[is_first_part].set_axis(row_index[is_first_part])
    table = table.assign(**whole_units[unit_columns].take(row_whole[is_first_part]).set_axis(table.index))
    is_part = part_count > 1
    joined = _join_measures(times[is_part], row_index[is_part], part_count[is_part])
    for name, values in joined.items():
        table.loc[joined.index, name] = values.astype(table[name].dtype)
    return table.reset_index(drop=True)


def _join_unit_rows(units: pd.DataFrame, whole_index: pd.Series) -> pd.DataFrame:
    groups = units.groupby(whole_index)
    table = units[~whole_index.duplicated()].reset_index(drop=True)
    lagged = {name: match[1] for name in units if (match := re.fullmatch("previous_(.+)", name))}
    for name in units.columns.drop(list(lagged)):
        if name in _ANY_COLUMNS:
            table[name] = groups[name].any()
        elif name == "end":
            table[name] = groups[name].last()
        elif name == "log_frequency":
            table[name] = groups[name].min(skipna=False)
        elif name == "text" or (
            units[name].dtype.kind in "iuf"
            and name not in _START_COLUMNS
            and not name.startswith("position_")
        ):
            table[name] = groups[name].sum(skipna=False)
    is_document_start = table["unit"] == 1
    return table.assign(
        **{
            name: table[source].shift().mask(is_document_start)
            for name, source in lagged.items()
            if source in table
        }
    )


def _join_measures(parts: pd.DataFrame, row_index: pd.Series, part_count: pd.Series) -> pd.DataFrame:
    """Return the measures and `excluded` of each label in `row_index`."""
    groups = parts.groupby(row_index)
    is_complete = groups.size() == part_count.groupby(row_index).first()
    is_eye = "total_ms" in parts and "reading_ms" not in parts
    joined = _join_eye_measures(parts, row_index) if is_eye else groups[["reading_ms"]].sum(skipna=False)
    return joined.where(is_complete, axis=0).assign(excluded=groups["excluded"].first())


def _join_eye_measures(parts: pd.DataFrame, row_index: pd.Series) -> pd.DataFrame:
    """Sum the measures of the pages, since a page turn ends no pass and allows no regression."""
    measures = parts[MEASURES].astype(float)
    groups = measures.groupby(row_index)
    joined = groups.first().assign(**groups[measures.columns.intersection(_ANY_COLUMNS)].max())
    first_fixations = ["initial_fixation_ms", "first_fixation_ms", "single_fixation_ms"]
    sums = [name for name in [*DURATION_MEASURES, *COUNT_MEASURES] if name not in first_fixations]
    joined = joined.assign(**groups[sums].sum(min_count=1), skipped=groups["skipped"].min())
    joined["single_fixation_ms"] = joined["single_fixation_ms"].where(groups["gaze_ms"].count() == 1)

    def mark_joined_rows(is_true: pd.Series) -> pd.Series:
        return is_true.groupby(row_index).any()

    has_lost_path = mark_joined_rows(
        measures["first_pass_ms"].notna() & measures["regression_path_ms"].isna()
    )
    joined.loc[has_lost_path, PATH_MEASURES] = np.nan
    joined.loc[mark_joined_rows(measures["total_ms"].isna()), TOTAL_MEASURES] = np.nan
    return joined.mask(mark_joined_rows(measures["skipped"].isna()), axis=0)
