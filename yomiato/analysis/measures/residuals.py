"""Residual reading times: each participant's times with the effect of length regressed out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from yomiato.analysis.fixations.trial_index import BoolArray, FloatArray
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.core.tables import require_columns, to_float_array

Convention = Literal["fixated", "zero-filled"]
FLAG_THRESHOLDS = {"*": 2.0, "**": 2.5}
_PATH_STARTS = {"regression_path_ms": "first_pass_ms", "go_past_ms": "gaze_ms"}
TIMES_ARGUMENT = Location(name="times")


class LengthFit(NamedTuple):
    """Each participant's regression of one measure, with an element for each row of the table."""

    has_time: BoolArray
    residual: FloatArray
    predicted: FloatArray
    sigma: FloatArray
    length_slope: FloatArray

    @property
    def z(self) -> FloatArray:
        """The residual in units of the regression's residual standard deviation."""
        return self.residual / self.sigma


def add_residuals(
    times: pd.DataFrame,
    measure: str,
    *,
    convention: Convention = "fixated",
    covariates: Sequence[str] = (),
    log: bool = False,
) -> pd.DataFrame:
    """Regress a measure on unit length for each participant, and add the residuals.

    Parameters
    ----------
    times
        A table with the columns `participant`, `length` and `measure`. Rows that are flagged in `practice` or
        `excluded` are not fitted and get no residual.
    measure
        The name of the column to regress, such as "first_pass_ms".
    convention
        With "fixated", the regression has an intercept and uses the units whose measure is above zero. With
        "zero-filled", as in Asahara, Kato and Imada (2014), unfixated units count as 0 and there is no intercept.
    covariates
        The columns of further predictors. A column of labels is dummy-coded.
    log
        Whether to regress the logarithm of the measure. It requires the "fixated" convention.

    Returns
    -------
    pandas.DataFrame
        A copy of `times` with three more columns. For "first_pass_ms" they are `first_pass_residual_ms`
        (`first_pass_residual_log` if `log`), `first_pass_z`, and `first_pass_flag`, which is ``*`` where
        ``abs(z) >= 2`` and ``**`` where ``abs(z) >= 2.5``.

    Raises
    ------
    YomiatoError
        If a column is missing or not numeric, or if `convention` is invalid or conflicts with `log`.

    Warns
    -----
    YomiatoWarning
        If a participant's regression cannot be estimated. That participant's residuals are missing.

    Examples
    --------
    >>> times = yomiato.add_residuals(times, "first_pass_ms", covariates=["log_frequency"])
    """
    fit = fit_length_regression(times, measure, convention, covariates, log)
    return times.assign(**format_residual_columns(measure, fit.residual, fit.z, log))


def fit_length_regression(
    times: pd.DataFrame, measure: str, convention: Convention, covariates: Sequence[str], log: bool
) -> LengthFit:
    """Fit the regressions of `add_residuals`, and warn of those that cannot be estimated."""
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    require_columns(times, ["participant", "length", measure, *covariates], TIMES_ARGUMENT)
    response = build_response(times, measure, convention, log)
    predictors = _build_predictors(times, ["length", *covariates], has_intercept=convention == "fixated")
    is_usable = mark_usable_rows(times)
    is_fitted = is_usable & ~np.isnan(response) & ~np.isnan(predictors).any(axis=1)
    predicted, sigma, length_slope = np.full((3, len(times)), np.nan)
    failures: dict[str, list[str]] = {}
    for participant, rows in times.groupby("participant", sort=False).indices.items():
        if not is_usable[rows].any():
            continue
        rows = rows[is_fitted[rows]]
        if len(rows) <= predictors.shape[1]:
            reason = "there are too few units with a time"
        elif convention == "fixated" and np.ptp(predictors[rows, 0]) == 0:
            reason = "all units have the same length"
        else:
            coefficients, _, rank, _ = np.linalg.lstsq(predictors[rows], response[rows])
            fitted = predictors[rows] @ coefficients
            sum_of_squares = np.sum((response[rows] - fitted) ** 2)
            if sum_of_squares > 1e-20 * np.sum(response[rows] ** 2):
                predicted[rows], length_slope[rows] = fitted, coefficients[0]
                sigma[rows] = np.sqrt(sum_of_squares / (len(rows) - rank))
                continue
            reason = "the times do not vary about the regression line"
        failures.setdefault(reason, []).append(str(participant))
    for reason, participants in failures.items():
        emit_warning(f"{measure} has no residuals for participant {', '.join(participants)}: {reason}.")
    return LengthFit(~np.isnan(response), response - predicted, predicted, sigma, length_slope)


def format_residual_columns(
    measure: str, residual: FloatArray, z: FloatArray, log: bool
) -> dict[str, ArrayLike]:
    """Return the three columns that `add_residuals` adds."""
    flag_index = sum(np.abs(z) >= threshold for threshold in FLAG_THRESHOLDS.values())
    flag = pd.array([None, *FLAG_THRESHOLDS], dtype="str").take(flag_index)
    stem = measure.removesuffix("_ms")
    return {f"{stem}_residual_{'log' if log else 'ms'}": residual, f"{stem}_z": z, f"{stem}_flag": flag}


def build_response(times: pd.DataFrame, measure: str, convention: Convention, log: bool) -> FloatArray:
    """Return the values of `measure` that are regressed, and NaN for the rows that have none."""
    values = to_float_array(times, measure, TIMES_ARGUMENT)
    if convention == "fixated":
        values = np.where(values > 0, values, np.nan)
        return np.log(values) if log else values
    if convention != "zero-filled":
        raise YomiatoError(
            f'Unknown convention "{convention}". Use "fixated" or "zero-filled".', "bad-argument"
        )
    if log:
        raise YomiatoError(
            'The "zero-filled" convention has zeros, which have no logarithm. Use the log scale with "fixated".',
            "bad-argument",
        )
    # Only an unfixated unit is filled. A lost one has no total_ms, a lost path has a first pass, and a trimmed
    # time has an untrimmed one.
    is_filled = np.isnan(values)
    if "total_ms" in times:
        is_filled &= times["total_ms"].notna().to_numpy()
    for name in [_PATH_STARTS.get(measure), f"{measure.removesuffix('_ms')}_untrimmed_ms"]:
        if name in times:
            is_filled &= times[name].isna().to_numpy()
    return np.where(is_filled, 0, values)


def _build_predictors(times: pd.DataFrame, names: Sequence[str], has_intercept: bool) -> np.ndarray:
    """Return numeric columns unchanged, and label columns as a dummy for each level but the first."""
    columns = []
    for name in names:
        if name == "length" or pd.api.types.is_numeric_dtype(times[name]):
            columns.append(to_float_array(times, name, TIMES_ARGUMENT))
        else:
            dummies = pd.get_dummies(times[name], drop_first=True, dtype=float)
            columns.append(dummies.mask(times[name].isna(), axis=0).to_numpy())
    if has_intercept:
        columns.append(np.ones(len(times)))
    return np.column_stack(columns)
