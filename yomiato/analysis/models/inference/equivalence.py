"""Equivalence tests of coefficients, by Schuirmann's two one-sided tests."""

import math

import numpy as np
import pandas as pd
from scipy import special

from yomiato.analysis.models.formula.columns import INTERCEPT
from yomiato.analysis.models.inference.marginal_means import estimate_centre
from yomiato.analysis.models.inference.t_tests import FittedModel, estimate_coefficients
from yomiato.analysis.models.inference.time_scale import find_time_scale
from yomiato.core.errors import YomiatoError


def compute_equivalence_tests(
    model: FittedModel, bound: float | None = None, *, bound_ms: float | None = None
) -> pd.DataFrame:
    """Test whether each coefficient lies between minus and plus a bound, by two one-sided tests.

    Parameters
    ----------
    bound
        The smallest effect of interest, on the scale of the coefficients.
    bound_ms
        The same in milliseconds, if the response is a time. It is converted as in `effects_ms`.

    Returns
    -------
    pandas.DataFrame
        A row for each `term` but the intercept, with `estimate`, `se`, `df`, `bound`, the 90% interval `lower` to
        `upper`, and `p`. A small p is evidence that the effect is smaller than the bound.

    Raises
    ------
    YomiatoError
        Unless exactly one positive bound is given, or if `bound_ms` is given and the response is not a time.

    Examples
    --------
    >>> model.test_equivalence(bound_ms=20)  # doctest: +SKIP
    """
    given = [value for value in (bound, bound_ms) if value is not None]
    if len(given) != 1 or not 0 < given[0] < math.inf:
        message = f"bound={bound} and bound_ms={bound_ms}. Give exactly one of them, as a number above 0."
        raise YomiatoError(message, "bad-argument")
    if bound is None:
        response = model.design.formula.response
        if not (scale := find_time_scale(response)):
            raise YomiatoError(
                f"{response.name} is not a time, so a bound in milliseconds does not apply. Give the bound on the "
                "scale of the coefficients.",
                "bad-argument",
            )
        bound = scale.find_difference(given[0], estimate_centre(model))
    coefficients = estimate_coefficients(model)
    estimate, se, df = coefficients
    columns = {
        **coefficients._asdict(),
        "bound": bound,
        **coefficients.compute_limits(special.stdtrit(df, 0.95)),
        "p": special.stdtr(df, (np.abs(estimate) - bound) / se),
    }
    terms = pd.Index(model.design.fixed.retained_names, name="term")
    return pd.DataFrame(columns, terms).drop(INTERCEPT, errors="ignore")
