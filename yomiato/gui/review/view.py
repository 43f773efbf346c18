"""Draw and describe one screen of a review, and save screens as images."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.manual_edits import EXCLUDED_IN_REVIEW
from yomiato.analysis.quality.exclusion_rules import is_counted
from yomiato.analysis.quality.metrics import compute_line_error_probability
from yomiato.core.qt import QtCore
from yomiato.gui.review.data_source import ScreenKey
from yomiato.gui.review.edit_session import EditSession
from yomiato.gui.scanpath_view import BLUE, BOX_COLUMNS, GREY, ORANGE, PINK, ScanpathView

GREEN = "#00875f"
UNCERTAINTY_THRESHOLD = 0.1
"""A fixation is drawn as uncertain if the probability that its line is wrong is above this."""
TRACE_DURATION_MS = 700
MIN_LINE_PX = 20
LEGEND = {BLUE: "odd line", GREEN: "even line", ORANGE: "uncertain", PINK: "edited", GREY: "no line"}
_METRIC_FORMATS = {
    "validation_mean_deg": "validation {:.2f}°",
    "data_loss": "data loss {:.1%}",
    "drift_lines": "drift {:.2f} lines",
    "characters_per_min": "{:.0f} characters/min",
}


@dataclass
class DisplayOptions:
    """How screens are drawn."""

    is_corrected: bool = False
    """Draw each fixation on its line, and not at its recorded y."""
    layer: str | None = None
    """The layer whose boundaries are drawn."""
    heat_measure: str | None = None
    """The measure by which units are coloured."""
    shows_full_screen: bool = False
    """Fit the image and every fixation in the view, and not only the text."""
    shows_conditions: bool = False
    """Show the names of screens, which hold their conditions. Otherwise screens are numbered."""


class ReviewView(ScanpathView):
    """Shows the screen `key` of `session`, with its edited and cleaned fixations."""

    def __init__(self, session: EditSession, options: DisplayOptions) -> None:
        super().__init__()
        self.session, self.source, self.options = session, session.source, options

    def open_screen(self, key: ScreenKey) -> None:
        """Load a screen's image, areas and fixations."""
        self.key, self.line_centres = key, self.session.compute_line_centres(key)
        self._screen_image, self._text_areas = self.source.load_image(key), self.source.get_areas(key)
        self.line_px = max((self._text_areas["bottom"] - self._text_areas["top"]).median(), MIN_LINE_PX)
        self.set_image(*self._screen_image or ())
        self.set_text(None if self._screen_image else self._text_areas)
        self.reload_fixations()
        self.reset_zoom()

    def reload_fixations(self) -> None:
        """Update the circles and areas after a change to the edits or the options."""
        self.fixations = fixations = self.session.get_fixations(self.key)
        line_index = self.line_centres.index.get_indexer(fixations["line"].to_numpy(float, na_value=np.nan))
        self.is_uncertain = (compute_line_error_probability(fixations) > UNCERTAINTY_THRESHOLD).to_numpy()
        conditions = [fixations["edited"], self.is_uncertain, line_index < 0, line_index % 2 == 0]
        # A stem joins each recorded position to its line.
        y, stem_y = fixations["y"].to_numpy(), np.append(self.line_centres, np.nan)[line_index]
        if self.options.is_corrected:
            y, stem_y = np.where(np.isnan(stem_y), y, stem_y), y
        self.circles = pd.DataFrame(
            {
                "x": fixations["x"],
                "y": y,
                "stem_y": stem_y,
                "duration_ms": fixations["duration_ms"],
                "colour": np.select(conditions, [PINK, ORANGE, GREY, BLUE], GREEN),
                "hollow": ~is_counted(fixations),
            }
        )
        self._draw_areas()

    def _draw_areas(self) -> None:
        measure, layer = self.options.heat_measure, self.options.layer or self.source.layers[0]
        areas = self.source.get_areas(self.key, layer) if self.options.layer or measure else None
        heat, self._heat_caption = None, ""
        if measure and areas is not None and len(areas) and is_counted(self.fixations).any():
            measures = self.session.compute_unit_measures(self.key, layer)
            values = (
                measures.set_index("unit")[measure].reindex(areas["unit"]).to_numpy(float, na_value=np.nan)
            )
            maximum = np.nanmax(values, initial=0)
            heat, self._heat_caption = values / (maximum or 1), f"{measure} by {layer}: maximum {maximum:g}"
        self.set_areas(areas, heat)

    def reset_zoom(self) -> None:
        """Fit the text with a margin and, if `options.shows_full_screen`, the image and every fixation."""
        boxes, margin = self._text_areas[BOX_COLUMNS].to_numpy(float), self.line_px
        points = [boxes[:, :2] - [margin / 2, margin], boxes[:, 2:] + [margin / 2, margin]]
        if self.options.shows_full_screen:
            points.append(self.fixations[["x", "y"]].to_numpy(float))
            if self._screen_image:
                points.append(np.reshape(self._screen_image.box, (2, 2)))
        self.zoom_to(*np.nanmin(np.vstack(points), axis=0), *np.nanmax(np.vstack(points), axis=0))

    def show_fixations(self, selected_indices: Collection[int] = ()) -> None:
        """Draw every fixation, and no gaze trace."""
        self.set_scanpath(self.circles, selected_indices)
        self.set_trace()

    def ensure_visible(self, index: int) -> None:
        """Extend the visible range if fixation `index` is outside it."""
        x, y = self.circles.at[index, "x"], self.circles.at[index, "y"]
        (left, right), (top, bottom) = self.view_box.viewRange()
        if x < left or x > right or y < top or y > bottom:
            margin = (right - left) / 50
            self.zoom_to(
                min(left, x - margin), min(top, y - margin), max(right, x + margin), max(bottom, y + margin)
            )

    def load_trace(self) -> pd.DataFrame:
        """Return the screen's gaze samples or, if it has none, a row for each fixation's start and end."""
        fixations = self.fixations
        start_ms = fixations["start_ms"].to_numpy(float)
        end_ms = start_ms + fixations["raw_duration_ms"].to_numpy()
        eye = fixations["eye"].iloc[0] if "eye" in fixations else ""
        samples = self.source.read_samples(self.key, eye, start_ms[0], end_ms[-1])
        if len(samples):
            return samples
        time_ms = np.maximum.accumulate(np.column_stack([start_ms, end_ms]).ravel())
        return fixations.loc[fixations.index.repeat(2), ["x", "y"]].assign(time_ms=time_ms)

    def show_replay_frame(self, trace: pd.DataFrame, time_ms: float) -> None:
        """Draw the fixations that start by `time_ms`, and the last `TRACE_DURATION_MS` of `trace` before it."""
        self.set_scanpath(self.circles[self.fixations["start_ms"] <= time_ms])
        start, stop = np.searchsorted(trace["time_ms"], [time_ms - TRACE_DURATION_MS, time_ms], "right")
        samples = trace.iloc[max(start - 1, 0) : stop]
        self.set_trace(samples["x"], samples["y"])

    def describe_screen(self, actions: Collection[str]) -> str:
        """Return the screen's name, quality and state. `actions` are those of its current edits."""
        screen = self.source.get_screen(self.key).dropna()
        participant = f"{self.key[0]} (simulated)" if screen.get("simulated") else self.key[0]
        parts = [
            f"{participant}, screen {self.source.get_screen_label(self.key, self.options.shows_conditions)}",
            f"{len(self.fixations)} fixations, {self.is_uncertain.sum()} uncertain",
            *(template.format(screen[name]) for name, template in _METRIC_FORMATS.items() if name in screen),
        ]
        if not self._screen_image:
            parts.append("no image, so the text is redrawn")
        if self._heat_caption:
            parts.append(self._heat_caption)
        if "checked" in actions:
            parts.append("checked")
        # `screen` is from the time of loading, and a manual exclusion may have been added or removed since.
        if "exclude" in actions:
            parts.append(f"NOT USED: {EXCLUDED_IN_REVIEW}")
        elif "excluded" in screen and screen["excluded"] != EXCLUDED_IN_REVIEW:
            parts.append(f"NOT USED: {screen['excluded']}")
        return "  |  ".join(parts)

    def get_file_name(self) -> str:
        """Return the name of the screen's image file, which holds its condition only if that is shown."""
        label = self.source.get_screen_label(self.key, self.options.shows_conditions)
        return get_image_file_name(
            (self.key[0], label if self.options.shows_conditions else label.lstrip("#"))
        )

    def describe_selection(self, selection: range) -> str:
        """Return the range of the selected fixations, or the details of a single one."""
        if len(selection) != 1:
            return f"Fixations {selection.start + 1} to {selection.stop}" if selection else "No fixations"
        fixation = self.fixations.iloc[selection.start].dropna()
        parts = [f"Fixation {selection.stop}: {fixation['duration_ms']:g} ms"]
        if fixation.get("line") in self.line_centres:
            parts.append(f"line {self.line_centres.index.get_loc(fixation['line']) + 1}")
        else:
            parts.append("no line")
        if fixation["edited"]:
            parts.append("edited")
        elif "line_confidence" in fixation:
            parts.append(f"confidence {fixation['line_confidence']:.0%}")
        if "excluded" in fixation:
            parts.append(fixation["excluded"])
        return ", ".join(parts)


def get_image_file_name(key: ScreenKey) -> str:
    """Return a screen's file name. A character that a file system may reject becomes % and its code."""
    return re.sub(r"[^\w.-]|^\.", lambda match: f"%{ord(match[0]):02X}", "-".join(key)) + ".png"


def save_screen_images(
    session: EditSession, output_directory: Path, options: DisplayOptions
) -> Iterator[Path]:
    """Write an image of each screen, and yield its path. The names are numbered, since Windows ignores case."""
    view = ReviewView(session, options)
    view.setAttribute(QtCore.Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.show()
    for number, key in enumerate(session.source.keys, 1):
        view.open_screen(key)
        (left, right), (top, bottom) = view.view_box.targetRange()
        view.resize(1200, int(np.clip(1200 * (bottom - top) / (right - left), 100, 2400)))
        view.reset_zoom()
        view.show_fixations()
        path = output_directory / f"{number:04}-{view.get_file_name()}"
        view.save_image(path)
        yield path
    view.close()
