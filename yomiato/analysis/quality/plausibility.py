"""The default rules, which flag times that cannot be reading. docs/reference/cleaning.md defines them.

Excluding on the response biases an effect if the limit cuts into real times. The limits are therefore far from
them, and rise with a slow reader, a long unit and a window on which the other readers are slow too.
"""

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import BoolArray

PAUSE = "pause"
TOO_FAST = "too fast to be reading"

MIN_WINDOW_MS = 100
MIN_FIRST_PASS_MS = 30
PAUSE_FIXATION_MS = 2000
PAUSE_WINDOW_MS = 5000
PAUSE_UNIT_MS = 10_000
PAUSE_RATIO = 5
"""A pause also exceeds the expected time by this factor."""
MAX_READING_MS, MAX_READING_MS_PER_CHARACTER = 20_000, 1000
"""A time above their sum for the unit's length is a pause, whatever the expected time."""

_DWELL_MEASURES = [
    "total_ms",
    "first_pass_ms",
    "gaze_ms",
    "right_bounded_ms",
    "rereading_ms",
    "second_pass_ms",
]
_FIXATION_MEASURES = ["initial_fixation_ms", "first_fixation_ms", "single_fixation_ms"]
_PATH_MEASURES = ["regression_path_ms", "go_past_ms"]


def mark_window_pauses(windows: pd.DataFrame) -> BoolArray:
    """Return True for each window whose `reading_ms` is too long for its reader, length and text."""
    reading_ms = windows["reading_ms"].astype(float)
    if not (reading_ms > PAUSE_WINDOW_MS).any():
        return np.zeros(len(windows), dtype=bool)
    length = _get_length(windows)
    median_ms, median_length = _compute_reader_medians(windows, reading_ms, length)
    ratio = reading_ms / median_ms
    keys = [windows[name] for name in ["experiment", "item", "condition", "unit"] if name in windows]
    same_windows = ratio.groupby(keys, dropna=False)
    # With the lower median, one pause among two readers does not raise its own limit.
    window_ratio = same_windows.transform("quantile", 0.5, interpolation="lower")
    window_ratio = window_ratio.where(same_windows.transform("count") > 1)
    expected_ms = median_ms * np.fmax(np.fmax(length / median_length, window_ratio), 1)
    return _mark_times_over_limit(reading_ms, expected_ms, length, PAUSE_WINDOW_MS)


def mark_unit_pauses(times: pd.DataFrame, trial_keys: list[str]) -> BoolArray:
    """Return True for each row of eye-tracking measures with a time too long for its reader and length.

    A regression path may include rereading, so its length is that of the trial's text up to the unit's end.
    """
    dwell_ms = _compute_row_maximum(times, [*_DWELL_MEASURES, *_FIXATION_MEASURES])
    path_ms = _compute_row_maximum(times, _PATH_MEASURES)
    if not (np.fmax(dwell_ms, path_ms) > PAUSE_UNIT_MS).any():
        return np.zeros(len(times), dtype=bool)
    length = _get_length(times)
    median_ms, median_length = _compute_reader_medians(times, dwell_ms.fillna(path_ms), length)
    trial = times.groupby(trial_keys, dropna=False).ngroup()
    relative_length = (length / median_length).fillna(1)
    path_expected_ms = median_ms * relative_length.groupby(trial).cumsum().clip(lower=1)
    return _mark_times_over_limit(
        dwell_ms, median_ms * relative_length.clip(lower=1), length, PAUSE_UNIT_MS
    ) | _mark_times_over_limit(path_ms, path_expected_ms, length.groupby(trial).cumsum(), PAUSE_UNIT_MS)


def mark_brief_first_passes(times: pd.DataFrame) -> BoolArray:
    """Return True for each fixated unit whose first pass is under `MIN_FIRST_PASS_MS`."""
    first_pass_ms = _compute_row_maximum(times, ["first_pass_ms", "gaze_ms"])
    return ((first_pass_ms > 0) & (first_pass_ms < MIN_FIRST_PASS_MS)).to_numpy()


def _compute_row_maximum(times: pd.DataFrame, names: list[str]) -> pd.Series:
    columns = [times[name].to_numpy(float, na_value=np.nan) for name in names if name in times]
    return pd.Series(np.fmax.reduce(columns) if columns else np.nan, times.index)


def _get_length(times: pd.DataFrame) -> pd.Series:
    length = _compute_row_maximum(times, ["length"])
    return length.where(length > 0)


def _compute_reader_medians(
    times: pd.DataFrame, time_ms: pd.Series, length: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """Return, for each row, its participant's median time and median length over the units that have a time."""
    values = pd.DataFrame({"time_ms": time_ms, "length": length}).where(time_ms > 0, axis=0)
    medians = values.groupby(times["participant"]).transform("quantile", 0.5, interpolation="lower")
    return medians["time_ms"], medians["length"]


def _mark_times_over_limit(
    time_ms: pd.Series, expected_ms: pd.Series, length: pd.Series, minimum_limit_ms: float
) -> BoolArray:
    maximum_limit_ms = MAX_READING_MS + MAX_READING_MS_PER_CHARACTER * length
    limit_ms = np.fmin(np.fmax(PAUSE_RATIO * expected_ms, minimum_limit_ms), maximum_limit_ms)
    return np.asarray(time_ms > limit_ms)
