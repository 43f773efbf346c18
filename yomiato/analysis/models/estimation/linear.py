"""Linear mixed models. After one pass over the rows, the profiled deviance needs only cross-products."""

from functools import cached_property

import numpy as np

from yomiato.analysis.models.estimation.estimates import Estimates
from yomiato.analysis.models.estimation.optimize import improve_start, minimize_deviance
from yomiato.analysis.models.estimation.parameters import ParameterLayout
from yomiato.analysis.models.estimation.posterior import PosteriorCovariance
from yomiato.analysis.models.estimation.random_effects import RandomEffectsMatrix
from yomiato.analysis.models.estimation.satterthwaite import Satterthwaite
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.core.errors import YomiatoError

# With few levels in a group the likelihood can have several local maxima. A model below both limits is
# therefore fitted from several starting values.
MULTISTART_LEVEL_LIMIT = 10
MULTISTART_EFFECT_LIMIT = 500


class LinearProblem:
    """The cross-products of a design. They use the least-squares residuals, so a large mean costs no precision."""

    def __init__(self, design: ModelDesign, reml: bool) -> None:
        basis, row_count, response_name = (
            design.fixed.basis,
            len(design.response),
            design.formula.response.name,
        )
        for grouping in design.groupings:
            if len(grouping.factor.levels) * max(len(block.basis) for block in grouping.blocks) >= row_count:
                raise YomiatoError(
                    f"{grouping.name} has at least as many random effects as there are usable rows "
                    f"({row_count:,}), so they are confounded with the residuals. Remove a slope, or the term.",
                    "unidentified-random-effects",
                )
        self.reml = reml
        self.df = row_count - len(basis) if reml else row_count
        self.effects = RandomEffectsMatrix(design.groupings, row_count)
        self.layout = ParameterLayout(self.effects)
        self.gram = self.effects.compute_gram()
        if not np.abs(design.response).max() < 1e100:
            raise YomiatoError(
                f"The values of {response_name} are too large to fit. Rescale them.", "values-too-large"
            )
        self.ols_coefficients = basis @ design.response / row_count
        residuals = design.response - self.ols_coefficients @ basis
        if not residuals @ residuals > 1e-22 * (design.response @ design.response):
            raise YomiatoError(
                f"{response_name} is constant, or is an exact function of the predictors. Check the table.",
                "constant-response",
            )
        # With y for the residuals, these are Z'[X y] and [X y]'[X y].
        self.random_products = self.effects.compute_cross_products(basis, residuals)
        projections = basis @ residuals
        self.fixed_products = np.block(
            [[basis @ basis.T, projections[:, None]], [projections, residuals @ residuals]]
        )


class LinearIterate:
    """The fit at given covariances of the random effects, relative to the residual variance."""

    def __init__(self, problem: LinearProblem, vector: np.ndarray) -> None:
        self.problem, self.vector = problem, vector
        self.posterior = PosteriorCovariance(
            problem.effects, problem.gram, problem.layout.compute_roots(vector)
        )
        self.modes = self.posterior @ problem.random_products
        factor = np.linalg.cholesky(problem.fixed_products - problem.random_products.T @ self.modes)
        self.fixed_root = np.linalg.inv(factor[:-1, :-1]).T
        self.coefficients = self.fixed_root @ factor[-1, :-1]
        self.variance = factor[-1, -1] ** 2 / problem.df
        reml_term = 2 * np.log(factor.diagonal()[:-1]).sum() if problem.reml else 0.0
        self.deviance = (
            self.posterior.log_determinant + reml_term + problem.df * (1 + np.log(2 * np.pi * self.variance))
        )

    @cached_property
    def scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Z' inverse(V) times the standardized residuals, and times the whitened fixed columns."""
        products = self.problem.random_products - self.problem.gram @ self.modes
        residual_scores = products[:, -1] - products[:, :-1] @ self.coefficients
        return residual_scores / np.sqrt(self.variance), products[:, :-1] @ self.fixed_root

    @cached_property
    def squared_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """The expected and the observed squares of the scores, which are equal at an interior optimum."""
        (residual_scores, fixed_scores), groups = self.scores, self.problem.effects.groups
        expected = self.posterior.compute_information()
        if self.problem.reml:
            expected = [
                information - group.sum_outer_products(fixed_scores, fixed_scores)
                for information, group in zip(expected, groups, strict=True)
            ]
        observed = [group.sum_outer_products(residual_scores, residual_scores) for group in groups]
        return self.problem.layout.flatten_derivatives(expected), self.problem.layout.flatten_derivatives(
            observed
        )

    @property
    def gradient(self) -> np.ndarray:
        """The exact gradient of the deviance."""
        expected, observed = self.squared_scores
        return expected - observed

    def suggest_vector(self) -> np.ndarray:
        """Return `vector` with each variance rescaled by its observed over its expected squared score."""
        return self.problem.layout.rescale_variances(self.vector, *self.squared_scores)

    def estimate_hessian(self) -> np.ndarray:
        """Return the average of the observed and expected information, in which the costly traces cancel."""
        (residual_scores, fixed_scores), observed = self.scores, self.squared_scores[1]
        derivatives = self.problem.layout.multiply_covariance_derivatives(residual_scores)
        fixed_projection = derivatives.T @ fixed_scores
        return (
            derivatives.T @ self.posterior.apply_marginal_precision(self.problem.gram @ derivatives)
            - fixed_projection @ fixed_projection.T
            - np.outer(observed, observed) / self.problem.df
        )


def fit_linear(design: ModelDesign, reml: bool) -> Estimates:
    """Estimate a linear model by REML or maximum likelihood, with Satterthwaite's degrees of freedom."""
    problem, to_original = LinearProblem(design, reml), design.fixed.to_original
    layout = problem.layout

    def evaluate_vector(vector: np.ndarray, _: LinearIterate) -> LinearIterate:
        return LinearIterate(problem, vector)

    def make_start(variance: float) -> LinearIterate:
        return LinearIterate(problem, layout.make_initial_vector(variance))

    # No variable refers to a starting iterate, because in a large model it holds hundreds of megabytes.
    optima = [minimize_deviance(evaluate_vector, improve_start(evaluate_vector, make_start(0.3)), layout)]
    has_few_levels = any(
        len(grouping.factor.levels) < MULTISTART_LEVEL_LIMIT for grouping in design.groupings
    )
    if has_few_levels and problem.effects.size < MULTISTART_EFFECT_LIMIT:
        optima += [
            minimize_deviance(evaluate_vector, make_start(variance), layout) for variance in (0.001, 3)
        ]
    optimum = min(optima, key=lambda result: result.iterate.deviance + (0 if result.converged else 1e-3))
    iterate = optimum.iterate
    # Without random effects the tests are exact and use the unbiased variance, for REML and ML alike.
    residual_df = problem.df if design.groupings else len(design.response) - len(to_original)
    variance = iterate.variance * problem.df / residual_df
    # The restricted likelihood depends on the scale of the fixed columns, so convert it to the original scale.
    scale_correction = np.log(to_original.diagonal()).sum() if reml else 0.0
    return Estimates(
        layout=layout,
        vector=iterate.vector,
        coefficients=problem.ols_coefficients + iterate.coefficients,
        covariance=variance * iterate.fixed_root @ iterate.fixed_root.T,
        modes=iterate.modes[:, -1] - iterate.modes[:, :-1] @ iterate.coefficients,
        sigma=float(np.sqrt(variance)),
        log_likelihood=float(scale_correction - iterate.deviance / 2),
        converged=optimum.converged,
        satterthwaite=Satterthwaite(
            layout=layout,
            residual_df=residual_df,
            parameter_covariance=optimum.covariance,
            fixed_root=iterate.fixed_root,
            fixed_scores=iterate.scores[1],
            log_variance_gradient=-iterate.squared_scores[1] / problem.df,
        ),
    )
