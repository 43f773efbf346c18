"""The result of estimating a model, on the orthonormal columns of its design."""

from dataclasses import dataclass

import numpy as np

from yomiato.analysis.models.estimation.parameters import ParameterLayout
from yomiato.analysis.models.estimation.satterthwaite import Satterthwaite


@dataclass(frozen=True)
class Estimates:
    """The estimates of one fit. `vector` is the optimum, arranged as `layout` describes."""

    layout: ParameterLayout
    vector: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray
    modes: np.ndarray
    sigma: float
    log_likelihood: float
    converged: bool
    separated: bool = False
    satterthwaite: Satterthwaite | None = None
    """None for a logistic model, whose tests are asymptotic."""

    def compute_df(self, contrasts: np.ndarray) -> np.ndarray:
        """Return the degrees of freedom of each row of `contrasts`, which weights `coefficients`."""
        return (
            self.satterthwaite.compute_df(contrasts)
            if self.satterthwaite
            else np.full(len(contrasts), np.inf)
        )
