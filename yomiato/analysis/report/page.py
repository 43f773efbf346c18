"""Collect the data of each section of the report once, and render the page in each language."""

import base64
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from yomiato import __version__
from yomiato.analysis.models.study_models import FitResult
from yomiato.analysis.models.summary import generate_notes
from yomiato.analysis.readability import is_score_column
from yomiato.analysis.report.accuracy import summarize_accuracy
from yomiato.analysis.report.descriptives import Descriptives
from yomiato.analysis.report.figures import ReportFigure
from yomiato.analysis.report.heat_maps import iter_heat_maps
from yomiato.analysis.report.labels import (
    format_heading,
    format_value,
    get_measure_label,
    get_participation_phrase,
)
from yomiato.analysis.report.methods.models import describe_rows
from yomiato.analysis.report.paper_tables import PaperTable, format_equivalence_bound, iter_findings
from yomiato.analysis.report.participants import count_participants, is_simulated, summarize_traits
from yomiato.analysis.report.prose import PLACEHOLDER_DELIMITER
from yomiato.analysis.report.quality import (
    describe_line_changes,
    get_reason_label,
    iter_quality_summaries,
    summarize_exclusions,
)
from yomiato.analysis.report.scanpaths import SampleScreen, read_screen_tables
from yomiato.analysis.report.text import Message, Text, find_message, render_text
from yomiato.analysis.results.codebook import get_column_definition
from yomiato.analysis.results.store import ResultStore, split_by_experiment
from yomiato.core.errors import Problem
from yomiato.study.paradigms import PARADIGMS
from yomiato.study.settings.analysis import ReadabilityGrouping
from yomiato.study.settings.report import ReportSettings

PAGE_NAMES = {"en": "report.html", "ja": "report.ja.html"}
MAX_TABLE_ROWS = 1000


@dataclass(frozen=True)
class ReportPage:
    """The inputs of the report."""

    store: ResultStore
    title: str
    text_language: str
    """The language of the texts that were read, by which a browser selects their font."""
    options: ReportSettings
    readability: ReadabilityGrouping
    fits: Sequence[FitResult]
    descriptives: Sequence[Descriptives]
    means_tables: Sequence[PaperTable]
    figures: Sequence[ReportFigure]
    definitions: Sequence[Text]
    samples: Sequence[SampleScreen]
    methods_draft: dict[Message, Message]
    problems: Sequence[Problem]
    input_directories: Sequence[Path]
    """Removed from the start of every path in `problems`, so that the page discloses no local path."""

    def render_pages(self) -> dict[str, str]:
        """Return a self-contained HTML document for each language, by file name."""
        store, environment = self.store, _create_environment()
        render_heat_map = environment.get_template("heat_map.jinja").render
        rankings, exclusions = store.read("readability"), summarize_exclusions(store)
        sections = {
            "problems": [
                strip_directories(str(problem), self.input_directories) for problem in self.problems
            ],
            "is_simulated": is_simulated(store),
            "findings": list(iter_findings(self.fits, self.options)),
            "participant_counts": count_participants(store),
            "traits": summarize_traits(store),
            "quality_summaries": list(iter_quality_summaries(store)),
            "exclusions": exclusions[exclusions["removed"] > 0],
            "line_changes": describe_line_changes(store),
            "accuracy": summarize_accuracy(store),
            "rankings": list(_iter_rankings(rankings)) if self._is_ranking_relevant(rankings) else [],
            "ranked_measures": _list_ranked_measures(store),
            "heat_maps": [
                (heat_map, render_heat_map(heat_map=heat_map)) for heat_map in iter_heat_maps(store)
            ],
            "screen_tables": read_screen_tables(store, self.samples[0]) if self.samples else {},
        }
        template = environment.get_template("report.jinja")
        return {
            name: template.render(sections, page=self, language=language)
            for language, name in PAGE_NAMES.items()
        }

    def _is_ranking_relevant(self, rankings: pd.DataFrame) -> bool:
        """Return False for a study that compares conditions word by word, unless it asks for a ranking."""
        is_factorial = any(
            summary.layout in ("region", "position") and len(summary.conditions) > 1
            for summary in self.descriptives
        )
        return not is_factorial or self.readability != "auto" or any(map(is_score_column, rankings))


@cache
def _create_environment() -> jinja2.Environment:
    @jinja2.pass_context
    def render_message(context: jinja2.runtime.Context, key: str, /, **fields: object) -> str:
        return render_text(Message(key, **fields), context["language"])

    @jinja2.pass_context
    def render_output(context: jinja2.runtime.Context, value: Any) -> Any:
        return render_text(value, context["language"]) if isinstance(value, Message | dict) else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=render_output,
    )
    environment.filters |= {
        "format_value": format_value,
        "format_cell": _format_cell,
        "get_column_label": _get_column_label,
        "get_column_definition": get_column_definition,
        "encode_base64": lambda data: base64.b64encode(data).decode(),
        "render_text": render_text,
    }
    environment.tests["notna"] = pd.notna
    environment.globals |= {
        "t": render_message,
        "Message": Message,
        "describe_rows": describe_rows,
        "format_equivalence_bound": format_equivalence_bound,
        "format_heading": format_heading,
        "get_measure_label": get_measure_label,
        "list_notes": _list_notes,
        "MAX_TABLE_ROWS": MAX_TABLE_ROWS,
        "PAGE_NAMES": PAGE_NAMES,
        "PLACEHOLDER_DELIMITER": PLACEHOLDER_DELIMITER,
        "version": __version__,
    }
    return environment


def _get_column_label(column: str) -> Text:
    return (
        "z" if column.endswith("_z") else find_message(f"column.{column}", default=column.replace("_", " "))
    )


def _format_cell(value: Any, column: str) -> Text:
    """Format a number, or translate a value of one of the result tables' own text columns."""
    if isinstance(value, str):
        if column in ("reason", "excluded"):
            return get_reason_label(value)
        if column == "method" and value in PARADIGMS:
            return dict(PARADIGMS[value].labels)
        if column in ("rows", "role", "trait"):
            return find_message(f"{'column' if column == 'trait' else column}.{value}", default=value)
    return format_value(value, column)


def _list_notes(fit: FitResult) -> list[Text]:
    """Return the model's notes, but for the dropped rows, of which the page gives a fuller account."""
    model = fit.model
    assert model
    return [
        {"en": text, "ja": render_text(find_message(f"note.{code}", default=text), "ja")}
        for code, text in generate_notes(model.design, model.estimates, model.singular_groups)
        if code != "dropped-rows"
    ]


def _iter_rankings(readability: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield the method, experiment and rows of each ranking in the `readability` table."""
    if readability.empty:
        return
    for method, method_rows in readability.groupby("method"):
        for experiment, rows in split_by_experiment(method_rows):
            rows = rows.drop(columns=["method", "experiment"], errors="ignore")
            yield method, experiment, rows.dropna(axis=1, how="all")


def _list_ranked_measures(store: ResultStore) -> list[Message]:
    return [
        Message(
            "readability.measure",
            measure=find_message(f"measure.{PARADIGMS[method].total_time_measure}", default=""),
            phrase=get_participation_phrase(method),
        )
        for method in store.time_tables
    ]


def strip_directories(message: str, directories: Sequence[Path]) -> str:
    """Return `message` with each of `directories` removed wherever it starts a path."""
    prefixes = {str(variant) for path in directories for variant in (path, path.absolute(), path.resolve())}
    for prefix in sorted(prefixes, key=len, reverse=True):
        message = re.sub(rf"(?<![\w./\\-]){re.escape(prefix + os.sep)}", "", message)
    return message
