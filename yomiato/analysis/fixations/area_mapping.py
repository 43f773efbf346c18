"""Find the area that contains each fixation, for all trials at once."""

import numpy as np

from yomiato.analysis.fixations.trial_index import FloatArray, IntArray, TrialIndex
from yomiato.core.arrays import expand_ranges
from yomiato.core.errors import YomiatoError

OFF_TEXT = -1


def find_fixated_areas(trials: TrialIndex) -> IntArray:
    """Return the row position in `trials.areas`, or OFF_TEXT, for each fixation in `trials.order`.

    A `unit` column of the fixations replaces x and y, and a `line` column replaces y. Boxes are half-open. Among
    overlapping boxes the smallest is selected, and among equal ones the first in reading order.
    """
    if "unit" in trials.fixations:
        return _find_areas_by_unit(trials)
    left, right, top, bottom = map(trials.get_area_column, ["left", "right", "top", "bottom"])
    trials.reject_invalid_areas(
        (right < left) | (bottom < top),
        "right is less than left, or bottom is less than top. Use pixels with the origin at the top left.",
    )
    size = (right - left) * (bottom - top)
    if "line" in trials.fixations:
        top = trials.get_area_column("line")
        bottom, y = np.nextafter(top, np.inf), trials.get_fixation_column("line")
    else:
        y = trials.get_fixation_column("y")
    x = trials.get_fixation_column("x")
    # Partition each layout into bands at every top and bottom, then each band into cells at every left and right.
    area, band, fixation_band = _partition_axis(
        trials.area_layout, top, bottom, trials.layout[trials.trial], y
    )
    band_part, cell, fixation_cell = _partition_axis(band, left[area], right[area], fixation_band, x)
    areas_by_rank = np.argsort(size, kind="stable")
    best_rank = np.full(max(cell.max(initial=0), fixation_cell.max(initial=0)) + 2, len(size))
    np.minimum.at(best_rank, cell, np.argsort(areas_by_rank)[area[band_part]])
    return np.append(areas_by_rank, OFF_TEXT)[best_rank][fixation_cell]


def _make_sort_keys(group: IntArray, value: FloatArray) -> np.ndarray:
    """Return (group, value) pairs as complex numbers, which NumPy sorts and searches lexicographically."""
    keys = np.empty(len(group), dtype=complex)
    keys.real, keys.imag = group, value
    return keys


def _partition_axis(
    group: IntArray, lower: FloatArray, upper: FloatArray, point_group: IntArray, point: FloatArray
) -> tuple[IntArray, IntArray, IntArray]:
    """Split each group's axis into segments at the bounds of its intervals.

    Return every (interval, segment) pair in which the interval covers the segment, and each point's segment.
    """
    edges, edge_index = np.unique(
        _make_sort_keys(np.tile(group, 2), np.append(lower, upper)), return_inverse=True
    )
    start, stop = np.split(edge_index, 2)
    interval, segment = expand_ranges(start, stop - start)
    return interval, segment, np.searchsorted(edges, _make_sort_keys(point_group, point), side="right") - 1


def _find_areas_by_unit(trials: TrialIndex) -> IntArray:
    units = trials.get_fixation_column("unit")
    area_keys = _make_sort_keys(trials.area_layout, trials.get_area_column("unit"))
    fixation_keys = _make_sort_keys(trials.layout[trials.trial], units)
    area_index = np.searchsorted(area_keys, fixation_keys).clip(max=len(area_keys) - 1)
    is_unknown = (area_keys[area_index] != fixation_keys) & ~np.isnan(units)
    if is_unknown.any():
        index = is_unknown.argmax()
        raise YomiatoError(
            f"unit {units[index]:g} is not among the areas of screen {trials.keys['screen'][trials.trial[index]]}. "
            "Add the area, or leave the cell empty for a fixation off the text.",
            "unknown-unit",
            trials.get_fixation_location(index),
        )
    return np.where(np.isnan(units), OFF_TEXT, area_index)
