"""The stage that computes reading measures from mapped fixations."""

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.area_mapping import OFF_TEXT
from yomiato.analysis.fixations.trial_index import (
    TRIAL_KEYS,
    IntArray,
    TrialIndex,
    build_trial_index,
    mark_trial_starts,
)
from yomiato.analysis.measures.eye_tracking import MEASURES, measure_mapped_fixations
from yomiato.analysis.measures.lost_units import LostUnits, find_lost_units, mask_lost_measures
from yomiato.analysis.quality.exclusion_rules import match_keys
from yomiato.analysis.reading_data import select_areas


def compute_layer_measures(
    screens: pd.DataFrame, fixations: pd.DataFrame, areas: pd.DataFrame, layer: str
) -> pd.DataFrame:
    """Return the measures of every unit of `areas` on `screens`, which are tracked screens of one build.

    `fixations` are the counted fixations of `screens`, with the `{layer}_area` column from `map_fixations`.
    After `mark_track_loss`, the measures that the lost time may have changed are missing.
    """
    groups = screens.groupby(["has_units", "has_lines"])
    parts = []
    for (has_units, _), group in groups:
        group_areas = select_areas(areas, group)
        screen_names = group_areas["screen"].unique()
        is_selected = fixations["screen"].isin(screen_names)
        if groups.ngroups > 1:
            is_selected &= match_keys(fixations, group)
        # With a `unit` column, the kernel omits the measures that depend on x.
        group_fixations = fixations[is_selected].drop(columns=[] if has_units else "unit", errors="ignore")
        trials = build_trial_index(group_fixations, group_areas, group[group["screen"].isin(screen_names)])
        area_labels = group_fixations[f"{layer}_area"].to_numpy()[trials.order]
        area_index = trials.areas.index.get_indexer(area_labels)
        times = measure_mapped_fixations(trials, area_index)
        if "lost_ms" in group and (group["lost_ms"] > 0).any():
            times = _mask_lost_units(times, trials, area_index, group)
        parts.append(times)
    return pd.concat(parts, ignore_index=True)


def _mask_lost_units(
    times: pd.DataFrame, trials: TrialIndex, area_index: IntArray, screens: pd.DataFrame
) -> pd.DataFrame:
    lost_ms = trials.keys.merge(screens[[*TRIAL_KEYS, "lost_ms"]], "left")["lost_ms"].to_numpy()
    duration_ms, lost_before_ms = map(trials.get_fixation_column, ["duration_ms", "lost_before_ms"])
    fixated_units, row_units = trials.get_area_column("unit")[area_index], times["unit"].to_numpy(float)
    row_bounds = np.append(np.flatnonzero(mark_trial_starts(times)), len(times))
    fixation_bounds = np.searchsorted(trials.trial, np.arange(len(lost_ms) + 1))
    masks = np.zeros((len(LostUnits._fields), len(times)), dtype=bool)
    for trial in np.flatnonzero(lost_ms > 0):
        rows, span = slice(*row_bounds[trial : trial + 2]), slice(*fixation_bounds[trial : trial + 2])
        unit = np.where(
            area_index[span] == OFF_TEXT, OFF_TEXT, np.searchsorted(row_units[rows], fixated_units[span])
        )
        masks[:, rows] = find_lost_units(
            unit, duration_ms[span], lost_before_ms[span], lost_ms[trial], rows.stop - rows.start
        )
    return mask_lost_measures(times, LostUnits(*masks), MEASURES)
