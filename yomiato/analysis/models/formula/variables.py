"""The variables of a formula: a column, or an expression of columns with a fixed set of functions and operators."""

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import to_float_array

ELEMENTWISE_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}
FUNCTIONS = (*ELEMENTWISE_FUNCTIONS, "scale", "center", "poly", "factor", "as.factor", "I")
OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.Pow: ("^", operator.pow),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}
"""For each operator node type, its symbol in R and its implementation."""

type Columns = pd.DataFrame | Mapping[str, np.ndarray]
"""A table or, if they are all floats, its columns."""
type TransformState = dict[str, Any]
"""The statistics that scale, center and poly computed from the fitted table, which prediction reuses."""


@dataclass(frozen=True)
class Variable:
    """An expression. In `tree`, c0 is the first of `columns`; `offsets` are their positions in the formula."""

    name: str
    columns: tuple[str, ...]
    tree: ast.expr = field(compare=False, repr=False)
    offsets: tuple[int, ...] = field(compare=False, repr=False)

    @property
    def inner_tree(self) -> ast.expr:
        """The expression without any enclosing factor() or I()."""
        tree = self.tree
        while isinstance(tree, ast.Call) and _get_function_name(tree) in {"factor", "I"}:
            tree = tree.args[0]
        return tree

    @property
    def is_polynomial(self) -> bool:
        """Whether the variable is a call of poly(), which yields several columns."""
        return _get_function_name(self.tree) == "poly"

    def get_column_name(self, placeholder: str) -> str:
        """Return the column that a `placeholder` of `tree`, such as "c0", refers to."""
        return self.columns[int(placeholder[1:])]

    def evaluate_numeric(self, data: Columns, state: TransformState) -> np.ndarray:
        """Return floats, with NaN for missing and non-finite values. poly() gives one row for each degree."""
        with np.errstate(all="ignore"):
            return self._evaluate_node(self.tree, data, state)

    def evaluate_values(self, data: pd.DataFrame, state: TransformState) -> np.ndarray | pd.Series:
        """Return a Series if the variable is a factor, and otherwise a numeric array."""
        tree, is_factor = self.inner_tree, _get_function_name(self.tree) == "factor"
        if isinstance(tree, ast.Name):
            column = data[self.get_column_name(tree.id)]
            if column.dtype == object:
                column = column.convert_dtypes()
            if is_factor or column.dtype.kind not in "iuf":
                return column
            if isinstance(column.dtype, np.dtype) and column.dtype.kind != "f":
                return column.to_numpy()  # NumPy integers are never missing, so they need no copy.
        numbers = self.evaluate_numeric(data, state)
        if isinstance(tree, ast.Compare):
            return pd.Series(numbers).astype("boolean")
        return pd.Series(numbers) if is_factor else numbers

    def _evaluate_node(self, node: ast.expr, data: Columns, state: TransformState) -> np.ndarray:
        def evaluate_child(child: ast.expr) -> np.ndarray:
            return self._evaluate_node(child, data, state)

        match node:
            case ast.Constant(float(number)):
                return np.array(number)
            case ast.Name(placeholder):
                result = _get_float_column(data, self.get_column_name(placeholder))
            case ast.UnaryOp(op, operand):
                result = -evaluate_child(operand) if isinstance(op, ast.USub) else evaluate_child(operand)
            case ast.Compare(ast.Name(placeholder), [op], [ast.Constant(str(text))]):
                column = pd.Series(data[self.get_column_name(placeholder)]).astype("str")
                if not state.setdefault(f"{self.name} {text}", (column == text).any()):
                    raise YomiatoError(
                        f"In {self.name}, no row has the value {text!r}. Check its spelling.", "unknown-level"
                    )
                result = np.where(column.fillna("") == "", np.nan, OPERATORS[type(op)][1](column, text))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                left_values, right_values = evaluate_child(left), evaluate_child(right)
                is_missing = np.isnan(left_values + right_values)
                result = np.where(is_missing, np.nan, OPERATORS[type(op)][1](left_values, right_values))
            case ast.Call(ast.Name("poly"), [argument, ast.Constant(float(degree))]):
                result = self._evaluate_polynomial(evaluate_child(argument), int(degree), state)
            case ast.Call(ast.Name("scale" | "center" as function), [argument]):
                numbers, key = evaluate_child(argument), f"{self.name} {ast.unparse(node)}"
                if key not in state:
                    series = pd.Series(numbers)
                    state[key] = series.mean(), series.std() if function == "scale" else 1
                result = (numbers - state[key][0]) / state[key][1]
            case ast.Call(ast.Name(function), [argument]):
                result = ELEMENTWISE_FUNCTIONS.get(function, np.asarray)(evaluate_child(argument))
        is_infinite = np.isinf(result)
        return np.where(is_infinite, np.nan, result) if is_infinite.any() else result

    def _evaluate_polynomial(self, numbers: np.ndarray, degree: int, state: TransformState) -> np.ndarray:
        """Return the orthonormal polynomials of R's poly(), one row for each degree."""
        if self.name not in state:
            valid = numbers[~np.isnan(numbers)]
            if (distinct_count := len(np.unique(valid))) <= degree:
                raise YomiatoError(
                    f"{self.name} needs more than {degree} distinct values, and there are {distinct_count}. "
                    "Lower the degree.",
                    "too-few-values",
                )
            r_factor = np.linalg.qr(np.vander((valid - valid.mean()) / valid.std(), degree + 1, True)).R
            state[self.name] = (
                valid.mean(),
                valid.std(),
                np.linalg.inv(r_factor) * np.sign(r_factor.diagonal()),
            )
        mean, sd, weights = state[self.name]
        return (np.vander((numbers - mean) / sd, degree + 1, True) @ weights).T[1:]


def is_supported_expression(node: ast.expr, is_root: bool = True) -> bool:
    """Return whether `node` contains only constructs that `Variable` can evaluate."""
    match node:
        case ast.Name() | ast.Constant(float()):
            return not isinstance(node, ast.Name) or node.id not in FUNCTIONS
        case ast.Compare(ast.Name(), [ast.Eq() | ast.NotEq()], [ast.Constant(str())]):
            return True
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return type(op) in OPERATORS and all(
                is_supported_expression(side, False) for side in (left, right)
            )
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return is_supported_expression(operand, False)
        case ast.Call(ast.Name("poly"), [argument, ast.Constant(degree)], []):
            return is_root and degree in range(1, 10) and is_supported_expression(argument, False)
        case ast.Call(ast.Name("factor"), [argument], []):
            return is_root and is_supported_expression(argument, False)
        case ast.Call(ast.Name(function), [argument], []):
            return function in FUNCTIONS and function != "poly" and is_supported_expression(argument, False)
    return False


def _get_function_name(node: ast.expr) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def _get_float_column(data: Columns, name: str) -> np.ndarray:
    column = data[name]
    if isinstance(column, np.ndarray):
        return column
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind in "mMc":
        raise YomiatoError(
            f"Column {name} has dtype {column.dtype}. Convert it to real numbers first.", "not-a-number"
        )
    return to_float_array(column.astype(object).where(column != "").to_frame(), name, Location(name="data"))
