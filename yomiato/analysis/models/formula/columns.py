"""Expand terms into the columns of a model matrix, and orthonormalize them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from yomiato.analysis.models.formula.contrasts import ContrastCoding, Factor
from yomiato.analysis.models.formula.terms import Term
from yomiato.analysis.models.formula.variables import Variable
from yomiato.core.errors import YomiatoError

INTERCEPT = "(Intercept)"
MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000
# A column is dropped unless earlier columns leave more than this proportion of its sum of squares unexplained.
RANK_TOLERANCE = 1e-11

type VariableValues = Mapping[Variable, np.ndarray | Factor]
type Codings = Mapping[Variable, ContrastCoding]


@dataclass(frozen=True)
class OrthonormalColumns:
    """Model columns, orthonormalized so that no fit depends on the units of a covariate."""

    names: list[str]
    is_retained: np.ndarray
    """For each name, False if its column is a linear combination of earlier ones."""
    basis: np.ndarray
    """A row for each retained name."""
    to_original: np.ndarray
    """Converts coefficients on `basis` to coefficients on the named columns."""
    null_space: np.ndarray
    """A column for each dropped name: weights of the named columns whose sum is zero in every row."""

    @property
    def retained_names(self) -> list[str]:
        """The names of the columns in `basis`."""
        return list(itertools.compress(self.names, self.is_retained))

    @property
    def dropped_names(self) -> list[str]:
        """The names of the linearly dependent columns."""
        return list(itertools.compress(self.names, ~self.is_retained))


class LevelWeights(NamedTuple):
    """A mixture of a factor's levels. `matrix` has a row for each level and a column for each row of data."""

    matrix: np.ndarray


class _VariableColumns(NamedTuple):
    """The columns of one variable: `lookup[i][indices]` is the column `names[i]`."""

    names: list[str]
    lookup: np.ndarray
    indices: np.ndarray | slice


def build_model_columns(
    terms: Sequence[Term],
    values: Mapping[Variable, np.ndarray | Factor | LevelWeights],
    codings: Codings,
    row_count: int,
) -> tuple[list[str], np.ndarray]:
    """Return the column names of `terms` in R's order, and a matrix with a row for each name."""
    term_parts = _expand_terms(terms, values, codings)
    column_count = sum(math.prod(len(part.names) for part in parts) for parts in term_parts)
    validate_matrix_size(column_count, row_count)
    names: list[str] = []
    matrix = np.empty((column_count, row_count))
    for parts in term_parts:
        # In R, the first variable of an interaction varies fastest.
        for reversed_indices in itertools.product(*(range(len(part.names)) for part in reversed(parts))):
            selection = list(zip(parts, reversed(reversed_indices), strict=True))
            first, *others = [part.lookup[index][part.indices] for part, index in selection] or [1]
            matrix[len(names)] = first
            for other in others:
                matrix[len(names)] *= other
            names.append(":".join(part.names[index] for part, index in selection) or INTERCEPT)
    return names, matrix


def list_term_columns(terms: Sequence[Term], values: VariableValues, codings: Codings) -> np.ndarray:
    """Return, for each column of `build_model_columns`, the index of its term."""
    widths = [math.prod(len(part.names) for part in parts) for parts in _expand_terms(terms, values, codings)]
    return np.arange(len(terms)).repeat(widths)


def validate_matrix_size(
    column_count: int, row_count: int, max_columns: int = MAX_COLUMNS, column_kind: str = "columns"
) -> None:
    """Raise `YomiatoError` if a matrix would have over `max_columns` columns or `MAX_CELLS` cells."""
    if column_count > max_columns or column_count * row_count > MAX_CELLS:
        raise YomiatoError(
            f"The model needs {column_count:,} {column_kind} of {row_count:,} rows, and the limit is "
            f"{max_columns:,} {column_kind} or {MAX_CELLS:,} cells. Use fewer interactions, or factors with "
            "fewer levels.",
            "model-too-large",
        )


@np.errstate(over="ignore", invalid="ignore")
def orthonormalize_columns(names: list[str], matrix: np.ndarray) -> OrthonormalColumns:
    """Apply Gram-Schmidt in the order of `names`, dropping dependent columns. `matrix` is overwritten."""
    column_count, row_count = matrix.shape
    centering = np.eye(column_count)
    if names[:1] == [INTERCEPT]:
        means = matrix[1:].mean(axis=1)
        matrix[1:] -= means[:, None]
        centering[0, 1:] = -means
    gram = matrix @ matrix.T / row_count

    if not np.isfinite(gram).all():
        raise YomiatoError(
            f"The values of {', '.join(names)} are too large to fit. Rescale them.", "values-too-large"
        )
    # Centering a constant column leaves rounding error, which must not count as variance.
    thresholds = RANK_TOLERANCE * gram.diagonal() + (RANK_TOLERANCE * centering[:1].ravel()) ** 2
    weights = np.zeros((column_count, column_count))
    is_retained = np.zeros(column_count, dtype=bool)
    for index in range(column_count):
        projections = gram[index] @ weights
        residual_variance = gram[index, index] - projections @ projections
        if residual_variance > (thresholds[index] if index else 0):
            is_retained[index] = True
            weights[:, index] = -weights @ projections
            weights[index, index] = 1
            weights[:, index] /= math.sqrt(residual_variance)
    basis = blas.dtrmm(1, weights, matrix.T, side=1, overwrite_b=True).T
    if not is_retained.all():
        basis = basis[is_retained]
    null_space = centering @ (np.eye(column_count) - weights @ (weights.T @ gram))[:, ~is_retained]
    to_original = (centering @ weights)[is_retained][:, is_retained]
    return OrthonormalColumns(names, is_retained, basis, to_original, null_space)


def _expand_terms(
    terms: Sequence[Term], values: Mapping[Variable, np.ndarray | Factor | LevelWeights], codings: Codings
) -> list[list[_VariableColumns]]:
    keys_by_term = [
        [(variable, variable in indicator_coded) for variable in term]
        for term, indicator_coded in zip(terms, _find_indicator_coded(terms, codings), strict=True)
    ]
    expanded = {
        (variable, use_indicators): _expand_variable(variable, values[variable], codings, use_indicators)
        for variable, use_indicators in set().union(*keys_by_term)
    }
    return [[expanded[key] for key in keys] for keys in keys_by_term]


def _find_indicator_coded(terms: Sequence[Term], codings: Codings) -> list[set[Variable]]:
    """Return, for each term, the variables that get a column for every level in place of contrasts.

    By R's rule, these are the variables for which no earlier term contains the other variables of the term,
    and the first factor of a model without an intercept.
    """
    term_sets = [set(term) for term in terms]
    indicator_coded = [
        {
            variable
            for variable in term
            if len(term) > 1 and not any(term - {variable} <= earlier for earlier in term_sets[:index])
        }
        for index, term in enumerate(term_sets)
    ]
    factors = [
        (index, variable) for index, term in enumerate(terms) for variable in term if variable in codings
    ]
    if factors and () not in terms:
        index, variable = factors[0]
        indicator_coded[index].add(variable)
    return indicator_coded


def _expand_variable(
    variable: Variable, value: np.ndarray | Factor | LevelWeights, codings: Codings, use_indicators: bool
) -> _VariableColumns:
    if isinstance(value, Factor | LevelWeights):
        coding = codings[variable]
        suffixes = coding.levels if use_indicators else coding.names
        matrix = np.eye(len(coding.levels)) if use_indicators else coding.matrix
        names = [f"{variable.name}[{suffix}]" for suffix in suffixes]
        if isinstance(value, LevelWeights):
            return _VariableColumns(names, matrix.T @ value.matrix, slice(None))
        # A missing value has index -1, which selects the appended NaN.
        lookup = np.concatenate([matrix, np.full((1, len(suffixes)), np.nan)]).T
        return _VariableColumns(names, lookup, value.get_label_indices(coding.levels))
    if value.ndim == 2:
        names = [f"{variable.name}[{degree}]" for degree in range(1, len(value) + 1)]
        return _VariableColumns(names, value, slice(None))
    return _VariableColumns([variable.name], value[None], slice(None))
