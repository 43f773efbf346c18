"""Take the tracker through every stage of a session: graphics, set-up, recording, transfer and parsing."""

import math
from collections.abc import Iterator
from typing import Any

from yomiato.core.files import create_temporary_directory
from yomiato.core.messages import MessageCatalog
from yomiato.experiments.diagnostics.result import DiagnosticResult
from yomiato.experiments.session.presenter import MessagePresenter
from yomiato.experiments.session.recording_transfer import create_recording_name
from yomiato.hardware.eyelink.tracker import EyeLinkTracker, connect_tracker
from yomiato.hardware.factory import import_calibration_module
from yomiato.hardware.protocols import (
    Devices,
    DriftCheckRejectedError,
    RecordingAbortedError,
    ValidationResult,
)
from yomiato.recordings.eyelink.message_constants import SCREEN_END
from yomiato.recordings.read import read_recording
from yomiato.recordings.recording import Recording
from yomiato.study.study import Study

RECORDING_MS, PROMPT_TIMEOUT_MS = 1000, 15_000
TRIAL_ID = "doctor"
ROUNDING_DEG = 0.011
MESSAGES = MessageCatalog(
    {
        "ja": {
            "setup": "次に、EyeLink の設定画面が開きます。\n"
            "だれかが座れるときは、C でキャリブレーション、V でバリデーションをして、O（オー）で終えてください。\n"
            "だれもいないときは、すぐに O（オー）を押してください。\n{advance}キーを押すと進みます。",
            "recording": "記録を試しています。",
        },
        "en": {
            "setup": "The tracker's set-up opens next.\n"
            "If someone can sit at the tracker, calibrate with C, validate with V, and leave with O.\n"
            "Otherwise press O at once.\nPress {advance} to go on.",
            "recording": "Testing a recording.",
        },
    }
)


def check_connection(study: Study) -> Iterator[DiagnosticResult]:
    """Connect, and apply the settings."""
    with connect_tracker(study.lab) as tracker:
        properties = tracker.describe_device()
    message = f"{properties['version']} at {study.lab.tracker.address} accepts the settings."
    yield DiagnosticResult("tracker", "ok", message, details=properties)


def check_graphics(study: Study, devices: Devices) -> Iterator[DiagnosticResult]:
    """Build the calibration graphics, and draw their text and target. This needs no tracker."""
    graphics = import_calibration_module().CalibrationGraphics(
        None, devices.display, devices.keyboard, study.lab
    )
    try:
        graphics.setup_cal_display()
        graphics.exit_image_display()
        graphics.show_target(*_get_screen_centre(study))
    finally:
        graphics.hide_target()
    yield DiagnosticResult("graphics", "ok", "The calibration graphics are drawn.")


def check_recording(study: Study, devices: Devices) -> Iterator[DiagnosticResult]:
    """Run the set-up, record one trial, and read the transferred file. The local copy is then deleted."""
    presenter, name = MessagePresenter(study, devices), create_recording_name()
    presenter.show_timed_message(
        presenter.format_message("setup", MESSAGES), [presenter.keys.advance], PROMPT_TIMEOUT_MS
    )
    with (
        connect_tracker(study.lab) as tracker,
        import_calibration_module().open_calibration_graphics(
            tracker.link, devices.display, devices.keyboard, study.lab
        ) as tracker.calibration_display,
        create_temporary_directory(study.directory) as directory,
    ):
        tracker.open_file(name)
        validation = tracker.run_calibration()
        yield from _record_trial(study, tracker, presenter, is_validated=bool(validation))
        tracker.close_file()
        tracker.fetch_file(name, path := directory / f"{name}{tracker.file_suffix}")
        yield DiagnosticResult("transfer", "ok", f"{path.stat().st_size:,} bytes, as the tracker reported.")
        recording = read_recording(path, samples=True)
    yield check_file(recording)
    yield check_validation(validation, tracker.last_report, recording)


def _get_screen_centre(study: Study) -> tuple[int, int]:
    return study.lab.screen.width_px // 2, study.lab.screen.height_px // 2


def _record_trial(
    study: Study, tracker: EyeLinkTracker, presenter: MessagePresenter, is_validated: bool
) -> Iterator[DiagnosticResult]:
    tracker.message(f"TRIALID {TRIAL_ID}")
    try:
        # With nobody at the tracker, no drift check or gaze trigger can pass.
        has_passed = not is_validated or tracker.run_drift_check(*_get_screen_centre(study))
        tracker.start_recording()
    except (DriftCheckRejectedError, RecordingAbortedError):
        has_passed = False
        tracker.start_recording()
    if not has_passed:
        message = "Gaze was not accepted at the target. Calibrate again, and look at the target's centre."
        yield DiagnosticResult("target", "warning", message, "target-not-accepted")
    elif is_validated:
        yield DiagnosticResult("target", "ok", "Gaze was accepted at the target.")
    presenter.show_timed_message(presenter.format_message("recording", MESSAGES), [], RECORDING_MS)
    tracker.check_recording()
    has_gaze = tracker.get_gaze() is not None
    tracker.message(SCREEN_END)
    tracker.stop_recording()
    tracker.message("TRIAL_RESULT 0")
    if has_gaze:
        yield DiagnosticResult("gaze", "ok", "Gaze arrives over the link.")
    else:
        message = "No gaze arrived over the link. That is expected if nobody sits at the tracker."
        yield DiagnosticResult("gaze", "warning", message, "no-gaze")


def check_file(recording: Recording) -> DiagnosticResult:
    """Report whether `recording` has the test trial with its samples, and was parsed with no problem."""
    details: dict[str, Any] = {
        "blocks": recording.blocks[["eyes", "rate_hz", "complete"]].astype(str).to_dict("records"),
        "sample_count": len(recording.samples),
        "fixation_count": len(recording.fixations),
        "problems": [problem.code for problem in recording.problems],
    }
    finished_ids = set(recording.trials.loc[recording.trials["result"].notna(), "trial_id"])
    if TRIAL_ID not in finished_ids or recording.samples.empty:
        message = "The file lacks the test trial or its samples. Check the data options on the Host PC."
        return DiagnosticResult("recording", "error", message, "incomplete-recording", details)
    message = f"{len(recording.samples):,} samples at {recording.blocks['rate_hz'].iloc[-1]:g} Hz."
    if recording.problems:
        message += " ".join(["", *(problem.message for problem in recording.problems)])
        return DiagnosticResult("recording", "warning", message, "recording-problem", details)
    return DiagnosticResult("recording", "ok", message, details=details)


def check_validation(
    validation: ValidationResult | None, report: str, recording: Recording
) -> DiagnosticResult:
    """Compare the mean error that a session takes from the tracker's `report` with the one in `recording`."""
    stored = recording.validations.dropna(subset="mean_error_deg")
    # A later calibration replaces the report, and invalidates the validation.
    stored = stored[~(stored["time_ms"] < recording.calibrations["time_ms"].max())].drop_duplicates(
        "eye", keep="last"
    )
    details = {"report": report, "file": stored.drop(columns="time_ms").astype(str).to_dict("records")}
    if not validation and stored.empty:
        message = "No validation was completed, so its report was not checked."
        return DiagnosticResult("validation", "warning", message, "no-validation", details)
    if validation and any(
        math.isclose(validation.mean_error_deg, mean_deg, abs_tol=ROUNDING_DEG)
        for mean_deg in stored["mean_error_deg"]
    ):
        message = f"The mean error of {validation.mean_error_deg:.2f} degrees equals the file's."
        return DiagnosticResult("validation", "ok", message, details=details)
    message = (
        f'The report "{report}" does not give the file\'s mean error of {stored["mean_error_deg"].tolist()}. '
        "Judge validations on the Host PC, and send us the diagnostics file."
    )
    return DiagnosticResult("validation", "error", message, "unknown-validation-format", details)
