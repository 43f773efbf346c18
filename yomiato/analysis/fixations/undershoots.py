"""Find the fixations that follow a return sweep which fell short of the line's start."""

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import BoolArray, mark_run_starts, mark_trial_starts
from yomiato.analysis.quality.exclusion_rules import is_counted


def mark_undershoots(fixations: pd.DataFrame) -> BoolArray:
    """Return True for each fixation between a return sweep and the end of the leftward saccades that follow it.

    A return sweep is a leftward saccade to the next line. It must enter that line for the first time, or cross
    half the fixated width of the screen, since the return from a look at the line above is no sweep.
    `fixations` are grouped by screen, in time order. Those that are removed or on no line are passed over.
    """
    is_undershoot = np.zeros(len(fixations), dtype=bool)
    x, line = (
        fixations.reindex(columns=[name])[name].to_numpy(float, na_value=np.nan) for name in ["x", "line"]
    )
    rows = np.flatnonzero(is_counted(fixations) & ~np.isnan(x + line))
    if not len(rows):
        return is_undershoot
    x, line, trial = x[rows], line[rows], np.cumsum(mark_trial_starts(fixations))[rows]
    is_trial_start = mark_run_starts(trial)
    starts, trial_index = np.flatnonzero(is_trial_start), np.cumsum(is_trial_start) - 1
    width = (np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts))[trial_index]
    x_step, line_step = x - np.roll(x, 1), np.where(is_trial_start, np.nan, line - np.roll(line, 1))
    is_new_line = ~pd.Index(trial + 1j * line).duplicated()
    is_sweep = (line_step == 1) & (x_step < np.where(is_new_line, 0, -width / 2))
    is_correction = (line_step == 0) & (x_step < 0)
    chain_start = np.flatnonzero(~is_correction)[np.cumsum(~is_correction) - 1]
    is_undershoot[rows] = is_sweep[chain_start] & np.roll(is_correction, -1)
    return is_undershoot
