import pandas as pd
import pytest

from tests.support.fake_devices import FakeDisplay, press_once, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato import analyze
from yomiato.core.errors import YomiatoError
from yomiato.gui.launcher.session_summary import summarize_session
from yomiato.simulation.sessions import simulate_participants


def test_summary_equals_quality_table(tmp_path):
    study = write_test_study(tmp_path)
    simulate_participants(study, 2)
    summary = summarize_session(study, "sim002", "eye")
    analyze(study)
    expected = (
        pd.read_parquet(study.results_directory / "quality.parquet").set_index("participant").loc["sim002"]
    )
    assert summary["values"].pop("unusable_screens") == expected["screens_excluded"] / expected["screens"]
    assert len(summary["values"]) == 6
    assert summary["values"] == pytest.approx(
        expected[list(summary["values"])].to_dict(), abs=0.001, rel=0.001
    )


def test_summary_flags_session_whose_recording_is_missing(tmp_path):
    study = write_test_study(tmp_path, settings="[cleaning]\nmin_accuracy = 0.1")
    with pytest.raises(YomiatoError):
        run_fake_session(study, host=FakeHost(transfer_failures=["error"]))
    summary = summarize_session(study, "P1", "eye")
    assert summary["flags"] == ["unusable_screens"] and "data_loss" not in summary["values"]


def test_summary_flags_key_runs(tmp_path):
    def shorten_next_press(name):
        display.now_ms -= 250 * (name == "wait")

    study = write_test_study(tmp_path, settings="[cleaning]\nmin_accuracy = 0.1")
    run_fake_session(study, display := FakeDisplay(before=shorten_next_press))
    run_fake_session(study, participant="P2")
    fast, normal = (summarize_session(study, participant, "self-paced") for participant in ["P1", "P2"])
    assert (fast["values"]["implausible_times"], normal["values"]["implausible_times"]) == (1, 0)
    assert "implausible_times" in fast["flags"] and "implausible_times" not in normal["flags"]


@pytest.mark.parametrize("screen_count", [1, 2])
def test_summary_of_session_stopped_in_practice_has_no_values(tmp_path, screen_count):
    study = write_test_study(tmp_path)
    with pytest.raises(YomiatoError):
        run_fake_session(
            study,
            FakeDisplay(press_once("escape", lambda display: len(display.presented_screens) == screen_count)),
        )
    assert summarize_session(study, "P1", "self-paced") == {"values": {}, "flags": []}
