"""Likelihood-ratio tests between nested models."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Protocol, Self

import numpy as np
import pandas as pd
from scipy import special

from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.core.errors import YomiatoError

FIT_STATISTICS = ["n_parameters", "log_likelihood", "aic", "bic", "converged"]


class ComparableModel(Protocol):
    """A fitted model with an attribute for each of `FIT_STATISTICS`."""

    @property
    def design(self) -> ModelDesign:
        """The rows and columns that were fitted."""

    @property
    def family(self) -> str:
        """The distribution of the response."""

    @property
    def n_parameters(self) -> int:
        """The number of estimated parameters."""

    def refit_by_ml(self) -> Self:
        """Return the model fitted by maximum likelihood."""


def compare_models(models: Iterable[ComparableModel]) -> pd.DataFrame:
    """Test each model against the next smaller one. `MixedModel.compare` describes the result."""
    sorted_models = sorted(models, key=lambda model: model.n_parameters)
    for smaller, larger in pairwise(sorted_models):
        _require_comparable(smaller, larger)
    ml_models = [model.refit_by_ml() for model in sorted_models]
    table = pd.DataFrame(
        {name: [getattr(model, name) for model in ml_models] for name in FIT_STATISTICS},
        pd.Index([model.design.formula.text for model in ml_models], name="formula"),
    )
    chi_square, df = (2 * table["log_likelihood"].diff()).clip(lower=0), table["n_parameters"].diff()
    return table.assign(chi_square=chi_square, df=df.astype("Int64"), p=special.chdtrc(df, chi_square))


def _require_comparable(smaller: ComparableModel, larger: ComparableModel) -> None:
    reduced, full = smaller.design, larger.design
    formulas = f"{reduced.formula.text} and {full.formula.text}"
    is_same_table = reduced.index.equals(full.index)
    if len(reduced.response) != len(full.response) or (
        is_same_table and (reduced.is_used != full.is_used).any()
    ):
        raise YomiatoError(
            f"{formulas} were fitted to different rows ({len(reduced.response):,} and {len(full.response):,}), so "
            "their likelihoods cannot be compared. Drop the rows that either model drops, and fit both again.",
            "different-rows",
        )
    if smaller.family != larger.family or not np.array_equal(reduced.response, full.response):
        raise YomiatoError(
            f"{formulas} differ in response, rows or family. Fit both to the same ones.", "different-response"
        )
    if smaller.n_parameters == larger.n_parameters or not _is_nested(reduced, full):
        raise YomiatoError(
            f"{formulas} are not nested: a likelihood-ratio test needs one model to be the other with terms "
            "added. Fit both with reml=False, and compare their aic.",
            "not-nested",
        )


def _is_nested(reduced: ModelDesign, full: ModelDesign) -> bool:
    """Return whether `full` spans the fixed columns and every random-effect block of `reduced`."""
    full_effects = [
        (grouping.factor.codes, np.vstack([block.basis for block in grouping.blocks]))
        for grouping in full.groupings
    ]
    return _is_in_span(reduced.fixed.basis, full.fixed.basis) and all(
        any(
            _is_same_partition(grouping.factor.codes, codes) and _is_in_span(block.basis, columns)
            for codes, columns in full_effects
        )
        for grouping in reduced.groupings
        for block in grouping.blocks
    )


def _is_in_span(basis: np.ndarray, columns: np.ndarray) -> bool:
    """Return whether each row of `basis`, of mean square 1, is a linear combination of the rows of `columns`."""
    products = columns @ basis.T
    explained = (products * np.linalg.lstsq(columns @ columns.T, products)[0]).sum(axis=0)
    return bool((explained / basis.shape[1] > 1 - 1e-6).all())


def _is_same_partition(left_codes: np.ndarray, right_codes: np.ndarray) -> bool:
    return np.array_equal(pd.factorize(left_codes)[0], pd.factorize(right_codes)[0])
