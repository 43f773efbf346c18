"""Fit a model of a time again under the usual trimming rules and transformations."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from yomiato.analysis.models.fitting import fit, mark_residual_outliers
from yomiato.analysis.models.formula.columns import list_term_columns
from yomiato.analysis.models.grid import quote_column, replace_response
from yomiato.analysis.models.inference.reference_grid import list_factors
from yomiato.analysis.models.inference.time_scale import find_time_scale
from yomiato.analysis.models.model import MixedModel
from yomiato.core.errors import YomiatoError
from yomiato.study.settings.models import ModelSettings

TRANSFORMATIONS = {"raw": "{}", "log": "log({})", "reciprocal": "I(-1000 / {})"}
LIMIT_SD = 2.5
MAX_DEFAULT_ROWS = 5000
ROBUSTNESS_COLUMNS = ["participant", "trial_accuracy"]
"""The columns that the trimming rules read, in addition to the model's."""


def is_time_model(model: MixedModel) -> bool:
    """Return whether `model` is linear in a time that can be transformed. A residual time may be negative."""
    response = model.design.formula.response
    return model.family == "gaussian" and bool(find_time_scale(response)) and "_residual" not in response.name


def is_robustness_default(model: MixedModel) -> bool:
    """Return whether `model` has a factor, and is small enough that the refits take little time."""
    return model.n_rows <= MAX_DEFAULT_ROWS and bool(list_factors(model.design))


def compute_robustness(model: MixedModel, rows: pd.DataFrame, settings: ModelSettings) -> pd.DataFrame:
    """Return each effect in milliseconds under each analysis. The first analysis is the planned `model` of `rows`.

    An analysis that cannot be fitted, or whose rule drops no row, is omitted.
    """
    response = model.design.formula.response
    column = response.columns[0]
    templates = {name: template.format(quote_column(column)) for name, template in TRANSFORMATIONS.items()}
    planned_name = next(
        (name for name, text in TRANSFORMATIONS.items() if text.format(column) == response.name), ""
    )
    terms = _list_planned_terms(model)
    analyses = [("planned", planned_name or response.name, model)]
    is_retained_by_rule = dict(_iter_trimming_rules(model, rows, column))
    for name, text in templates.items():
        formula = replace_response(model.formula, text)

        def fit_rows(subset: pd.DataFrame, formula: str = formula) -> MixedModel:
            return fit(formula, subset, reml=settings.reml, contrasts=settings.contrasts)

        with suppress(YomiatoError):
            is_planned = name == planned_name and not model.trimming
            untrimmed = model if is_planned else fit_rows(rows)
            analyses += [] if is_planned else [("none", name, untrimmed)]
            is_retained_by_rule["residual"] = ~mark_residual_outliers(untrimmed, LIMIT_SD, "both")
            for rule, is_retained in is_retained_by_rule.items():
                if not is_retained[untrimmed.design.is_used].all():
                    with suppress(YomiatoError):
                        analyses.append((rule, name, fit_rows(rows[is_retained])))
    records = [
        {"term": term, "planned": rule == "planned", "transformation": name, "trimming": rule}
        | effects[term]
        | {"p": variant.coefficients.at[term, "p"], "n_rows": variant.n_rows}
        for rule, name, variant in analyses
        if variant.converged and len(variant.coefficients) == len(model.coefficients)
        for effects in [variant.effects_ms.to_dict("index")]
        for term in terms
        if term in effects
    ]
    return pd.DataFrame(sorted(records, key=lambda record: terms.index(record["term"])))


def _list_planned_terms(model: MixedModel) -> list[str]:
    """Return the coefficients that involve a factor or, if there are none, all but the intercept."""
    design = model.design
    owners = list_term_columns(design.formula.fixed, design.fixed_values, design.codings)
    names = [
        name
        for name, owner in zip(design.fixed.retained_names, owners[design.fixed.is_retained], strict=True)
        if not design.codings.keys().isdisjoint(design.formula.fixed[owner])
    ]
    return names or list(model.effects_ms.index)


def _iter_trimming_rules(
    model: MixedModel, rows: pd.DataFrame, column: str
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each rule that does not depend on the transformation, with a mask of the rows that it retains."""
    times = rows[column].astype(float)
    condition_columns = [name for factor in list_factors(model.design) for name in factor.columns]
    for rule, names in {"participant": ["participant"], "condition": condition_columns}.items():
        if names and set(names) <= set(rows):
            groups = times.groupby([rows[name] for name in names], observed=True)
            deviations = (times - groups.transform("mean")).abs()
            yield rule, ~(deviations > LIMIT_SD * groups.transform("std")).to_numpy()
    if "trial_accuracy" in rows:
        yield "correct", ~(rows["trial_accuracy"].astype(float) < 1).to_numpy()
