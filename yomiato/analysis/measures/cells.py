"""Dwell time and passing saccades for each half-character cell."""

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import OFF_TEXT
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, mark_run_starts
from yomiato.analysis.measures.lost_units import find_lost_units
from yomiato.stimuli.build import Build


def compute_cell_measures(build: Build, screens: pd.DataFrame, fixations: pd.DataFrame) -> pd.DataFrame:
    """Return a row for every cell of every screen in `screens`. `fixations` are in time order, with line and x.

    A saccade passes the cells strictly between two successive fixations on one line.
    """
    grid = build.grid
    trial = pd.MultiIndex.from_frame(screens[TRIAL_KEYS]).get_indexer(
        pd.MultiIndex.from_frame(fixations[TRIAL_KEYS])
    )
    line = fixations["line"].to_numpy(float, na_value=np.nan)
    # A padding cell at each end of a line receives the fixations outside the grid.
    shape = len(screens), grid.lines, grid.cells + 2
    cell = np.clip(grid.find_cell(fixations["x"].to_numpy()), -1, grid.cells) + 1
    flat_index = (trial * grid.lines + line - 1) * shape[2] + cell
    has_cell = ~np.isnan(flat_index)

    def sum_by_cell(indices: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(indices.astype(np.intp), weights, np.prod(shape)).reshape(shape)

    def count_passes(is_selected: np.ndarray) -> np.ndarray:
        left, right = np.sort([flat_index[:-1][is_selected], flat_index[1:][is_selected]], axis=0)
        return np.cumsum(sum_by_cell(left + 1) - sum_by_cell(right), axis=2)

    is_within_line = ~mark_run_starts(trial, line)[1:]
    measures = {
        "dwell_ms": sum_by_cell(flat_index[has_cell], fixations["duration_ms"].to_numpy()[has_cell]),
        "fixation_count": sum_by_cell(flat_index[has_cell]),
        "forward_passes": count_passes(is_within_line & (np.diff(cell) > 0)),
        "backward_passes": count_passes(is_within_line & (np.diff(cell) < 0)),
    }
    grid_cells = pd.MultiIndex.from_product(
        [range(1, grid.lines + 1), range(grid.cells)], names=["line", "cell"]
    )
    table = screens[[*TRIAL_KEYS, "simulated", "build", "excluded"]].merge(
        grid_cells.to_frame(index=False), "cross"
    )
    characters = build.characters
    right_halves = characters[characters["width"] == 2].assign(cell=lambda rows: rows["cell"] + 1)
    table = table.merge(pd.concat([characters, right_halves])[["screen", "line", "cell", "text"]], "left")
    has_no_gaze = np.repeat(measures["fixation_count"].sum(axis=(1, 2)) == 0, grid.lines * grid.cells)
    is_lost = np.zeros((len(screens), grid.lines * shape[2]), dtype=bool)
    for index in np.flatnonzero(screens["lost_ms"] > 0):
        rows = trial == index
        screen_cell = np.where(has_cell[rows], flat_index[rows] - index * is_lost.shape[1], OFF_TEXT)
        duration_ms, lost_before_ms = fixations.loc[rows, ["duration_ms", "lost_before_ms"]].to_numpy(float).T
        is_lost[index] = find_lost_units(
            screen_cell.astype(np.intp),
            duration_ms,
            lost_before_ms,
            screens["lost_ms"].iloc[index],
            is_lost.shape[1],
        ).total
    is_missing = has_no_gaze | is_lost.reshape(shape)[..., 1:-1].ravel()
    return table.assign(
        **{name: np.where(is_missing, np.nan, values[..., 1:-1].ravel()) for name, values in measures.items()}
    )
