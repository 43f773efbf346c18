"""Reduce the areas of each layout to its lines, in the units of the line-assignment model."""

from dataclasses import dataclass

import numpy as np

from yomiato.analysis.fixations.trial_index import FloatArray, IntArray, TrialIndex, mark_run_starts

# `next_dy` is the vertical distance to the next line, and 0 for the last line.
LINE = np.dtype([(name, float) for name in ("start", "end", "center", "height", "next_dy")])

# Without these bounds, a title far above a sentence, a narrow text or a tight box would give a meaningless unit.
MAX_PITCH_IN_BOX_HEIGHTS = 4
MIN_WIDTH_IN_PITCHES = 12


@dataclass(frozen=True)
class LineLayouts:
    """The lines of all layouts, and each layout's conversion from pixels to the model's units."""

    lines: np.ndarray
    """LINE records, sorted by layout and then in reading order."""
    label: IntArray
    """Each line's value in the `line` column of the areas."""
    offsets: IntArray
    """The lines of layout i are lines[offsets[i] : offsets[i + 1]]."""
    margin_px: FloatArray
    """The x at which each layout's text starts."""
    width_px: FloatArray
    """Each layout's horizontal unit. It is negative for right-to-left text."""
    pitch_px: FloatArray
    """Each layout's vertical unit."""


def build_line_layouts(trials: TrialIndex) -> LineLayouts:
    """Compute the extent of each line of `trials.areas`, and each layout's direction, width and line pitch."""
    label, left, top, right, bottom = map(trials.get_area_column, ["line", "left", "top", "right", "bottom"])
    trials.reject_invalid_areas(label != np.round(label), "line is not an integer. Number the lines.")
    trials.reject_invalid_areas(
        bottom <= top, "bottom is not greater than top. Measure y from the top of the screen."
    )

    area_order = np.lexsort((label, trials.area_layout))
    line_starts = np.flatnonzero(mark_run_starts(trials.area_layout[area_order], label[area_order]))
    area_count = np.add.reduceat(np.ones_like(area_order), line_starts)
    reading_order = np.argsort(area_order[line_starts])
    first_area = area_order[line_starts][reading_order]
    last_area = area_order[line_starts + area_count - 1][reading_order]

    def reduce_by_line(ufunc: np.ufunc, values: FloatArray) -> FloatArray:
        return ufunc.reduceat(values[area_order], line_starts)[reading_order]

    layout = trials.area_layout[first_area]
    layout_starts = np.flatnonzero(mark_run_starts(layout))
    center, height = (
        reduce_by_line(np.add, values) / area_count[reading_order]
        for values in ((top + bottom) / 2, bottom - top)
    )

    direction = np.where(
        np.add.reduceat(np.sign(left[last_area] - left[first_area]), layout_starts) < 0, -1, 1
    )
    start, end = np.sort(
        direction[layout] * [reduce_by_line(np.minimum, left), reduce_by_line(np.maximum, right)], axis=0
    )
    margin = np.minimum.reduceat(start, layout_starts)
    extent = np.maximum.reduceat(end, layout_starts) - margin
    pitch = np.minimum.reduceat(_estimate_pitches(layout, label[first_area], center, height), layout_starts)
    pitch = np.where(
        np.isfinite(pitch), pitch, np.maximum(height[layout_starts], extent / MIN_WIDTH_IN_PITCHES)
    )
    width = np.maximum(extent, MIN_WIDTH_IN_PITCHES * pitch)

    lines = np.empty(len(layout), LINE)
    lines["start"], lines["end"] = ((edge - margin[layout]) / width[layout] for edge in (start, end))
    lines["center"], lines["height"] = center / pitch[layout], height / pitch[layout]
    lines["next_dy"][:-1] = _subtract_previous(lines["center"])[1:]
    offsets = np.concatenate([layout_starts, [len(lines)]])
    lines["next_dy"][offsets[1:] - 1] = 0
    return LineLayouts(
        lines, label[first_area].astype(np.intp), offsets, margin * direction, width * direction, pitch
    )


def _estimate_pitches(
    layout: IntArray, label: FloatArray, center: FloatArray, height: FloatArray
) -> FloatArray:
    """Return each line's distance from the previous line, allowing for blank lines, or inf if it has none."""
    distance = abs(_subtract_previous(center))
    spanned_lines = abs(_subtract_previous(label)).clip(1, np.maximum(distance // height, 1))
    pitch = np.minimum(distance / spanned_lines, MAX_PITCH_IN_BOX_HEIGHTS * height)
    return np.where(mark_run_starts(layout) | (distance < height / 4), np.inf, pitch)


def _subtract_previous(values: FloatArray) -> FloatArray:
    return values - np.concatenate([[0], values[:-1]])
