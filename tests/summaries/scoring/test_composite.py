import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

from yomiato.core.errors import YomiatoError
from yomiato.summaries import fit_weights, geometric_mean

SCORES = pd.DataFrame(np.random.default_rng(0).uniform(0.05, 1, (60, 3)), columns=["a", "b", "c"])


def test_geometric_mean_matches_scipy():
    assert geometric_mean(SCORES, {"a": 1, "c": 3}).tolist() == pytest.approx(
        gmean(SCORES, 1, weights=[1, 0, 3])
    )


def test_fit_weights_recovers_true_weights_on_any_scale():
    ratings = 6 * SCORES["a"] ** 0.7 * SCORES["c"] ** 0.3 - 3
    fitted = fit_weights(SCORES, ratings.mask(ratings.index == 5))
    assert fitted.weights == pytest.approx({"a": 0.7, "b": 0, "c": 0.3}, abs=1e-4)
    assert (fitted.correlation, fitted.held_out_correlation) == pytest.approx((1, 1))


def test_fit_weights_held_out_correlation_reveals_overfitting():
    rng = np.random.default_rng(1)
    fitted = fit_weights(pd.DataFrame(rng.random((30, 15))), rng.random(30))
    assert fitted.correlation > 0.4 > fitted.held_out_correlation + 0.2


@pytest.mark.parametrize(("ratings", "message"), [([3] * 60, "vary"), (-SCORES.sum(axis=1), "reverse")])
def test_fit_weights_rejects_constant_or_reversed_ratings(ratings, message):
    with pytest.raises(YomiatoError, match=message):
        fit_weights(SCORES, ratings)
