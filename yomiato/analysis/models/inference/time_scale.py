"""Convert estimates on the scale of a transformed time back to milliseconds."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from yomiato.analysis.models.formula.variables import Variable

TIME_COLUMN = re.compile(r"(?i)(^|[_. ])(ms|rt|time|dur|duration)$|時間$")
INVERSE_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda values: 10**values,
    "log1p": np.expm1,
    "sqrt": np.square,
}
BISECTION_STEPS = 100


@dataclass(frozen=True)
class TimeScale:
    """The scale of a response that is a time. `to_ms` inverts its transformation."""

    to_ms: Callable[[np.ndarray], np.ndarray]
    is_transformed: bool = True

    def convert_values(self, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Convert the means in `estimate`, `lower` and `upper`."""
        return _build_ms_columns(*(self.to_ms(columns[name]) for name in ("estimate", "lower", "upper")))

    def convert_differences(
        self, columns: Mapping[str, np.ndarray], centre: np.ndarray | float
    ) -> dict[str, np.ndarray]:
        """Convert `estimate`, `lower` and `upper`, each a difference of two values that lie around `centre`."""
        return _build_ms_columns(
            *(self._convert_difference(columns[name], centre) for name in ("estimate", "lower", "upper"))
        )

    def find_difference(self, difference_ms: float, centre: float) -> float:
        """Return the size of the difference around `centre` that converts to `difference_ms`."""
        if not self.is_transformed:
            return difference_ms
        low, high = 0.0, 2 * abs(centre)
        for _ in range(BISECTION_STEPS):
            middle = (low + high) / 2
            is_too_small = abs(self._convert_difference(np.array(middle), centre)) < difference_ms
            low, high = (middle, high) if is_too_small else (low, middle)
        return low

    def _convert_difference(self, difference: np.ndarray, centre: np.ndarray | float) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.to_ms(centre + difference / 2) - self.to_ms(centre - difference / 2)


def find_time_scale(response: Variable) -> TimeScale | None:
    """Return the scale of `response` if it is a time, or its logarithm, square root or reciprocal."""
    if not TIME_COLUMN.search(response.columns[0]):
        return None
    match response.inner_tree:
        case ast.Name():
            return TimeScale(np.asarray, is_transformed=False)
        case ast.Call(ast.Name(function), [ast.Name()]) if function in INVERSE_FUNCTIONS:
            return TimeScale(INVERSE_FUNCTIONS[function])
        case ast.BinOp(ast.Constant() | ast.UnaryOp(operand=ast.Constant()) as left, ast.Div(), ast.Name()):
            numerator = ast.literal_eval(left)
            return TimeScale(lambda values: numerator / values)
    return None


def _build_ms_columns(estimate: np.ndarray, first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    # A reciprocal reverses the order of the limits.
    return {
        "estimate_ms": estimate,
        "lower_ms": np.minimum(first, second),
        "upper_ms": np.maximum(first, second),
    }
