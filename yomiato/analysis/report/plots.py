"""Draw the figures: means by region and condition, and an effect across analyses."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from yomiato.analysis.report.descriptives import Descriptives
from yomiato.analysis.report.labels import get_label
from yomiato.analysis.report.paper_tables import format_measure_heading, format_region_heading
from yomiato.analysis.report.text import Message, find_message, render_text
from yomiato.core.plotting import create_figure
from yomiato.study.settings.report import ReportSettings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The first eight are Okabe and Ito's, which stay distinct with colour blindness.
COLOURS = [
    *["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"],
    *["#000000", "#7f7f7f", "#882255", "#999933", "#332288", "#44aa99"],
]
MARKERS = "os^Dv"
LINE_STYLES = ["-", "--", ":", "-."]
LONG_REGION_RATIO = 1.4
MAX_MARGIN_RATIO = 3
"""The axis spans the intervals of up to this many times the median width."""
MAX_PANEL_COLUMNS = 3
PRINT_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
}
"""The matplotlib settings under which the figures are drawn and saved."""


def find_long_regions(summary: Descriptives, measure: str, regions: Sequence[str]) -> list[str]:
    """Return the regions whose time is far above the critical regions' because they have more text."""
    if summary.layout != "region" or not measure.endswith("_ms"):
        return []
    means = summary.means[summary.means["measure"] == measure].groupby("region")["mean"].mean()
    sizes = pd.DataFrame({"time": means, "length": summary.region_lengths}).reindex(regions).dropna()
    is_unmarked = (sizes.index == "start") | sizes.index.str.endswith("+rest")
    critical = sizes if is_unmarked.all() else sizes[~is_unmarked]
    reference = critical.quantile(0.5, interpolation="lower")
    return list(sizes.index[(sizes > LONG_REGION_RATIO * reference).all(axis=1) & (reference["time"] > 0)])


def draw_means(summary: Descriptives, measure: str, options: ReportSettings) -> "Figure":
    """Plot `measure` by region, with a line for each condition. Long regions get panels with their own scale."""
    means = summary.means[summary.means["measure"] == measure].set_index(["condition", "region"])
    regions = [
        name for name in summary.select_regions(options) if name in means.index.get_level_values("region")
    ]
    long_regions = find_long_regions(summary, measure, regions)
    panels = [(is_long, list(names)) for is_long, names in groupby(regions, long_regions.__contains__)]
    labels = {
        name: render_text(format_region_heading(name, summary, options), options.language) for name in regions
    }
    width_in = min(max(1.0 + 0.75 * len(regions) + 0.4 * len(panels), 3.4), 7.0)
    figure = create_figure(width_in, 2.9)
    all_axes = figure.subplots(
        1, len(panels), width_ratios=[len(names) for _, names in panels], squeeze=False
    )[0]
    styles = _build_line_styles(summary.conditions)
    is_crowded = max(map(_estimate_width_in, labels.values())) > (width_in - 0.7 * len(panels)) / len(regions)
    scale = 100 if measure in summary.rate_measures else 1
    first_axes: dict[bool, Axes] = {}
    for axes, (is_long, names) in zip(all_axes, panels, strict=True):
        if first_axes.setdefault(is_long, axes) is not axes:
            axes.sharey(first_axes[is_long])
        for index, (condition, style) in enumerate(styles.items()):
            offset = (index - (len(styles) - 1) / 2) * min(0.6 / len(styles), 0.1 if len(names) > 1 else 0.2)
            rows = means.reindex([(condition, name) for name in names])
            style = style if summary.layout != "question" else style | {"linestyle": "none"}
            _draw_line(axes, np.arange(len(names)) + offset, rows, scale, style)
        rotation: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        axes.set_xticks(range(len(names)), [labels[name] for name in names], **rotation)
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.locator_params("y", nbins=6, min_n_ticks=3)
        is_same_scale = means.index.isin(long_regions, "region") == is_long
        _limit_y_axis(axes, means[is_same_scale & means.index.isin(regions, "region")], scale)
        if is_long:
            axes.set_facecolor("#f2f2f2")
    all_axes[0].set_ylabel(render_text(format_measure_heading(measure, summary, options), options.language))
    if summary.layout == "position":
        all_axes[0].set_xlabel(render_text(Message("figure.position"), options.language))
    if len(styles) > 1:
        names = [
            ", ".join(get_label(level, options) for level in row) for row in summary.conditions.to_numpy()
        ]
        handles = [line for line in all_axes[0].lines if line.get_gid() == "means"]
        column_count = max(int(width_in / (max(map(_estimate_width_in, names)) + 0.7)), 1)
        if summary.conditions.shape[1] > 1:
            column_count = min(column_count, summary.conditions.iloc[:, 0].nunique())
        figure.legend(handles, names, loc="outside upper center", ncols=column_count, handlelength=3)
        figure.set_figheight(2.6 + 0.2 * math.ceil(len(names) / column_count))
    return figure


def draw_robustness(table: pd.DataFrame, language: str) -> "Figure":
    """Plot each term of a `robustness` table in a panel, with a row for each analysis."""
    terms = list(table["term"].unique())
    analyses = table[["trimming", "transformation"]].drop_duplicates().to_numpy().tolist()
    labels = [
        Message(
            "robustness.analysis",
            transformation=find_message(f"transformation.{transformation}", default=transformation),
            trimming=Message(f"trimming.{trimming}"),
        )
        for trimming, transformation in analyses
    ]
    column_count = min(len(terms), MAX_PANEL_COLUMNS)
    row_count = math.ceil(len(terms) / column_count)
    figure = create_figure(min(2.6 + 2.0 * column_count, 7.5), row_count * (0.9 + 0.17 * len(analyses)))
    for index, term in enumerate(terms):
        axes, rows = figure.add_subplot(row_count, column_count, index + 1), table[table["term"] == term]
        y = np.array(
            [analyses.index(pair) for pair in rows[["trimming", "transformation"]].to_numpy().tolist()]
        )
        colours = np.where(rows["planned"], COLOURS[1], "#333333").tolist()
        axes.axvline(0, color="#999999", linewidth=0.7)
        axes.axvline(rows["estimate_ms"].iloc[0], color=COLOURS[1], linewidth=0.7, linestyle=":")
        axes.hlines(
            y, rows["lower_ms"], rows["upper_ms"], colours, linewidths=np.where(rows["planned"], 2, 1)
        )
        axes.scatter(rows["estimate_ms"], y, np.where(rows["planned"], 36, 12), colours, zorder=3)
        axes.set_ylim(len(analyses) - 0.4, -0.7)
        axes.locator_params("x", nbins=4)
        axes.set_title(term.replace("]:", "]:\n"), fontsize=8)
        axes.set_xlabel(render_text(Message("robustness.axis"), language))
        axes.spines["left"].set_visible(False)
        axes.set_yticks([])
        if index % column_count == 0:
            axes.set_yticks(
                range(len(analyses)), [render_text(label, language) for label in labels], fontsize=8
            )
            axes.tick_params("y", length=0)
            axes.get_yticklabels()[0].set_color(COLOURS[1])
    return figure


def _build_line_styles(conditions: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Map the first factor to colour and marker, and any second one to line style and marker fill."""
    first = pd.factorize(conditions.iloc[:, 0])[0]
    second = pd.factorize(conditions.iloc[:, 1])[0] if conditions.shape[1] > 1 else np.zeros_like(first)
    return {
        condition: {
            "color": COLOURS[colour],
            "marker": MARKERS[(colour + style // 2 * 2) % len(MARKERS)],
            "linestyle": LINE_STYLES[style % len(LINE_STYLES)],
            "markerfacecolor": "white" if style % 2 else COLOURS[colour],
        }
        for condition, colour, style in zip(conditions.index, first, second, strict=True)
    }


def _draw_line(axes: "Axes", x: np.ndarray, rows: pd.DataFrame, scale: int, style: dict[str, Any]) -> None:
    """Draw one condition's means, with solid within-participant bars or else dotted ordinary ones."""
    is_within = rows["within_se"].notna().to_numpy()
    for prefix, is_selected, line_style in [("within_", is_within, "-"), ("", ~is_within, ":")]:
        if is_selected.any():
            # One line with gaps costs far less to draw than an errorbar container.
            gaps = np.full(len(x), np.nan)
            y = np.column_stack([rows[f"{prefix}lower"], rows[f"{prefix}upper"], gaps])[is_selected] * scale
            axes.plot(x[is_selected].repeat(3), y.ravel(), line_style, color=style["color"], linewidth=0.8)
    axes.plot(x, rows["mean"].to_numpy() * scale, gid="means", zorder=3, **style)


def _limit_y_axis(axes: "Axes", rows: pd.DataFrame, scale: int) -> None:
    """Let the very wide interval of a cell with few participants run off the axis, and not flatten the means."""
    margins = (rows["within_upper"].fillna(rows["upper"]) - rows["mean"]).to_numpy()
    limit = MAX_MARGIN_RATIO * np.median(margins[margins > 0]) if (margins > 0).any() else np.inf
    if (margins > limit).any():
        margins = np.minimum(np.nan_to_num(margins), limit)
        low, high = (rows["mean"] - margins).min() * scale, (rows["mean"] + margins).max() * scale
        axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def _estimate_width_in(text: str) -> float:
    return sum(0.07 if character.isascii() else 0.125 for character in text)
