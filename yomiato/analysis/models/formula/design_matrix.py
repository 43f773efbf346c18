"""Build the response, the fixed columns and the random-effect groupings from a formula and a table."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yomiato.analysis.models.formula.columns import (
    Codings,
    OrthonormalColumns,
    VariableValues,
    build_model_columns,
    orthonormalize_columns,
    validate_matrix_size,
)
from yomiato.analysis.models.formula.contrasts import Contrasts, Factor, build_contrast_coding, cross_factors
from yomiato.analysis.models.formula.row_selection import (
    DropReason,
    find_flagged_rows,
    find_pooled_columns,
    select_complete_rows,
)
from yomiato.analysis.models.formula.terms import Formula, RandomTerm, Term
from yomiato.analysis.models.formula.tokens import make_formula_error
from yomiato.analysis.models.formula.variables import TransformState, Variable
from yomiato.core.errors import YomiatoError

MAX_RANDOM_COLUMNS = 40

type BlocksByTerm = dict[RandomTerm, list[OrthonormalColumns]]


@dataclass(frozen=True)
class Grouping:
    """All random effects of one grouping factor. Effects in different blocks are uncorrelated."""

    variables: Term
    factor: Factor
    blocks_by_term: BlocksByTerm

    @property
    def blocks(self) -> list[OrthonormalColumns]:
        """The sets of correlated effects."""
        return [block for blocks in self.blocks_by_term.values() for block in blocks]

    @property
    def name(self) -> str:
        """The grouping factor's name, such as "item:unit"."""
        return ":".join(variable.name for variable in self.variables)

    @property
    def effect_names(self) -> list[str]:
        """The names of the retained effects of all blocks."""
        return [name for block in self.blocks for name in block.retained_names]


@dataclass(frozen=True)
class ModelDesign:
    """The numeric form of a model, for the used rows of a table."""

    formula: Formula
    index: pd.Index
    """The index of the table, including the dropped rows."""
    is_used: np.ndarray
    drop_counts: dict[DropReason, int]
    """The number of dropped rows for each reason."""
    flag_columns: list[str]
    """Those of the columns `excluded` and `practice` that were applied."""
    response: np.ndarray
    fixed: OrthonormalColumns
    groupings: list[Grouping]
    codings: Codings
    transform_state: TransformState
    fixed_values: VariableValues
    """The values of the variables of the fixed terms, in the used rows."""
    covariate_columns: dict[str, pd.Series]
    """The numeric columns of the table that those variables read, other than as factors."""
    pooled_columns: list[str]
    """Those of the columns `method` and `experiment` whose values the model pools."""


def build_model_design(
    formula: Formula, data: pd.DataFrame, contrasts: Contrasts, is_trimmed: np.ndarray | None = None
) -> ModelDesign:
    """Evaluate `formula` on the complete, unflagged rows of `data`, other than those that `is_trimmed` marks."""
    state: TransformState = {}
    require_variables(formula, formula.variables, data)
    validate_matrix_size(sum(9 if variable.is_polynomial else 1 for variable in formula.variables), len(data))
    response = formula.response.evaluate_numeric(data, state)
    values = _evaluate_predictors(formula.predictors, data, state)
    _reject_polynomials([*formula.groups, formula.response])
    groups = {
        variable: Factor.from_values(variable.evaluate_values(data, state)) for variable in formula.groups
    }
    flag_masks = find_flagged_rows(formula, data)
    is_used, drop_counts = select_complete_rows(
        [(formula.response, response), *values.items(), *groups.items()], data, flag_masks
    )
    if is_trimmed is not None:
        drop_counts[DropReason("trimmed", formula.response.name)] = int(is_trimmed.sum())
        is_used &= ~is_trimmed
    row_count = int(is_used.sum())
    if not row_count:
        reasons = "; ".join(f"{reason} in {count:,}" for reason, count in drop_counts.items())
        raise YomiatoError(
            f"{formula.text} has no usable rows ({reasons or 'the table is empty'}). Check the table.",
            "too-few-rows",
        )
    rows = slice(None) if row_count == len(data) else is_used
    values = {
        variable: value.select_rows(rows) if isinstance(value, Factor) else value[..., rows]
        for variable, value in values.items()
    }
    codings = _build_codings(values, contrasts, data)
    fixed = _build_fixed_columns(formula, values, codings, row_count)
    blocks = _build_random_blocks(formula, values, codings, row_count)
    groupings = [
        _build_grouping(
            group, cross_factors([groups[variable].select_rows(rows) for variable in group]), blocks
        )
        for group in dict.fromkeys(term.group for term in blocks)
    ]
    fixed_values = {variable: values[variable] for term in formula.fixed for variable in term}
    covariates = {name: data[name] for variable in fixed_values.keys() - codings for name in variable.columns}
    return ModelDesign(
        formula=formula,
        index=data.index,
        is_used=is_used,
        drop_counts=drop_counts,
        flag_columns=list(flag_masks),
        response=response[rows].copy(),
        fixed=fixed,
        groupings=groupings,
        codings=codings,
        transform_state=state,
        fixed_values=fixed_values,
        covariate_columns={
            name: column for name, column in covariates.items() if column.dtype.kind in "biuf"
        },
        pooled_columns=find_pooled_columns(formula, data, is_used),
    )


def require_variables(formula: Formula, variables: Iterable[Variable], data: pd.DataFrame) -> None:
    """Raise `YomiatoError` unless `data` is a DataFrame with exactly one of each column of `variables`."""
    if not isinstance(data, pd.DataFrame):
        raise YomiatoError(
            f"data must be a pandas DataFrame, not a {type(data).__name__}. Convert it.", "bad-argument"
        )
    data_columns = data.columns.tolist()
    for variable in variables:
        for column, offset in zip(variable.columns, variable.offsets, strict=True):
            if data_columns.count(column) > 1:
                message = f"two columns are named {column!r}. Rename one."
                raise make_formula_error(formula.text, offset, message, "duplicate-column")
            if column not in data_columns:
                names = list(map(str, data_columns))
                matches = difflib.get_close_matches(column, names, 1)
                hint = f"Did you mean {matches[0]!r}?" if matches else f"Use one of: {', '.join(names)}."
                message = f"the table has no column {column!r}. {hint}"
                raise make_formula_error(formula.text, offset, message, "missing-column")


def _evaluate_predictors(
    variables: Iterable[Variable], data: pd.DataFrame, state: TransformState
) -> VariableValues:
    values = {variable: variable.evaluate_values(data, state) for variable in variables}
    return {
        variable: Factor.from_values(value) if isinstance(value, pd.Series) else value
        for variable, value in values.items()
    }


def _reject_polynomials(variables: Iterable[Variable]) -> None:
    for variable in variables:
        if variable.is_polynomial:
            raise YomiatoError(
                f"{variable.name} yields several columns. Use it only as a predictor.", "bad-formula"
            )


def _build_codings(values: VariableValues, contrasts: Contrasts, data: pd.DataFrame) -> Codings:
    default, overrides = (contrasts, {}) if isinstance(contrasts, str) else ("centred", contrasts)
    values_by_name = {variable.name: value for variable, value in values.items()}
    for name in overrides:
        if name not in values_by_name and name not in data.columns:
            raise YomiatoError(
                f"contrasts has the key {name!r}, which is not a column. Check its spelling.", "bad-contrasts"
            )
        if isinstance(values_by_name.get(name), np.ndarray):
            raise YomiatoError(
                f"contrasts has the key {name!r}, which is numeric. Write factor({name}).", "bad-contrasts"
            )
    codings = {}
    for variable, value in values.items():
        if isinstance(value, Factor):
            # The contrasts of factor(x) may be keyed by "x".
            key = variable.name if variable.name in overrides else variable.name.partition("factor(")[2][:-1]
            codings[variable] = build_contrast_coding(variable.name, value, overrides.get(key, default))
    return codings


def _build_fixed_columns(
    formula: Formula, values: VariableValues, codings: Codings, row_count: int
) -> OrthonormalColumns:
    fixed = orthonormalize_columns(*build_model_columns(formula.fixed, values, codings, row_count))
    if not len(fixed.basis):
        raise YomiatoError(
            f"Every fixed column of {formula.text} is zero. Keep the intercept, or add a term.",
            "zero-columns",
        )
    if row_count <= len(fixed.basis):
        raise YomiatoError(
            f"{formula.text} has {len(fixed.basis)} fixed columns, for which {row_count} usable rows are too few. "
            "Add data, or remove terms.",
            "too-few-rows",
        )
    return fixed


def _build_random_blocks(
    formula: Formula, values: VariableValues, codings: Codings, row_count: int
) -> BlocksByTerm:
    blocks_by_term: BlocksByTerm = {}
    for term in formula.random:
        names, matrix = build_model_columns(term.terms, values, codings, row_count)
        column_count = len(names) + sum(
            len(block.names) for blocks in blocks_by_term.values() for block in blocks
        )
        validate_matrix_size(column_count, row_count, MAX_RANDOM_COLUMNS, "random-effect columns")
        if term.correlated:
            blocks_by_term[term] = [orthonormalize_columns(names, matrix)]
        else:
            blocks_by_term[term] = [
                orthonormalize_columns([name], column[None])
                for name, column in zip(names, matrix, strict=True)
            ]
    return blocks_by_term


def _build_grouping(group: Term, factor: Factor, blocks_by_term: BlocksByTerm) -> Grouping:
    grouping = Grouping(
        group, factor, {term: blocks for term, blocks in blocks_by_term.items() if term.group == group}
    )
    if len(factor.levels) < 2:
        raise YomiatoError(
            f"{grouping.name} has only one level in the usable rows. Remove its random term.", "single-level"
        )
    if not grouping.effect_names:
        raise YomiatoError(
            f"The random-effect columns of {grouping.name} are zero in every row. Remove its random term.",
            "zero-columns",
        )
    return grouping
