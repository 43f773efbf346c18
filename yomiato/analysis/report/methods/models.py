"""The Models paragraph of the methods draft: each model's formula, rows, coding and follow-up tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from yomiato.analysis.models.formula.contrasts import ContrastCoding
from yomiato.analysis.models.robustness import LIMIT_SD
from yomiato.analysis.models.study_models import FitResult
from yomiato.analysis.report.paper_tables import describe_correction, format_equivalence_bound
from yomiato.analysis.report.quality import get_reason_label
from yomiato.analysis.report.text import Message, Text
from yomiato.study.settings.models import ModelSettings


def describe_models(fits: Sequence[FitResult]) -> Iterator[Text]:
    """Yield sentences on the estimation, then on each block and experiment."""
    fits = [fit for fit in fits if fit.model]
    if estimators := {
        "REML" if fit.settings.reml else "ML" for fit in fits if fit.settings.family == "gaussian"
    }:
        yield Message(
            "models.linear", estimators=[Message(f"estimator.{name}") for name in sorted(estimators)]
        )
    if any(fit.settings.family == "binomial" for fit in fits):
        yield Message("models.logistic")
    for _, family in groupby(fits, lambda fit: fit.family_name):
        yield from _describe_family(list(family))
    follow_ups = [fit.follow_ups for fit in fits if fit.follow_ups]
    if any(len(tests.term_tests) for tests in follow_ups):
        yield Message("models.term_tests")
    if adjustments := sorted({tests.adjust for tests in follow_ups if tests.comparisons}):
        yield Message("models.comparisons", methods=[Message(f"adjust.{name}") for name in adjustments])
    if any(
        fit.model and len(fit.model.effects_ms) and "(" in fit.model.design.formula.response.name
        for fit in fits
    ):
        yield Message("models.milliseconds")
    if any(len(fit.robustness) for fit in fits):
        yield Message("models.robustness", sd=LIMIT_SD)


def describe_rows(fits: Sequence[FitResult]) -> Message:
    """State which rows `fits` had, in all, and why the others were omitted."""
    counts: Counter[tuple[str, str]] = Counter()
    for count in (count for fit in fits for count in fit.row_counts):
        counts[count.outcome, count.detail] += count.rows
    total, fitted_count = counts.total(), counts.pop(("fitted", ""))
    where = {
        name: value
        for name, value in fits[0].settings.where.items()
        if all(fit.settings.where.get(name) == value for fit in fits)
    }
    conditions = [
        Message("rows.condition", column=name, values=value if isinstance(value, list) else [value])
        for name, value in (where | dict(fits[0].partition)).items()
    ]
    source = Message(
        "rows.source_where" if conditions else "rows.source",
        table=fits[0].settings.table,
        conditions=conditions,
    )
    omissions = [
        Message(
            f"outcome.{outcome}",
            count=count,
            detail=get_reason_label(detail) if outcome == "excluded" else detail,
        )
        for (outcome, detail), count in counts.items()
        if count
    ]
    key = "rows.summed" if len(fits) > 1 else "rows.some" if omissions else "rows.all"
    return Message(
        key, source=source, total=total, fitted=fitted_count, omissions=omissions or [Message("outcome.none")]
    )


def _describe_family(fits: Sequence[FitResult]) -> Iterator[Text]:
    first, models = fits[0], [fit.model for fit in fits if fit.model]
    if first.settings.is_in_grid:
        sizes = sorted(model.n_rows for model in models)
        yield Message(
            "models.grid",
            name=first.family_name,
            formula=models[0].formula,
            responses=list(dict.fromkeys(model.design.formula.response.name for model in models)),
            smallest=sizes[0],
            largest=sizes[-1],
        )
        if regions := list(dict.fromkeys(fit.settings.region for fit in fits if fit.settings.region)):
            yield Message("models.grid_regions", regions=regions)
        yield describe_correction(fits)
    else:
        yield Message("models.single", name=first.name, formula=models[0].formula, count=models[0].n_rows)
    if trimming := next((model.trimming for model in models if model.trimming), None):
        yield Message(f"models.trimming_{trimming.tail}", sd=trimming.sd)
    yield describe_rows(fits)
    codings = models[0].design.codings.items()
    if clauses := [_describe_coding(factor.name, coding, first.settings) for factor, coding in codings]:
        yield Message("models.codings", clauses=clauses)
    if tested := next((fit for fit in fits if fit.follow_ups and len(fit.follow_ups.equivalence)), None):
        yield Message("models.equivalence", bound=format_equivalence_bound(tested))
    if any(fit.likelihood_gain for fit in fits):
        yield Message("models.baseline", baseline=first.settings.baseline)
    counts = {
        "not_converged": sum(not model.converged for model in models),
        "singular": sum(model.singular for model in models),
    }
    for name, count in counts.items():
        if count:
            yield Message(
                f"models.{name}" if len(models) == 1 else f"models.some_{name}",
                count=count,
                total=len(models),
            )


def _describe_coding(factor: str, coding: ContrastCoding, settings: ModelSettings) -> Message:
    if len(coding.levels) == 2:
        codes = [
            Message("models.code", code=f"{code:z.3g}".replace("-", "−"), level=level)
            for code, level in zip(coding.matrix[:, 0], coding.levels, strict=True)
        ]
        return Message("models.two_levels", factor=factor, codes=codes)
    contrasts, column = settings.contrasts, factor.partition("factor(")[2][:-1]
    scheme = contrasts if isinstance(contrasts, str) else contrasts.get(factor, contrasts.get(column))
    return Message(
        "models.scheme",
        factor=factor,
        scheme=scheme if isinstance(scheme, str) else "centred",
        levels=coding.levels,
    )
