"""Choose the report's figures, and render each once for the page and for figures/."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from yomiato.analysis.models.study_models import FitResult
from yomiato.analysis.report import plots
from yomiato.analysis.report.descriptives import Descriptives
from yomiato.analysis.report.labels import format_heading, get_label, get_measure_label
from yomiato.analysis.report.paper_tables import describe_zeros
from yomiato.analysis.report.text import Message, Text, render_text
from yomiato.core.plotting import apply_plot_style, render_figure
from yomiato.study.paradigms import get_paradigm
from yomiato.study.settings.report import ReportSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_REGIONS = 30
MAX_CONDITIONS = len(plots.COLOURS)
MAX_ROBUSTNESS_TERMS = 9
MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class ReportFigure:
    """One rendered figure."""

    section: str
    name: str
    """The stem of its files, which is unique even where file names ignore letter case."""
    title: Text
    notes: Sequence[Text]
    width_in: float
    images: dict[str, bytes]
    """By format. SVG is always present, for the page."""


type _Drawing = tuple[str, Sequence[str], Text, Sequence[Text], Figure]
"""The section, the parts of the name, the title, the notes and the figure."""


def render_figures(
    summaries: Sequence[Descriptives], fits: Sequence[FitResult], options: ReportSettings, is_simulated: bool
) -> list[ReportFigure]:
    """Render the plots of means, and the robustness plot of each fit that has one."""
    plotted = [(summary, measure) for summary in summaries for measure in _select_measures(summary, options)]
    fits = [fit for fit in fits if len(fit.robustness)]
    if not plotted and not fits:
        return []
    figures: list[ReportFigure] = []
    with apply_plot_style(plots.PRINT_STYLE):
        for section, name_parts, title, notes, figure in _iter_drawings(plotted, fits, options):
            if is_simulated:
                label = render_text(Message("simulated"), options.language)
                figure.supxlabel(label, x=0.99, ha="right", fontsize=7, color="#9d1c00")
            name = _make_file_stem(name_parts, {other.name.casefold() for other in figures})
            images = render_figure(figure, dict.fromkeys(["svg", *options.figure_formats]))
            figures.append(ReportFigure(section, name, title, notes, figure.get_figwidth(), images))
    return figures


def _select_measures(summary: Descriptives, options: ReportSettings) -> list[str]:
    if summary.layout == "whole" or len(summary.conditions) > MAX_CONDITIONS:
        return []
    regions = summary.select_regions(options)
    available = set(summary.means.loc[summary.means["region"].isin(regions), "measure"])
    if len(regions) > MAX_REGIONS:
        return []
    if summary.layout == "question":
        return [name for name in available if name in (*options.measures, "rating")]
    chosen = [name for name in options.measures if name in available]
    return chosen or [name for name in get_paradigm(summary.method).plotted_measures if name in available]


def _iter_drawings(
    plotted: Sequence[tuple[Descriptives, str]], fits: Sequence[FitResult], options: ReportSettings
) -> Iterator[_Drawing]:
    for summary, measure in plotted:
        heading = format_heading(summary.method, summary.experiment)
        title = Message("figure.title", heading=heading, measure=get_measure_label(measure, options))
        regions = summary.select_regions(options)
        rows = summary.means[(summary.means["measure"] == measure) & summary.means["region"].isin(regions)]
        notes: list[Text] = [Message("figure.within")] if rows["within_se"].notna().any() else []
        if (rows["within_se"].isna() & rows["se"].notna()).any():
            notes.append(Message("figure.between"))
        if long_regions := plots.find_long_regions(summary, measure, regions):
            notes.append(
                Message("figure.long_regions", regions=[get_label(name, options) for name in long_regions])
            )
        notes += describe_zeros(summary, [measure])
        name_parts = [summary.method, summary.experiment, measure]
        yield "regions", name_parts, title, notes, plots.draw_means(summary, measure, options)
    for fit in fits:
        table = fit.robustness
        table = table[table["term"].isin(table["term"].unique()[:MAX_ROBUSTNESS_TERMS])]
        figure = plots.draw_robustness(table, options.language)
        yield "robustness", ["robustness", fit.name], fit.name, [], figure


def _make_file_stem(parts: Sequence[str], used_stems: set[str]) -> str:
    """Join the letters and digits of `parts`, so that no name of the user's can act as a path."""
    base = "-".join(re.findall(r"\w+", " ".join(parts)))[:MAX_NAME_LENGTH]
    candidates = (f"{base}-{number}" if number > 1 else base for number in range(1, len(used_stems) + 2))
    return next(stem for stem in candidates if stem.casefold() not in used_stems)
