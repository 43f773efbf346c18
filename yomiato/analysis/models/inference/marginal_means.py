"""Estimated marginal means and their pairwise comparisons. The public functions are methods of `MixedModel`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from yomiato.analysis.models.formula.contrasts import format_difference
from yomiato.analysis.models.inference.adjustment import adjust_family, require_adjustment
from yomiato.analysis.models.inference.reference_grid import MAX_CELLS, Cells, build_reference_grid
from yomiato.analysis.models.inference.t_tests import FittedModel, estimate_contrasts, estimate_values
from yomiato.analysis.models.inference.time_scale import find_time_scale
from yomiato.core.errors import YomiatoError

TEXT_DTYPE = pd.StringDtype(na_value=np.nan)

type FactorNames = str | Sequence[str]


def estimate_means(model: FittedModel, factors: FactorNames = ()) -> pd.DataFrame:
    """Estimate the marginal mean of each cell of `factors`, as R's emmeans does.

    Other factors are averaged with equal weights, and covariates are held at their means.

    Parameters
    ----------
    factors
        One or more factors of the fixed terms. With none, the result is the grand mean.

    Returns
    -------
    pandas.DataFrame
        A row for each cell: the factors, then `estimate`, `se`, `df` and the 95% interval `lower` to `upper`, on
        the scale of the formula. A transformed time adds `estimate_ms`, `lower_ms` and `upper_ms`, and a logistic
        model `probability`, `lower_probability` and `upper_probability`. The values are missing for a cell that
        the data does not determine.

    Raises
    ------
    YomiatoError
        If a name is not a factor of the fixed terms.

    Examples
    --------
    >>> model.estimate_means(["clause", "noun"])  # doctest: +SKIP
    """
    cells, weights = build_reference_grid(model.design, _to_list(factors))
    means = estimate_contrasts(model, weights)
    columns = means._asdict() | means.compute_limits()
    if model.family == "binomial":
        names = {"estimate": "probability", "lower": "lower_probability", "upper": "upper_probability"}
        columns |= {name: special.expit(columns[source]) for source, name in names.items()}
    elif (scale := find_time_scale(model.design.formula.response)) and scale.is_transformed:
        columns |= scale.convert_values(columns)
    return _build_table(cells, columns)


def compare_means(
    model: FittedModel,
    factors: FactorNames,
    by: FactorNames | None = None,
    adjust: str = "holm",
    *,
    across_groups: bool = False,
) -> pd.DataFrame:
    """Test the difference of each pair of marginal means. With `by`, these are the simple effects.

    Parameters
    ----------
    factors
        The factor whose levels are compared, or several, whose cells are compared.
    by
        One or more other factors. The pairs are compared within each of their cells.
    adjust
        The correction for multiple comparisons: "holm", "bonferroni", "sidak", "fdr", "tukey" or "none".
    across_groups
        Whether all rows are one family. By default each cell of `by` is a family, as in emmeans.

    Returns
    -------
    pandas.DataFrame
        A row for each `contrast` and cell of `by`, with `estimate`, `se`, `df`, `statistic`, the adjusted `p`,
        `p_unadjusted`, and the simultaneous 95% interval `lower` to `upper`. Like a coefficient, a contrast is a
        later level minus an earlier one. A transformed time adds `estimate_ms`, `lower_ms` and `upper_ms`.

    Raises
    ------
    YomiatoError
        If a name is not a factor of the fixed terms, or `adjust` is unknown.

    Examples
    --------
    >>> model.compare_means("clause", by="noun", adjust="holm")  # doctest: +SKIP
    """
    require_adjustment(adjust)
    names, by_names = _to_list(factors), _to_list(by or ())
    if not names:
        raise YomiatoError("factors is empty. Name the factor whose levels to compare.", "bad-argument")
    if across_groups and by_names and adjust == "tukey":
        raise YomiatoError(
            'adjust="tukey" applies only within a group. Use "holm" or "sidak".', "bad-argument"
        )
    cells, weights = build_reference_grid(model.design, names + by_names)
    labels = [" ".join(map(str, levels)) for levels in zip(*(cells[name] for name in names), strict=True)]
    level_count = math.prod(len(set(cells[name])) for name in names)
    if (pair_count := len(weights) * (level_count - 1) // 2) > MAX_CELLS:
        message = (
            f"There are {pair_count:,} pairs to compare, and the limit is {MAX_CELLS:,}. Name fewer factors."
        )
        raise YomiatoError(message, "model-too-large")
    offsets = np.arange(0, len(weights), level_count)[:, None]
    earlier, later = ((offsets + indices).ravel() for indices in np.triu_indices(level_count, 1))
    differences = estimate_contrasts(model, weights[later] - weights[earlier])
    statistic = differences.estimate / differences.se
    family_count = 1 if across_groups else len(offsets)
    families = zip(statistic.reshape(family_count, -1), differences.df.reshape(family_count, -1), strict=True)
    p, critical_values = np.hstack([adjust_family(*family, adjust) for family in families])
    columns = differences._asdict() | {
        "statistic": statistic,
        "p": p,
        "p_unadjusted": differences.compute_p(),
    }
    columns |= differences.compute_limits(critical_values)
    if (scale := find_time_scale(model.design.formula.response)) and scale.is_transformed:
        means = estimate_values(model, weights)
        midpoints = (means[later] + means[earlier]) / 2
        if np.isnan(midpoints[~np.isnan(statistic)]).any():
            midpoints = np.nan_to_num(midpoints, nan=estimate_centre(model))
        columns |= scale.convert_differences(columns, midpoints)
    contrasts = [format_difference(labels[j], labels[i]) for i, j in zip(earlier, later, strict=True)]
    by_cells = {name: cells[name][earlier] for name in by_names}
    return _build_table(by_cells, columns, {"contrast": contrasts})


def estimate_centre(model: FittedModel) -> float:
    """Return the grand marginal mean or, if an empty cell leaves that undetermined, the mean response."""
    mean = estimate_values(model, build_reference_grid(model.design, [])[1])[0]
    return float(mean if np.isfinite(mean) else model.design.response.mean())


def _to_list(names: FactorNames) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _build_table(
    cells: Cells, columns: Mapping[str, np.ndarray], leading: Mapping[str, list[str]] | None = None
) -> pd.DataFrame:
    """Join the columns. A factor that has the name of a result column gets the prefix user_."""
    reserved = {*columns, *(leading or ())}
    factors = {f"user_{name}" if name in reserved else name: levels for name, levels in cells.items()}
    # Inferring that a column is text takes longer than the statistics do.
    label_columns: dict[str, Any] = {**(leading or {}), **factors}
    labels = {
        name: pd.array(values, TEXT_DTYPE) if isinstance(values[0], str) else values
        for name, values in label_columns.items()
    }
    return pd.DataFrame({**labels, **columns}, copy=False)
