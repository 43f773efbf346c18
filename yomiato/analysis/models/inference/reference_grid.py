"""The weights of the coefficients in each marginal mean. The conventions are those of R's emmeans.

Other factors are averaged with equal weights. A numeric column is held at its mean over the fitted rows, before
any transformation, but one with two values is averaged like a factor.
"""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from yomiato.analysis.models.formula.columns import LevelWeights, build_model_columns
from yomiato.analysis.models.formula.design_matrix import ModelDesign
from yomiato.analysis.models.formula.variables import Variable
from yomiato.core.errors import YomiatoError

MAX_CELLS = 10_000

type Cells = dict[str, np.ndarray]
"""The level of each factor, by name, in each cell."""


def list_factors(design: ModelDesign) -> list[Variable]:
    """Return the factors of the fixed terms."""
    return [variable for variable in design.fixed_values if variable in design.codings]


def build_reference_grid(design: ModelDesign, names: Sequence[str]) -> tuple[Cells, np.ndarray]:
    """Return the cells of the factors `names`, of which the first varies fastest, and a row of weights for each."""
    keys = [find_factor(design, name) for name in names]
    if len(set(keys)) < len(keys):
        raise YomiatoError(f"A factor is repeated in {list(names)}. Name each once.", "bad-argument")
    levels = [
        np.array(design.codings[key].levels, object)
        if isinstance(key, Variable)
        else get_reference_values(design, key)
        for key in keys
    ]
    if (cell_count := math.prod(map(len, levels))) > MAX_CELLS:
        raise YomiatoError(
            f"{', '.join(names)} have {cell_count:,} cells, and the limit is {MAX_CELLS:,}. Name fewer factors.",
            "model-too-large",
        )
    grid = np.indices([len(values) for values in reversed(levels)]).reshape(len(keys), cell_count)[::-1]
    indices = dict(zip(keys, grid, strict=True))
    values: dict[Variable, np.ndarray | LevelWeights] = {}
    for variable in design.fixed_values:
        if variable not in design.codings:
            values[variable] = average_covariate(design, variable, indices, cell_count)
        elif variable in indices:
            values[variable] = LevelWeights(
                np.eye(len(design.codings[variable].levels))[:, indices[variable]]
            )
        else:
            level_count = len(design.codings[variable].levels)
            values[variable] = LevelWeights(np.full((level_count, cell_count), 1 / level_count))
    _, weights = build_model_columns(design.formula.fixed, values, design.codings, cell_count)
    return {name: labels[rows] for name, labels, rows in zip(names, levels, grid, strict=True)}, weights.T


def get_reference_values(design: ModelDesign, column: str) -> np.ndarray:
    """Return the two values of a numeric `column` that has only two in the fitted rows, or else its mean."""
    values = np.asarray(design.covariate_columns[column].array[design.is_used], float)
    extremes = np.array([values.min(), values.max()])
    is_binary = ((values == extremes[0]) | (values == extremes[1])).all()
    return extremes if is_binary and extremes[0] < extremes[1] else values.mean(keepdims=True)


def average_covariate(
    design: ModelDesign, variable: Variable, indices: Mapping[Variable | str, np.ndarray], cell_count: int
) -> np.ndarray:
    """Return the reference value of a numeric `variable` in each cell. `indices` has the cells' chosen levels."""
    if not set(variable.columns) <= set(design.covariate_columns):
        fitted = np.asarray(design.fixed_values[variable])
        return fitted.mean(axis=-1, keepdims=True).repeat(cell_count, axis=-1)
    if variable.name in design.covariate_columns and variable.name not in indices:
        return np.full(cell_count, get_reference_values(design, variable.name).mean())
    candidates = []
    for column in variable.columns:
        values = get_reference_values(design, column)
        candidates.append(
            [values[indices[column]]] if column in indices else np.outer(values, np.ones(cell_count))
        )
    return np.add.reduce(
        [
            variable.evaluate_numeric(
                dict(zip(variable.columns, columns, strict=True)), design.transform_state
            )
            for columns in itertools.product(*candidates)
        ],
    ) / math.prod(map(len, candidates))


def find_factor(design: ModelDesign, name: str) -> Variable | str:
    """Return the factor that `name` refers to, or `name` itself for a numeric column with two values."""
    factors = list_factors(design)
    for factor in factors:
        if factor.name in (name, f"factor({name})", f"as.factor({name})"):
            return factor
    if name in design.covariate_columns and len(get_reference_values(design, name)) == 2:
        return name
    choices = f"Use one of: {', '.join(factor.name for factor in factors)}." if factors else "It has none."
    raise YomiatoError(
        f"{name!r} is not a fixed factor of {design.formula.text}. {choices}", "unknown-factor"
    )
