"""The tables that go into a paper: the means by condition and region, and the planned effects."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import pandas as pd

from yomiato.analysis.models.study_models import FitResult
from yomiato.analysis.report.descriptives import Descriptives
from yomiato.analysis.report.labels import format_heading, format_value, get_label, get_measure_label
from yomiato.analysis.report.text import Message, Text, find_message, render_text
from yomiato.study.settings.report import ReportSettings

MAX_TABLE_CELLS = 5000
ALPHA = 0.05
LATEX_ESCAPES = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "\n": " ",
    "\r": " ",
}


@dataclass(frozen=True)
class PaperTable:
    """A table of formatted cells. The first `label_count` columns hold labels, and the others numbers."""

    caption: Text
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    label_count: int
    notes: Sequence[Text] = ()
    bold_cells: set[tuple[int, int]] = field(default_factory=set)
    """The row and column indices of the significant results."""

    def format_latex(self, language: str) -> str:
        """Return a `table` environment, which needs the package booktabs."""

        def escape_text(text: Text) -> str:
            return re.sub(
                r"(?s).", lambda match: LATEX_ESCAPES.get(match[0], match[0]), render_text(text, language)
            )

        header, *rows = (" & ".join(map(escape_text, row)) + r" \\" for row in [self.header, *self.rows])
        alignment = "l" * self.label_count + "r" * (len(self.header) - self.label_count)
        caption = escape_text(Message("caption", title=self.caption, notes=self.notes))
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
        return "".join(f"{line}\n" for line in lines)


def build_means_table(
    summary: Descriptives, options: ReportSettings, is_simulated: bool
) -> PaperTable | None:
    """Return a row for each measure and condition and a column for each region, or None if that is too large."""
    measures, regions = summary.select_measures(options), summary.select_regions(options)
    if not 0 < len(measures) * len(regions) * len(summary.conditions) <= MAX_TABLE_CELLS:
        return None
    conditions = summary.conditions if len(summary.conditions) > 1 else summary.conditions[[]]
    cells = {
        (row.measure, row.condition, row.region): _format_mean(row.mean, row.se, row.measure, summary)
        for row in summary.means.itertuples()
    }
    rows = [
        [
            "" if index else format_measure_heading(measure, summary, options),
            *(get_label(level, options) for level in conditions.loc[condition]),
            *(cells.get((measure, condition, region), "") for region in regions),
        ]
        for measure in measures
        for index, condition in enumerate(conditions.index)
    ]
    header = [
        Message("column.measure"),
        *(get_factor_label(name, options) for name in conditions),
        *(format_region_heading(region, summary, options) for region in regions),
    ]
    notes = [Message("table.means_note"), *describe_zeros(summary, measures)]
    if is_simulated:
        notes.append(Message("simulated_note"))
    caption = format_heading(summary.method, summary.experiment)
    return PaperTable(caption, header, rows, 1 + conditions.shape[1], notes)


def format_measure_heading(measure: str, summary: Descriptives, options: ReportSettings) -> Text:
    """Name `measure`, with its unit."""
    unit = "%" if measure in summary.rate_measures else "ms" if measure.endswith("_ms") else ""
    label = get_measure_label(measure, options)
    return Message("with_unit", label=label, unit=unit) if unit else label


def format_region_heading(region: str, summary: Descriptives, options: ReportSettings) -> Text:
    """Name a value of the column `region`."""
    if not region:
        return Message("table.mean_se")
    return (
        Message("table.question", number=region)
        if summary.layout == "question"
        else get_label(region, options)
    )


def get_factor_label(factor: str, options: ReportSettings) -> Text:
    """Return the label of a column of `Descriptives.conditions`."""
    label = get_label(factor, options)
    return Message("column.condition") if label == "condition" else label


def describe_zeros(summary: Descriptives, measures: Sequence[str]) -> Iterator[Text]:
    """Explain the zeros in each of `measures` that has any, since they lower its means."""
    for measure in measures:
        if (share := summary.zero_shares.get(measure)) and isinstance(
            message := find_message(f"zeros.{measure}", default=""), Message
        ):
            yield Message(message.key, share=share)


def iter_findings(fits: Sequence[FitResult], options: ReportSettings) -> Iterator[PaperTable]:
    """Yield a table of the effects of each block and experiment that has a fit."""
    for name, family in groupby((fit for fit in fits if fit.model), lambda fit: fit.family_name):
        members = list(family)
        table = (
            _build_grid_table(name, members, options)
            if members[0].settings.is_in_grid
            else _build_effects_table(members[0])
        )
        if table.rows:
            yield table


def _format_mean(mean: float, se: float, measure: str, summary: Descriptives) -> str:
    scale, spec = (
        (100, "z.1f")
        if measure in summary.rate_measures
        else (1, "z,.0f" if measure.endswith("_ms") else "z.2f")
    )
    text = format(mean * scale, spec) + ("" if pd.isna(se) else f" ({se * scale:{spec}})")
    return text.replace("-", "−")


def _format_interval(estimate_and_limits: Iterable[float], column: str) -> str:
    return "{} [{}, {}]".format(*(format_value(value, column) for value in estimate_and_limits))


def _build_effects_table(fit: FitResult) -> PaperTable:
    model = fit.model
    assert model
    effects = model.coefficients.drop("(Intercept)", errors="ignore")
    if not model.converged:
        return PaperTable(
            fit.name,
            [Message("column.term"), ""],
            [[term, Message("findings.not_converged")] for term in effects.index],
            2,
        )
    is_linear = model.family == "gaussian"
    columns: dict[Text, list[Text]] = {Message("column.term"): list(effects.index)}
    if len(model.effects_ms):
        columns[Message("findings.effect_ms")] = [
            _format_interval(row, "_ms") for row in model.effects_ms.to_numpy()
        ]
    if not len(model.effects_ms) or not model.effects_ms["estimate_ms"].round(6).equals(
        effects["estimate"].round(6)
    ):
        heading = Message("findings.estimate" if is_linear else "findings.log_odds")
        columns[heading] = [
            _format_interval(row, "estimate") for row in effects[["estimate", "lower", "upper"]].to_numpy()
        ]
    columns["t" if is_linear else "z"] = [format_value(value, "t") for value in effects["statistic"]]
    if is_linear:
        columns[Message("column.df")] = [format_value(value, "df") for value in effects["df"]]
    columns["p"] = [format_value(value, "p") for value in effects["p"]]
    bold_cells = {(index, len(columns) - 1) for index, p in enumerate(effects["p"]) if p < ALPHA}
    notes: list[Text] = [
        Message("findings.note", response=model.design.formula.response.name, count=model.n_rows)
    ]
    if fit.follow_ups and len(tests := fit.follow_ups.equivalence):
        columns[Message("column.p_equivalence")] = [format_value(value, "p") for value in tests["p"]]
        notes.append(Message("findings.equivalence", bound=format_equivalence_bound(fit)))
    return PaperTable(
        fit.name, list(columns), list(zip(*columns.values(), strict=True)), 1, notes, bold_cells
    )


def format_equivalence_bound(fit: FitResult) -> str:
    """Return the bound of the equivalence tests of `fit`, as the settings give it."""
    settings = fit.settings
    return (
        f"±{settings.equivalence_ms:g} ms" if settings.equivalence_ms else f"±{settings.equivalence_bound:g}"
    )


def _build_grid_table(name: str, fits: Sequence[FitResult], options: ReportSettings) -> PaperTable:
    """Return a row for each measure and term, and a column for each region."""
    regions = list(dict.fromkeys(fit.settings.region for fit in fits))
    cells: dict[tuple[str, str], dict[str, tuple[Text, bool]]] = {}
    for fit in fits:
        model = fit.model
        assert model
        measure = model.design.formula.response.columns[0]
        for term, estimate in model.coefficients["estimate"].drop("(Intercept)", errors="ignore").items():
            cell: tuple[Text, bool] = (Message("findings.not_converged"), False)
            if (p := fit.adjusted_p.get(str(term))) is not None:
                effect = format_value(estimate, "estimate")
                if len(model.effects_ms):
                    effect = f"{format_value(model.effects_ms.at[term, 'estimate_ms'], '_ms')} ms"
                cell = (f"{effect} ({format_value(p, 'p')})", p < ALPHA)
            cells.setdefault((measure, str(term)), {})[fit.settings.region] = cell
    rows, bold_cells, previous_measure = [], set(), ""
    for index, ((measure, term), by_region) in enumerate(cells.items()):
        results = [by_region.get(region, ("", False)) for region in regions]
        label = get_measure_label(measure, options) if measure != previous_measure else ""
        rows.append([label, term, *(text for text, _ in results)])
        bold_cells |= {(index, column) for column, (_, is_bold) in enumerate(results, 2) if is_bold}
        previous_measure = measure
    header: list[Text] = [
        Message("column.measure"),
        Message("column.term"),
        *(get_label(region, options) for region in regions),
    ]
    notes = [Message("findings.grid_note"), describe_correction(fits)]
    if any(fit.settings.family == "binomial" for fit in fits):
        notes.append(Message("findings.grid_log_odds"))
    return PaperTable(name, header, rows, 2, notes, bold_cells)


def describe_correction(fits: Sequence[FitResult]) -> Message:
    """State how p was corrected over the `fits` of one grid."""
    adjust, count = fits[0].settings.adjust, sum(bool(fit.adjusted_p) for fit in fits)
    if adjust == "none":
        return Message("findings.uncorrected")
    return Message("findings.correction", method=Message(f"adjust.{adjust}"), count=count)
