"""Convert fixation and area tables to the line-assignment model's input, and its output to columns."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.line_assignment.layouts import build_line_layouts
from yomiato.analysis.fixations.line_assignment.model_averaging import (
    average_model_variants,
    build_search_input,
)
from yomiato.analysis.fixations.line_assignment.parameters import LineModelParameters
from yomiato.analysis.fixations.trial_index import (
    TRIAL_KEYS,
    FloatArray,
    IntArray,
    TrialIndex,
    build_trial_index,
)

BATCH_SIZE = 20_000  # the approximate number of fixations per thread task; a trial is never split


def assign_lines(fixations: pd.DataFrame, areas: pd.DataFrame) -> pd.DataFrame:
    """Assign each fixation to the line that was being read, correcting for vertical drift.

    Parameters
    ----------
    fixations
        The columns `participant`, `screen`, `start_ms`, `x` and `y`, in any row order.
    areas
        The columns `screen`, `unit`, `line`, `left`, `top`, `right` and `bottom`, and `participant` if the areas
        differ between participants.

    Returns
    -------
    pandas.DataFrame
        A copy of `fixations` with three more columns. `line` is the line number that `areas` uses, or missing
        for a fixation on no line. `line_confidence` is the probability of that assignment. `drift_px` is the
        recorded `y` minus the corrected `y`.

    Raises
    ------
    YomiatoError
        If a column is missing or has an invalid value, or if a screen has no areas.

    Examples
    --------
    >>> fixations = yomiato.assign_lines(fixations, areas)
    >>> times = yomiato.measure(fixations, areas)
    """
    trials = build_trial_index(fixations, areas)
    columns = np.full((3, len(fixations)), np.nan)
    if len(fixations):
        columns[:, trials.order] = estimate_lines(trials, LineModelParameters())
    if len(trials.order) < len(fixations):  # A duplicate row gets the result of the row that it repeats.
        keys = [fixations[key].to_numpy() for key in [*TRIAL_KEYS, "start_ms"]]
        columns = pd.DataFrame(columns.T).groupby(keys).transform("first").to_numpy().T
    line, confidence, drift_px = columns
    is_off_line = np.isnan(line)
    label = pd.arrays.IntegerArray(np.where(is_off_line, 0, line).astype(np.int64), is_off_line)
    return fixations.assign(line=label, line_confidence=confidence, drift_px=drift_px)


def estimate_lines(trials: TrialIndex, parameters: LineModelParameters) -> FloatArray:
    """Return three rows: the line, the confidence and the drift in pixels of the fixations in `trials.order`."""
    layouts = build_line_layouts(trials)
    x_px, y_px = trials.get_fixation_column("x"), trials.get_fixation_column("y")
    result = np.array([[np.nan], [0], [np.nan]]).repeat(len(x_px), axis=1)

    def process_batch(rows: IntArray) -> None:
        layout = trials.layout[trials.trial[rows]]
        first_line, pitch_px = layouts.offsets[layout], layouts.pitch_px[layout]
        x, y = (x_px[rows] - layouts.margin_px[layout]) / layouts.width_px[layout], y_px[rows] / pitch_px
        records = build_search_input(x, y, trials.trial[rows], first_line, layouts.offsets[layout + 1])
        line, confidence, drift = average_model_variants(*records, layouts.lines, parameters)
        label = np.where(line < 0, np.nan, layouts.label[first_line + line])
        result[:, rows] = label, confidence, drift * pitch_px

    valid_rows = np.flatnonzero(np.isfinite(x_px + y_px))
    if len(valid_rows) > BATCH_SIZE:
        trial = trials.trial[valid_rows]
        batches = np.split(valid_rows, np.unique(np.searchsorted(trial, trial[::BATCH_SIZE])))[1:]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(process_batch, batches))
    elif len(valid_rows):
        process_batch(valid_rows)
    return result
