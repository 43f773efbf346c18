"""Run a session in the lab, on a PsychoPy window and, if the paradigm records gaze, an eye tracker."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from typing import Any

from yomiato.core.errors import YomiatoError
from yomiato.core.journal import Entry, Journal
from yomiato.experiments.session.controller import SessionController, open_session
from yomiato.experiments.session.preflight import validate_presentation
from yomiato.experiments.session.recording_transfer import fetch_recordings, require_tracker
from yomiato.hardware.eyelink.tracker import connect_tracker
from yomiato.hardware.factory import open_devices
from yomiato.hardware.gaze_publisher import open_gaze_publisher
from yomiato.hardware.player import DevicePlayer, play_steps
from yomiato.hardware.protocols import Devices
from yomiato.stimuli.build import Build
from yomiato.stimuli.documents import Document
from yomiato.study.paradigms import MethodName
from yomiato.study.session_record import BUILTIN_EVENTS, SessionRecord
from yomiato.study.study import Study


class TrialJournal:
    """A session's journal as a hook sees it. Each entry is marked with its trial."""

    def __init__(self, journal: Journal, trial_number: int) -> None:
        self._journal, self._trial_number = journal, trial_number
        self.path, self.entries = journal.path, journal.entries

    def append(self, event: str, **fields: Any) -> Entry:
        """Write an entry. Raise `YomiatoError` if it could be mistaken for one of yomiato's."""
        if event in BUILTIN_EVENTS or "version" in fields:
            name = f'event "{event}"' if event in BUILTIN_EVENTS else 'field "version"'
            raise YomiatoError(
                f"yomiato uses the {name} itself. Give the hook's another name.", "reserved-name"
            )
        return self._journal.append(event, **fields | {"hook_trial": self._trial_number})


@dataclass(frozen=True)
class Trial:
    """The argument of an `around_trial` hook.

    Attributes
    ----------
    number
        The trial's position in the session, from 1.
    document
        The text, with its `item`, `condition` and `role`.
    devices
        The open display, keyboard and tracker.
    journal
        The session's journal. ``journal.append(event, **fields)`` adds an entry, which becomes a row of
        the table `hook-events`. Use event names of your own.
    """

    number: int
    document: Document
    devices: Devices
    journal: TrialJournal


type TrialHook = Callable[[Trial], AbstractContextManager[object]]


def run_session(
    study: Study,
    participant: str,
    method: MethodName,
    *,
    list_number: int | None = None,
    window: Any = None,
    around_trial: TrialHook = nullcontext,
    watch: bool = False,
    devices: Devices | None = None,
    build: Build | None = None,
) -> SessionRecord:
    """Run a participant's session, or resume it at the first unfinished screen or question.

    Parameters
    ----------
    study
        The result of `load_study`.
    participant
        The participant's id, such as ``"P007"``.
    method
        ``"eye"``, ``"self-paced"`` or ``"maze"``.
    list_number
        The list to present, from 1. By default, it is the one with the fewest participants.
    window
        A PsychoPy window of the size in lab.toml. It is left open, with its original colour and units. By default,
        a full-screen window is opened and closed.
    around_trial
        A function that takes a `Trial` and returns a context manager, which is entered before the trial's first
        screen and exited after its last question. A resumed trial calls it again.
    watch
        Whether to draw the gaze over the text on a second monitor.
    devices
        Open devices to use in place of the lab's. `window` is then ignored.
    build
        The study's current build, if it is already prepared.

    Returns
    -------
    SessionRecord
        The finished session's directory and journal entries.

    Raises
    ------
    YomiatoError
        If the id, the study or a device is invalid, if the session is already finished or running, or if it is
        stopped with Escape. All finished screens and answers are saved, and the same call resumes the session.

    Examples
    --------
    >>> study = yomiato.load_study("relatives")
    >>> yomiato.run_session(study, "P007", "self-paced")
    """
    simulated = bool(devices and devices.simulated)
    with open_session(
        study, participant, method, simulated=simulated, build=build, list_number=list_number
    ) as session:
        if session.record.is_finished:
            _fetch_pending_recordings(study, session, devices)
            return session.record
        session.validate_assignment()
        if devices:
            _play_session(session, devices, around_trial, watch)
        else:
            validate_presentation(study, session.build, session.spec)
            with open_devices(study, with_tracker=session.spec.records_gaze, window=window) as lab_devices:
                _play_session(session, lab_devices, around_trial, watch)
        return session.record


def _play_session(session: SessionController, devices: Devices, around_trial: TrialHook, watch: bool) -> None:
    def wrap_trial(number: int, document: Document) -> AbstractContextManager[object]:
        return around_trial(Trial(number, document, devices, TrialJournal(session.journal, number)))

    player = DevicePlayer(devices)
    play_steps(session.start_run(player), player)
    with ExitStack() as stack:
        gaze_publisher = None
        if watch and session.spec.records_gaze:
            window_origin = session.record.get_entries("run")[-1]["display"].get("origin_px", [])
            gaze_publisher = stack.enter_context(open_gaze_publisher(window_origin))
        play_steps(session.generate_steps(player, wrap_trial, gaze_publisher), player)


def _fetch_pending_recordings(study: Study, session: SessionController, devices: Devices | None) -> None:
    """Complete a session whose trials are finished. This needs no window."""
    if session.record.pending_recordings:
        with nullcontext(devices.tracker) if devices else connect_tracker(study.lab) as tracker:
            fetch_recordings(session.journal, require_tracker(tracker))
