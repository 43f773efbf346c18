"""The gain in held-out log-likelihood that predictors bring."""

import numpy as np
import pandas as pd
from scipy import stats

from yomiato.analysis.models.fitting import fit
from yomiato.analysis.models.model import Family, MixedModel
from yomiato.core.errors import YomiatoError


def compute_likelihood_gain(
    formula: str,
    baseline: str,
    data: pd.DataFrame,
    *,
    family: Family = "gaussian",
    folds: int = 10,
    seed: int = 1,
) -> pd.DataFrame:
    """Cross-validate the gain in log-likelihood of `formula` over `baseline`, on the rows that both can use.

    Parameters
    ----------
    formula, baseline
        Models of the same response, as for `fit`: with and without the predictors in question.
    data
        The table. Practice and excluded rows are left out.
    family
        ``"gaussian"`` or ``"binomial"``.
    folds
        The number of random parts. Each is predicted by models that were fitted to the others, with the conditional
        modes of their random effects.
    seed
        The seed of the partition.

    Returns
    -------
    pandas.DataFrame
        A row for each fold: `fold`, `n_rows`, and `gain`, the mean difference per row in nats.

    Raises
    ------
    YomiatoError
        If a model cannot be fitted, the responses differ, or there are fewer rows than folds.

    Examples
    --------
    >>> gains = compute_likelihood_gain("log(ms) ~ length + surprisal", "log(ms) ~ length", times)  # doctest: +SKIP
    >>> gains["gain"].mean()  # doctest: +SKIP
    """
    data = data.reset_index(drop=True)
    responses = [_get_response(fit(text, data, family=family)) for text in (formula, baseline)]
    rows = np.flatnonzero(responses[0].notna() & responses[1].notna())
    if not np.allclose(responses[0][rows], responses[1][rows]):
        raise YomiatoError(
            "formula and baseline have different responses. Give both the same one.", "different-responses"
        )
    if not 2 <= folds <= len(rows):
        raise YomiatoError(
            f"folds must be from 2 to the {len(rows)} usable rows, but it is {folds}.", "invalid-argument"
        )
    results = []
    for fold, test_rows in enumerate(np.array_split(np.random.default_rng(seed).permutation(rows), folds), 1):
        training, test = data.iloc[np.setdiff1d(rows, test_rows)], data.iloc[test_rows]
        full, reduced = (
            _compute_log_density(
                fit(text, training, family=family, reml=False), test, responses[0][test_rows]
            )
            for text in (formula, baseline)
        )
        results.append((fold, len(test), np.mean(full - reduced)))
    return pd.DataFrame(results, columns=["fold", "n_rows", "gain"])


def _get_response(model: MixedModel) -> pd.Series:
    """Return the response as the formula transforms it, with NaN in the rows that the model dropped."""
    return model.predict() + model.residuals


def _compute_log_density(model: MixedModel, data: pd.DataFrame, response: pd.Series) -> np.ndarray:
    prediction = model.predict(data).to_numpy()
    if model.family == "binomial":
        return stats.bernoulli.logpmf(response.round(), prediction)
    return stats.norm.logpdf(response, prediction, model.sigma)
