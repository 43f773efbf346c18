"""Fit a mixed model to a table."""

from typing import Literal

import numpy as np
import pandas as pd

from yomiato.analysis.models.estimation.linear import fit_linear
from yomiato.analysis.models.estimation.logistic import fit_logistic
from yomiato.analysis.models.formula.contrasts import Contrasts
from yomiato.analysis.models.formula.design_matrix import build_model_design
from yomiato.analysis.models.formula.parser import parse_formula
from yomiato.analysis.models.model import Family, MixedModel, Trimming, limit_blas_threads
from yomiato.core.errors import YomiatoError


def fit(
    formula: str,
    data: pd.DataFrame,
    *,
    family: Family = "gaussian",
    reml: bool = True,
    contrasts: Contrasts = "centred",
    trim_residual_sd: float | None = None,
    trim_tail: Literal["both", "upper"] = "both",
) -> MixedModel:
    """Fit a linear or logistic mixed model.

    Parameters
    ----------
    formula
        The model in lme4's formula syntax. Random terms are optional.
    data
        The table. Rows with a missing or non-finite value are dropped, as are rows flagged in the columns
        `excluded` and `practice`; the model's `notes` count them.
    family
        "gaussian", or "binomial" for a response of 0 and 1 or of booleans.
    reml
        Whether to use restricted maximum likelihood. Logistic models always use maximum likelihood.
    contrasts
        One scheme for every factor ("centred", "treatment", "sum" or "successive"), or a mapping from a column
        to a scheme, to its levels with the reference first, or to named codes by level.
    trim_residual_sd
        Fit a linear model once, drop the rows whose residual is more than this many standard deviations from the
        mean residual, and fit again. The model's `notes` count those rows.
    trim_tail
        "upper" trims only positive residuals.

    Returns
    -------
    MixedModel
        The fit. Check its `notes` before reporting it: a fit that is singular or did not converge is returned
        without an error.

    Raises
    ------
    YomiatoError
        If an argument is invalid, if `data` cannot identify the model, or if the model exceeds a size limit.

    Examples
    --------
    >>> model = yomiato.fit("log(gaze_ms) ~ condition + (1 | participant) + (1 | item)", times)
    >>> model.coefficients.loc["condition[subject - object]", ["estimate", "p"]]
    """
    if family not in ("gaussian", "binomial"):
        raise YomiatoError(
            f'family={family!r} is not supported. Use "gaussian", or "binomial" for 0/1 data.', "bad-argument"
        )
    if trim_tail not in ("both", "upper"):
        raise YomiatoError(
            f'trim_tail={trim_tail!r} is not supported. Use "both" or "upper".', "bad-argument"
        )
    if trim_residual_sd is not None and (family == "binomial" or not trim_residual_sd >= 1):
        raise YomiatoError(
            f"trim_residual_sd={trim_residual_sd} needs a linear model and a limit of 1 or more.",
            "bad-argument",
        )
    with limit_blas_threads():
        design = build_model_design(parse_formula(formula), data, contrasts)
        if family == "binomial":
            return MixedModel(family, False, design, fit_logistic(design))
        model = MixedModel(family, bool(reml), design, fit_linear(design, bool(reml)))
        if trim_residual_sd is None:
            return model
        is_trimmed = mark_residual_outliers(model, trim_residual_sd, trim_tail)
        design = build_model_design(design.formula, data, contrasts, is_trimmed)
        estimates = fit_linear(design, bool(reml)) if is_trimmed.any() else model.estimates
        trimming = Trimming(trim_residual_sd, trim_tail, data.index[is_trimmed])
        return MixedModel(family, bool(reml), design, estimates, trimming)


def mark_residual_outliers(model: MixedModel, limit_sd: float, tail: str) -> np.ndarray:
    """Return True for each row of the fitted table whose standardized residual is beyond `limit_sd`."""
    z = (model.residuals - model.residuals.mean()) / model.residuals.std()
    return ((z if tail == "upper" else z.abs()) > limit_sd).to_numpy()
