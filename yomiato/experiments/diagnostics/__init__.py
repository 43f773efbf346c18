"""Check that this computer can run a study. A failed check reports the measured value and the fix."""

from collections.abc import Iterator

from yomiato.experiments.diagnostics import computer, eye_tracker
from yomiato.experiments.diagnostics.report_file import write_diagnostics_file
from yomiato.experiments.diagnostics.result import DiagnosticResult, report_failure
from yomiato.experiments.session.assistant_messages import get_explanation
from yomiato.hardware.factory import open_devices
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.study.study import Study


def run_diagnostics(study: Study, *, tracker: bool) -> Iterator[DiagnosticResult]:
    """Yield the result of each check, and write them to the diagnostics file.

    The tracker is used only if `tracker` is True. A failed check prevents only the checks that depend on it.
    """
    results: list[DiagnosticResult] = []
    for result in _run_checks(study, tracker):
        results.append(result)
        yield _add_explanation(result, study)
    for result in report_failure("file", _write_file(study, results)):
        yield _add_explanation(result, study)


def _add_explanation(result: DiagnosticResult, study: Study) -> DiagnosticResult:
    explanation = result.code and get_explanation(result.code, study.settings.language)
    return result._replace(message=f"{result.message}\n{explanation}") if explanation else result


def _write_file(study: Study, results: list[DiagnosticResult]) -> Iterator[DiagnosticResult]:
    path = write_diagnostics_file(study, results)
    yield DiagnosticResult("file", "ok", f"{path} has these results, and no personal data.")


def _run_checks(study: Study, uses_tracker: bool) -> Iterator[DiagnosticResult]:
    yield from report_failure("study", computer.check_build(study))
    yield from report_failure("font", computer.check_font(study))
    yield from report_failure("disk", computer.check_disk(study))
    is_connected = False
    if uses_tracker:
        for result in report_failure("tracker", eye_tracker.check_connection(study)):
            is_connected = result.status == "ok"
            yield result
    try:
        yield from report_failure("screen", _run_window_checks(study, uses_tracker, is_connected))
    except SessionStoppedError:
        yield DiagnosticResult("screen", "error", "Stopped before all checks had run.", "checks-stopped")


def _run_window_checks(study: Study, uses_tracker: bool, is_connected: bool) -> Iterator[DiagnosticResult]:
    with open_devices(study, with_tracker=False) as devices:
        yield from computer.check_devices(study, devices)
        if uses_tracker:
            for result in report_failure("graphics", eye_tracker.check_graphics(study, devices)):
                yield result
                if is_connected and result.status == "ok":
                    yield from report_failure("recording", eye_tracker.check_recording(study, devices))
