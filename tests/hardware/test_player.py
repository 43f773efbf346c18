import gc

import pytest

from tests.support.fake_devices import FakeDisplay, press_once
from yomiato.hardware.player import DevicePlayer
from yomiato.hardware.protocols import Devices, SessionStoppedError
from yomiato.hardware.steps import Frame, Sprite, Step, StepCancelledError, StepResult

SPRITES = [Sprite("image")]
MASKED_STEP = Step([Frame(SPRITES, ["space"])] * 2, "screen", onset_index=1)


def present_step(step, display):
    return DevicePlayer(Devices(display, display)).present_step(step)


def test_present_step_returns_each_frames_times_and_none_for_a_timeout():
    frames = [Frame(SPRITES, ["f", "j"]), Frame(SPRITES, [], timeout_ms=300), Frame(SPRITES, ["j"], 1000)]
    step = Step(frames, "screen")
    assert present_step(step, FakeDisplay()) == StepResult([10, 320, 630], [310, None, 930], ["f", None, "j"])


def test_present_step_reports_a_cancellation_only_before_the_onset():
    with pytest.raises(StepCancelledError) as cancellation:
        present_step(
            MASKED_STEP, FakeDisplay(press_once("escape", lambda display: display.window_index is None))
        )
    assert isinstance(cancellation.value.reason, SessionStoppedError)
    with pytest.raises(SessionStoppedError):
        present_step(
            MASKED_STEP, FakeDisplay(press_once("escape", lambda display: display.window_index == 0))
        )


def test_present_step_disables_garbage_collection_only_during_the_frames():
    states = []
    present_step(MASKED_STEP, FakeDisplay(before=lambda name: states.append((name, gc.isenabled()))))
    assert states == [("load", True), *[("show", False), ("wait", False)] * 2] and gc.isenabled()
