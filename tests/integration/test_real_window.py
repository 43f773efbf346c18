"""Complete sessions in a real PsychoPy window, on a virtual screen."""

import json
import time

import pandas as pd
import pytest

from tests.support.dependencies import require_dependency
from tests.support.fake_devices import read_session_record
from tests.support.study_factory import write_test_study
from tests.support.window_participant import WindowParticipant
from tests.support.xvfb import REPOSITORY_ROOT, SMALL_LAB, open_virtual_screen, require_real_window
from yomiato.experiments.diagnostics import eye_tracker
from yomiato.experiments.paradigms import eye_tracking
from yomiato.recordings.read import read_recording

ITEMS = f"""\
item,condition,text,question,answer
p1,practice,まず|練習を|します。,,
1,a,"{"|".join(["川の向こうに見える小さなAB町の古い時計台の鐘が、"] * 3)}|鳴った。",鐘は鳴りましたか。,yes
"""
FAKE_TRACKER = ["-m", "tests.support.fake_tracker_cli"]
ODD_SIZE_LAB = """\
[screen]
width_px = 1001
height_px = 403
[font]
size_px = 18
line_pitch_px = 45
colour = "#f0e68c"
background = "#123457"
"""


@pytest.fixture(autouse=True)
def _require_window():
    require_real_window()


def copy_example(name, directory):
    """Copy an example script, after a line that fills in its dialog."""
    prefix = "import psychopy.gui as g; g.DlgFromDict = lambda d, **_: d.update(participant='P1') or g; g.OK = True\n"
    script = directory / f"{name}.py"
    source = (REPOSITORY_ROOT / "examples" / script.name).read_text(encoding="utf-8")
    script.write_text(prefix + source, encoding="utf-8")
    return script


def test_self_paced_run_ignores_a_held_key_and_resumes_after_a_kill(tmp_path, cli):
    study = write_test_study(tmp_path / "実験 1", ITEMS, lab=ODD_SIZE_LAB)
    command = ["-m", "yomiato", "run", study.directory, "--participant", "007", "--method", "self-paced"]
    with open_virtual_screen(1001, 403) as screen:
        participant, process = WindowParticipant(screen, study), screen.start_process(*command)
        participant.start_session("self-paced")
        participant.dismiss_message("practice")
        masks, first_window, *later_windows = participant.render_windows(participant.practice_screen)
        participant.wait_for_image(masks)
        participant.press_until("space", lambda: not screen.is_showing(masks), hold=True)
        participant.wait_for_image(first_window)
        time.sleep(2)  # The X server starts to repeat a held key after 0.66 s.
        screen.press_key("j")
        assert screen.is_showing(first_window)
        screen.send_key_event("space", down=False)
        for image in [first_window, *later_windows]:
            participant.dismiss_image(image)
        participant.dismiss_message("practice_over")
        masks, first_window, *_ = participant.render_windows(participant.item_screen)
        participant.dismiss_image(masks)
        participant.wait_for_image(first_window)
        process.kill()
        process.wait()

        process = screen.start_process(*command)
        participant.pass_key_check()
        date = read_session_record(study, "self-paced", "007").entries[-1]["at"][:10]
        participant.dismiss_message("resume", participant="007", date=date)
        participant.dismiss_instructions("self-paced")
        participant.dismiss_message("practice_over")
        participant.read_windows(participant.item_screen)
        participant.answer_question()
        assert screen.wait_for_exit(process).startswith("Participant 007 has finished")
    record = read_session_record(study, "self-paced", "007")
    practice, item = record.screens
    assert practice["key_ms"][0] - practice["flip_ms"][0] > 1000
    assert record.attempt_counts == {practice["step"]: 1, item["step"]: 2, record.answers[0]["step"]: 1}
    times_ms = [time_ms for pair in zip(item["flip_ms"], item["key_ms"], strict=True) for time_ms in pair]
    assert times_ms == sorted(times_ms) and len(item["units"]) == 4
    cli("analyze", study.directory)
    assert len(pd.read_csv(study.results_directory / "questions.csv")) == 1


def test_eye_tracking_run_uses_the_calibration_graphics(tmp_path, cli):
    require_dependency("pylink")
    # The fake's only fixation lasts as long as the screen is shown, which can be long enough to count as a pause.
    study = write_test_study(tmp_path / "実験 1", ITEMS, "[cleaning]\nexclude_implausible = false")
    command = ["yomiato", "run", study.directory, "--participant=007", "--method=eye", "--watch"]
    with open_virtual_screen(1920, 1080) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(*FAKE_TRACKER, *command, QT_QPA_PLATFORM="offscreen")
        participant.start_session("eye")
        participant.dismiss_message("practice")
        participant.finish_calibration()
        participant.dismiss_target()
        participant.dismiss_image(participant.practice_screen.load_image())
        participant.dismiss_message("practice_over")
        screen.wait_until(lambda: "second monitor" in screen.read_output(process))
        participant.dismiss_target("escape")
        participant.dismiss_message("calibrate_again", eye_tracking.MESSAGES)
        participant.finish_calibration()
        participant.dismiss_target()
        participant.dismiss_image(participant.item_screen.load_image())
        participant.answer_question()
        screen.wait_for_exit(process)
    record = read_session_record(study, "eye", "007")
    assert len(record.get_entries("calibrated")) == 2 and set(record.attempt_counts.values()) == {1}
    cli("analyze", study.directory)
    times = pd.read_csv(study.results_directory / "eye-bunsetsu.csv").query("item == '1' or item == 1")
    assert list(times["total_ms"] > 0) == [True, False, False, False]


def test_self_paced_example_journals_a_rating_in_the_callers_window(tmp_path):
    study = write_test_study(tmp_path, ITEMS, lab=SMALL_LAB)
    with open_virtual_screen(960, 400) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(copy_example("self_paced", tmp_path))
        participant.start_session("self-paced")
        participant.dismiss_message("practice")
        participant.read_windows(participant.practice_screen)
        participant.dismiss_message("practice_over")
        participant.read_windows(participant.item_screen)
        participant.answer_question()
        screen.wait_until(screen.find_ink_box)
        participant.press_until("4", lambda: read_session_record(study, "self-paced").get_entries("rating"))
        screen.wait_for_exit(process)
    record = read_session_record(study, "self-paced")
    assert record.is_finished
    assert [(entry["item"], entry["rating"]) for entry in record.get_entries("rating")] == [("1", 4)]


def test_eye_tracking_example_writes_messages_with_the_gaze_trigger(tmp_path):
    require_dependency("pylink")
    study = write_test_study(tmp_path, ITEMS, lab=SMALL_LAB + '[tracker]\nstart = "gaze"')
    with open_virtual_screen(960, 400) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(*FAKE_TRACKER, copy_example("eye_tracking", tmp_path))
        participant.start_session("eye")
        participant.dismiss_message("practice")
        participant.finish_calibration()
        participant.dismiss_image(participant.practice_screen.load_image())
        participant.dismiss_message("practice_over")
        participant.dismiss_image(participant.item_screen.load_image())
        participant.answer_question()
        screen.wait_for_exit(process)
    texts = read_recording(study.data_directory / "P1/eye/P1.edf").messages["text"]
    assert [text for text in texts if text.startswith("TEXT_")] == [
        f"TEXT_{boundary} {number}" for number in (1, 2) for boundary in ("START", "END")
    ]


def test_rehearsal_follows_the_mouse_and_stores_no_data(tmp_path):
    study = write_test_study(tmp_path, ITEMS, lab=SMALL_LAB)
    with open_virtual_screen(960, 400) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(
            "-m", "yomiato", "run", tmp_path, "--method=eye", "--rehearse", "--participant=P1"
        )
        participant.dismiss_message("mouse_rehearsal")
        participant.start_session("eye")
        text_screens = {"practice": participant.practice_screen, "practice_over": participant.item_screen}
        for message_name, text_screen in text_screens.items():
            screen.move_mouse(500, 300)
            participant.dismiss_message(message_name)
            participant.wait_for_target(*participant.get_target_position())
            screen.move_mouse(*participant.get_target_position())
            participant.dismiss_image(text_screen.load_image())
        participant.answer_question()
        assert screen.wait_for_exit(process) == "The rehearsal has ended. No data was stored.\n"
    assert not study.data_directory.exists()


def test_run_rejects_a_screen_of_another_size_and_consumes_no_id(tmp_path):
    study = write_test_study(tmp_path, ITEMS)
    with open_virtual_screen(1536, 864) as screen:
        process = screen.start_process(
            "-m", "yomiato", "run", tmp_path, "--participant=P1", "--method=self-paced"
        )
        output = screen.wait_for_exit(process, status=1)
    assert "the window has 1536 x 864" in output and "Traceback" not in output
    assert not study.data_directory.exists()


def run_doctor(directory, method, host_fields, *, validates=False):
    """Return each check's status, and the output."""
    require_dependency("pylink")
    study = write_test_study(directory, ITEMS, lab=SMALL_LAB + '[keys]\nyes = "Ｋ"\nadvance = "Enter"')
    with open_virtual_screen(960, 400) as screen:
        participant = WindowParticipant(screen, study)
        process = screen.start_process(
            *FAKE_TRACKER,
            "yomiato",
            "doctor",
            directory,
            f"--method={method}",
            FAKE_HOST=json.dumps(host_fields),
        )
        participant.pass_key_check()
        if validates:
            participant.dismiss_message("setup", eye_tracker.MESSAGES)
            participant.finish_calibration()
            participant.dismiss_target(position=(480, 200))
        process.wait(120)
        output = screen.read_output(process)
    statuses = {line[8:20].strip(): line[:8].strip() for line in output.splitlines()}
    assert process.returncode == ("error" in statuses.values()) and {"refresh", "frames"} < {*statuses}, (
        output
    )
    for check in [
        "study",
        "screen",
        "pixels",
        "keyboard",
        "key advance",
        "key yes",
        "key no",
        "focus",
        "file",
    ]:
        assert statuses[check] == "ok", output
    return statuses, output


def test_doctor_draws_calibration_graphics_without_tracker(tmp_path):
    statuses, output = run_doctor(tmp_path, "eye", {"is_powered_on": False})
    assert (statuses["tracker"], statuses["graphics"]) == ("error", "ok") and "recording" not in statuses
    assert "No tracker" in output and "応答しません" in output


def test_doctor_records_transfers_and_parses_a_trial(tmp_path):
    statuses, output = run_doctor(directory := tmp_path / "山田の実験", "eye", {}, validates=True)
    for check in ["tracker", "graphics", "target", "gaze", "transfer", "recording", "validation"]:
        assert statuses[check] == "ok", output
    contents = (directory / "diagnostics.json").read_text(encoding="utf-8")
    assert "validation_result: 0.31 -1.0 7.5" in contents and "山田" not in contents
    assert not list(directory.rglob("*.edf")) and not (directory / "data").exists()
