"""Reduce a recording to the fixations and quality metrics of its reading periods."""

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import mark_run_starts
from yomiato.analysis.quality.metrics import compute_recording_quality
from yomiato.recordings.periods import select_period_fixations
from yomiato.recordings.recording import Recording


def extract_periods(
    recording: Recording,
    periods: pd.DataFrame,
    *,
    clip: bool,
    eye: str | None = None,
    with_quality: bool = True,
    is_continuous: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the fixations of `periods`, and a table with each period's `eye` and quality metrics.

    `periods` has `screen`, `start_ms` and `end_ms`. `clip` and `eye` are as for `select_period_fixations`.
    The fixations get `gap_before_ms` and `gap_after_ms`, which `mark_track_loss` reads. They include the time
    outside recording blocks only with `is_continuous`, which states that every period was to be recorded whole.
    """
    bounds = periods[["screen", "start_ms", "end_ms"]].assign(
        period_start_ms=periods["start_ms"], period_end_ms=periods["end_ms"]
    )
    fixations = select_period_fixations(recording, bounds, clip=clip, eye=eye)
    fixations = _add_gaps(fixations, recording, is_continuous).drop(columns="period_start_ms")
    # A blink before the screen's onset, or after the key press that ends it, is not part of reading it.
    fixations["blink_before"] &= ~fixations["clipped"]
    fixations["blink_after"] &= fixations["end_ms"] < fixations.pop("period_end_ms")
    eyes = periods["screen"].map(fixations.groupby("screen")["eye"].first()).astype("str")
    tracking = periods[["screen"]].assign(eye=eyes)
    if with_quality:
        default_eye = "left" if (recording.blocks["eyes"] == "left").any() else "right"
        tracking = tracking.join(
            compute_recording_quality(recording, periods.assign(eye=eyes.fillna(default_eye)))
        )
    return fixations, tracking


def _add_gaps(fixations: pd.DataFrame, recording: Recording, is_continuous: bool) -> pd.DataFrame:
    """Add the time from the previous fixation or the period's start, and to the next one or the period's end."""
    if not (is_continuous or len(recording.saccades) or len(recording.blinks) or len(recording.samples)):
        # A file that was reduced to fixations does not show what happened in between.
        return fixations.assign(gap_before_ms=np.nan, gap_after_ms=np.nan)
    times = fixations[["period_start_ms", "start_ms", "end_ms", "period_end_ms"]].to_numpy(float).T
    blocks = recording.blocks[["start_ms", "end_ms"]].dropna().sort_values("start_ms").to_numpy(float)
    if len(blocks) and not is_continuous:
        recorded_ms = np.append(0, np.cumsum(np.diff(blocks)))
        times = np.interp(times, blocks.ravel(), np.repeat(recorded_ms, 2)[1:-1])
    period_start, start, end, period_end = times
    is_first = mark_run_starts(pd.factorize(fixations["screen"])[0])
    return fixations.assign(
        gap_before_ms=start - np.where(is_first, period_start, np.roll(end, 1)),
        gap_after_ms=np.where(np.roll(is_first, -1), period_end, np.roll(start, -1)) - end,
    )
