import numpy as np
import pandas as pd
import pytest

from tests.support.factorial_study import create_factorial_study
from yomiato.core.errors import YomiatoError
from yomiato.workflows.power import power


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return create_factorial_study(tmp_path_factory.mktemp("pilot") / "study")


def make_pilot_times(participant_count):
    """Return log-normal times with SDs of 0.2 over participants, 0.1 over words and 0.5 within both."""
    rng = np.random.default_rng(1)
    participant, word = np.indices((participant_count, 120)).reshape(2, -1)
    log_ms = rng.normal(6.5, 0.2, participant_count)[participant] + rng.normal(0, 0.1, 120)[word]
    times = pd.DataFrame(
        {"participant": participant, "item": word // 8, "unit": word % 8, "length": 2 + word % 3}
    )
    return times.assign(reading_ms=np.exp(log_ms + rng.normal(0, 0.5, len(word))).round(), excluded="")


def test_power_takes_the_residual_sd_from_the_included_rows_of_a_pilot(study, tmp_path, cli):
    times = make_pilot_times(20)
    times.loc[::40, ["reading_ms", "excluded"]] = 500_000, "pause"
    (tmp_path / "results").mkdir()
    times.to_csv(tmp_path / "results" / "self-paced.csv", index=False)
    options = ["--model", "self", "--participants", 60, "--runs", 3, "--pilot", tmp_path]
    output = cli("power", study.directory, *options).output
    assert "fitted to 20 participants" in output
    assert float(output.split("a residual SD of ")[1].strip(".\n")) == pytest.approx(0.5, rel=0.12)


@pytest.mark.parametrize(
    ("times", "file_name", "message"),
    [
        (make_pilot_times(2), "self-paced.csv", "at least 3"),
        (make_pilot_times(4), "eye-bunsetsu.csv", "self-paced.csv was not found"),
        (make_pilot_times(4).drop(columns="length"), "self-paced.csv", "length"),
        (make_pilot_times(4).assign(unit=range(480)), "self-paced.csv", "must read each unit"),
    ],
)
def test_power_rejects_a_pilot_that_gives_no_variances(study, tmp_path, times, file_name, message):
    times.to_csv(tmp_path / file_name, index=False)
    with pytest.raises(YomiatoError, match=message):
        power(study, model="self", pilot=tmp_path)
