"""The stages that process fixations. Each returns new `ReadingData`, and skips data without fixations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from yomiato.analysis.fixations.area_mapping import OFF_TEXT, find_fixated_areas
from yomiato.analysis.fixations.geometry import estimate_grid, find_raw_lines, select_boxes
from yomiato.analysis.fixations.manual_edits import replay_edits
from yomiato.analysis.fixations.trial_index import TRIAL_KEYS, BoolArray, build_trial_index, mark_run_starts
from yomiato.analysis.fixations.undershoots import mark_undershoots
from yomiato.analysis.quality.exclusion_rules import DISCARDED, UNDERSHOOT, apply_duration_rules, flag_rows
from yomiato.analysis.reading_data import ReadingData, broadcast_screen_column, select_areas

if TYPE_CHECKING:
    from yomiato.study.settings.cleaning import CleaningSettings

FIXATIONS_PER_BATCH = 60_000
_MODEL_COLUMNS = ["line", "line_confidence", "drift_px"]


def assign_fixation_lines(data: ReadingData, *, use_model: bool) -> ReadingData:
    """Add each fixation's `line`, `line_confidence` and `drift_px`, and keep its `raw_duration_ms`.

    `line` is the source's own where it has one. Otherwise it comes from `apply_line_model` or, where that does not
    apply or without `use_model`, it is `raw_line`, the line at the recorded `y`.
    """
    if data.tracking.empty:
        return data
    if "raw_line" not in data.fixations:
        data = _add_estimated_geometry(data)
    fixations = data.fixations
    line = fixations["raw_line"]
    if "line" in fixations:
        has_lines = broadcast_screen_column(data.tracking, "has_lines", fixations)
        line = line.mask(has_lines, fixations["line"].astype("Int64"))
    fixations = fixations.assign(
        line=line, line_confidence=np.nan, drift_px=np.nan, raw_duration_ms=fixations["duration_ms"]
    )
    trailing = [
        name for name in [*_MODEL_COLUMNS, "raw_line", "raw_duration_ms", "cell"] if name in fixations
    ]
    data = replace(data, fixations=fixations[[*fixations.columns.drop(trailing), *trailing]])
    return apply_line_model(data) if use_model else data


def apply_line_model(data: ReadingData, *, replace_lines: bool = False) -> ReadingData:
    """Run `assign_lines` on the screens whose source gives no units and, unless `replace_lines`, no lines."""
    from yomiato.analysis.fixations.line_assignment import assign_lines  # Loads numba.

    def assign_batch(fixations: pd.DataFrame) -> pd.DataFrame:
        has_units, has_lines = _broadcast_source_flags(data, fixations)
        is_assigned = ~has_units & (replace_lines | ~has_lines)
        unchanged = fixations[~is_assigned].reindex(columns=_MODEL_COLUMNS).astype({"line": "Int64"})
        if not is_assigned.any():
            return unchanged
        selected = fixations[is_assigned]
        assigned = assign_lines(selected, select_areas(data.areas[data.layers[0]], selected))
        return pd.concat([assigned[_MODEL_COLUMNS], unchanged]).reindex(fixations.index)

    return replace(data, fixations=data.fixations.assign(**_map_batches(data.fixations, assign_batch)))


def apply_edits(data: ReadingData) -> ReadingData:
    """Replay `data.edits` on the fixations. Edits that match nothing are reported, and removed from `edits`."""
    if data.tracking.empty:
        return data
    fixations, edits, problems = replay_edits(data.edits, data.fixations, data.lines, data.edits_path)
    return replace(data, fixations=fixations, edits=edits).add_problems(*problems)


def clean_fixations(data: ReadingData, settings: CleaningSettings) -> ReadingData:
    """Merge short fixations, flag those outside the duration limits, and mark return-sweep undershoots."""
    if data.tracking.empty:
        return data

    def clean_batch(fixations: pd.DataFrame) -> pd.DataFrame:
        cell_px = broadcast_screen_column(data.tracking, "cell_px", fixations)
        fixations = apply_duration_rules(fixations, settings, cell_px)
        fixations = fixations.assign(undershoot=mark_undershoots(fixations))
        if settings.ignore_undershoots:
            fixations = flag_rows(fixations, {UNDERSHOOT: fixations["undershoot"]})
        return fixations[["duration_ms", "undershoot", "excluded"]]

    return replace(data, fixations=data.fixations.assign(**_map_batches(data.fixations, clean_batch)))


def map_fixations(data: ReadingData) -> ReadingData:
    """Find each fixation's area in every layer.

    `{layer}_area` is the area's index label in `data.areas[layer]`, or `OFF_TEXT`, and `{layer}_unit` is its unit.
    `{layer}` is the unit's text or, for a region, its name. A sentence's text is too long to repeat.
    """
    if data.tracking.empty:
        return data
    labels = {layer: _build_area_labels(data, layer) for layer in data.layers}

    def map_batch(fixations: pd.DataFrame) -> pd.DataFrame:
        columns: dict[str, ArrayLike] = {}
        masks = _select_coordinates(data, fixations)
        for layer, areas in data.areas.items():
            # A source's units belong to the first layer, whose table may give their areas in a derived layer.
            derived_areas = data.areas[data.layers[0]].get(f"{layer}_area")
            if derived_areas is None:
                area = _find_areas(fixations, masks, areas)
            else:
                area = np.where(
                    masks["unit",],
                    derived_areas.reindex(columns[f"{data.layers[0]}_area"], fill_value=OFF_TEXT),
                    _find_areas(fixations, masks | {("unit",): np.zeros(len(fixations), bool)}, areas),
                )
            columns[f"{layer}_area"] = area
            columns |= {name: values.array for name, values in labels[layer].reindex(area).items()}
        return pd.DataFrame(columns, fixations.index)

    return replace(data, fixations=data.fixations.assign(**_map_batches(data.fixations, map_batch)))


def _map_batches(fixations: pd.DataFrame, function: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """Concatenate `function`'s results for batches of whole participants of one build, to keep memory flat."""
    starts = np.flatnonzero(mark_run_starts(pd.factorize(fixations["participant"])[0]))
    keys = [starts // FIXATIONS_PER_BATCH]
    if "build" in fixations:
        keys.append(fixations["build"].iloc[starts].to_numpy())
    bounds = pairwise([0, *starts[mark_run_starts(*keys)][1:], len(fixations)])
    return pd.concat([function(fixations.iloc[start:stop]) for start, stop in bounds])


def _add_estimated_geometry(data: ReadingData) -> ReadingData:
    boxes = select_boxes(data.areas[data.layers[0]])
    raw_line = find_raw_lines(data.fixations, boxes)
    if "line" in data.fixations:
        # A table may give lines in place of y.
        has_y = data.fixations["y"].notna() if "y" in data.fixations else False
        raw_line = raw_line.where(raw_line.notna() | has_y, data.fixations["line"].astype("Int64"))
    return replace(
        data,
        fixations=data.fixations.assign(raw_line=raw_line),
        tracking=data.tracking.join(estimate_grid(boxes), on=TRIAL_KEYS),
    )


def _broadcast_source_flags(data: ReadingData, fixations: pd.DataFrame) -> tuple[BoolArray, BoolArray]:
    has_units = broadcast_screen_column(data.tracking, "has_units", fixations)
    return has_units, broadcast_screen_column(data.tracking, "has_lines", fixations)


def _select_coordinates(data: ReadingData, fixations: pd.DataFrame) -> dict[tuple[str, ...], BoolArray]:
    """Return the fixations that are mapped by each combination of columns.

    A manual move overrides the model, and both override the source's unit and the recorded `y`.
    """
    has_units, has_lines = _broadcast_source_flags(data, fixations)
    uses_line = has_lines & ~has_units
    if "line_confidence" in fixations:
        uses_line |= fixations["line_confidence"].notna().to_numpy()
    if "edited" in fixations:
        uses_line |= (fixations["edited"] & (fixations["excluded"] != DISCARDED)).to_numpy()
    is_on_line = fixations["line"].notna().to_numpy() if "line" in fixations else False
    return {
        ("unit",): has_units & ~uses_line,
        ("x", "line"): uses_line & is_on_line,
        ("x", "y"): ~has_units & ~uses_line,
    }


def _find_areas(
    fixations: pd.DataFrame, masks: dict[tuple[str, ...], BoolArray], areas: pd.DataFrame
) -> np.ndarray:
    """Return the index label in `areas` of each fixation's area, or `OFF_TEXT`."""
    labels = np.full(len(fixations), OFF_TEXT, dtype=np.int32)
    keys = [name for name in [*TRIAL_KEYS, "build", "start_ms"] if name in fixations]
    for coordinates, mask in masks.items():
        if not mask.any():
            continue
        selected = fixations.loc[mask, [*keys, *coordinates]]
        selected_areas = select_areas(areas, selected)
        # A screen may have no unit in a layer, as a filler has no regions.
        has_areas = selected["screen"].isin(selected_areas["screen"].unique()).to_numpy()
        trials = build_trial_index(selected[has_areas], selected_areas)
        rows = np.flatnonzero(mask)[has_areas][trials.order]
        labels[rows] = np.append(trials.areas.index, OFF_TEXT)[find_fixated_areas(trials)]
    return labels


def _build_area_labels(data: ReadingData, layer: str) -> pd.DataFrame:
    """Return the columns that `map_fixations` adds for `layer`, with a row for each area."""
    areas = data.areas[layer]
    labels = pd.DataFrame({f"{layer}_unit": areas["unit"].astype("Int64")})
    if layer == "sentence":
        return labels
    if layer in data.units:
        # An area has only its part of the text of a unit that spans lines.
        keys = ["build", "screen", "unit"]
        units = data.units[layer].set_index(keys)["region" if layer == "region" else "text"]
        return labels.assign(**{layer: areas[keys].join(units, on=keys)[units.name].astype("str")})
    return labels.assign(**{layer: areas["text"].astype("str")})
