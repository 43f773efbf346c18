"""Collect the fits of a study's models into result tables."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from yomiato.analysis.models.study_models import FitResult
from yomiato.study.paradigms import find_table_paradigm

MODEL_TABLES = [
    "models",
    "model-rows",
    "model-variances",
    "model-terms",
    "model-means",
    "model-comparisons",
    "reliability",
    "robustness",
]
RESIDUAL_TRIMMING_REASON = "model residual beyond the SD limit"
MODEL_ROWS_PREFIX = "model: "
"""In the table `cleaning`, `rows` is this and the model's name."""


def build_model_tables(fits: Sequence[FitResult]) -> dict[str, pd.DataFrame]:
    """Return each of `MODEL_TABLES`. A table with nothing to report is empty."""
    builders: list[Callable[[FitResult], pd.DataFrame]] = [
        _tabulate_coefficients,
        lambda fit: pd.DataFrame(fit.row_counts),
        _tabulate_variances,
        lambda fit: fit.follow_ups.term_tests.reset_index() if fit.follow_ups else pd.DataFrame(),
        _tabulate_means,
        _tabulate_comparisons,
        _tabulate_reliability,
        lambda fit: fit.robustness,
    ]
    tables = {}
    for name, build in zip(MODEL_TABLES, builders, strict=True):
        parts = {fit.name: part for fit in fits if fit.model and len(part := build(fit))}
        table = pd.concat(parts, names=["model"]).reset_index("model") if parts else pd.DataFrame()
        # Excel and R read a missing value, but not "inf".
        tables[name] = table.reset_index(drop=True).replace({"df": np.inf, "denominator_df": np.inf}, np.nan)
    return tables


def count_trimmed_residuals(fits: Sequence[FitResult]) -> pd.DataFrame:
    """Return a row of the table `cleaning` for each model that was trimmed by its residuals."""
    rows = []
    for fit in fits:
        if fit.model and fit.model.trimming:
            paradigm, count = find_table_paradigm(fit.settings.table), len(fit.model.trimming.rows)
            rows.append(
                {
                    "method": paradigm.name if paradigm else fit.partition.get("method"),
                    "rows": MODEL_ROWS_PREFIX + fit.name,
                    "reason": RESIDUAL_TRIMMING_REASON,
                    "removed": count,
                    "of": fit.model.n_rows + count,
                    "share": count / (fit.model.n_rows + count),
                    "participants": fit.trimmed_participant_count,
                }
            )
    return pd.DataFrame(rows)


def _tabulate_coefficients(fit: FitResult) -> pd.DataFrame:
    """Return a row for each term, with the model's specification and diagnostics."""
    model, settings = fit.model, fit.settings
    assert model
    table = model.coefficients.assign(
        formula=model.formula,
        family=model.family,
        n_rows=model.n_rows,
        converged=model.converged,
        singular=model.singular,
        notes=" ".join(model.notes),
        **(model.effects_ms if len(model.effects_ms) else {}),
    )
    if settings.is_in_grid:
        table = table.assign(
            p_adjusted=pd.Series(fit.adjusted_p, dtype=float),
            block=settings.block,
            measure=model.design.formula.response.columns[0],
            **({"region": settings.region} if settings.region else {}),
        )
    if fit.likelihood_gain:
        table = table.assign(
            likelihood_gain=fit.likelihood_gain[0], likelihood_gain_se=fit.likelihood_gain[1]
        )
    if fit.follow_ups and len(tests := fit.follow_ups.equivalence):
        table = table.assign(equivalence_bound=tests["bound"], p_equivalence=tests["p"])
    table = table.assign(
        **fit.partition, log_likelihood=model.log_likelihood, aic=model.aic, bic=model.bic
    ).reset_index()
    table.insert(0, "table", settings.table)
    return table


def _tabulate_variances(fit: FitResult) -> pd.DataFrame:
    assert fit.model
    rows = fit.model.random_effects[["group", "term", "sd"]].to_numpy().tolist()
    if fit.model.family == "gaussian":
        rows.append(["Residual", None, fit.model.sigma])
    table = pd.DataFrame(rows, columns=["group", "term", "sd"]).astype({"term": "str"})
    return table.assign(variance=table["sd"] ** 2)


def _tabulate_means(fit: FitResult) -> pd.DataFrame:
    if not fit.follow_ups:
        return pd.DataFrame()
    return _join_levels(fit.follow_ups.means, 0, fit.follow_ups.mean_factors, "cell")


def _tabulate_comparisons(fit: FitResult) -> pd.DataFrame:
    if not fit.follow_ups or not fit.follow_ups.comparisons:
        return pd.DataFrame()
    parts = [
        pd.DataFrame({"factor": " * ".join(factors), **_join_levels(table, 1, by, "by")})
        for (factors, by), table in fit.follow_ups.comparisons.items()
    ]
    return pd.concat(parts).assign(adjust=fit.follow_ups.adjust)


def _tabulate_reliability(fit: FitResult) -> pd.DataFrame:
    tables = fit.follow_ups.reliability if fit.follow_ups else {}
    return pd.concat(tables, names=["factor"]).reset_index("factor") if tables else pd.DataFrame()


def _join_levels(table: pd.DataFrame, position: int, factors: Sequence[str], name: str) -> pd.DataFrame:
    """Replace the columns of `factors`, which start at `position`, with one: "clause = object, noun = body"."""
    columns = table.columns[position : position + len(factors)]
    labels = [
        ", ".join(map("{} = {}".format, factors, levels)) or None for levels in table[columns].to_numpy()
    ]
    table = table.drop(columns=columns)
    table.insert(position, name, pd.array(labels, "str"))
    return table
