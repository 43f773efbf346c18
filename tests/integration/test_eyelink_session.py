"""Complete sessions with the EyeLink adapter on a fake Host PC."""

import pytest

from tests.support.fake_devices import (
    FakeDisplay,
    install_fake_pylink,
    press_once,
    read_session_record,
    run_fake_session,
)
from tests.support.fake_pylink import FakeHost
from tests.support.study_factory import write_test_study
from yomiato.core.errors import YomiatoWarning
from yomiato.core.journal import Journal
from yomiato.experiments.session.runner import run_session
from yomiato.hardware.eyelink import gaze_trigger
from yomiato.hardware.protocols import SessionStoppedError, TrackerError
from yomiato.recordings.read import read_recording

GOOD_VALIDATION, POOR_VALIDATION = (0.31, 0.62), (1.31, 2.62)
GAZE_LAB = '[tracker]\nstart = "gaze"'
TARGET = (128, 348)


@pytest.fixture
def study(tmp_path):
    return write_test_study(tmp_path / "実験", settings='language = "en"')


def get_interrupted_steps(record):
    return [step for step, count in record.attempt_counts.items() if count > 1]


def test_session_edf_references_its_images_and_areas(study):
    record = run_fake_session(study, host=FakeHost(sends_binary_edf=True))
    [path] = record.recordings.values()
    recording = read_recording(path)
    assert path.name == "P1.edf" and path.read_bytes().startswith(b"SR_RESEARCH")
    assert list(recording.trials["trial_id"]) == [screen["trial_id"] for screen in record.screens]
    texts = list(recording.messages["text"])
    assert "DISPLAY_COORDS 0 0 1919 1079" in texts
    images = [text.split()[3:] for text in texts if text.startswith("!V IMGLOAD CENTER")]
    areas = [path.parent / text.split()[3] for text in texts if text.startswith("!V IAREA FILE")]
    assert len(images) == len(areas) == 4
    assert all((path.parent / name).is_file() and centre == ["960", "540"] for name, *centre in images)
    assert all(len(file.read_text(encoding="utf-8").splitlines()) == 540 for file in areas)
    # The fake's gaze stays on the target, which is the centre of cells 1 and 2 of line 1.
    assert set(zip(recording.fixations["x"], recording.fixations["y"], strict=True)) == {(96 + 32, 300 + 48)}
    assert sorted(file.name for file in path.parent.glob("[!.]*")) == ["P1.edf", "journal.jsonl"]


def get_mean_errors(record):
    return [entry.get("mean_error_deg") for entry in record.get_entries("calibrated")]


def test_session_repeats_failed_or_poor_calibration(study):
    host = FakeHost(validations=[None, "unvalidated", POOR_VALIDATION, GOOD_VALIDATION])
    record = run_fake_session(study, display := FakeDisplay(), host)
    assert get_mean_errors(record) == [None, None, 1.31, 0.31]
    assert sum("(Experimenter)" in text for text in display.messages) == 3


def test_session_accepts_good_validation_whose_report_has_pixel_offsets(study):
    record = run_fake_session(study, FakeDisplay(lambda _, keys: "c" if "c" in keys else None), FakeHost())
    assert get_mean_errors(record) == [0.31] and not record.get_entries("calibration_accepted")
    assert "max_error_deg" not in record.get_entries("calibrated")[0]


def test_transfer_warns_about_largest_error_of_used_validation(study):
    host = FakeHost(validations=[(1.2, 9.0), (0.5, 1.6)])
    with pytest.warns(YomiatoWarning, match=r"1\.60 degrees.*eye\.max_error_deg = 1\.5"):
        run_fake_session(study, host=host)


@pytest.mark.filterwarnings("ignore:.*max_error_deg")
def test_session_journals_accepted_poor_calibration(study):
    record = run_fake_session(
        study,
        FakeDisplay(lambda _, keys: "c" if "c" in keys else None),
        FakeHost(validations=[POOR_VALIDATION]),
    )
    assert len(record.get_entries("calibrated")) == len(record.get_entries("calibration_accepted")) == 1


def test_session_does_not_journal_previous_validation_as_new(tmp_path, monkeypatch):
    monkeypatch.setattr(gaze_trigger, "DWELL_S", 0.005)
    study = write_test_study(tmp_path, settings="[session]\nbreak_every = 2", lab=GAZE_LAB)
    host = FakeHost(gaze=TARGET, validations=[GOOD_VALIDATION, None, (0.4, 0.7)])
    assert get_mean_errors(run_fake_session(study, host=host)) == [0.31, None, 0.4]


def test_gaze_trigger_shows_screen_within_20_ms_of_last_checked_sample(tmp_path, monkeypatch):
    def record_call(name):
        times_ms[name] = host.time_ms
        if name == "show" and display.step.listener:
            delays_ms.append(host.time_ms - times_ms["getNewestSample"])

    monkeypatch.setattr(gaze_trigger, "DWELL_S", 0.005)
    times_ms, delays_ms = {}, []
    host, display = FakeHost(gaze=TARGET, before_call=record_call), FakeDisplay(before=record_call)
    run_fake_session(write_test_study(tmp_path, lab=GAZE_LAB), display, host)
    assert len(delays_ms) == 4 and max(delays_ms) < 20
    assert host.calls.count("startRecording") == 4


def test_gaze_trigger_timeout_interrupts_no_screen_and_repeats_no_trial_id(tmp_path, monkeypatch):
    def move_gaze(name):
        if name == "doTrackerSetup" and host.calls.count(name) == 2:
            host.gaze = TARGET
            monkeypatch.setattr(gaze_trigger, "TIMEOUT_S", 60)

    monkeypatch.setattr(gaze_trigger, "DWELL_S", 0.005)
    monkeypatch.setattr(gaze_trigger, "TIMEOUT_S", 0.02)
    host = FakeHost(gaze=(900, 900), before_call=move_gaze)
    record = run_fake_session(write_test_study(tmp_path, lab=GAZE_LAB), host=host)
    trials = read_recording(record.directory / "P1.edf").trials
    assert list(trials["result"]) == ["1", "0", "0", "0", "0"] and trials["trial_id"].is_unique
    assert list(trials["trial_id"][1:]) == [screen["trial_id"] for screen in record.screens]
    assert not get_interrupted_steps(record)


@pytest.mark.parametrize(
    ("settings", "lab", "expected"),
    [
        ("", '[keys]\nadvance = "k"', "press K while you look"),
        ("", GAZE_LAB, "until the text appears"),
        ('[eye]\ninstructions = "Read."', "", "press Space while you look"),
    ],
)
def test_participant_is_told_what_to_do_at_target(tmp_path, monkeypatch, settings, lab, expected):
    monkeypatch.setattr(gaze_trigger, "DWELL_S", 0)
    study = write_test_study(tmp_path, settings=f'language = "en"\n{settings}', lab=lab)
    run_fake_session(study, display := FakeDisplay(), FakeHost(gaze=TARGET))
    assert sum(expected in text for text in display.messages) == 1


def test_recalibration_between_screens_interrupts_no_screen(study):
    record = run_fake_session(study, display := FakeDisplay(), FakeHost(drift_codes=[0, 27, -1]))
    assert len(record.get_entries("calibrated")) == 3 and len(display.presented_screens) == 4
    assert not get_interrupted_steps(record)


def test_stop_at_drift_check_interrupts_no_screen_and_fetches_file(study):
    host, stop = (
        FakeHost(drift_codes=[0, 27]),
        press_once("escape", lambda display: "Stop: Esc" in display.messages[-1]),
    )
    with pytest.raises(SessionStoppedError):
        run_fake_session(study, FakeDisplay(stop), host)
    assert len(read_session_record(study, "eye").recordings) == 1
    record = run_fake_session(study, host=host)
    assert [path.name for path in record.recordings.values()] == [
        "P1.edf",
        "P1-2.edf",
    ] and not get_interrupted_steps(record)


def test_session_makes_no_slow_call_between_drift_check_and_onset(study, monkeypatch):
    calls, append = [], Journal.append
    monkeypatch.setattr(
        Journal, "append", lambda *args, **kwargs: (calls.append(args[1]), append(*args, **kwargs))[1]
    )
    run_fake_session(study, FakeDisplay(before=calls.append), FakeHost(before_call=calls.append))
    index = calls.index("doDriftCorrect")
    assert calls[index - 3 : index + 7] == [
        *["load", "started", "setOfflineMode", "doDriftCorrect"],
        *["sendMessage", "setOfflineMode", "startRecording", "msecDelay", "show", "sendMessage"],
    ]
    assert calls.index("recording_opened") < calls.index("openDataFile")


@pytest.mark.parametrize("code", [1, 2, -1])
def test_session_repeats_and_marks_aborted_screen(study, code):
    record = run_fake_session(
        study,
        FakeDisplay(press_once("nothing", lambda display: len(display.presented_screens) == 2)),
        FakeHost(recording_codes=[0, code]),
    )
    assert get_interrupted_steps(record) == [record.screens[1]["step"]] and record.screens[1][
        "trial_id"
    ].endswith("-2")
    assert list(read_recording(record.directory / "P1.edf").trials["result"]) == ["0", "1", "0", "0", "0"]


def test_abort_at_host_stops_session(study):
    with pytest.raises(SessionStoppedError, match="Host PC"):
        run_fake_session(study, host=FakeHost(recording_codes=[0, 3]))
    assert (
        len(read_session_record(study, "eye").screens)
        == len(read_session_record(study, "eye").recordings)
        == 1
    )


@pytest.mark.filterwarnings("ignore::yomiato.core.errors.YomiatoWarning")
@pytest.mark.parametrize(
    ("call", "count"),
    [
        *[("doTrackerSetup", 1), ("doDriftCorrect", 2), ("startRecording", 2), ("sendMessage", 17)],
        *[("isRecording", 2), ("stopRecording", 2), ("closeDataFile", 1), ("receiveDataFile", 1)],
    ],
)
def test_session_resumes_and_fetches_all_files_after_lost_link(study, call, count):
    def drop_connection(_):
        host.is_connected &= host.calls.count(call) < count

    host = FakeHost(before_call=drop_connection)
    with pytest.raises(TrackerError, match="link to the tracker was lost"):
        run_fake_session(study, host=host)
    host.before_call = None
    record = run_fake_session(study, host=host)
    assert record.is_finished and len(record.screens) == 4 and not record.pending_recordings
    assert len(get_interrupted_steps(record)) == (call in {"sendMessage", "isRecording", "stopRecording"})


@pytest.mark.parametrize("failure", ["error", "cancelled", "short"])
def test_run_retries_failed_transfer_without_window(study, cli, failure):
    with pytest.raises(TrackerError, match="stays on the Host PC"):
        run_fake_session(study, host=(host := FakeHost(transfer_failures=[failure])))
    record = read_session_record(study, "eye")
    assert record.is_finished and record.pending_recordings and not list(record.directory.glob("*.edf"))
    with install_fake_pylink(host):
        cli("run", study.directory, "--participant", "P1", "--method", "eye")
    assert len(read_recording(record.directory / "P1.edf").trials) == 4


def test_transfer_rejects_another_participants_file(study):
    run_fake_session(study, host=(host := FakeHost(transfer_failures=[None, "other"])))
    with pytest.raises(TrackerError, match="not the recording"):
        run_fake_session(study, host=host, participant="P2")
    assert read_session_record(study, "eye", "P2").pending_recordings


def test_session_accepts_manual_copy_without_tracker(study):
    with pytest.raises(TrackerError):
        run_fake_session(study, host=(host := FakeHost(transfer_failures=["error"])))
    [(name, lines)] = host.files.items()
    (study.data_directory / "P1/eye" / name.lower()).write_text("\n".join([*lines, ""]))
    with install_fake_pylink(FakeHost(is_powered_on=False)):
        assert not run_session(study, "P1", "eye").pending_recordings


def test_transfer_warns_about_screens_missing_from_file(study):
    def drop_last_line(call):
        if call == "receiveDataFile":
            del next(iter(host.files.values()))[-1]

    with pytest.warns(YomiatoWarning, match="1 finished screens are not in"):
        run_fake_session(study, host=(host := FakeHost(before_call=drop_last_line)))
