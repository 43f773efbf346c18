import errno
import os
from contextlib import contextmanager

import pytest

from tests.support.fake_devices import (
    FakeDisplay,
    install_fake_pylink,
    press_once,
    read_session_record,
    run_fake_session,
)
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import ITEMS, write_test_study
from yomiato.core.errors import YomiatoError
from yomiato.core.journal import open_journal
from yomiato.experiments.session import runner
from yomiato.experiments.session.runner import run_session
from yomiato.hardware.protocols import Devices, SessionStoppedError
from yomiato.study.session_record import get_journal_path


@pytest.fixture
def study(tmp_path):
    return write_test_study(tmp_path / "study")


@pytest.fixture
def forbid_devices(monkeypatch):
    monkeypatch.setattr(runner, "open_devices", lambda *_, **__: pytest.fail("devices were opened"))


def run_until_escape(study, condition):
    with pytest.raises(SessionStoppedError, match="same command"):
        run_fake_session(study, FakeDisplay(press_once("escape", condition)))


def test_run_session_stores_raw_flip_and_key_times(study):
    record = run_fake_session(study, display := FakeDisplay())
    assert record.is_finished and display.presented_screens == [screen["step"] for screen in record.screens]
    assert len(record.screens) == len(record.answers) == 4 and record.plan.trials[0][0] == "p1"
    for screen in record.screens:
        times_ms = [key - flip for flip, key in zip(screen["flip_ms"], screen["key_ms"], strict=True)]
        assert times_ms == [300] * len(screen["units"])
    assert set(record.attempt_counts.values()) == {1}


def test_run_session_orders_instructions_practice_breaks_and_feedback(tmp_path):
    settings = (
        'language = "en"\n[session]\nbreak_every = 2\nfeedback = true\n[self_paced]\ninstructions = "Read."'
    )
    record = run_fake_session(write_test_study(tmp_path, settings=settings), display := FakeDisplay())
    labels = ["question" if "Yes: J" in text else text.split(".")[0] for text in display.messages]
    feedback = [label for label in labels if label.lower().endswith("correct")]
    assert [label for label in labels if label not in feedback] == [
        *(f"To check the keys, press {key}" for key in ["Space", "J", "F"]),
        *["Read", "First, some practice", "question", "That was the practice", "question", "question"],
        *["Take a break", "question", "That is the end"],
    ]
    yes_trials = {("1", "subject"), ("2", "object")}
    assert [label == "Correct" for label in feedback] == [
        item == "p1" or (item, condition) in yes_trials for item, condition in record.plan.trials
    ]


@pytest.mark.parametrize(("window_index", "attempt_count"), [(None, 1), (0, 2), (3, 2)])
def test_escape_counts_as_an_attempt_only_after_the_onset(study, window_index, attempt_count):
    run_until_escape(
        study,
        lambda display: (display.screen_name or "").startswith("1_") and display.window_index == window_index,
    )
    plan = read_session_record(study, "self-paced").plan
    record = run_fake_session(study, display := FakeDisplay())
    assert "P1" in display.messages[3] and record.plan == plan
    assert {
        step: count for step, count in record.attempt_counts.items() if step.startswith("1_") and "_p" in step
    } == {f"1_{dict(plan.trials)['1']}_p1": attempt_count}


def test_escape_at_the_end_message_raises_no_error(study):
    display = FakeDisplay(press_once("escape", lambda display: "終わりです。あり" in display.messages[-1]))
    assert run_fake_session(study, display).is_finished


def test_resumed_session_uses_its_stored_build_after_the_items_change(study):
    run_until_escape(study, lambda display: len(display.presented_screens) == 2)
    (study.directory / "items.csv").write_text("nonsense")
    assert len(run_fake_session(study).screens) == 4


def test_around_trial_wraps_each_trial_and_can_write_to_the_journal(study):
    @contextmanager
    def count_screens(trial):
        initial_count = len(display.presented_screens)
        yield
        screen_count = len(display.presented_screens) - initial_count
        trial.journal.append("custom", trial=trial.number, item=trial.document.item, screens=screen_count)

    record = run_fake_session(study, display := FakeDisplay(), around_trial=count_screens)
    assert [(entry["trial"], entry["item"], entry["screens"]) for entry in record.get_entries("custom")] == [
        (number, item, 1) for number, (item, _) in enumerate(record.plan.trials, 1)
    ]


def test_around_trial_receives_the_exception_that_stops_a_trial(study):
    errors = []

    @contextmanager
    def record_error(trial):
        try:
            yield
        except YomiatoError as error:
            errors.append(error.code)
            raise

    display = FakeDisplay(press_once("escape", lambda display: display.screen_name))
    with pytest.raises(SessionStoppedError):
        run_fake_session(study, display, around_trial=record_error)
    assert errors == ["session-stopped"]


def test_full_disk_stops_the_session_without_losing_entries(study, monkeypatch):
    def fail_fsync(_):
        if len(display.presented_screens) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(YomiatoError, match="disk space"):
        patch.setattr(os, "fsync", fail_fsync)
        run_fake_session(study, display := FakeDisplay())
    saved_screens = read_session_record(study, "self-paced").screens
    final_screens = run_fake_session(study).screens
    assert len(saved_screens) >= 2 and final_screens[: len(saved_screens)] == saved_screens
    assert len(final_screens) == 4


def test_run_session_selects_the_paradigm_by_name_even_with_a_tracker(study):
    display = FakeDisplay()
    record = run_session(study, "P1", "self-paced", devices=Devices(display, display, tracker=object()))
    assert record.get_entries("run")[0]["tracker"] is None
    assert [screen["layer"] for screen in record.screens] == ["bunsetsu"] * 4


def test_run_session_rejects_eye_tracking_without_a_tracker(study):
    display = FakeDisplay()
    with pytest.raises(YomiatoError, match="needs a tracker"):
        run_session(study, "P1", "eye", devices=Devices(display, display))
    assert not display.messages and not study.data_directory.exists()


@pytest.mark.parametrize(
    ("participant", "method", "message"),
    [
        ("../x", "self-paced", "cannot be a participant's id"),
        ("山田", "eye", "cannot be a participant's id"),
        ("P1", "self-paced", "already finished"),
        ("Ｐ１ ", "self-paced", "already finished"),
        ("p01", "self-paced", "existing participant"),
        ("P2", "lexical-decision", "Unknown method"),
    ],
)
def test_run_session_rejects_bad_arguments_before_opening_devices(
    study, forbid_devices, participant, method, message
):
    run_fake_session(study)
    journal_paths = sorted(study.data_directory.rglob("*.jsonl"))
    with pytest.raises(YomiatoError, match=message):
        run_session(study, participant=participant, method=method)
    assert sorted(study.data_directory.rglob("*.jsonl")) == journal_paths


@pytest.mark.parametrize(
    ("items", "settings", "message"),
    [
        ("item,text\n1,\n", "", "items.csv"),
        (ITEMS, f'[self_paced]\ninstructions = "{"長い説明。" * 400}"', "too long"),
        (ITEMS.replace("練習ですか。", "長い質問。" * 400), "", "too long"),
    ],
    ids=["items", "instructions", "question"],
)
def test_run_session_rejects_an_invalid_study_before_opening_devices(
    tmp_path, forbid_devices, items, settings, message
):
    study = write_test_study(tmp_path, items, settings)
    with pytest.raises(YomiatoError, match=message):
        run_session(study, "P1", "self-paced")
    assert not study.data_directory.exists()


def test_run_rejects_a_real_participant_in_a_simulated_study(study, cli, forbid_devices):
    cli("simulate", study.directory, "--participants", 1, "--method", "self-paced")
    assert (
        "simulated"
        in cli("run", study.directory, "--participant", 1, "--method", "self-paced", status=1).output
    )


def test_resume_rejects_a_locked_journal_another_screen_size_or_a_missing_image(study, forbid_devices):
    run_until_escape(study, lambda display: display.presented_screens)
    with (
        open_journal(get_journal_path(study, "P1", "self-paced")),
        pytest.raises(YomiatoError, match="another run"),
    ):
        run_session(study, "P1", "self-paced")
    with pytest.raises(YomiatoError, match="began on a screen of 1920 x 1080"):
        run_session(write_test_study(study.directory, lab="[screen]\nwidth_px = 2560"), "P1", "self-paced")
    next(study.builds_directory.glob("*/screens/*.png")).unlink()
    with pytest.raises(YomiatoError, match="image is missing"):
        run_session(study, "P1", "self-paced")


def test_missing_tracker_consumes_no_id_or_list(study, cli):
    with install_fake_pylink(FakeHost(is_powered_on=False)):
        result = cli("run", study.directory, "--participant", "P1", "--method", "eye", status=1)
    assert "No tracker" in result.output and not study.data_directory.exists()
    records = [run_fake_session(study, host=FakeHost(), participant=name) for name in ["P1", "P2", "P3"]]
    assert [record.plan.list for record in records] == [1, 2, 1]


def test_escape_at_the_key_check_consumes_no_id(study):
    run_until_escape(study, lambda display: len(display.messages) == 2)
    assert not study.data_directory.exists()
