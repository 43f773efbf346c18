"""Estimate from interest areas the geometry that a study's grid gives exactly."""

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import find_fixated_areas
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, build_trial_index
from yomiato.analysis.quality.exclusion_rules import match_keys
from yomiato.stimuli.layout.grid import count_cells
from yomiato.stimuli.text import split_graphemes

_BOX_COLUMNS = ["left", "top", "right", "bottom"]


def select_boxes(areas: pd.DataFrame) -> pd.DataFrame:
    """Return the participant, screen, line, text and box of those `areas` that have a box."""
    return areas.reindex(columns=[*TRIAL_KEYS, "line", "text", *_BOX_COLUMNS]).dropna(subset=_BOX_COLUMNS)


def estimate_grid(boxes: pd.DataFrame) -> pd.DataFrame:
    """Return each screen's `cell_px` and `line_px`: the median width per half-width character, and height."""
    text = boxes["text"].astype("str").fillna("")
    cell_counts = {
        label: sum(count_cells(grapheme, not label.isascii()) for grapheme in split_graphemes(label))
        for label in text.unique()
    }
    sizes = boxes[TRIAL_KEYS].assign(
        cell_px=(boxes["right"] - boxes["left"]) / text.map(cell_counts).astype(float).replace(0, np.nan),
        line_px=boxes["bottom"] - boxes["top"],
    )
    return sizes.groupby(TRIAL_KEYS).median()


def find_raw_lines(fixations: pd.DataFrame, boxes: pd.DataFrame) -> pd.Series:
    """Return the line whose vertical extent contains each fixation's `y`, or NA."""
    lines = np.full(len(fixations), np.nan)
    rows = np.flatnonzero(match_keys(fixations, boxes[TRIAL_KEYS].drop_duplicates()))
    if len(rows) and "y" in fixations:
        extents = boxes.groupby([*TRIAL_KEYS, "line"], as_index=False).agg({"top": "min", "bottom": "max"})
        # All boxes and fixations get the same horizontal position, so that only y decides.
        trials = build_trial_index(
            fixations[[*TRIAL_KEYS, "start_ms", "y"]].iloc[rows].assign(x=0),
            extents.assign(unit=extents["line"], left=0, right=1),
        )
        lines[rows[trials.order]] = np.append(trials.areas["line"], np.nan)[find_fixated_areas(trials)]
    return pd.Series(lines, fixations.index).astype("Int64")
