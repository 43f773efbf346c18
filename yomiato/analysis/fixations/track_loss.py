"""The stage that finds the intervals of a screen in which fixations may have been lost."""

from dataclasses import replace

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import FloatArray, mark_trial_starts
from yomiato.analysis.quality.exclusion_rules import get_flag
from yomiato.analysis.reading_data import ReadingData, broadcast_screen_column

MAX_BLINK_MS = 500
"""A longer gap between fixations is track loss if the tracker reports a blink or lost samples."""
MAX_GAP_MS = 1000
"""A longer gap is track loss in any case."""
MAX_MEDIAN_GAP_MS = 200
"""Saccades are shorter, so in a table with a greater median gap `start_ms` gives only the order."""
GAP_COLUMNS = ["gap_before_ms", "gap_after_ms"]


def mark_track_loss(data: ReadingData) -> ReadingData:
    """Add each fixation's `lost_before_ms`, the screen's lost time so far, and each screen's total, `lost_ms`.

    The gaps are those in the fixations' `GAP_COLUMNS` or, where a source has none, those between their times.
    """
    if data.tracking.empty or "lost_before_ms" in data.fixations:
        return data
    fixations = data.fixations
    is_first = mark_trial_starts(fixations)
    is_last, trial = np.roll(is_first, -1), np.cumsum(is_first) - 1
    duration_ms = fixations["duration_ms"].to_numpy(float)
    gap_before_ms, gap_after_ms = fixations.reindex(columns=GAP_COLUMNS).to_numpy(float).T
    gap_before_ms = np.where(np.isnan(gap_before_ms), _compute_inner_gaps(fixations, is_first), gap_before_ms)
    has_lost_samples = np.zeros(len(fixations), dtype=bool)
    if "longest_loss_ms" in data.tracking:
        longest_loss_ms = broadcast_screen_column(data.tracking, "longest_loss_ms", fixations)
        has_lost_samples = longest_loss_ms.astype(float) > MAX_BLINK_MS / 2

    def select_lost_time(gap_ms: FloatArray, blink_column: str) -> FloatArray:
        limit_ms = np.where(has_lost_samples | get_flag(fixations, blink_column), MAX_BLINK_MS, MAX_GAP_MS)
        return np.where(gap_ms > limit_ms, gap_ms, 0)

    lost_ms = select_lost_time(gap_before_ms, "blink_before")
    if "x" in fixations:
        has_units = broadcast_screen_column(data.tracking, "has_units", fixations).astype(bool)
        lost_ms += np.where(fixations["x"].isna() & ~has_units, duration_ms, 0)
    lost_before_ms = pd.Series(lost_ms).groupby(trial).cumsum().to_numpy()
    totals = fixations.loc[is_last, ["participant", "screen"]].assign(
        lost_ms=(lost_before_ms + select_lost_time(gap_after_ms, "blink_after"))[is_last]
    )
    return replace(
        data,
        fixations=fixations.drop(columns=GAP_COLUMNS, errors="ignore").assign(lost_before_ms=lost_before_ms),
        tracking=data.tracking.merge(totals, "left", ["participant", "screen"]),
    )


def _compute_inner_gaps(fixations: pd.DataFrame, is_first: np.ndarray) -> FloatArray:
    start_ms, duration_ms = fixations[["start_ms", "duration_ms"]].to_numpy(float).T
    gap_ms = np.where(is_first, 0, start_ms - np.roll(start_ms + duration_ms, 1))
    is_clock = not is_first.all() and np.median(gap_ms[~is_first]) <= MAX_MEDIAN_GAP_MS
    return gap_ms if is_clock else np.zeros(len(gap_ms))
