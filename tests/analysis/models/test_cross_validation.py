import numpy as np
import pandas as pd
import pytest

from yomiato import YomiatoError, compute_likelihood_gain


def test_gain_on_provo_is_within_the_spread_of_the_published_folds(data):
    times = pd.read_csv(data / "surprisal/provo-times.tsv.gz", sep="\t")
    published = pd.read_csv(data / "surprisal/provo-log-likelihood-gain.tsv", sep="\t")["diff_empty"][:10]
    lags = ["", "prev_", "prev2_", "prev3_"]
    baseline = "time ~ " + " + ".join(f"{lag}word_len * {lag}freq" for lag in lags)
    gains = compute_likelihood_gain(baseline + "".join(f" + {lag}surprisal" for lag in lags), baseline, times)
    print(gains["gain"].mean(), published.mean(), published.std())
    assert gains["gain"].mean() == pytest.approx(published.mean(), abs=published.sem())


def test_gain_of_a_mixed_model_is_the_information_in_the_predictor():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"participant": np.arange(2000) % 20, "x": rng.normal(size=2000), "noise": rng.normal(size=2000)}
    )
    table["ms"] = np.exp(
        6 + rng.normal(0, 0.3, 20)[table["participant"]] + 0.2 * (table["x"] + rng.normal(size=2000))
    )
    baseline = "log(ms) ~ 1 + (1 | participant)"
    assert compute_likelihood_gain(baseline + " + x", baseline, table, folds=4)[
        "gain"
    ].mean() == pytest.approx(np.log(2) / 2, abs=0.03)
    assert (
        abs(compute_likelihood_gain(baseline + " + noise", baseline, table, folds=4)["gain"].mean()) < 0.003
    )
    with pytest.raises(YomiatoError, match="different responses"):
        compute_likelihood_gain("ms ~ x", baseline, table)
