"""Satterthwaite's degrees of freedom for any contrast of a linear model's coefficients."""

from dataclasses import dataclass

import numpy as np

from yomiato.analysis.models.estimation.parameters import ParameterLayout


@dataclass(frozen=True)
class Satterthwaite:
    """The values at the optimum from which the variance of a contrast is differentiated."""

    layout: ParameterLayout
    residual_df: int
    parameter_covariance: np.ndarray
    fixed_root: np.ndarray
    """R such that R @ R.T is the covariance of the coefficients, relative to the residual variance."""
    fixed_scores: np.ndarray
    """Z' inverse(V) X R."""
    log_variance_gradient: np.ndarray
    """The gradient of the log of the profiled residual variance."""

    def compute_df(self, contrasts: np.ndarray) -> np.ndarray:
        """Return, for each row of `contrasts`, 2 over the variance of the log of its estimated variance."""
        whitened = contrasts @ self.fixed_root
        with np.errstate(invalid="ignore"):  # A contrast of zeros has no degrees of freedom.
            whitened /= np.sqrt((whitened**2).sum(axis=1, keepdims=True))
        scores = self.fixed_scores @ whitened.T
        gradients = self.log_variance_gradient[None].repeat(len(contrasts), axis=0)
        for block in self.layout.blocks:
            # Indexed by contrast, level and effect.
            rows = (
                self.layout.effects.groups[block.group_index]
                .get_rows(scores)[:, block.effect_slice]
                .transpose(2, 0, 1)
            )
            products = (rows.mT @ rows).reshape(len(contrasts), -1)
            gradients[:, block.vector_slice] += products @ block.basis.reshape(len(block.basis), -1).T
        return 2 / (2 / self.residual_df + (gradients @ self.parameter_covariance * gradients).sum(axis=1))
