"""A fitted mixed model and its result tables."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import block_diag
from threadpoolctl import ThreadpoolController

from yomiato.analysis.models import summary
from yomiato.analysis.models.comparison import compare_models
from yomiato.analysis.models.estimation.estimates import Estimates
from yomiato.analysis.models.estimation.linear import fit_linear
from yomiato.analysis.models.formula.columns import INTERCEPT
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.inference import equivalence, marginal_means, reliability, term_tests
from yomiato.analysis.models.inference.t_tests import estimate_coefficients
from yomiato.analysis.models.inference.time_scale import find_time_scale
from yomiato.analysis.models.prediction import predict_rows

Family = Literal["gaussian", "binomial"]
# lme4's threshold, applied to a standard deviation relative to the residual's, on standardized columns.
SINGULAR_SD = 1e-4
_THREAD_POOLS = ThreadpoolController()


def limit_blas_threads() -> AbstractContextManager[object]:
    """Return a context manager in which BLAS uses one thread.

    NumPy and SciPy each have a thread pool, and on matrices this small the two only contend with each other.
    """
    return _THREAD_POOLS.limit(limits=1, user_api="blas")


class Trimming(NamedTuple):
    """The arguments `trim_residual_sd` and `trim_tail` of `fit`, and the index labels of the rows that they dropped."""

    sd: float
    tail: str
    rows: pd.Index


@dataclass(frozen=True, eq=False, repr=False)
class MixedModel:
    """A fitted model, as returned by `fit`. Its tables are computed on first access, and `print` summarizes it."""

    family: Family
    """Either "gaussian" or "binomial"."""
    reml: bool
    """Whether the model was fitted by restricted maximum likelihood."""
    design: ModelDesign = field(repr=False)
    estimates: Estimates = field(repr=False)
    trimming: Trimming | None = None
    """The `sd`, `tail` and `rows` of any trimming by the residuals of a first fit."""

    estimate_means = marginal_means.estimate_means
    compare_means = marginal_means.compare_means
    test_terms = term_tests.compute_term_tests
    test_equivalence = equivalence.compute_equivalence_tests
    estimate_reliability = reliability.estimate_reliability

    @property
    def formula(self) -> str:
        """The formula as it was written."""
        return self.design.formula.text

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood: restricted if `reml`, and by the Laplace approximation for a logistic model."""
        return self.estimates.log_likelihood

    @property
    def sigma(self) -> float:
        """The residual standard deviation, or 1 for a logistic model."""
        return self.estimates.sigma

    @property
    def converged(self) -> bool:
        """Whether a maximum of the likelihood was confirmed, with no separated outcomes."""
        return self.estimates.converged

    @property
    def singular(self) -> bool:
        """Whether there are any `singular_groups`."""
        return bool(self.singular_groups)

    @cached_property
    def singular_groups(self) -> tuple[str, ...]:
        """The grouping factors that have a variance of zero or perfectly correlated effects."""
        layout = self.estimates.layout
        names = {
            layout.effects.groupings[block.group_index].name
            for block in layout.blocks
            if block.compute_principal_axes(self.estimates.vector)[0][-1] < SINGULAR_SD
        }
        return tuple(name for name in self.n_groups if name in names)

    @property
    def n_rows(self) -> int:
        """The number of rows that were fitted."""
        return len(self.design.response)

    @property
    def n_groups(self) -> dict[str, int]:
        """The number of levels of each grouping factor."""
        return {grouping.name: len(grouping.factor.levels) for grouping in self.design.groupings}

    @property
    def n_parameters(self) -> int:
        """The number of coefficients and covariance parameters, including a linear model's residual variance."""
        count = len(self.estimates.coefficients) + self.estimates.layout.covariance_slice.stop
        return count + 1 if self.family == "gaussian" else count

    @property
    def aic(self) -> float:
        """Akaike's information criterion, from `log_likelihood`."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, from `log_likelihood`."""
        return float(np.log(self.n_rows)) * self.n_parameters - 2 * self.log_likelihood

    @property
    def dropped_rows(self) -> pd.Index:
        """The index labels of the rows that were incomplete or flagged."""
        return self.design.index[~self.design.is_used]

    @property
    def dropped_columns(self) -> tuple[str, ...]:
        """The fixed columns that were dropped as linear combinations of earlier ones."""
        return tuple(self.design.fixed.dropped_names)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Sentences that report non-convergence, a singular fit, and dropped columns and rows."""
        return tuple(
            text for _, text in summary.generate_notes(self.design, self.estimates, self.singular_groups)
        )

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each term: `estimate`, `se`, `df`, `statistic`, `p`, and the 95% interval `lower` to `upper`."""
        terms = estimate_coefficients(self)
        tests = {"statistic": terms.estimate / terms.se, "p": terms.compute_p()}
        names = pd.Index(self.design.fixed.retained_names, name="term")
        return pd.DataFrame(terms._asdict() | tests | terms.compute_limits(), names)

    @cached_property
    def effects_ms(self) -> pd.DataFrame:
        """Each term but the intercept in milliseconds: `estimate_ms`, `lower_ms` and `upper_ms`.

        It is the difference of two times that lie around the grand mean, and the coefficient apart on the scale
        of the formula. The table has no rows unless the response is a time or its log, root or reciprocal.
        """
        effects = self.coefficients.drop(INTERCEPT, errors="ignore")
        if not (scale := find_time_scale(self.design.formula.response)):
            return pd.DataFrame(
                index=effects.index[:0], columns=["estimate_ms", "lower_ms", "upper_ms"], dtype=float
            )
        columns = {name: effects[name].to_numpy() for name in ("estimate", "lower", "upper")}
        return pd.DataFrame(
            scale.convert_differences(columns, marginal_means.estimate_centre(self)), effects.index
        )

    @cached_property
    def covariance(self) -> pd.DataFrame:
        """The covariance matrix of the estimated coefficients."""
        to_original, terms = self.design.fixed.to_original, self.coefficients.index
        return pd.DataFrame(to_original @ self.estimates.covariance @ to_original.T, terms, terms)

    @cached_property
    def random_covariances(self) -> dict[str, pd.DataFrame]:
        """For each grouping factor, the covariance matrix of its effects."""
        layout = self.estimates.layout
        tables = {}
        # A model without random effects has a root, for its placeholder group, but no grouping.
        for grouping, root in zip(
            layout.effects.groupings, layout.compute_roots(self.estimates.vector), strict=False
        ):
            root = self.sigma * block_diag(*(block.to_original for block in grouping.blocks)) @ root
            tables[grouping.name] = pd.DataFrame(root @ root.T, grouping.effect_names, grouping.effect_names)
        return {name: tables[name] for name in self.n_groups}

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """A row for each `group` and `term`: its `sd`, and in `r TERM` its correlation with each earlier term."""
        return summary.tabulate_random_effects(self.design, self.random_covariances)

    @cached_property
    def modes(self) -> dict[str, pd.DataFrame]:
        """For each grouping factor, the conditional modes: a row for each level and a column for each effect."""
        effects = self.estimates.layout.effects
        tables = {}
        for grouping, group in zip(effects.groupings, effects.groups, strict=False):
            to_original = block_diag(*(block.to_original for block in grouping.blocks))
            modes = group.get_rows(self.estimates.modes)[:, :, 0] @ to_original.T
            levels = grouping.factor.levels.rename(grouping.name)
            tables[grouping.name] = pd.DataFrame(modes, levels, grouping.effect_names)
        return {name: tables[name] for name in self.n_groups}

    @cached_property
    def residuals(self) -> pd.Series:
        """The response minus the prediction, on the index of the fitted table. Dropped rows are missing."""
        return (self._align_rows(self.design.response) - self.predict().to_numpy()).rename("residual")

    def predict(self, data: pd.DataFrame | None = None, *, random: bool = True) -> pd.Series:
        """Predict the response for the fitted rows or for new ones.

        Parameters
        ----------
        data
            New rows, or None for the fitted table.
        random
            Whether to add the random effects. They are zero for a group level that was not fitted.

        Returns
        -------
        pandas.Series
            The response on the scale of the formula (a logarithm stays a logarithm), or a probability for a
            logistic model. It has the table's index, and is missing for dropped or incomplete rows.

        Raises
        ------
        YomiatoError
            If `data` lacks a column, or a fixed factor has a level that was not fitted.
        """
        if data is None:
            values = self.estimates.coefficients @ self.design.fixed.basis
            if random:
                values += self.estimates.layout.effects.multiply_effects(self.estimates.modes)
            prediction = self._align_rows(values)
        else:
            coefficients = self.coefficients["estimate"].to_numpy()
            values = predict_rows(self.design, data, coefficients, self.modes if random else {})
            prediction = pd.Series(values, data.index)
        return (special.expit(prediction) if self.family == "binomial" else prediction).rename("prediction")

    def refit_by_ml(self) -> "MixedModel":
        """Return this model fitted by maximum likelihood: the model itself unless `reml` is true."""
        if not self.reml:
            return self
        with limit_blas_threads():
            return replace(self, reml=False, estimates=fit_linear(self.design, False))

    def compare(self, other: "MixedModel", *others: "MixedModel") -> pd.DataFrame:
        """Run likelihood-ratio tests of nested models, each against the next smaller.

        REML models are first refitted by maximum likelihood.

        Parameters
        ----------
        other, *others
            The models to compare with this one, in any order.

        Returns
        -------
        pandas.DataFrame
            A row for each model, smallest first, indexed by formula: `n_parameters`, `log_likelihood`, `aic`,
            `bic` and `converged`, then `chi_square`, `df` and `p`, which are missing in the first row.

        Raises
        ------
        YomiatoError
            If the models are not nested, or differ in rows, response or family.
        """
        return compare_models([self, other, *others])

    def _align_rows(self, values: np.ndarray) -> pd.Series:
        """Return `values`, one for each fitted row, on the index of the entire table."""
        aligned = np.full(len(self.design.index), np.nan)
        aligned[self.design.is_used] = values
        return pd.Series(aligned, self.design.index)

    def __repr__(self) -> str:
        is_linear = self.family == "gaussian"
        title = ("Linear" if is_linear else "Logistic") + (" mixed model" if self.n_groups else " model")
        sizes = [f"{self.n_rows:,} rows", *(f"{name}: {size:,}" for name, size in self.n_groups.items())]
        likelihood = f"{'Restricted log' if self.reml else 'Log'}-likelihood {self.log_likelihood:.3f}"
        sections = [
            f"{title}, by {'REML' if self.reml else 'maximum likelihood'}\n{self.formula}\n{'; '.join(sizes)}\n"
            + (f"{likelihood}; residual sd {self.sigma:.4g}" if is_linear else likelihood),
            summary.format_coefficients(self.coefficients, is_linear),
            summary.format_random_effects(self.random_effects),
            "\n".join(self.notes),
        ]
        return "\n\n".join(filter(None, sections))
