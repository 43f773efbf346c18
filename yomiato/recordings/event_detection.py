"""Detect fixations, saccades and blinks in samples with Engbert and Kliegl's velocity threshold.

A sample belongs to a saccade if its smoothed velocity is outside an ellipse whose radii are a multiple of the
recording's noise level. The method needs neither the screen size nor the viewing distance.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, Problem
from yomiato.recordings.intervals import mark_overlaps
from yomiato.recordings.recording import EYES, ColumnDict, Recording, build_recording_table

# Engbert and Kliegl use 6 to detect microsaccades, which the tracker counts as part of a fixation.
THRESHOLD_MULTIPLIER = 10.0
# Five samples at 250 Hz, as in their paper, and about the same duration at other rates.
HALF_WINDOW_MS = 6.0
MIN_SACCADE_MS = 10.0
MIN_FIXATION_MS = 40.0
# A lower bound for noise-free input, such as a mouse.
MIN_NOISE_PX_PER_MS = 0.02


def detect_events(recording: Recording, is_selected: np.ndarray | None = None) -> Recording:
    """Replace the tracker's events by detected ones in the blocks that `is_selected` marks (default: all)."""
    if is_selected is None:
        is_selected = np.ones(len(recording.blocks), dtype=bool)
    blocks = recording.blocks[is_selected]
    time = recording.samples["time_ms"].to_numpy()
    order = np.argsort(time, kind="stable")
    starts = np.searchsorted(time[order], blocks["start_ms"])
    stops = np.searchsorted(time[order], blocks["end_ms"], "right")
    detected: dict[str, list[ColumnDict]] = {"fixations": [], "saccades": [], "blinks": []}
    for eye in EYES:
        gaze = recording.samples[[f"{eye}_x", f"{eye}_y", f"{eye}_pupil"]].to_numpy().T
        for start, stop, rate_hz in zip(starts, stops, blocks["rate_hz"], strict=True):
            rows = order[start:stop]
            if len(rows) > 1 and not np.isnan(gaze[0, rows]).all():
                for name, columns in _detect_block_events(time[rows], gaze[:, rows], rate_hz).items():
                    detected[name].append(columns | {"eye": np.full(len(columns["start_ms"]), eye)})
    tables = {}
    for name, parts in detected.items():
        events = getattr(recording, name)
        is_replaced = mark_overlaps(
            events["start_ms"], events["end_ms"], blocks["start_ms"], blocks["end_ms"]
        )
        events = pd.concat([events[~is_replaced], *(build_recording_table(name, part) for part in parts)])
        tables[name] = events.sort_values(["start_ms", "eye"], ignore_index=True)
    message = f"blocks with no tracker events: {len(blocks)}. Their events were detected from the samples."
    problems = (*recording.problems, Problem("events-detected", Location(recording.path), message, "warning"))
    return replace(
        recording, **tables, blocks=recording.blocks.assign(detected=is_selected), problems=problems
    )


def _detect_block_events(time: np.ndarray, gaze: np.ndarray, rate_hz: float) -> dict[str, ColumnDict]:
    """Detect the events of one eye in one block. The rows of `gaze` are x, y and pupil size."""
    sample_ms = 1000 / rate_hz if rate_hz > 0 else max(np.median(np.diff(time)), 0.5)
    position, is_missing = gaze[:2], np.isnan(gaze[:2]).any(axis=0)
    half_window = max(round(min(HALF_WINDOW_MS / sample_ms, 100)), 1)
    velocity = _compute_velocity(position, half_window) / sample_ms
    is_fast = np.hypot(*velocity / _estimate_noise(velocity)[:, None]) > THRESHOLD_MULTIPLIER
    is_moving = _remove_short_runs(is_fast, MIN_SACCADE_MS / sample_ms)
    is_moving |= np.isnan(velocity).any(axis=0) | is_missing
    # A gap in time splits a fixation.
    is_moving[1:] |= np.diff(time) > MIN_FIXATION_MS + sample_ms
    is_fixation = _remove_short_runs(~is_moving, MIN_FIXATION_MS / sample_ms)

    def find_events(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, ColumnDict]:
        start, stop = _find_runs(mask)
        start_ms, end_ms = time[start], time[stop - 1]
        duration_ms = end_ms - start_ms + sample_ms
        return start, stop, {"start_ms": start_ms, "end_ms": end_ms, "duration_ms": duration_ms}

    start, stop, fixations = find_events(is_fixation)
    sums = np.pad(np.nan_to_num(gaze).cumsum(axis=1), [(0, 0), (1, 0)])
    x, y, pupil = (sums[:, stop] - sums[:, start]) / (stop - start)
    fixations |= {"x": x, "y": y, "pupil": np.where(pupil > 0, pupil, np.nan)}
    blinks = find_events(is_missing)[2]
    start, stop, saccades = find_events(~is_fixation)
    saccades["start_x"], saccades["start_y"] = position[:, start]
    saccades["end_x"], saccades["end_y"] = position[:, stop - 1]
    saccades |= {name: np.full(len(start), np.nan) for name in ["amplitude_deg", "peak_velocity"]}
    saccades["blink"] = mark_overlaps(
        saccades["start_ms"], saccades["end_ms"], blinks["start_ms"], blinks["end_ms"]
    )
    return {"fixations": fixations, "saccades": saccades, "blinks": blinks}


def _compute_velocity(position: np.ndarray, half_window: int) -> np.ndarray:
    """Return pixels per sample, from the next `half_window` positions minus the previous `half_window`."""
    kernel = np.sign(np.arange(half_window, -half_window - 1, -1)) / (half_window * (half_window + 1))
    return np.array([np.convolve(np.pad(axis, half_window, "edge"), kernel, "valid") for axis in position])


def _estimate_noise(velocity: np.ndarray) -> np.ndarray:
    """Return the median-based standard deviation of `velocity` on each axis."""
    finite = velocity[:, np.isfinite(velocity).all(axis=0)]
    if not finite.size:
        return np.ones(2)
    noise = np.sqrt(np.median((finite - np.median(finite, axis=1)[:, None]) ** 2, axis=1))
    return np.maximum(noise, MIN_NOISE_PX_PER_MS)


def _find_runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the start and stop index of each run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _remove_short_runs(mask: np.ndarray, min_length: float) -> np.ndarray:
    start, stop = _find_runs(mask)
    filtered = mask.copy()
    filtered[mask] = np.repeat(stop - start >= min_length, stop - start)
    return filtered
