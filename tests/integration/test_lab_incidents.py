"""What interrupts a session in a lab, in a real PsychoPy window with SR Research's calibration graphics."""

import json
import time
from contextlib import contextmanager

import pytest

from tests.support.dependencies import require_dependency
from tests.support.fake_devices import read_session_record
from tests.support.study_factory import write_test_study
from tests.support.window_participant import WindowParticipant
from tests.support.xvfb import SMALL_LAB, open_virtual_screen, require_real_window
from yomiato.experiments.paradigms import eye_tracking

ITEMS = "item,condition,text,question,answer\np1,practice,まず|練習を|します。,,\n1,a,鐘が|鳴った。,,\n"


@pytest.fixture(autouse=True)
def _require_window():
    require_real_window()


@contextmanager
def start_eye_session(directory, advance_key="space", pause=(None, 0), **host_fields):
    """Yield the participant and the process at the first drift check. The host pauses while `paused` exists."""
    require_dependency("pylink")
    study = write_test_study(directory, ITEMS, lab=f'{SMALL_LAB}[keys]\nadvance = "{advance_key}"')
    with open_virtual_screen(960, 400) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(
            *["-m", "tests.support.fake_tracker_cli", "yomiato", "run", directory],
            *["--participant=P1", "--method=eye"],
            FAKE_HOST=json.dumps(host_fields),
            FAKE_HOST_PAUSE=json.dumps([*pause, str(directory / "paused")]),
        )
        participant.start_session("eye")
        participant.dismiss_message("practice")
        participant.finish_calibration()
        yield participant, process


def test_abort_menu_hides_text(tmp_path):
    with start_eye_session(tmp_path, pause=("abortMenu", 1), recording_codes=[1]) as (participant, _):
        participant.dismiss_target()
        participant.screen.wait_until((tmp_path / "paused").exists)
        assert participant.screen.find_ink_box() is None
        (tmp_path / "paused").unlink()
        participant.dismiss_message("calibrate_again", eye_tracking.MESSAGES)


@pytest.mark.parametrize("delay_number", [1, 2], ids=["before-onset", "after-response"])
def test_escape_during_recording_delay_stops_session_and_interrupts_no_screen(tmp_path, delay_number):
    with start_eye_session(tmp_path, pause=("msecDelay", delay_number)) as (participant, process):
        screen, paused_path = participant.screen, tmp_path / "paused"
        participant.dismiss_target()
        if delay_number == 2:
            participant.dismiss_image(participant.practice_screen.load_image())
        screen.wait_until(paused_path.exists)
        screen.press_key("escape")
        time.sleep(0.2)
        paused_path.unlink()
        output = screen.wait_for_exit(process, status=1, timeout_s=30)
    record = read_session_record(participant.study, "eye")
    assert len(record.screens) == sum(record.attempt_counts.values()) == delay_number - 1
    assert "Stopped with Escape" in output and "続きから再開" in output


def test_rejected_drift_check_is_explained_and_advance_key_accepts(tmp_path):
    with start_eye_session(tmp_path, "k", drift_rejection_count=1) as (participant, _):
        participant.wait_for_target(*participant.get_target_position())
        participant.screen.press_key("k")
        participant.screen.wait_until(
            lambda: not participant.is_target_at(*participant.get_target_position()), timeout_s=20
        )
        participant.dismiss_message("look_again", eye_tracking.MESSAGES)
        participant.dismiss_target("k")
        participant.wait_for_image(participant.practice_screen.load_image())
    assert len(read_session_record(participant.study, "eye").get_entries("calibrated")) == 1


def test_keys_typed_in_another_window_neither_advance_nor_stop_session(tmp_path):
    study = write_test_study(tmp_path, ITEMS, lab=SMALL_LAB)
    with open_virtual_screen(960, 400) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(
            "-m", "yomiato", "run", tmp_path, "--participant=P1", "--method=self-paced"
        )
        participant.start_session("self-paced")
        participant.dismiss_message("practice")
        masks, *windows = participant.render_windows(participant.practice_screen)
        participant.dismiss_image(masks)
        for window, takes_focus in zip(windows, [True, False], strict=False):
            participant.wait_for_image(window)
            with screen.open_other_window(takes_focus=takes_focus):
                screen.press_key("space")
                screen.press_key("escape")
                time.sleep(1)
            time.sleep(0.2)
            assert process.poll() is None and screen.is_showing(window)
            participant.dismiss_image(window)
        assert "another window has the keyboard focus" in screen.read_output(process)
