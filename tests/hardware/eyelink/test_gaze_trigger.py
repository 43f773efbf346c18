from contextlib import nullcontext

import pytest

from tests.support.fake_devices import connect_fake_tracker
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.hardware.eyelink import gaze_trigger
from yomiato.hardware.protocols import RecordingAbortedError


@pytest.mark.parametrize(
    ("gaze", "is_fixated"), [((130, 350), True), ((170, 348), False), ((-32768, -32768), False)]
)
def test_gaze_trigger_requires_fixation_on_target(tmp_path, monkeypatch, gaze, is_fixated):
    monkeypatch.setattr(gaze_trigger, "DWELL_S", 0.005)
    monkeypatch.setattr(gaze_trigger, "TIMEOUT_S", 60 if is_fixated else 0.05)
    with connect_fake_tracker(
        host := FakeHost(gaze=gaze), write_test_study(tmp_path, lab='[tracker]\nstart = "gaze"')
    ) as tracker:
        tracker.open_file("A")
        tracker.run_calibration()
        assert tracker.run_drift_check(128, 348)
        with nullcontext() if is_fixated else pytest.raises(RecordingAbortedError):
            tracker.start_recording()
    assert "doDriftCorrect" not in host.calls and "stopRecording" not in host.calls
