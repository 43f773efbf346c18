import numpy as np
import pandas as pd
import pytest
from scipy import stats

import yomiato
from tests.support.emmeans_reference import INTERCEPTS, make_factorial_times
from yomiato.analysis.models.inference.adjustment import adjust_p_values
from yomiato.core.errors import YomiatoError

TIMES = make_factorial_times()
LOG_MODEL = yomiato.fit(f"log(time_ms) ~ clause * noun + {INTERCEPTS}", TIMES)


@pytest.mark.parametrize("contrasts", ["treatment", "sum", {"cue": ["weak", "none", "strong"]}])
def test_follow_ups_do_not_depend_on_the_contrasts(contrasts):
    formula = f"time_ms ~ cue * clause + {INTERCEPTS}"
    expected, actual = yomiato.fit(formula, TIMES), yomiato.fit(formula, TIMES, contrasts=contrasts)
    np.testing.assert_allclose(
        actual.test_terms()["statistic"], expected.test_terms()["statistic"], rtol=1e-5
    )
    actual_means, expected_means = (
        model.estimate_means("cue").set_index("cue").sort_index() for model in (actual, expected)
    )
    np.testing.assert_allclose(actual_means, expected_means, rtol=1e-4)


def test_compare_means_with_tukey_equals_scipy_in_a_one_way_design():
    table = yomiato.fit("time_ms ~ cue", TIMES).compare_means("cue", adjust="tukey")
    expected = stats.tukey_hsd(*(values for _, values in TIMES.groupby("cue")["time_ms"]))
    pairs = ([1, 2, 2], [0, 0, 1])
    assert table["contrast"].tolist() == ["strong - none", "weak - none", "weak - strong"]
    np.testing.assert_allclose(table["p"], expected.pvalue[pairs], rtol=1e-6)
    np.testing.assert_allclose(table["lower"], expected.confidence_interval().low[pairs], rtol=1e-6)


def test_compare_means_across_groups_is_one_family():
    within, across = (
        LOG_MODEL.compare_means("clause", "noun", "bonferroni", across_groups=flag) for flag in (False, True)
    )
    np.testing.assert_allclose(across["p"], np.minimum(2 * within["p"], 1))


def test_adjust_p_values_follows_the_definitions():
    p = np.random.default_rng(0).beta(0.3, 2, 12)
    np.testing.assert_allclose(adjust_p_values(p, "fdr"), stats.false_discovery_control(p))
    holm = [min(max(other * (p >= other).sum() for other in p[p <= value]), 1) for value in p]
    np.testing.assert_allclose(adjust_p_values(p, "holm"), holm)


@pytest.mark.parametrize(
    "response", ["log(time_ms)", "log10(time_ms)", "sqrt(time_ms)", "I(-1000 / time_ms)", "I(1000 / time_ms)"]
)
def test_an_effect_in_ms_is_the_difference_of_the_back_transformed_means(response):
    model = yomiato.fit(f"{response} ~ noun * cue + {INTERCEPTS}", TIMES)
    means = model.estimate_means("noun")["estimate_ms"]
    effect = model.effects_ms.loc["noun[person - body]"]
    assert means.between(350, 550).all()
    assert effect["estimate_ms"] == pytest.approx(means[1] - means[0])
    assert effect["lower_ms"] < effect["estimate_ms"] < effect["upper_ms"]
    assert model.compare_means("noun").loc[0, effect.index].tolist() == pytest.approx(effect.tolist())


def test_effects_ms_is_empty_if_the_response_is_not_a_time():
    assert yomiato.fit("log(frequency) ~ noun", TIMES).effects_ms.empty


def test_estimate_means_accepts_a_numeric_column_with_two_values():
    means = yomiato.fit("time_ms ~ is_long", TIMES).estimate_means("is_long")
    np.testing.assert_allclose(means["estimate"], TIMES.groupby("is_long")["time_ms"].mean())


def test_test_equivalence_equals_two_one_sided_t_tests():
    first, second = (values for _, values in TIMES.groupby("noun")["time_ms"])
    expected = max(
        stats.ttest_ind(second + 40, first, alternative="greater").pvalue,
        stats.ttest_ind(second - 40, first, alternative="less").pvalue,
    )
    assert yomiato.fit("time_ms ~ noun", TIMES).test_equivalence(bound_ms=40)["p"].item() == pytest.approx(
        expected
    )


def test_test_equivalence_converts_a_bound_in_ms_around_the_grand_mean():
    bound, centre = (
        LOG_MODEL.test_equivalence(bound_ms=30)["bound"].iloc[0],
        LOG_MODEL.estimate_means()["estimate"].item(),
    )
    assert np.exp(centre + bound / 2) - np.exp(centre - bound / 2) == pytest.approx(30)


@pytest.mark.parametrize("slope_sd", [0, 0.5, 2])
def test_estimate_reliability_recovers_the_share_of_true_variance(slope_sd):
    rng = np.random.default_rng(1)
    participant, item = np.indices((400, 16)).reshape(2, -1)
    is_second = (participant + item) % 2
    y = (
        rng.normal(0, 3, 400)[participant]
        + rng.normal(0, slope_sd, 400)[participant] * is_second
        + rng.normal(size=6400)
    )
    table = pd.DataFrame({"participant": participant, "level": np.array(["a", "b"])[is_second], "y": y})
    result = yomiato.fit("y ~ level + (1 | participant)", table).estimate_reliability("level", splits=50)
    # The noise variance of a difference of two means of 8 trials is 2/8.
    assert result["reliability"].item() == pytest.approx(slope_sd**2 / (slope_sd**2 + 2 / 8), abs=0.12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LOG_MODEL.estimate_means("cue"), "Use one of: clause, noun"),
        (lambda: LOG_MODEL.compare_means("noun", by="noun"), "repeated"),
        (lambda: LOG_MODEL.compare_means("noun", adjust="scheffe"), "Use one of: holm"),
        (lambda: LOG_MODEL.test_equivalence(-1), "above 0"),
        (lambda: LOG_MODEL.estimate_reliability("noun", group="reader"), "'reader'"),
        (lambda: yomiato.fit("correct ~ noun", TIMES).test_equivalence(bound_ms=9), "not a time"),
        (lambda: yomiato.fit("correct ~ noun", TIMES, family="binomial", trim_residual_sd=3), "linear model"),
    ],
)
def test_invalid_arguments_are_reported(call, message):
    with pytest.raises(YomiatoError, match=message):
        call()
