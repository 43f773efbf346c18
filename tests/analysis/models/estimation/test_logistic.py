import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from scipy.linalg import block_diag
from statsmodels.tools.numdiff import approx_hess3

from tests.support.model_data import make_reading_times
from yomiato import YomiatoError, fit


def test_fit_maximizes_laplace_approximation():
    table = make_reading_times(4, 10, 10, slope_sd=0.5)
    y = table["skipped"].to_numpy(float)
    x = np.column_stack([np.ones(len(y)), (table["condition"] == "subject") - 0.5])
    participant_z, item_z = (pd.get_dummies(table[name]).to_numpy(float) for name in ["participant", "item"])
    z = np.hstack([(participant_z[:, :, None] * x[:, None, :]).reshape(len(y), -1), item_z])

    def compute_log_likelihood(vector):
        scaled = z @ block_diag(*[[[vector[2], 0], vector[3:5]]] * 10, *[vector[5]] * 10)
        modes = np.zeros(30)
        for _ in range(10):
            p = special.expit(x @ vector[:2] + scaled @ modes)
            curvature = scaled.T * (p * (1 - p)) @ scaled + np.eye(30)
            modes += np.linalg.solve(curvature, scaled.T @ (y - p) - modes)
        return np.log(np.where(y, p, 1 - p)).sum() - modes @ modes / 2 - np.linalg.slogdet(curvature)[1] / 2

    best = optimize.minimize(lambda vector: -compute_log_likelihood(vector), [0, 0, 1, 0, 1, 1])
    se = np.sqrt(np.linalg.inv(-approx_hess3(best.x, compute_log_likelihood)).diagonal()[:2])
    model = fit("skipped ~ condition + (condition | participant) + (1 | item)", table, family="binomial")
    assert model.converged
    assert model.log_likelihood == pytest.approx(-best.fun, abs=1e-6)
    np.testing.assert_allclose(model.coefficients["estimate"], best.x[:2], atol=1e-3)
    np.testing.assert_allclose(model.coefficients["se"], se, rtol=1e-3)


def test_fit_of_two_conditions_gives_log_odds_ratio():
    table = make_reading_times()
    counts = pd.crosstab(table["condition"], table["skipped"]).to_numpy()
    model = fit("skipped ~ condition", table, family="binomial")
    row = model.coefficients.iloc[1]
    assert row["estimate"] == pytest.approx(
        np.log(counts[0, 0] * counts[1, 1] / counts[0, 1] / counts[1, 0]), 1e-4
    )
    assert row["se"] == pytest.approx(np.sqrt((1 / counts).sum()), 1e-4)
    assert row["p"] == pytest.approx(2 * special.ndtr(-abs(row["statistic"])))
    rates = table.groupby("condition")["skipped"].transform("mean").to_numpy(float)
    np.testing.assert_allclose(model.predict(), rates, rtol=1e-4)


@pytest.mark.parametrize("random", ["", " + (1 | participant)"])
@pytest.mark.parametrize("response", ["I(length > 4)", 'I(skipped * (condition == "object"))'])
def test_fit_reports_separation(response, random):
    model = fit(f"{response} ~ length + condition{random}", make_reading_times(), family="binomial")
    assert not model.converged
    assert "separated" in model.notes[0]


def test_fit_detects_separation_by_group():
    assert not fit("I(item > 5) ~ condition + (1 | item)", make_reading_times(), family="binomial").converged


def test_fit_does_not_report_outlier_as_separation():
    table = make_reading_times(participant_count=30)
    table.loc[table.index[0], ["length", "skipped"]] = 400, False
    model = fit("skipped ~ length + (1 | participant)", table, family="binomial")
    assert model.predict().iloc[0] < 1e-10
    assert model.converged


@pytest.mark.parametrize(
    ("response", "message"), [("gaze_ms", "0 or 1"), ("I(length > 0)", "every usable row")]
)
def test_fit_requires_binary_response_with_both_outcomes(response, message):
    with pytest.raises(YomiatoError, match=message):
        fit(f"{response} ~ condition", make_reading_times(), family="binomial")
