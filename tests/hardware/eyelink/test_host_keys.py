from types import SimpleNamespace

import pytest

from tests.support.dependencies import require_dependency
from tests.support.fake_devices import FakeDisplay, run_fake_session
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.hardware.eyelink.host_keys import ACCEPT_TIMEOUT_MS, ESC_KEY, SETUP_KEY_CODES, HostKeyRouter
from yomiato.hardware.eyelink.tracker import EyeLinkTracker
from yomiato.hardware.protocols import DriftCheckRejectedError, KeyPress


@pytest.fixture
def keyboard():
    def wait_for_key(keys, since_ms, timeout_ms):
        while keyboard.pressed_keys:
            if (key := keyboard.pressed_keys.pop(0)) in keys:
                return KeyPress(key, keyboard.now_ms)
        return None

    keyboard = SimpleNamespace(wait_for_key=wait_for_key, pressed_keys=[], now_ms=0)
    keyboard.router = HostKeyRouter(keyboard, lambda: keyboard.now_ms, "k")
    return keyboard


def test_router_consumes_no_key_outside_setup_and_drift_check(keyboard):
    keyboard.pressed_keys = ["space", "escape"]
    assert keyboard.router.poll_key_code() is None and keyboard.router.read_stop_key()


def test_drift_check_forwards_only_accepting_keys_and_times_out_after_one(keyboard):
    router = keyboard.router
    with router.enable_forwarding(is_drift_check=True):
        keyboard.now_ms += 60_000
        keyboard.pressed_keys = ["up", "c", "j", "k"]
        assert [router.poll_key_code(), router.poll_key_code()] == [ord(" "), None]
        keyboard.now_ms += ACCEPT_TIMEOUT_MS + 1
        assert [router.poll_key_code(), router.poll_key_code()] == [ESC_KEY, None] and router.has_timed_out
    with router.enable_forwarding(is_drift_check=False):
        keyboard.pressed_keys = ["k", "space"]
        assert [router.poll_key_code(), router.poll_key_code()] == [ord("k"), ord(" ")]
        keyboard.now_ms += 60_000
        assert router.poll_key_code() is None and not router.has_timed_out


def test_third_rejected_drift_check_calls_experimenter(tmp_path, monkeypatch):
    def reject_three_times(tracker, x, y):
        if next(rejections, False):
            raise DriftCheckRejectedError
        return True

    rejections = iter([True] * 3)
    monkeypatch.setattr(EyeLinkTracker, "run_drift_check", reject_three_times)
    study = write_test_study(tmp_path, settings='language = "en"')
    record = run_fake_session(study, display := FakeDisplay(), FakeHost())
    first_lines = [
        text.split(".")[0] for text in display.messages if "gaze was" in text or "call the" in text
    ]
    assert first_lines == [
        *["Your gaze was not on the target"] * 2,
        "Please call the experimenter, and do not press any key",
    ]
    assert len(record.get_entries("calibrated")) == 2 and set(record.attempt_counts.values()) == {1}


def test_setup_key_codes_equal_pylink_constants():
    require_dependency("pylink")
    import pylink

    names = {"return": "ENTER_KEY", "escape": "ESC_KEY", "pageup": "PAGE_UP", "pagedown": "PAGE_DOWN"}
    names |= {key: f"CURS_{key.upper()}" for key in ["up", "down", "left", "right"]}
    assert {key: SETUP_KEY_CODES[key] for key in names} == {
        key: getattr(pylink, name) for key, name in names.items()
    }
