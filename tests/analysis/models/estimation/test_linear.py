import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.linalg import block_diag

from tests.support.model_data import make_reading_times
from yomiato import fit
from yomiato.analysis.models.estimation import random_effects

CROSSED = "gaze_ms ~ length + (1 + length | participant) + (1 | item) + (1 | item:unit)"


def compute_reference_fit(table, participant, item, word, variance, reml):
    """Return the log-likelihood, coefficients, covariance and modes of CROSSED, using dense matrices."""
    y = table["gaze_ms"].to_numpy()
    x = np.column_stack([np.ones(len(y)), table["length"].to_numpy(float)])
    participant_z, item_z, word_z = (
        pd.get_dummies(column).to_numpy(float)
        for column in [table["participant"], table["item"], table["item"] * 3 + table["unit"]]
    )
    z = np.hstack([(participant_z[:, :, None] * x[:, None, :]).reshape(len(y), -1), item_z, word_z])
    prior = block_diag(
        *[participant] * participant_z.shape[1], *[item] * item_z.shape[1], *[word] * word_z.shape[1]
    )
    precision = np.linalg.inv(z @ prior @ z.T + variance * np.eye(len(y)))
    information = x.T @ precision @ x
    beta = np.linalg.solve(information, x.T @ precision @ y)
    residuals = y - x @ beta
    deviance = residuals @ precision @ residuals - np.linalg.slogdet(precision)[1]
    deviance += reml * np.linalg.slogdet(information)[1] + (len(y) - 2 * reml) * np.log(2 * np.pi)
    return -deviance / 2, beta, np.linalg.inv(information), prior @ z.T @ precision @ residuals


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(4, 10), st.integers(4, 7), st.booleans())
def test_fit_matches_dense_reference_implementation(seed, participant_count, item_count, reml):
    table = make_reading_times(seed, participant_count, item_count)
    model = fit(CROSSED, table, reml=reml)
    likelihood, beta, covariance, modes = compute_reference_fit(
        table, *model.random_covariances.values(), model.sigma**2, reml
    )
    assert model.converged
    assert model.log_likelihood == pytest.approx(likelihood, abs=1e-7)
    np.testing.assert_allclose(model.coefficients["estimate"], beta, atol=1e-7)
    np.testing.assert_allclose(model.covariance, covariance, rtol=1e-7)
    np.testing.assert_allclose(
        np.concatenate([np.ravel(value) for value in model.modes.values()]), modes, atol=1e-6
    )


@pytest.mark.parametrize("reml", [True, False])
def test_fit_reaches_optimum_of_general_optimizer(reml):
    table = make_reading_times(2, 7, 5)

    def compute_deviance(sds):
        root = np.array([[sds[0], 0], [sds[1] / 5, sds[2] / 5]]) * 100
        return -2 * compute_reference_fit(table, root @ root.T, *(100 * sds[3:]) ** 2, reml)[0]

    best = optimize.minimize(compute_deviance, np.ones(6))
    assert fit(CROSSED, table, reml=reml).log_likelihood == pytest.approx(-best.fun / 2, abs=1e-4)


def test_fit_of_paired_design_equals_paired_t_test():
    means = make_reading_times().groupby(["participant", "condition"], as_index=False)["gaze_ms"].mean()
    wide = means.pivot(index="participant", columns="condition", values="gaze_ms")
    t_test = stats.ttest_rel(wide["subject"], wide["object"])
    row = fit("gaze_ms ~ condition + (1 | participant)", means).coefficients.loc[
        "condition[subject - object]"
    ]
    expected = [t_test.df, t_test.statistic, t_test.pvalue, *t_test.confidence_interval()]
    np.testing.assert_allclose(row[["df", "statistic", "p", "lower", "upper"]], expected, rtol=1e-3)


@pytest.mark.parametrize("reml", [True, False])
def test_fit_without_random_effects_equals_least_squares(reml):
    table = make_reading_times()
    regression = stats.linregress(table["length"].to_numpy(float), table["gaze_ms"])
    model = fit("gaze_ms ~ length", table, reml=reml)
    expected = [regression.slope, regression.stderr, len(table) - 2, regression.pvalue]
    np.testing.assert_allclose(model.coefficients.loc["length", ["estimate", "se", "df", "p"]], expected)
    assert not model.singular
    assert model.random_effects.empty


@settings(max_examples=20)
@given(st.integers(-9, 9), st.sampled_from([0, 1e3, -1e6]), st.integers(-6, 6))
def test_fit_is_invariant_to_units_and_row_order(power, origin, response_power):
    table = make_reading_times(1)
    changed = table.assign(
        length=(table["length"] + origin) * 10.0**power,
        gaze_ms=(table["gaze_ms"] + origin) * 10.0**response_power,
    ).sample(frac=1, random_state=0)
    expected, actual = (fit(CROSSED, value).coefficients.loc["length"] for value in (table, changed))
    np.testing.assert_allclose(actual[["statistic", "df"]], expected[["statistic", "df"]], rtol=1e-3)
    assert actual["estimate"] == pytest.approx(
        expected["estimate"] * 10.0 ** (response_power - power), rel=1e-4
    )


@pytest.mark.parametrize(("response", "family"), [("gaze_ms", "gaussian"), ("skipped", "binomial")])
def test_fit_is_equal_with_sparse_cross_products(monkeypatch, response, family):
    formula = f"{response} ~ length + (length | item:unit) + (condition | participant) + (1 | item)"
    dense = fit(formula, make_reading_times(), family=family)
    monkeypatch.setattr(random_effects, "MIN_SPARSE_CELLS", 0)
    monkeypatch.setattr(random_effects, "MAX_SPARSE_DENSITY", np.inf)
    sparse = fit(formula, make_reading_times(), family=family)
    assert sparse.log_likelihood == pytest.approx(dense.log_likelihood, abs=1e-6)
    pd.testing.assert_frame_equal(sparse.coefficients, dense.coefficients, rtol=1e-3)


def test_fit_finds_highest_of_several_local_maxima():
    formula = "gaze_ms ~ condition + (condition + length || participant) + (length || item)"
    table = make_reading_times(539, 3, 12, 0.15)
    x = np.column_stack([np.ones(len(table)), (table["condition"] == "subject") - 0.5])
    length = table["length"].to_numpy(float)
    pairs = [("participant", x[:, 0]), ("participant", x[:, 1]), ("participant", length)]
    pairs += [("item", x[:, 0]), ("item", length)]
    components = [np.equal.outer(*[pd.factorize(table[name])[0]] * 2) * np.outer(z, z) for name, z in pairs]
    y = table["gaze_ms"].to_numpy()

    def compute_deviance(sds):
        precision = np.linalg.inv(np.tensordot(sds**2, components, 1) + np.eye(len(y)))
        residuals = y - x @ np.linalg.solve(x.T @ precision @ x, x.T @ precision @ y)
        return (
            len(y) * (1 + np.log(2 * np.pi * residuals @ precision @ residuals / len(y)))
            - np.linalg.slogdet(precision)[1]
        )

    maxima = [
        optimize.minimize(compute_deviance, start).fun / -2
        for start in np.random.default_rng(0).random((8, 5)) ** 3
    ]
    assert max(maxima) - min(maxima) > 0.01
    assert fit(formula, table, reml=False).log_likelihood == pytest.approx(max(maxima), abs=1e-4)


def test_fit_with_zero_residual_variance_is_not_converged():
    table = make_reading_times()
    model = fit("y ~ length + (1 | item)", table.assign(y=table["item"] * 1.5))
    assert not model.converged
    assert "did not converge" in model.notes[0]


def test_fit_is_equal_with_both_information_formulas(monkeypatch):
    formula = "gaze_ms ~ length + (1 | item:unit) + (condition | participant) + (1 | item)"
    default = fit(formula, make_reading_times())
    monkeypatch.setattr("yomiato.analysis.models.estimation.posterior.MIN_SIGNAL_TO_NOISE", np.inf)
    pd.testing.assert_frame_equal(
        default.coefficients, fit(formula, make_reading_times()).coefficients, rtol=1e-3
    )
