import json
import shutil
from types import SimpleNamespace

import pytest

from tests.support.fake_devices import FakeDisplay, install_fake_pylink
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import ITEMS, write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.experiments import diagnostics
from yomiato.experiments.diagnostics import computer, eye_tracker
from yomiato.experiments.session.presenter import MessagePresenter
from yomiato.hardware.protocols import Devices, ValidationResult
from yomiato.recordings.read import read_recording


@pytest.mark.parametrize(
    ("intervals_ms", "expected_hz", "statuses"),
    [
        ([16.6, 16.8] * 120, None, ["ok", "ok"]),
        ([16.68] * 239 + [33.4], 60, ["ok", "ok"]),
        ([16.7] * 230 + [33.4] * 10, 60, ["ok", "warning"]),
        ([16.7] * 240, 144, ["error", "ok"]),
        ([0.4] * 240, None, ["error", "ok"]),
        ([4, 5, 6] * 80, None, ["error", "ok"]),
    ],
)
def test_check_frame_intervals_classifies_rate_and_dropped_frames(intervals_ms, expected_hz, statuses):
    assert [result.status for result in computer.check_frame_intervals(intervals_ms, expected_hz)] == statuses


def test_run_diagnostics_continues_after_failed_check(tmp_path, monkeypatch):
    def fail_to_open(*_, **__):
        raise YomiatoError("No screen.", "no-screen")

    monkeypatch.setattr(diagnostics, "open_devices", fail_to_open)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50e6))
    study = write_test_study(
        tmp_path, ITEMS + "f2,filler,,,\n", lab="[screen]\nwidth_cm = 53.1\ndistance_cm = 65"
    )
    with install_fake_pylink(host := FakeHost()):
        results = {result.subject: result for result in diagnostics.run_diagnostics(study, tracker=True)}
    statuses = {
        "study": "error",
        "font": "ok",
        "disk": "error",
        "tracker": "ok",
        "screen": "error",
        "file": "ok",
    }
    assert {subject: result.status for subject, result in results.items()} == statuses
    assert (
        "0.78 degrees" in results["font"].message and "5.15" in results["tracker"].message and not host.files
    )


@pytest.mark.parametrize(
    "path", ["/home/taro yamada/lib.so", r"C:\Users\taro yamada\lib.dll", r"\\server\taro yamada\lib.dll"]
)
def test_diagnostics_file_has_crash_but_no_path_text_or_participant(tmp_path, monkeypatch, path):
    def crash(*_, **__):
        raise OSError(f"cannot load '{path}' from {path}")

    monkeypatch.setattr(diagnostics, "open_devices", crash)
    study = write_test_study(tmp_path / "yamada", ITEMS + "f2,filler,{秘密の文,,\n")
    (study.data_directory / "P777").mkdir(parents=True)
    with install_fake_pylink(host := FakeHost()):
        results = list(diagnostics.run_diagnostics(study, tracker=False))
    text = (study.directory / "diagnostics.json").read_text(encoding="utf-8")
    checks = {check["subject"]: check for check in json.loads(text)["checks"]}
    assert (
        checks["study"]["status"] == "error" and "OSError: cannot load 'PATH'" in checks["screen"]["message"]
    )
    assert checks["screen"]["details"]["traceback"][-1].endswith(" crash")
    assert not any(word in text for word in ["yamada", "taro", "秘密", "P777", str(tmp_path)])
    assert not host.calls and "tracker" not in {result.subject for result in results}


VALIDATION = (
    "MSG 20 !CAL VALIDATION HV9 R RIGHT GOOD ERROR 0.38 avg. 0.72 max  OFFSET 0.20 deg. 12.3,-3.6 pix.\n"
)


@pytest.mark.parametrize(
    ("lines", "mean_deg", "status"),
    [
        (VALIDATION, 0.38, "ok"),
        (VALIDATION, 0.72, "error"),
        (VALIDATION, None, "error"),
        (VALIDATION + "MSG 30 !CAL CALIBRATION HV9 R RIGHT   GOOD\n", None, "warning"),
        ("", None, "warning"),
        ("", 0.38, "error"),
    ],
)
def test_check_validation_compares_report_with_file(tmp_path, lines, mean_deg, status):
    (path := tmp_path / "test.asc").write_text(f"MSG 10 DISPLAY_COORDS 0 0 959 399\n{lines}")
    recording = read_recording(path)
    assert (
        eye_tracker.check_validation(mean_deg and ValidationResult(mean_deg), "", recording).status == status
    )
    assert eye_tracker.check_file(recording).status == "error"


def test_check_key_reports_timeout(tmp_path):
    display = FakeDisplay(lambda *_: "nothing")
    result = computer.check_key(
        MessagePresenter(write_test_study(tmp_path), Devices(display, display)), "advance", "space"
    )
    assert result.status == "error" and "input method" in result.message
