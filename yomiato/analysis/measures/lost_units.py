"""Set to missing the measures that track loss may have changed. docs/reference/cleaning.md gives the rule."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import OFF_TEXT
from yomiato.analysis.fixations.trial_index import BoolArray, FloatArray, IntArray, mark_run_starts

TRACK_LOST = "track lost"
MAX_LOST_SHARE = 0.25
"""If more of a screen's time is lost, any of its units may have been reread unobserved."""
PATH_MEASURES = ["regression_path_ms", "go_past_ms", "right_bounded_ms"]
TOTAL_MEASURES = [
    "total_ms",
    "second_pass_ms",
    "rereading_ms",
    "fixation_count",
    "run_count",
    "regression_in",
]


class LostUnits(NamedTuple):
    """The units of one screen whose measures are unknown."""

    first_pass: BoolArray
    """Every measure is unknown."""
    path: BoolArray
    """`PATH_MEASURES` are unknown."""
    total: BoolArray
    """`TOTAL_MEASURES` are unknown."""


def find_lost_units(
    unit: IntArray, duration_ms: FloatArray, lost_before_ms: FloatArray, lost_ms: float, unit_count: int
) -> LostUnits:
    """Return the units of one screen that its gaps affect.

    `unit` is each counted fixation's unit index from 0, or `OFF_TEXT`. A gap lies wherever `lost_before_ms` rises,
    and at the screen's end if its last value is under `lost_ms`. It spans the units from the one fixated before it
    to the one fixated after it.
    """
    on_text = np.flatnonzero(unit != OFF_TEXT)
    path_units = np.concatenate([[0], unit[on_text], [unit_count - 1]])
    path_lost = np.concatenate([[0], lost_before_ms[on_text], [lost_ms]])
    # The lost time at the end of the earliest gap that spans each unit.
    gap_end = np.full(unit_count, np.inf)
    for index in np.flatnonzero(np.diff(path_lost) > 0)[::-1]:
        first, last = sorted(path_units[index : index + 2])
        gap_end[first : last + 1] = path_lost[index + 1]

    fixated, first_index = np.unique(unit[on_text], return_index=True)
    # A first pass is complete once its successor on the text is known, which `regression_out` needs.
    is_run_start = mark_run_starts(unit)[on_text]
    run_end = np.append(np.flatnonzero(is_run_start), len(on_text))[np.cumsum(is_run_start)]
    first_pass_end = np.full(unit_count, lost_ms)
    first_pass_end[fixated] = path_lost[1:][run_end[first_index]]

    has_lost_first_pass = first_pass_end >= gap_end
    # Keeping the units that were skipped on the way to a lost one would inflate the skipping rate.
    previous_furthest = np.append(-1, np.maximum.accumulate(unit[on_text]))[first_index]
    for previous, lost_unit in np.column_stack([previous_furthest, fixated])[has_lost_first_pass[fixated]]:
        has_lost_first_pass[previous + 1 : lost_unit] = True

    is_later = (unit[on_text] > fixated[:, None]) & (np.arange(len(on_text)) > first_index[:, None])
    path_end = np.where(is_later, lost_before_ms[on_text], lost_ms).min(axis=1, initial=lost_ms)
    has_lost_path = np.zeros(unit_count, dtype=bool)
    has_lost_path[fixated] = path_end > lost_before_ms[on_text[first_index]]

    is_mostly_observed = lost_ms <= MAX_LOST_SHARE * (lost_ms + duration_ms.sum())
    return LostUnits(has_lost_first_pass, has_lost_path, np.isfinite(gap_end) | (not is_mostly_observed))


def mask_lost_measures(times: pd.DataFrame, lost: LostUnits, measures: list[str]) -> pd.DataFrame:
    """Return `times` without the values that `lost`, which has an element for each row, marks as unknown."""
    partial_masks = dict.fromkeys(PATH_MEASURES, lost.path) | dict.fromkeys(TOTAL_MEASURES, lost.total)
    return times.assign(
        **{name: times[name].mask(lost.first_pass | partial_masks.get(name, False)) for name in measures}
    )
