"""Estimate and test linear combinations of a model's coefficients."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from yomiato.analysis.models.estimation.estimates import Estimates
from yomiato.analysis.models.formula.design_matrix import ModelDesign

ESTIMABILITY_TOLERANCE = 1e-6


class FittedModel(Protocol):
    """The parts of a `MixedModel` that inference reads."""

    @property
    def family(self) -> str:
        """The distribution of the response."""

    @property
    def design(self) -> ModelDesign:
        """The rows and columns that were fitted."""

    @property
    def estimates(self) -> Estimates:
        """The optimum."""


class ContrastEstimates(NamedTuple):
    """An estimate, its standard error and its degrees of freedom, for each of several contrasts."""

    estimate: np.ndarray
    se: np.ndarray
    df: np.ndarray

    def compute_p(self) -> np.ndarray:
        """Return the two-sided p values."""
        return 2 * special.stdtr(self.df, -np.abs(self.estimate / self.se))

    def compute_limits(self, critical_values: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Return `lower` and `upper`. The default `critical_values` give 95% intervals."""
        margin = self.se * (special.stdtrit(self.df, 0.975) if critical_values is None else critical_values)
        return {"lower": self.estimate - margin, "upper": self.estimate + margin}


def estimate_contrasts(model: FittedModel, weights: np.ndarray) -> ContrastEstimates:
    """Estimate each row of `weights`, which has a column for every fixed column, including dropped ones.

    The values are NaN for a row that the data does not determine, such as the mean of an empty cell.
    """
    contrasts, estimates = _convert_weights(model.design, weights), model.estimates
    se = np.sqrt((contrasts @ estimates.covariance * contrasts).sum(axis=1))
    df = np.where(np.isnan(se), np.nan, estimates.compute_df(contrasts))
    return ContrastEstimates(contrasts @ estimates.coefficients, se, df)


def estimate_values(model: FittedModel, weights: np.ndarray) -> np.ndarray:
    """Return only the `estimate` of `estimate_contrasts`."""
    return _convert_weights(model.design, weights) @ model.estimates.coefficients


def _convert_weights(design: ModelDesign, weights: np.ndarray) -> np.ndarray:
    """Return `weights` on the orthonormal columns, with NaN in each row that is not estimable."""
    fixed = design.fixed
    contrasts = weights[:, fixed.is_retained] @ fixed.to_original
    if fixed.null_space.size:
        scale = np.linalg.norm(weights, axis=1, keepdims=True) * np.linalg.norm(fixed.null_space, axis=0)
        contrasts[(np.abs(weights @ fixed.null_space) > ESTIMABILITY_TOLERANCE * scale).any(axis=1)] = np.nan
    return contrasts


def estimate_coefficients(model: FittedModel) -> ContrastEstimates:
    """Estimate the coefficient of each retained column."""
    to_original, estimates = model.design.fixed.to_original, model.estimates
    se = np.sqrt((to_original @ estimates.covariance * to_original).sum(axis=1))
    return ContrastEstimates(to_original @ estimates.coefficients, se, estimates.compute_df(to_original))
