"""Type III F tests. The hypotheses are SAS's estimable functions (Goodnight 1980), which lmerTest also uses.

An F statistic depends only on the span of its hypothesis, but Satterthwaite's denominator degrees of freedom also
depend on the rows that express it. The rows here are therefore those of treatment coding, as in lmerTest.
"""

from itertools import accumulate, pairwise

import numpy as np
import pandas as pd
from scipy import special

from yomiato.analysis.models.formula.columns import (
    Codings,
    build_model_columns,
    list_term_columns,
    orthonormalize_columns,
)
from yomiato.analysis.models.formula.contrasts import ContrastCoding
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.formula.terms import Term
from yomiato.analysis.models.inference.t_tests import FittedModel

COLUMNS = ["statistic", "numerator_df", "denominator_df", "p"]
EIGENVALUE_TOLERANCE = 1e-12

type Hypotheses = dict[Term, np.ndarray]
"""For each term, rows of weights on the design's orthonormal columns that are zero under the null hypothesis."""


def compute_term_tests(model: FittedModel) -> pd.DataFrame:
    """Test each fixed term as a whole, by a type III F test with Satterthwaite's degrees of freedom.

    The tests equal those of lmerTest's `anova`, and do not depend on the contrast scheme. A factor that interacts
    with a covariate is tested where the covariate is 0. A logistic model gets Wald tests: `statistic` is
    chi-square over `numerator_df`, and `denominator_df` is infinite.

    Returns
    -------
    pandas.DataFrame
        A row for each `term` but the intercept, with `statistic`, `numerator_df`, `denominator_df` and `p`.

    Examples
    --------
    >>> model.test_terms().loc["clause:noun", "p"]  # doctest: +SKIP
    """
    design = model.design
    has_all_contrasts = all(len(coding.names) == len(coding.levels) - 1 for coding in design.codings.values())
    hypotheses = _build_hypotheses(design) if has_all_contrasts else _select_coefficients(design)
    terms = [term for term in design.formula.fixed if term]
    estimates = model.estimates
    parts = [_whiten_hypothesis(estimates.covariance, hypotheses[term]) for term in terms]
    contrasts = np.concatenate([*parts, np.zeros((0, len(estimates.coefficients)))])
    t_values = (contrasts @ estimates.coefficients).tolist()
    dfs = estimates.compute_df(contrasts).tolist() if t_values else []
    bounds = pairwise(accumulate(map(len, parts), initial=0))
    tests = np.array(
        [_combine_t_tests(t_values[start:stop], dfs[start:stop]) for start, stop in bounds]
    ).reshape(-1, 4)
    columns = dict(zip(COLUMNS, tests.T, strict=True)) | {"numerator_df": tests[:, 1].astype(int)}
    names = [":".join(variable.name for variable in term) for term in terms]
    return pd.DataFrame(columns, pd.Index(names, "str", name="term"), copy=False)


def _select_coefficients(design: ModelDesign) -> Hypotheses:
    """Test each term's own coefficients, since custom contrasts may span only a part of a factor."""
    fixed = design.fixed
    owners = list_term_columns(design.formula.fixed, design.fixed_values, design.codings)[fixed.is_retained]
    return {term: fixed.to_original[owners == index] for index, term in enumerate(design.formula.fixed)}


def _build_hypotheses(design: ModelDesign) -> Hypotheses:
    terms, basis = design.formula.fixed, design.fixed.basis
    treatment_codings = _build_indicator_codings(design, first_level=1)
    names, treatment = _compute_coordinates(design, treatment_codings)
    owners = list_term_columns(terms, design.fixed_values, treatment_codings)
    if len(owners) > len(basis):
        is_independent = orthonormalize_columns([""] * len(names), treatment.T.copy()).is_retained
        treatment, owners = treatment[:, is_independent], owners[is_independent]
    if sum(map(bool, terms)) == 1:
        # lmerTest gives a single term its type I hypothesis: the rows of Doolittle's decomposition of X'X.
        orthogonal, triangular = np.linalg.qr(treatment)
        rows = (orthogonal / triangular.diagonal()).T
        return {term: rows[owners == index] for index, term in enumerate(terms)}
    to_treatment = np.linalg.inv(treatment)
    indicator_names, indicators = _compute_coordinates(
        design, _build_indicator_codings(design, first_level=0)
    )
    # A column of `functions` is an estimable function: its weights on the indicator columns.
    functions = (to_treatment @ indicators).T
    for index in sorted(range(len(terms)), key=lambda index: -len(terms[index])):
        containing = [other for other, term in enumerate(terms) if _is_contained(design, terms[index], term)]
        if containing and (own := owners == index).any():
            higher = functions[:, (owners[:, None] == containing).any(axis=1)]
            functions[:, own] -= higher @ np.linalg.lstsq(higher, functions[:, own])[0]
    positions = {name: position for position, name in enumerate(indicator_names)}
    retained_names = names if len(names) == len(basis) else np.array(names)[is_independent]
    rows = functions[[positions[name] for name in retained_names]].T @ to_treatment
    return {term: rows[owners == index] for index, term in enumerate(terms)}


def _build_indicator_codings(design: ModelDesign, first_level: int) -> Codings:
    """Code each factor by indicators of its levels from the index `first_level` on."""
    return {
        variable: ContrastCoding(
            coding.levels,
            coding.levels[first_level:],
            np.eye(len(coding.levels))[:, first_level:],
            coding.level_kind,
        )
        for variable, coding in design.codings.items()
    }


def _compute_coordinates(design: ModelDesign, codings: Codings) -> tuple[list[str], np.ndarray]:
    """Return the names of the fixed columns under `codings`, and their coordinates in the design's basis."""
    row_count = len(design.response)
    names, columns = build_model_columns(design.formula.fixed, design.fixed_values, codings, row_count)
    return names, design.fixed.basis @ columns.T / row_count


def _is_contained(design: ModelDesign, term: Term, other: Term) -> bool:
    """Return whether `other` is `term` multiplied by one or more factors."""
    return (
        0 < len(term) < len(other)
        and set(term) < set(other)
        and set(other) - set(term) <= design.codings.keys()
    )


def _whiten_hypothesis(covariance: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the principal axes of the hypothesis `rows`: uncorrelated contrasts, each of variance 1."""
    if not len(rows):
        return rows
    variances, axes = np.linalg.eigh(rows @ covariance @ rows.T)
    is_positive = variances > EIGENVALUE_TOLERANCE * variances[-1]
    return (axes[:, is_positive] / np.sqrt(variances[is_positive])).T @ rows


def _combine_t_tests(t_values: list[float], dfs: list[float]) -> tuple[float, int, float, float]:
    """Return the values of `COLUMNS` for independent t tests. The degrees of freedom are Fai and Cornelius's."""
    if not (rank := len(t_values)):
        return np.nan, 0, np.nan, np.nan
    statistic = sum(t**2 for t in t_values) / rank
    if dfs[0] == np.inf:
        return statistic, rank, np.inf, special.chdtrc(rank, statistic * rank)
    if max(dfs) - min(dfs) < 1e-8:
        df = dfs[0]
    elif min(dfs) <= 2:
        df = 2.0
    else:
        expectation = sum(value / (value - 2) for value in dfs)
        df = 2 * expectation / (expectation - rank)
    return statistic, rank, df, special.fdtrc(rank, df, statistic)
