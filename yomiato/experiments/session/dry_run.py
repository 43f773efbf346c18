"""Rehearse a session with the mouse as gaze, in a temporary data directory."""

import tempfile
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, override

from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.session.preflight import validate_presentation
from yomiato.experiments.session.presenter import MessagePresenter
from yomiato.experiments.session.runner import TrialHook, run_session
from yomiato.hardware.factory import open_devices
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.study.paradigms import MethodName, get_paradigm
from yomiato.study.study import Study


@dataclass(frozen=True)
class _RehearsalStudy(Study):
    temporary_directory: Path

    @property
    @override
    def data_directory(self) -> Path:
        return self.temporary_directory


def rehearse(
    study: Study,
    method: MethodName,
    *,
    list_number: int | None = None,
    window: Any = None,
    around_trial: TrialHook = nullcontext,
    watch: bool = False,
) -> None:
    """Present one list, to its end or until Escape, without storing data or using an id or a list.

    Parameters
    ----------
    study
        The result of `load_study`.
    method
        ``"eye"``, ``"self-paced"`` or ``"maze"``. With ``"eye"``, the mouse replaces the tracker.
    list_number
        The list to present, from 1. By default, it is the first that can begin with `method`.
    window
        A PsychoPy window, as in `run_session`.
    around_trial
        A hook, as in `run_session`. ``trial.devices.tracker`` has no `link`.
    watch
        Whether to draw the mouse position over the text on a second monitor.

    Raises
    ------
    YomiatoError
        If the method, the study or a device is invalid.
    """
    spec = get_paradigm(method)
    build = prepare_build(study)
    validate_presentation(study, build, spec)
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        open_devices(study, with_tracker=False, window=window) as lab_devices,
    ):
        from yomiato.hardware.psychopy.mouse_tracker import MouseTracker

        display: Any = lab_devices.display
        tracker = MouseTracker(display, lab_devices.keyboard, study.lab.font) if spec.records_gaze else None
        devices = replace(lab_devices, tracker=tracker, simulated=True)
        rehearsal_study = _RehearsalStudy(
            study.directory, study.settings, study.lab, Path(temporary_directory)
        )
        presenter = MessagePresenter(study, devices)
        with suppress(SessionStoppedError):
            presenter.show_message(presenter.format_message("mouse_rehearsal" if tracker else "rehearsal"))
            run_session(
                rehearsal_study,
                "rehearsal",
                method,
                list_number=list_number,
                devices=devices,
                build=build,
                around_trial=around_trial,
                watch=watch,
            )
