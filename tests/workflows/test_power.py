import re

import pytest
from scipy import stats

from tests.support.factorial_study import create_factorial_study
from yomiato.core.errors import YomiatoError
from yomiato.workflows.power import power

TERM = "condition[subject - object]"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return create_factorial_study(tmp_path_factory.mktemp("power") / "study")


def test_power_shows_false_positives_of_a_model_without_slopes(tmp_path):
    study = create_factorial_study(tmp_path / "study", ("1 + condition |", "1 |"))
    table = power(study, [30], model="self", ms=0, item_sd_ms=120, runs=15).table
    assert table["lower"].iloc[0] > 0.05


def test_power_rises_with_participants_and_falls_with_noise(tmp_path):
    study = create_factorial_study(tmp_path / "study", ("log(reading_ms)", "reading_ms"))
    noiseless, noisy = (
        power(study, [6, 40], model="self", ms=80, noise_ms=ms, runs=8).table for ms in (0, 1500)
    )
    assert noiseless["power"][0] < noiseless["power"][1] > noisy["power"][1]
    assert noiseless["mean_estimate"][1] == pytest.approx(-80, abs=16)
    interval = stats.binomtest(round(noiseless["power"][0] * 8), 8).proportion_ci()
    assert noiseless.loc[0, ["lower", "upper"]].tolist() == pytest.approx(list(interval))


def test_power_applies_the_cleaning_of_the_study(tmp_path):
    study = create_factorial_study(
        tmp_path / "study", ("[session]", "[cleaning]\nmax_reading_ms = 450\n[session]")
    )
    [text] = [text for text in power(study, [40], model="self", runs=2).assumptions if "exclude" in text]
    assert 30 < float(re.search(r"([\d.]+)%", text)[1]) < 70


def test_power_command_prints_assumptions_is_deterministic_and_writes_no_data(study, cli):
    first, second = (
        cli("power", study.directory, "--participants", "８, 12", "--runs", 3).output for _ in "12"
    )
    assert first == second
    assert "an SD of 20 ms over participants and 20 ms over items" in first
    assert not study.data_directory.exists()
    assert not study.results_directory.exists()


def test_power_accepts_residuals_trial_order_and_binomial_models(tmp_path):
    study = create_factorial_study(
        tmp_path / "study",
        ('"log(reading_ms) ~ condition', '"reading_residual_ms ~ trial + condition'),
        ('formula = "log(go_past_ms) ~', 'family = "binomial"\nformula = "regression_out ~'),
    )
    assert power(study, [8], model="self", noise_ms=50, runs=2).table["term"].tolist() == [
        "trial",
        TERM,
        "log(length)",
    ]
    assert power(study, [8], model="go-past", runs=2).table["term"].tolist() == [TERM, "length"]


@pytest.mark.parametrize(
    ("replacement", "message"),
    [
        (('"log(gaze_ms) ~ condition', '"log(gaze_ms) ~ reading_span'), 'no column "reading_span"'),
        (('"log(gaze_ms) ~ condition + length', '"log(gaze_ms) ~ 1'), "no term but the intercept"),
        (('{ region = "head" }', '{ region = "haed" }'), 'has region "haed"'),
        (('condition = "object"', 'condition = "objcet"'), 'no row in use has condition "objcet"'),
        (
            ('[[simulation.effects]]\nwhere = { condition = "object", region = "head" }\nms = 40', ""),
            "an effect",
        ),
    ],
)
def test_power_rejects_models_and_effects_that_cannot_be_simulated(tmp_path, replacement, message):
    with pytest.raises(YomiatoError, match=message):
        power(create_factorial_study(tmp_path / "study", replacement), [4], runs=1)


def test_power_rejects_an_ambiguous_model_name(study):
    with pytest.raises(YomiatoError, match="does not name one model"):
        power(study, model="head")


def test_power_is_zero_for_a_size_too_small_to_fit(study):
    table = power(study, [2, 8], model="self", runs=2).table
    assert table["failed"].tolist() == [1, 0] * 2
    assert table["power"][0] == 0


def test_power_recovers_an_effect_in_the_maze(tmp_path):
    study = create_factorial_study(
        tmp_path / "study", ('"self-paced-region"', '"maze-region"'), ("log(reading_ms)", "reading_ms")
    )
    table = power(study, [40], model="self", ms=200, participant_sd_ms=0, item_sd_ms=0, runs=2).table
    assert table["mean_estimate"][0] == pytest.approx(-200, rel=0.2)
