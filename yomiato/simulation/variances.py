"""Decompose the variance of reading times, to compare simulated readers with real ones."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.models import fit


class VarianceComponents(NamedTuple):
    """The mean of a response, and its standard deviations after the effect of length."""

    mean: float
    participant_sd: float
    word_sd: float
    residual_sd: float


def estimate_variance_components(times: pd.DataFrame, measure: str, *, log: bool) -> VarianceComponents:
    """Fit crossed intercepts to the positive values of `measure`, or to their logarithms.

    `times` has `participant`, `length`, and `word`, which identifies a unit of a text.
    """
    rows = times.loc[times[measure] > 0, ["participant", "word", "length", measure]]
    rows = rows.assign(response=np.log(rows[measure]) if log else rows[measure])
    model = fit("response ~ length + (1 | participant) + (1 | word)", rows)
    participant_sd, word_sd = (
        float(np.sqrt(model.random_covariances[group].iloc[0, 0])) for group in ["participant", "word"]
    )
    return VarianceComponents(float(rows["response"].mean()), participant_sd, word_sd, model.sigma)
