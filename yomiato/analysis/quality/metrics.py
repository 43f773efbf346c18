"""Data quality metrics of each screen and each participant. docs/reference/cleaning.md defines them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, BoolArray, FloatArray, IntArray
from yomiato.analysis.quality.exclusion_rules import is_counted
from yomiato.core.arrays import expand_ranges
from yomiato.recordings.recording import EYES, Recording

RECORDING_METRICS = [
    *["validation_mean_deg", "validation_worst_deg", "drift_check_deg"],
    *["data_loss", "longest_loss_ms", "blinks", "precision_px"],
]
FIXATION_METRICS = ["fixations", "drift_lines", "off_text", "reassigned", "doubtful_fixations"]
QUALITY_METRICS = [
    *["characters", "characters_per_min", "session_accuracy", "lost_ms"],
    *[*RECORDING_METRICS, "precision_deg", *FIXATION_METRICS],
]


class _Intervals(NamedTuple):
    start: FloatArray
    end: FloatArray


def compute_recording_quality(recording: Recording, periods: pd.DataFrame) -> pd.DataFrame:
    """Return RECORDING_METRICS for each row of `periods`, which has the columns start_ms, end_ms and eye."""
    quality = pd.DataFrame(np.nan, periods.index, RECORDING_METRICS)
    for eye in EYES:
        if (is_eye := periods["eye"] == eye).any():
            eye_periods = _Intervals(*periods.loc[is_eye, ["start_ms", "end_ms"]].to_numpy(float).T)
            metrics = _get_calibration_metrics(recording, eye, eye_periods.start)
            metrics |= _compute_signal_metrics(recording, eye, eye_periods)
            quality.loc[is_eye] = np.column_stack([metrics[name] for name in RECORDING_METRICS])
    return quality


def compute_fixation_quality(
    fixations: pd.DataFrame, line_px: pd.Series, unit_column: str = "bunsetsu_unit"
) -> pd.DataFrame:
    """Return FIXATION_METRICS for each participant and screen, over the fixations that the measures count.

    `line_px` is each fixation's line pitch. A fixation is off the text if its `unit_column` is missing.
    """
    fixation_metrics = fixations[TRIAL_KEYS].assign(
        drift_lines=fixations["drift_px"].abs() / line_px,
        off_text=fixations[unit_column].isna(),
        reassigned=fixations["line"].fillna(0).ne(fixations["raw_line"].fillna(0)).astype(bool),
        error_probability=compute_line_error_probability(fixations),
    )
    screens = fixation_metrics[is_counted(fixations)].groupby(TRIAL_KEYS, sort=False)
    quality = screens[["drift_lines", "off_text", "reassigned"]].mean()
    quality = quality.assign(
        fixations=screens.size(), doubtful_fixations=screens["error_probability"].sum(min_count=1)
    )
    return quality[FIXATION_METRICS].reset_index()


def compute_line_error_probability(fixations: pd.DataFrame) -> pd.Series:
    """Return the probability that each fixation's line is wrong. It is 0 for a manually edited fixation."""
    return (1 - fixations["line_confidence"]).mask(fixations["edited"], 0)


def compute_participant_quality(screens: pd.DataFrame) -> pd.DataFrame:
    """Aggregate the metrics of all `screens`, including excluded ones, for each participant and method."""
    screens = screens.reindex(columns=screens.columns.union(QUALITY_METRICS, sort=False))
    screens = screens.astype(dict.fromkeys(QUALITY_METRICS, float))
    session_keys = [screens["participant"], screens["method"]]
    sessions = screens.groupby(session_keys)

    def compute_weighted_mean(column: str, weight_column: str) -> pd.Series:
        weights = screens[weight_column].where(screens[column].notna())
        return (screens[column] * weights).groupby(session_keys).sum() / weights.groupby(session_keys).sum()

    columns = {
        "simulated": sessions["simulated"].first(),
        "screens": sessions.size(),
        "screens_excluded": sessions["excluded"].count(),
        "accuracy": sessions["session_accuracy"].first(),
        "characters_per_min": compute_weighted_mean("characters_per_min", "screen_ms"),
        "validation_mean_deg": sessions["validation_mean_deg"].mean(),
        "validation_worst_deg": sessions["validation_worst_deg"].max(),
        "drift_check_deg": sessions["drift_check_deg"].mean(),
        "data_loss": compute_weighted_mean("data_loss", "screen_ms"),
        "longest_loss_ms": sessions["longest_loss_ms"].max(),
        "blinks": sessions["blinks"].sum(min_count=1).astype("Int64"),
        "precision_px": sessions["precision_px"].median(),
        "precision_deg": sessions["precision_deg"].median(),
        "fixations": sessions["fixations"].sum(min_count=1).astype("Int64"),
        **{
            name: compute_weighted_mean(name, "fixations")
            for name in ["drift_lines", "off_text", "reassigned"]
        },
        "doubtful_fixations": sessions["doubtful_fixations"].sum(min_count=1),
    }
    return pd.DataFrame(columns).reset_index()


def _select_eye(events: pd.DataFrame, eye: str) -> pd.DataFrame:
    return events[events["eye"] == eye]


def _get_latest_values(
    events: pd.DataFrame, column: str, times: FloatArray, since: FloatArray | float
) -> FloatArray:
    """Return `column` of the last event up to each of `times`, or NaN if that event is earlier than `since`."""
    events = events.sort_values("time_ms", kind="stable")
    event_count = np.searchsorted(events["time_ms"], times, "right")
    event_times, values = (np.append(np.nan, events[name])[event_count] for name in ["time_ms", column])
    return np.where(event_times >= since, values, np.nan)


def _get_calibration_metrics(recording: Recording, eye: str, times: FloatArray) -> dict[str, FloatArray]:
    """Return the latest validation and drift check at each of `times`. A later calibration invalidates both."""
    calibration_times = np.nan_to_num(
        _get_latest_values(_select_eye(recording.calibrations, eye), "time_ms", times, 0)
    )
    validations = _select_eye(recording.validations, eye).dropna(subset="mean_error_deg")
    drift_checks = _select_eye(recording.drift_checks, eye)
    return {
        "validation_mean_deg": _get_latest_values(validations, "mean_error_deg", times, calibration_times),
        "validation_worst_deg": _get_latest_values(validations, "max_error_deg", times, calibration_times),
        "drift_check_deg": _get_latest_values(drift_checks, "offset_deg", times, calibration_times),
    }


def _compute_signal_metrics(recording: Recording, eye: str, periods: _Intervals) -> dict[str, FloatArray]:
    time, x, y = (recording.samples[name].to_numpy() for name in ["time_ms", f"{eye}_x", f"{eye}_y"])
    if (time[1:] < time[:-1]).any():
        time, x, y = np.array([time, x, y])[:, np.argsort(time, kind="stable")]
    blinks, fixations = (
        _to_intervals(_select_eye(events, eye)) for events in (recording.blinks, recording.fixations)
    )
    blink_count, blink_ms, longest_blink_ms = _summarize_overlaps(blinks, periods)
    _, gap_ms, longest_gap_ms = _summarize_overlaps(
        _find_gaps(time, np.isfinite(x + y), recording.blocks), periods
    )
    has_samples = np.searchsorted(time, periods.end) > np.searchsorted(time, periods.start)
    has_fixations = _summarize_overlaps(fixations, periods)[0] > 0
    # With neither samples nor fixations, an absence of blinks is no evidence of gaze.
    one_or_nan = np.where((has_samples | has_fixations) & (periods.end > periods.start), 1, np.nan)
    period_index, fixation_index = _find_overlaps(fixations, periods)
    precision = (
        pd.Series(_compute_sample_rms(time, x, y, fixations)[fixation_index]).groupby(period_index).median()
    )
    return {
        "data_loss": np.where(has_samples, gap_ms, blink_ms) / (one_or_nan * (periods.end - periods.start)),
        "longest_loss_ms": np.where(has_samples, longest_gap_ms, longest_blink_ms) * one_or_nan,
        "blinks": blink_count * one_or_nan,
        "precision_px": precision.reindex(range(len(periods.start))).to_numpy(),
    }


def _to_intervals(events: pd.DataFrame) -> _Intervals:
    events = events.sort_values("start_ms")
    return _Intervals(events["start_ms"].to_numpy(), (events["start_ms"] + events["duration_ms"]).to_numpy())


def _find_gaps(time: FloatArray, is_valid: BoolArray, blocks: pd.DataFrame) -> _Intervals:
    """Return the intervals without gaze, whether their samples are invalid or absent."""
    step_ms = 1000 / blocks["rate_hz"].min()
    if not np.isfinite(step_ms):
        step_ms = np.median(np.diff(time[:1000])) if len(time) > 1 else 1
    valid_times = np.concatenate([[-np.inf], time[is_valid], [np.inf]])
    before_gap = np.flatnonzero(np.diff(valid_times) > 1.5 * step_ms)
    return _Intervals(valid_times[before_gap] + step_ms, valid_times[before_gap + 1])


def _find_overlaps(intervals: _Intervals, periods: _Intervals) -> tuple[IntArray, IntArray]:
    """Return the period index and the interval index of every overlapping pair. `intervals` are sorted."""
    first = np.searchsorted(np.maximum.accumulate(intervals.end), periods.start, "right")
    return expand_ranges(first, np.maximum(np.searchsorted(intervals.start, periods.end) - first, 0))


def _summarize_overlaps(intervals: _Intervals, periods: _Intervals) -> tuple[np.ndarray, ...]:
    """Return, for each period, the number of overlapping `intervals`, and the total and longest overlap."""
    period_index, interval_index = _find_overlaps(intervals, periods)
    end = np.minimum(intervals.end[interval_index], periods.end[period_index])
    start = np.maximum(intervals.start[interval_index], periods.start[period_index])
    overlap_ms, period_count = np.maximum(end - start, 0), len(periods.start)
    longest_ms = np.zeros(period_count)
    np.maximum.at(longest_ms, period_index, overlap_ms)
    total_ms = np.bincount(period_index, overlap_ms, period_count)
    return np.bincount(period_index, minlength=period_count), total_ms, longest_ms


def _compute_sample_rms(time: FloatArray, x: FloatArray, y: FloatArray, fixations: _Intervals) -> FloatArray:
    """Return, for each fixation, the root mean square distance between its successive valid samples."""
    squares = np.zeros(len(time) + 1)
    squares[1:-1] = np.diff(x) ** 2 + np.diff(y) ** 2
    invalid_steps = np.flatnonzero(np.isnan(squares))
    squares[invalid_steps] = 0
    cumulative = np.cumsum(squares, out=squares)
    first = np.searchsorted(time, fixations.start)
    last = np.maximum(np.searchsorted(time, fixations.end) - 1, first)
    invalid_count = np.searchsorted(invalid_steps, last, "right") - np.searchsorted(
        invalid_steps, first, "right"
    )
    step_count = last - first - invalid_count
    return np.sqrt((cumulative[last] - cumulative[first]) / np.where(step_count > 0, step_count, np.nan))
