import inspect
import re
import sys
from types import SimpleNamespace

import pytest

from tests.support import fake_pylink
from tests.support.dependencies import require_dependency
from tests.support.fake_devices import (
    FakeDisplay,
    connect_fake_tracker,
    read_session_record,
    run_fake_session,
)
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.experiments.session.runner import run_session
from yomiato.hardware.eyelink.tracker import ABORT_EXPT, MISSING_DATA, TRIAL_OK
from yomiato.hardware.protocols import TrackerError


@pytest.fixture
def study(tmp_path):
    return write_test_study(tmp_path / "実験", settings='language = "en"')


def test_fake_pylink_matches_installed_signatures_and_constants():
    require_dependency("pylink")
    import pylink

    for name, method in inspect.getmembers(fake_pylink.EyeLink, inspect.isfunction):
        if name.startswith("_") and name != "__init__":
            continue
        real, fake_parameters = (
            getattr(pylink.EyeLink, name),
            list(inspect.signature(method).parameters.values())[1:],
        )
        if inspect.isfunction(real):
            assert fake_parameters == list(inspect.signature(real).parameters.values())[1:]
        else:  # A C method has its signature only in its docstring.
            documented = re.search(rf"{name}\((.*?)\)", real.__doc__)[1]
            assert ",".join(map(str, fake_parameters)) == documented.replace(" ", ""), name
    assert {name: getattr(pylink, name) for name in fake_pylink.CONSTANTS} == fake_pylink.CONSTANTS
    assert (pylink.TRIAL_OK, pylink.ABORT_EXPT, pylink.MISSING_DATA) == (
        TRIAL_OK,
        ABORT_EXPT,
        MISSING_DATA,
    )
    assert callable(pylink.msecDelay) and isinstance(pylink.__version__, str)
    assert all(hasattr(pylink.Sample, name) for name in ["getLeftEye", "getRightEye"])
    assert hasattr(pylink.tracker.SampleData, "getGaze")


@pytest.mark.parametrize(
    ("version", "has_head_target"), [("3.10", False), ("4.594", True), ("5.15", True), ("6.12", True)]
)
def test_connect_tracker_sends_commands_for_tracker_version(study, version, has_head_target):
    with connect_fake_tracker(host := FakeHost(version=f"EYELINK CL {version}"), study):
        assert ("HTARGET" in host.settings["file_sample_data"]) == has_head_target
        assert host.settings["screen_pixel_coords"] == "0 0 1919 1079"
    assert host.calls[-1] == "close"


@pytest.mark.parametrize(
    ("host", "lab", "message"),
    [
        (FakeHost(family=2, version="EYELINK II 2.31"), "", "not supported"),
        (
            FakeHost(version="EYELINK CL 6.12"),
            "[tracker]\nsample_rate_hz = 250",
            r'rejected "sample_rate = 250" \(Bad value\).*"host"',
        ),
        (FakeHost(open_code=-1), "", "cannot create a file"),
        (FakeHost(open_code=1000), "", "cannot create a file"),
        (FakeHost(start_codes=[-1]), "", "did not start recording"),
        (FakeHost(start_codes=[RuntimeError("Trial error")]), "", "did not start recording"),
    ],
)
def test_tracker_error_stops_session_before_first_screen(tmp_path, host, lab, message):
    with pytest.raises(TrackerError, match=message):
        run_fake_session(study := write_test_study(tmp_path, lab=lab), display := FakeDisplay(), host)
    assert not display.presented_screens and not read_session_record(study, "eye").attempt_counts


def test_connect_tracker_can_leave_sample_rate_to_host(tmp_path):
    study = write_test_study(tmp_path, lab='[tracker]\nsample_rate_hz = "host"')
    with connect_fake_tracker(host := FakeHost(), study):
        assert "sample_rate" not in host.settings and "calibration_type" in host.settings


def test_connect_tracker_detects_unrelated_pylink_package(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylink", SimpleNamespace())
    with pytest.raises(YomiatoError, match="unrelated"):
        run_session(study, "P1", "eye")
