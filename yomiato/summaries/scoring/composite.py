"""The weighted geometric mean of several scores, with weights fitted to human ratings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.tables import require_columns, to_float_array

MIN_SCORE = 0.001
"""Scores are clipped to this, because a score of 0 would make the mean 0 regardless of its weight."""
FOLD_COUNT = 10


@dataclass(frozen=True)
class FittedWeights:
    """The result of `fit_weights`.

    Attributes
    ----------
    weights : dict of str to float
        The weight of each score. The weights sum to 1.
    correlation : float
        Pearson's r between the geometric mean and the ratings that it was fitted to.
    held_out_correlation : float
        The cross-validated r, which is the figure to report. NaN if there are too few ratings.
    """

    weights: dict[str, float]
    correlation: float
    held_out_correlation: float


def geometric_mean(scores: pd.DataFrame, weights: Mapping[str, float]) -> pd.Series:
    """Compute the weighted geometric mean of each row's scores.

    Parameters
    ----------
    scores : pandas.DataFrame
        Scores from 0 to 1. A score below 0.001 counts as 0.001.
    weights : mapping of str to float
        The non-negative weight of each column to include. The weights are normalized to sum to 1.

    Returns
    -------
    pandas.Series
        The means, with the index of `scores`.

    Raises
    ------
    YomiatoError
        If a column is missing or out of range, a weight is negative, or no weight is positive.
    """
    values = np.array(list(weights.values()), dtype=float)
    if not ((values >= 0).all() and 0 < values.sum() < np.inf):
        message = (
            f"Weights must be finite and non-negative, and at least one positive, got {values.tolist()}."
        )
        raise YomiatoError(message, "invalid-weights")
    return pd.Series(np.exp(_compute_log_scores(scores, list(weights)) @ values / values.sum()), scores.index)


def fit_weights(
    scores: pd.DataFrame, ratings: Iterable[float], groups: Iterable | None = None
) -> FittedWeights:
    """Find the weights whose geometric mean of the scores has the highest correlation with the ratings.

    Parameters
    ----------
    scores : pandas.DataFrame
        One column per score, from 0 to 1. Rows with a missing score or rating are dropped.
    ratings : iterable of float
        One rating per row, on any scale where higher is better.
    groups : iterable, optional
        One label per row, such as the document. Rows with the same label are in the same cross-validation fold.

    Returns
    -------
    FittedWeights
        The weights, and the fitted and held-out correlations.

    Raises
    ------
    YomiatoError
        If the lengths differ, there are too few rows, the data are constant, or the correlation is not positive.
    """
    log_scores = _compute_log_scores(scores, list(scores.columns))
    targets = to_float_array(pd.DataFrame({"rating": list(ratings)}), "rating", Location(name="ratings"))
    group_codes = np.arange(len(scores)) if groups is None else pd.factorize(pd.Series(list(groups)))[0]
    if not len(scores) == len(targets) == len(group_codes):
        raise YomiatoError(
            f"There are {len(scores)} rows of scores, but {len(targets)} ratings and {len(group_codes)} groups. "
            "Give one of each per row.",
            "length-mismatch",
        )
    is_complete = ~np.isnan(targets + log_scores.sum(axis=1))
    log_scores, targets = log_scores[is_complete], targets[is_complete]
    if not _can_fit(log_scores, targets):
        weight_count = log_scores.shape[1]
        raise YomiatoError(
            f"Fitting {weight_count} weights requires at least {weight_count + 2} rated summaries, whose ratings "
            "and scores vary. Add ratings, or use fewer scores.",
            "insufficient-ratings",
        )
    weights = _optimize_weights(log_scores, targets)
    correlation = _compute_correlation(np.exp(log_scores @ weights), targets)
    if not correlation > 0:
        raise YomiatoError(
            "No score correlates positively with the ratings. If a lower rating is better, reverse the scale.",
            "no-positive-correlation",
        )
    predictions = _predict_held_out(log_scores, targets, group_codes[is_complete] % FOLD_COUNT)
    weight_by_score = dict(zip(scores.columns, weights.tolist(), strict=True))
    return FittedWeights(weight_by_score, correlation, _compute_correlation(predictions, targets))


def _predict_held_out(log_scores: np.ndarray, ratings: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return each row's mean under weights fitted to the other folds, or NaN if those cannot be fitted."""
    predictions = np.full(len(ratings), np.nan)
    for fold in np.unique(folds):
        is_held_out = folds == fold
        training_data = log_scores[~is_held_out], ratings[~is_held_out]
        if _can_fit(*training_data):
            predictions[is_held_out] = np.exp(log_scores[is_held_out] @ _optimize_weights(*training_data))
    return predictions


def _compute_log_scores(scores: pd.DataFrame, columns: list[str]) -> np.ndarray:
    location = Location(name="scores")
    require_columns(scores, columns, location)
    values = np.column_stack([to_float_array(scores, column, location) for column in columns])
    if (is_invalid := (values < 0) | (values > 1)).any():
        row, column = np.argwhere(is_invalid)[0]
        raise YomiatoError(
            f"a score must be from 0 to 1, got {values[row, column]:g}. Drop the columns that are not scores.",
            "score-out-of-range",
            location.narrow(row=scores.index[row], column=columns[column]),
        )
    return np.log(np.maximum(values, MIN_SCORE))


def _can_fit(log_scores: np.ndarray, ratings: np.ndarray) -> bool:
    has_enough_rows = len(ratings) >= log_scores.shape[1] + 2
    return bool(has_enough_rows and np.ptp(ratings) > 0 and np.ptp(log_scores, axis=0).any())


def _compute_correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or np.inf))


def _optimize_weights(log_scores: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Maximize the correlation, starting from uniform weights and from the best single score."""
    from scipy.optimize import minimize

    def compute_loss(weights: np.ndarray) -> float:
        return -_compute_correlation(np.exp(log_scores @ weights), ratings)

    count = log_scores.shape[1]
    bounds, unit_sum = [(0, 1)] * count, {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    starts = [np.full(count, 1 / count), min(np.eye(count), key=compute_loss)]
    solutions = [
        minimize(compute_loss, start, method="SLSQP", bounds=bounds, constraints=unit_sum, tol=1e-12).x.round(
            9
        )
        for start in starts
    ]
    return min([*(solution / solution.sum() for solution in solutions), *starts], key=compute_loss)
