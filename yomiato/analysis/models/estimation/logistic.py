"""Logistic mixed models, by the Laplace approximation and its exact gradient."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from yomiato.analysis.models.estimation.estimates import Estimates
from yomiato.analysis.models.estimation.optimize import improve_start, minimize_deviance
from yomiato.analysis.models.estimation.parameters import ParameterLayout
from yomiato.analysis.models.estimation.posterior import PosteriorCovariance
from yomiato.analysis.models.estimation.random_effects import GramMatrix, RandomEffectsMatrix
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.core.errors import Location, YomiatoError

MAX_MODE_STEPS = 60
MODE_TOLERANCE = 1e-8
# Outcomes are separated when the rows that determine some coefficient have a lower mean weight p(1 - p).
SEPARATION_WEIGHT = 1e-6
# When each level of a group has only one outcome, the Laplace approximation has a spurious finite optimum at
# a standard deviation above this.
SEPARATION_SD = 15


class LogisticProblem:
    """The validated 0/1 response of a design, with its fixed and random columns."""

    def __init__(self, design: ModelDesign) -> None:
        self.response, self.basis = design.response, design.fixed.basis
        name, is_invalid = design.formula.response.name, (self.response != 0) & (self.response != 1)
        if is_invalid.any():
            raise YomiatoError(
                f"{name} is {self.response[is_invalid][0]:g}, but a binomial response is 0 or 1, or true or "
                f"false. Write a comparison, such as I({name} > 0).",
                "non-binary-response",
                Location(name="data", row=design.index[design.is_used][is_invalid][0]),
            )
        self.rate = self.response.mean()
        if self.rate in (0, 1):
            raise YomiatoError(
                f"{name} is {self.rate:g} in every usable row. A logistic model needs both outcomes.",
                "constant-response",
            )
        self.effects = RandomEffectsMatrix(design.groupings, len(self.response))
        self.layout = ParameterLayout(self.effects, len(self.basis), 1 / (self.rate * (1 - self.rate)))


@dataclass(frozen=True)
class WorkingModel:
    """The weighted linear model that approximates the logistic model at `log_odds`."""

    log_odds: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray
    gram: GramMatrix

    @classmethod
    def from_log_odds(cls, problem: LogisticProblem, log_odds: np.ndarray) -> Self:
        """Linearize `problem` at `log_odds`."""
        odds = np.exp(np.clip(log_odds, -200, 200))
        p_failure = 1 / (1 + odds)
        weights = odds * p_failure * p_failure
        return cls(log_odds, problem.response - 1 + p_failure, weights, problem.effects.compute_gram(weights))


class LogisticIterate:
    """The fit at given covariances and coefficients, with the random effects at their modes."""

    def __init__(self, problem: LogisticProblem, vector: np.ndarray, working: WorkingModel) -> None:
        self.problem, self.vector = problem, vector
        effects, roots = problem.effects, problem.layout.compute_roots(vector)
        fixed_log_odds = vector[problem.layout.coefficient_slice] @ problem.basis
        for _ in range(MAX_MODE_STEPS):
            self.posterior = PosteriorCovariance(effects, working.gram, roots)
            products = effects.multiply_transposed(
                working.weights * (working.log_odds - fixed_log_odds) + working.residuals
            )
            self.modes = self.posterior @ products
            change = fixed_log_odds + effects.multiply_effects(self.modes) - working.log_odds
            max_change = np.abs(change).max()
            if max_change < MODE_TOLERANCE:
                break
            # Newton's method overshoots on the flat tails of the logistic curve.
            damping = 1 if max_change < 2 else 2 / max_change
            working = WorkingModel.from_log_odds(problem, working.log_odds + change * damping)
        else:
            raise np.linalg.LinAlgError
        self.working = working
        self.scores = products - working.gram @ self.modes
        log_odds = working.log_odds + change
        log_loss = np.log1p(np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0) - problem.response * log_odds
        self.deviance = 2 * log_loss.sum() + self.modes @ self.scores + self.posterior.log_determinant

    @cached_property
    def expected_squared_scores(self) -> np.ndarray:
        """The expected squares of the scores, for each covariance parameter."""
        return self.problem.layout.flatten_derivatives(self.posterior.compute_information())

    @cached_property
    def gradient(self) -> np.ndarray:
        """The exact gradient of the deviance."""
        problem, working, effects = self.problem, self.working, self.problem.effects
        # The log-determinant also depends on the weights, both directly and through the modes.
        weight_derivatives = working.weights * (1 - 2 * (problem.response - working.residuals))
        row_derivatives = self.posterior.compute_row_variances() * weight_derivatives
        row_derivatives -= working.weights * effects.multiply_effects(
            self.posterior @ effects.multiply_transposed(row_derivatives)
        )
        mode_derivatives = effects.multiply_transposed(row_derivatives) - self.scores
        gradient = self.expected_squared_scores + problem.layout.flatten_derivatives(
            [group.sum_outer_products(mode_derivatives, self.scores) for group in effects.groups]
        )
        gradient[problem.layout.coefficient_slice] = problem.basis @ (row_derivatives - 2 * working.residuals)
        return gradient

    @cached_property
    def fixed_information(self) -> np.ndarray:
        """The information matrix of the coefficients, with the covariances held constant."""
        weighted = self.problem.basis * self.working.weights
        products = self.problem.effects.compute_cross_products(weighted)
        return weighted @ self.problem.basis.T - products.T @ (self.posterior @ products)

    def suggest_vector(self) -> np.ndarray:
        """Return `vector` with rescaled variances and one Newton step in the coefficients."""
        layout = self.problem.layout
        observed = [
            group.sum_outer_products(self.scores, self.scores) for group in self.problem.effects.groups
        ]
        vector = layout.rescale_variances(
            self.vector, self.expected_squared_scores, layout.flatten_derivatives(observed)
        )
        fixed_gradient = self.gradient[layout.coefficient_slice]
        vector[layout.coefficient_slice] -= np.linalg.lstsq(2 * self.fixed_information, fixed_gradient)[0]
        return vector

    def estimate_hessian(self) -> np.ndarray:
        """Return a block-diagonal approximation: one block for the covariances, one for the coefficients."""
        layout = self.problem.layout
        derivatives = layout.multiply_covariance_derivatives(self.scores)
        hessian = np.zeros((layout.size, layout.size))
        products = self.posterior.apply_marginal_precision(self.working.gram @ derivatives)
        hessian[layout.covariance_slice, layout.covariance_slice] = derivatives.T @ products
        hessian[layout.coefficient_slice, layout.coefficient_slice] = 2 * self.fixed_information
        return hessian


def fit_logistic(design: ModelDesign) -> Estimates:
    """Estimate a logistic model by maximum likelihood, and detect separated outcomes."""
    problem = LogisticProblem(design)
    layout, fixed = problem.layout, problem.layout.coefficient_slice
    vector = layout.make_initial_vector(0.2)
    vector[fixed] = np.log(problem.rate / (1 - problem.rate)) * problem.basis.mean(axis=1)

    def evaluate_vector(vector: np.ndarray, warm_start: LogisticIterate) -> LogisticIterate:
        return LogisticIterate(problem, vector, warm_start.working)

    start = LogisticIterate(
        problem, vector, WorkingModel.from_log_odds(problem, vector[fixed] @ problem.basis)
    )
    optimum = minimize_deviance(evaluate_vector, improve_start(evaluate_vector, start), layout)
    iterate = optimum.iterate
    min_information = np.linalg.eigvalsh(problem.basis * iterate.working.weights @ problem.basis.T)[0]
    max_sd = max((block.compute_principal_axes(iterate.vector)[0][0] for block in layout.blocks), default=0)
    separated = bool(min_information < SEPARATION_WEIGHT * len(problem.response) or max_sd > SEPARATION_SD)
    covariance = optimum.covariance[fixed, fixed]
    if separated or not optimum.converged or not design.groupings:
        ridge = 1e-12 * np.eye(len(problem.basis))
        covariance = np.linalg.inv(iterate.fixed_information + ridge)
    return Estimates(
        layout=layout,
        vector=iterate.vector,
        coefficients=iterate.vector[fixed],
        covariance=covariance,
        modes=iterate.modes,
        sigma=1.0,
        log_likelihood=float(-iterate.deviance / 2),
        converged=optimum.converged and not separated,
        separated=separated,
    )
