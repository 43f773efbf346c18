"""Corrections of p values and intervals for multiple comparisons, as R's p.adjust and emmeans define them."""

import math

import numpy as np
from scipy import special

from yomiato.core.errors import YomiatoError

ADJUSTMENTS = ("holm", "bonferroni", "sidak", "fdr", "tukey", "none")


def require_adjustment(adjust: str) -> None:
    """Raise `YomiatoError` unless `adjust` is one of `ADJUSTMENTS`."""
    if adjust not in ADJUSTMENTS:
        message = f"adjust={adjust!r} is not supported. Use one of: {', '.join(ADJUSTMENTS)}."
        raise YomiatoError(message, "bad-argument")


def adjust_p_values(p: np.ndarray, adjust: str) -> np.ndarray:
    """Correct one family of `p` values by any method but Tukey's. A missing value counts as a test."""
    order, count = np.argsort(p), len(p)
    ascending = np.nan_to_num(p[order], nan=1)
    match adjust:
        case "holm":
            ascending = np.maximum.accumulate(ascending * np.arange(count, 0, -1))
        case "fdr":
            ascending = np.minimum.accumulate((ascending * count / np.arange(1, count + 1))[::-1])[::-1]
        case "bonferroni":
            ascending = ascending * count
        case "sidak":
            ascending = -special.expm1(special.xlog1py(count, -ascending))
    adjusted = np.empty(count)
    adjusted[order] = np.minimum(ascending, 1)
    return np.where(np.isnan(p), np.nan, adjusted)


def adjust_family(statistic: np.ndarray, df: np.ndarray, adjust: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the adjusted p of one family of t tests, and the critical values of simultaneous 95% intervals.

    The stepwise methods have no intervals of their own, and get Bonferroni's.
    """
    count = len(statistic)
    if adjust == "tukey" and count > 1:
        from scipy.stats import studentized_range

        mean_count = (1 + math.sqrt(1 + 8 * count)) / 2
        p = studentized_range.sf(np.abs(statistic) * math.sqrt(2), mean_count, df)
        return p, studentized_range.ppf(0.95, mean_count, df) / math.sqrt(2)
    alpha = {"none": 0.05, "sidak": 1 - 0.95 ** (1 / count)}.get(adjust, 0.05 / count)
    p = adjust_p_values(2 * special.stdtr(df, -np.abs(statistic)), adjust)
    return p, special.stdtrit(df, 1 - alpha / 2)
