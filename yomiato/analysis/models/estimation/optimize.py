"""Minimize a deviance by Newton steps in a trust region.

Gradients are exact. The Hessian is a cheap approximation with secant corrections. It is computed by finite
differences of gradients only to confirm the optimum; the significance tests reuse that computation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from yomiato.analysis.models.estimation.parameters import LocalCoordinates, ParameterLayout

MAX_INITIAL_STEPS = 6
MAX_STEPS = 300
HESSIAN_REFRESH_INTERVAL = 25
DIFFERENCE_STEP = 1e-5
# Reductions in deviance: one that shows the optimum to be distant, the smallest that justifies a step, and
# the largest that may remain in a converged fit.
LARGE_REDUCTION = 20
STEP_TOLERANCE = 1e-8
CONVERGENCE_TOLERANCE = 1e-4


class Iterate(Protocol):
    """A model evaluated at one parameter `vector`."""

    vector: np.ndarray
    deviance: float

    @property
    def gradient(self) -> np.ndarray:
        """The exact gradient of the deviance."""

    def estimate_hessian(self) -> np.ndarray:
        """Return a cheap approximation of the Hessian of the deviance."""

    def suggest_vector(self) -> np.ndarray:
        """Return parameters that are likely to be much better, if `vector` is far from the optimum."""


type Evaluator[T] = Callable[[np.ndarray, T], T]
"""Evaluates a model at a parameter vector, given a nearby iterate as a warm start."""


@dataclass(frozen=True)
class Optimum[T: Iterate]:
    """The final iterate, and the `covariance` of its parameters."""

    iterate: T
    converged: bool
    covariance: np.ndarray


def improve_start[T: Iterate](evaluate: Evaluator[T], current: T) -> T:
    """Apply `suggest_vector` repeatedly, until the deviance falls by no more than `LARGE_REDUCTION`."""
    for _ in range(MAX_INITIAL_STEPS):
        candidate = _try_evaluate(evaluate, current.suggest_vector(), current)
        reduction = current.deviance - candidate.deviance
        if reduction > 0:
            current = candidate
        if not reduction > LARGE_REDUCTION:
            break
    return current


def minimize_deviance[T: Iterate](evaluate: Evaluator[T], current: T, layout: ParameterLayout) -> Optimum[T]:
    """Minimize the deviance from `current`."""

    def compute_hessian() -> np.ndarray:
        offsets = DIFFERENCE_STEP * layout.build_difference_directions(current.vector)
        gradients = [_try_evaluate(evaluate, current.vector + offset, current).gradient for offset in offsets]
        hessian = np.linalg.solve(offsets, np.array(gradients) - current.gradient)
        return (hessian + hessian.T) / 2

    if not layout.size:
        return Optimum(current, True, np.zeros((0, 0)))
    approximation = current.estimate_hessian()
    correction = np.zeros_like(approximation)
    # `hessian_age` counts the accepted steps since the last finite-difference Hessian.
    radius, hessian_age = 0.5, 1
    for _ in range(MAX_STEPS):
        coordinates = LocalCoordinates(layout, current.vector)
        step, predicted_reduction = _solve_trust_region(
            *coordinates.transform_derivatives(current.gradient, approximation + correction), radius
        )
        tolerance = STEP_TOLERANCE * (1 if hessian_age else 100)
        if predicted_reduction < tolerance or hessian_age > HESSIAN_REFRESH_INTERVAL:
            if not hessian_age:
                break
            hessian = compute_hessian()
            correction, radius, hessian_age = hessian - approximation, max(radius, 0.25), 0
            continue
        candidate = _try_evaluate(evaluate, coordinates.apply_step(step), current)
        reduction = current.deviance - candidate.deviance
        if not reduction > predicted_reduction / 4:
            radius = min(radius, float(np.linalg.norm(step))) / 3
        elif reduction > predicted_reduction * 0.7:
            radius = min(2 * radius, 1.0)
        if reduction > 0:
            approximation = candidate.estimate_hessian()
            displacement = candidate.vector - current.vector
            gradient_error = (
                candidate.gradient - current.gradient - (approximation + correction) @ displacement
            )
            if reduction < LARGE_REDUCTION / 10:
                correction = correction + _compute_secant_update(displacement, gradient_error, approximation)
            current, hessian_age = candidate, hessian_age + 1
    if hessian_age:
        hessian = compute_hessian()

    coordinates = LocalCoordinates(layout, current.vector)
    gradient, curvature = coordinates.transform_derivatives(current.gradient, hessian)
    eigenvalues, eigenvectors = np.linalg.eigh(curvature)
    remaining_reduction = ((gradient @ eigenvectors) ** 2 / np.maximum(np.abs(eigenvalues), 1e-2)).sum() / 2
    is_identified = eigenvalues > 1e-6
    directions = coordinates.jacobian @ eigenvectors[:, is_identified]
    converged = bool(remaining_reduction < CONVERGENCE_TOLERANCE and eigenvalues[0] > -1e-2)
    covariance = 2 * directions / eigenvalues[is_identified] @ directions.T
    return Optimum(current, converged, covariance)


def _try_evaluate[T: Iterate](evaluate: Evaluator[T], vector: np.ndarray, current: T) -> T:
    """Evaluate the model at `vector`, or return `current` if a factorization fails there."""
    try:
        return evaluate(vector, current)
    except np.linalg.LinAlgError:
        return current


def _solve_trust_region(gradient: np.ndarray, hessian: np.ndarray, radius: float) -> tuple[np.ndarray, float]:
    """Return the best step of at most `radius` along each eigenvector of `hessian`, and its predicted reduction."""
    eigenvalues, eigenvectors = np.linalg.eigh(hessian)
    slopes = gradient @ eigenvectors
    is_interior = eigenvalues * radius > np.abs(slopes)
    lengths = np.where(
        is_interior, -slopes / np.where(is_interior, eigenvalues, 1), -np.copysign(radius, slopes)
    )
    reductions = -lengths * (slopes + eigenvalues * lengths / 2)
    lengths[~is_interior & (reductions < STEP_TOLERANCE / len(reductions))] = 0
    return eigenvectors @ lengths, reductions.sum()


def _compute_secant_update(
    displacement: np.ndarray, gradient_error: np.ndarray, metric: np.ndarray
) -> np.ndarray:
    """Return the smallest symmetric change to a Hessian that maps `displacement` to `gradient_error`."""
    weighted = metric @ displacement
    squared_norm = weighted @ displacement
    if not squared_norm > 0:
        return np.zeros_like(metric)
    direction = gradient_error - weighted * (gradient_error @ displacement) / (2 * squared_norm)
    half_update = np.outer(direction, weighted) / squared_norm
    return half_update + half_update.T
