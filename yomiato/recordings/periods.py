"""Select one eye's fixations within time periods of a recording."""

import numpy as np
import pandas as pd

from yomiato.core.arrays import expand_ranges
from yomiato.recordings.intervals import mark_overlaps
from yomiato.recordings.recording import EYES, Recording

# The other eye is used if the preferred eye has less than this fraction of the other's fixation time.
MIN_TRACKED_FRACTION = 0.8


def select_period_fixations(
    recording: Recording, periods: pd.DataFrame, *, clip: bool, eye: str | None = None
) -> pd.DataFrame:
    """Return the fixations that start in each period, for one eye per period.

    Parameters
    ----------
    recording
        The source of the fixations, blinks and validations.
    periods
        Half-open intervals from `start_ms` to `end_ms`. Other columns are copied to the result.
    clip
        Also include a fixation in progress at `start_ms`, shortened to begin there and flagged as `clipped`.
        No fixation is shortened at `end_ms`.
    eye
        The preferred eye. The default is the one with the smaller mean error in its latest validation, or else
        the right. The other eye is used if the preferred one has under 80% of its fixation time.
    """
    start, end = (periods[column].to_numpy(dtype=float) for column in ["start_ms", "end_ms"])
    left, right = (_select_eye_fixations(recording, name, start, end, clip) for name in EYES)
    left_ms, right_ms = (
        np.bincount(table["period"], table["duration_ms"], len(start)) for table in (left, right)
    )
    if eye:
        prefers_left = np.full(len(start), eye == "left")
    else:
        left_error, right_error = (_get_validation_error(recording, name, start) for name in EYES)
        prefers_left = left_error < right_error
    uses_left = np.where(
        prefers_left, left_ms >= MIN_TRACKED_FRACTION * right_ms, right_ms < MIN_TRACKED_FRACTION * left_ms
    )
    fixations = pd.concat([left[uses_left[left["period"]]], right[~uses_left[right["period"]]]])
    fixations = fixations.sort_values("period", kind="stable", ignore_index=True)
    labels = periods.drop(columns=["start_ms", "end_ms"]).iloc[fixations.pop("period")]
    return pd.concat([labels.reset_index(drop=True), fixations], axis=1)


def _select_eye_fixations(
    recording: Recording, eye: str, start: np.ndarray, end: np.ndarray, clip: bool
) -> pd.DataFrame:
    fixations = _filter_eye(recording.fixations, eye)
    fixations = fixations.sort_values("start_ms", kind="stable", ignore_index=True)
    onset, offset = fixations["start_ms"].to_numpy(), fixations["end_ms"].to_numpy()
    blink_before, blink_after = _mark_adjacent_blinks(recording, eye, onset, offset)
    first, stop = np.searchsorted(onset, start), np.searchsorted(onset, end)
    if clip:
        first -= np.append(-np.inf, offset)[first] >= start
    period, row = expand_ranges(first, np.where(start < end, stop - first, 0))
    clipped_ms = np.maximum(start[period] - onset[row], 0)
    selected = fixations.iloc[row][["eye", "start_ms", "end_ms", "duration_ms", "x", "y", "pupil"]]
    return selected.assign(
        start_ms=selected["start_ms"] + clipped_ms,
        duration_ms=selected["duration_ms"] - clipped_ms,
        clipped=clipped_ms > 0,
        blink_before=blink_before[row],
        blink_after=blink_after[row],
        period=period,
    )


def _mark_adjacent_blinks(
    recording: Recording, eye: str, onset: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return whether a blink falls in the gap before, and in the gap after, each fixation within its block."""
    blinks = _filter_eye(recording.blinks, eye)
    blink_intervals = blinks["start_ms"].to_numpy(), blinks["end_ms"].to_numpy()
    block_starts = np.sort(recording.blocks["start_ms"].to_numpy(dtype=float))
    block_edges = np.concatenate([[-np.inf], block_starts, [np.inf]])
    block = np.searchsorted(block_starts, onset, "right")
    gap_start = np.maximum(np.append(-np.inf, offset)[:-1], block_edges[block])
    gap_end = np.minimum(np.append(onset, np.inf)[1:], block_edges[block + 1] - 0.5)
    return mark_overlaps(gap_start, onset, *blink_intervals), mark_overlaps(offset, gap_end, *blink_intervals)


def _filter_eye(table: pd.DataFrame, eye: str) -> pd.DataFrame:
    return table[table["eye"] == eye]


def _get_validation_error(recording: Recording, eye: str, times: np.ndarray) -> np.ndarray:
    """Return the mean error of the latest validation of `eye` before each of `times`, or infinity if none."""
    validations = _filter_eye(recording.validations, eye).sort_values("time_ms", kind="stable")
    errors = np.append(np.inf, validations["mean_error_deg"])
    return errors[np.searchsorted(validations["time_ms"], times, "right")]
