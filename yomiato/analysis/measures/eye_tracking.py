"""The reading measures of every unit, for all trials at once. docs/reference/measures.md defines them.

Each unit of each trial is a row of the result, and rows are numbered in reading order across all trials. A later
unit therefore has a greater row number, and every row of a trial is later than every row of the previous trial.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import OFF_TEXT, find_fixated_areas
from yomiato.analysis.fixations.trial_index import (
    AREAS_ARGUMENT,
    BoolArray,
    FloatArray,
    IntArray,
    TrialIndex,
    build_trial_index,
    mark_run_starts,
)
from yomiato.core.arrays import expand_ranges
from yomiato.core.errors import YomiatoError
from yomiato.core.tables import require_columns, to_float_array
from yomiato.stimuli.text import count_characters

type Columns = dict[str, np.ndarray]

DURATION_MEASURES = [
    "first_pass_ms",
    "total_ms",
    "regression_path_ms",
    "gaze_ms",
    "go_past_ms",
    "initial_fixation_ms",
    "first_fixation_ms",
    "single_fixation_ms",
    "right_bounded_ms",
    "second_pass_ms",
    "rereading_ms",
]
COUNT_MEASURES = ["fixation_count", "run_count"]
FLAG_MEASURES = ["skipped", "reached", "regression_out", "regression_in"]
POSITION_MEASURES = ["landing_position", "launch_distance"]
MEASURES = [*DURATION_MEASURES, *COUNT_MEASURES, *FLAG_MEASURES, *POSITION_MEASURES]


def measure(
    fixations: pd.DataFrame, areas: pd.DataFrame, screens: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Compute the reading measures of each participant, screen and unit.

    Parameters
    ----------
    fixations
        The columns `participant`, `screen`, `start_ms`, `duration_ms`, `x` and `y`, in any row order. A `line`
        column replaces `y`, and a `unit` column replaces `x` and `y`; a missing value there means off the text.
    areas
        The columns `screen`, `unit`, `line`, `text`, `left`, `top`, `right` and `bottom`, and `participant` if
        the areas differ between participants. Ascending `unit` is reading order.
    screens
        The `participant` and `screen` of every presented screen, so that one without fixations gets rows too.

    Returns
    -------
    pandas.DataFrame
        The columns `participant`, `screen`, `unit`, `line`, `text` and `length`, and the 19 measures. For a
        screen without usable gaze, every measure is missing.

    Raises
    ------
    YomiatoError
        If a column is missing or has an invalid value, if a screen has no areas, or if a trial has fixations of
        both eyes or two different fixations with the same `start_ms`.

    Examples
    --------
    >>> times = yomiato.measure(fixations, areas)
    >>> times.groupby("unit")["gaze_ms"].mean()
    """
    trials = build_trial_index(fixations, areas, screens)
    return measure_mapped_fixations(trials, find_fixated_areas(trials))


def measure_mapped_fixations(trials: TrialIndex, area_index: IntArray) -> pd.DataFrame:
    """Return the table of `measure`, given each fixation's `area_index` as `find_fixated_areas` returns it."""
    require_columns(trials.areas, ["text"], AREAS_ARGUMENT)
    duration = trials.get_fixation_column("duration_ms", allow_missing=False)
    if (duration < 0).any():
        raise YomiatoError(
            f"duration_ms is negative ({duration.min():g}). Correct it, or remove the row.",
            "negative-duration",
            trials.get_fixation_location(duration.argmin()),
        )
    units = _UnitIndex.from_trials(trials)

    first_unit = np.searchsorted(units.layout, trials.layout)
    unit_count = np.searchsorted(units.layout, trials.layout, side="right") - first_unit
    row_trial, row_unit = expand_ranges(first_unit, unit_count)
    row_offset = np.cumsum(unit_count) - unit_count - first_unit
    row = np.where(area_index == OFF_TEXT, OFF_TEXT, units.area_unit[area_index] + row_offset[trials.trial])

    columns = _compute_columns(row, duration, row_trial, _compute_positions(trials, units, area_index))
    if "unit" in trials.fixations:
        has_position = np.ones(len(row), dtype=bool)
    else:
        has_position = ~np.isnan(trials.get_fixation_column("x"))
    has_no_gaze = (np.bincount(trials.trial[has_position], minlength=len(trials.keys)) == 0)[row_trial]
    return pd.DataFrame(
        {name: column.array.take(row_trial) for name, column in trials.keys.items()}
        | {name: column.array.take(row_unit) for name, column in units.table.items()}
        | {name: _cast_measure(name, columns[name], has_no_gaze) for name in MEASURES},
        copy=False,
    )


@dataclass(frozen=True)
class _UnitIndex:
    table: pd.DataFrame
    """The unit, line, text and length of each unit of each layout."""
    layout: IntArray
    """Each unit's layout."""
    area_unit: IntArray
    """Each area's row in `table`."""
    area_length: IntArray
    """Each area's number of characters."""

    @classmethod
    def from_trials(cls, trials: TrialIndex) -> Self:
        """Merge the areas of each unit that spans lines. An area holds either its part of the text or all of it."""
        areas = trials.areas
        text = areas["text"].astype("str").fillna("")
        text_codes, unique_texts = pd.factorize(text)
        area_length = np.array([count_characters(value) for value in unique_texts.tolist()], dtype=np.intp)[
            text_codes
        ]
        is_first_area = mark_run_starts(trials.area_layout, trials.get_area_column("unit"))
        area_unit = np.cumsum(is_first_area) - 1
        table = areas.loc[is_first_area, areas.columns.intersection(["unit", "line"])].reset_index(drop=True)
        table["text"] = text.array[is_first_area]
        table["length"] = area_length[is_first_area]
        has_partial_text = np.isin(area_unit, area_unit[~is_first_area & mark_run_starts(text_codes)])
        if has_partial_text.any():
            joined_text = text[has_partial_text].groupby(area_unit[has_partial_text]).sum()
            table.loc[joined_text.index, "text"] = joined_text
            table.loc[joined_text.index, "length"] = joined_text.map(count_characters)
        if "length" in areas or not area_length.all():
            # An unlabelled area has no known length, unless the table of areas gives one.
            length = table["length"].where(table["length"] > 0)
            if "length" in areas:
                given_length = pd.Series(to_float_array(areas, "length", AREAS_ARGUMENT))
                length = given_length.groupby(area_unit).sum(skipna=False).fillna(length)
            table["length"] = length.astype("Int64" if length.hasnans else int)
        return cls(table, trials.area_layout[is_first_area], area_unit, area_length)


def _compute_columns(row: IntArray, duration: FloatArray, row_trial: IntArray, positions: Columns) -> Columns:
    """Return every measure, with NaN for missing. `positions` are reported for each unit's first fixation."""
    row_count = len(row_trial)
    on_text = np.flatnonzero(row != OFF_TEXT)
    is_run_start = mark_run_starts(row)[on_text]
    # Fixations off the text only end runs, so they are dropped once the runs are marked.
    row, duration = row[on_text], duration[on_text]
    elapsed = np.append(0, np.cumsum(duration))
    furthest_row = np.maximum.accumulate(row)

    first_fixation = np.full(row_count, len(row))
    np.minimum.at(first_fixation, row, np.arange(len(row)))
    fixated_rows = np.flatnonzero(first_fixation < len(row))
    first_fixation = first_fixation[fixated_rows]
    run_end = np.append(np.flatnonzero(is_run_start), len(row))[np.cumsum(is_run_start)[first_fixation]]
    is_unskipped = furthest_row[first_fixation] == fixated_rows

    def expand_to_rows(values: np.ndarray, is_defined: BoolArray | bool = True) -> FloatArray:
        column = np.full(row_count, np.nan)
        column[fixated_rows] = np.where(is_defined, values, np.nan)
        return column

    def sum_by_row(weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(row, weights, minlength=row_count)

    total = sum_by_row(duration)
    first_pass = elapsed[run_end] - elapsed[first_fixation]
    regression_path = elapsed[_find_next_greater(row)[first_fixation]] - elapsed[first_fixation]
    gaze = expand_to_rows(first_pass, is_unskipped)
    trial_furthest_row = np.full(row_trial.max(initial=0) + 1, OFF_TEXT)
    np.maximum.at(trial_furthest_row, row_trial[fixated_rows], fixated_rows)
    return {
        "first_pass_ms": expand_to_rows(first_pass),
        "total_ms": total,
        "regression_path_ms": expand_to_rows(regression_path),
        "gaze_ms": gaze,
        "go_past_ms": expand_to_rows(regression_path, is_unskipped),
        "initial_fixation_ms": expand_to_rows(duration[first_fixation]),
        "first_fixation_ms": expand_to_rows(duration[first_fixation], is_unskipped),
        "single_fixation_ms": expand_to_rows(first_pass, is_unskipped & (run_end == first_fixation + 1)),
        "right_bounded_ms": expand_to_rows(
            sum_by_row(duration * (row == furthest_row))[fixated_rows], is_unskipped
        ),
        "second_pass_ms": expand_to_rows((total[fixated_rows] - first_pass).round(6)),
        "rereading_ms": expand_to_rows((total[fixated_rows] - first_pass * is_unskipped).round(6)),
        "fixation_count": sum_by_row(),
        "run_count": sum_by_row(is_run_start),
        "skipped": np.isnan(gaze),
        "reached": np.arange(row_count) <= trial_furthest_row[row_trial],
        "regression_out": expand_to_rows(np.append(row, row_count)[run_end] < fixated_rows, is_unskipped),
        "regression_in": expand_to_rows(sum_by_row(np.diff(row, prepend=0) < 0)[fixated_rows] > 0),
        **{name: expand_to_rows(values[on_text[first_fixation]]) for name, values in positions.items()},
    }


def _find_next_greater(row: IntArray) -> IntArray:
    """Return, for each fixation, the index of the next fixation on a later unit, or len(row) if there is none."""
    padded = np.append(row, np.iinfo(np.intp).max)
    candidate = np.arange(1, len(row) + 1)
    unresolved = np.flatnonzero(padded[1:] <= row)
    while len(unresolved):
        # Pointer jumping: the fixations that a rejected candidate has skipped are on no later unit than it is.
        candidate[unresolved] = candidate[candidate[unresolved]]
        unresolved = unresolved[padded[candidate[unresolved]] <= row[unresolved]]
    return candidate


def _compute_positions(trials: TrialIndex, units: _UnitIndex, area_index: IntArray) -> Columns:
    """Return each fixation's landing position in its unit, and its launch distance, in characters."""
    if "unit" in trials.fixations or not len(area_index):
        return dict.fromkeys(POSITION_MEASURES, np.full(len(area_index), np.nan))
    # A study's areas include margins and spaces, so they give the characters' extent in text_left and text_right.
    left, right = (
        trials.get_area_column(f"text_{side}" if f"text_{side}" in trials.areas else side)
        for side in ("left", "right")
    )
    line = trials.get_area_column("line" if "line" in trials.areas else "top")
    area_start = np.cumsum(units.area_length) - units.area_length
    offset_in_unit = area_start - area_start[np.searchsorted(units.area_unit, units.area_unit)]
    width = np.where(right > left, right - left, np.nan)
    area_characters_per_px = units.area_length / width
    layout_width = np.bincount(trials.area_layout, right - left)
    layout_characters_per_px = np.bincount(trials.area_layout, units.area_length) / np.maximum(
        layout_width, 1e-9
    )
    x, left = trials.get_fixation_column("x"), left[area_index]
    is_within_line = ~mark_run_starts(trials.trial, line[area_index], area_index == OFF_TEXT)
    launch_distance = (left - np.roll(x, 1)) * layout_characters_per_px[trials.area_layout][area_index]
    return {
        "landing_position": offset_in_unit[area_index] + (x - left) * area_characters_per_px[area_index],
        "launch_distance": np.where(is_within_line, launch_distance, np.nan),
    }


def _cast_measure(
    name: str, values: np.ndarray, has_no_gaze: BoolArray
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Return `values` in the measure's public dtype, missing where `has_no_gaze`: data loss is not skipping."""
    if name in FLAG_MEASURES:
        return pd.arrays.BooleanArray(values == 1, has_no_gaze | np.isnan(values))
    if name in COUNT_MEASURES:
        return pd.arrays.IntegerArray(values.astype(np.int64), has_no_gaze.copy())
    values = values.astype(float, copy=False)
    values[has_no_gaze] = np.nan
    return values
