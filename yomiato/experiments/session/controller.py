"""Open, begin and resume one session, independently of the player that presents its steps.

The controller never waits for the participant: its generators are suspended at each step. It keeps no global
state, so one process can hold many sessions.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cached_property

from yomiato import __version__
from yomiato.core.errors import Location, YomiatoError, raise_errors
from yomiato.core.journal import Journal, open_journal
from yomiato.experiments.design.counterbalancing import count_lists
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.paradigms.base import load_paradigm_class
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.planning import assign_list, create_plan
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.experiments.session.recording_transfer import accept_manual_copies, require_tracker
from yomiato.experiments.session.translation import check_message_file
from yomiato.experiments.session.trial_loop import TrialLoop, TrialWrapper
from yomiato.hardware.gaze_publisher import GazePublisher
from yomiato.hardware.protocols import Apparatus
from yomiato.hardware.steps import Steps
from yomiato.participants.roster import Participant, describe_origin, enrol_participant, validate_enrolment
from yomiato.stimuli.build import Build, load_build
from yomiato.study.paradigms import PARADIGMS, MethodName, get_paradigm
from yomiato.study.session_record import SessionPlan, SessionRecord, get_journal_path
from yomiato.study.study import Study

JOURNALED_SECTIONS = {
    "order",
    "session",
    "questions",
    *(spec.settings_section for spec in PARADIGMS.values()),
}
"""The sections of study.toml that each `run` entry stores."""


class SessionController:
    """One participant's session in one method. Create it with `open_session`.

    Play `start_run` to its end, then `generate_steps`.
    """

    def __init__(
        self,
        study: Study,
        participant: str,
        method: MethodName,
        simulated: bool,
        build: Build | None,
        list_number: int | None,
        stack: ExitStack,
    ) -> None:
        self.spec = get_paradigm(method)
        self._study, self._simulated, self._current_build, self._stack = study, simulated, build, stack
        self._list_number = list_number
        self._participant_id = validate_enrolment(study, participant, simulated=simulated)
        self._journal_path = get_journal_path(study, self._participant_id, method)
        self.record = SessionRecord(self._journal_path.parent, [])
        if self._journal_path.exists():
            self.record = SessionRecord.from_journal(self.journal)
            self._reject_completed_session()
            accept_manual_copies(self.journal)

    @cached_property
    def journal(self) -> Journal:
        """The locked journal. The first access creates it if it does not exist."""
        return self._stack.enter_context(open_journal(self._journal_path, sync=not self._simulated))

    @cached_property
    def build(self) -> Build:
        """The build named by the session's plan or, for a new session, the build of the current items."""
        if not self.record.has_plan:
            return self._current_build or prepare_build(self._study)
        if self._current_build and self._current_build.fingerprint == self.record.plan.build:
            return self._current_build
        return load_build(self._study, self.record.plan.build)

    @cached_property
    def _messages(self) -> MessageRenderer:
        return MessageRenderer(self._study)

    def validate_assignment(self) -> None:
        """Raise `YomiatoError` if the participant cannot have this method now, or the requested list."""
        if not self.record.has_plan or self._list_number is not None:
            arguments = self._participant_id, self.spec.name, self._list_number
            assign_list(self._study, self.build, *arguments, simulated=self._simulated)

    def start_run(self, apparatus: Apparatus) -> Steps[None]:
        """Yield the key check, then enrol the participant and journal the `plan`, if new, and the `run`.

        Nothing is written for a new participant until the build, the devices and the keys are known to work.
        """
        study, build, messages = self._study, self.build, self._messages
        paradigm_class = load_paradigm_class(self.spec)
        raise_errors([*check_message_file(study, messages), *paradigm_class.check_build(build, messages)])
        tracker = require_tracker(apparatus.tracker) if self.spec.records_gaze else None
        # A Japanese input method can intercept a key, which must be detected before the first trial.
        for _, key in messages.keys:
            yield messages.build_step(
                messages.format_message("try_key", key=messages.get_key_label(key)), [key]
            )
        participant = enrol_participant(study, self._participant_id, simulated=self._simulated)
        if not self.record.has_plan:
            self.record = SessionRecord.from_journal(self.journal)
            if self.record.has_plan:
                raise YomiatoError(
                    "another run has just begun this session. Use another participant id.",
                    "session-begun-elsewhere",
                    Location(self._journal_path),
                )
            plan = self._create_plan(participant)
            self.journal.append("plan", **asdict(plan))
        self.journal.append(
            "run",
            yomiato=__version__,
            **describe_origin(participant),
            seed=study.settings.seed,
            lab=study.lab.model_dump(),
            settings=study.settings.model_dump(include=JOURNALED_SECTIONS),
            lists=count_lists(build.documents, study.settings.order),
            **apparatus.describe_devices(),
            tracker=tracker.describe_device() if tracker else None,
        )

    def generate_steps(
        self,
        apparatus: Apparatus,
        wrap_trial: TrialWrapper | None = None,
        gaze_publisher: GazePublisher | None = None,
    ) -> Steps[None]:
        """Return the generator of the instructions and all unfinished trials."""
        context = RunContext(self._study, self.build, self.journal, self._messages, apparatus, gaze_publisher)
        return TrialLoop(context, wrap_trial).generate_steps()

    def _create_plan(self, participant: Participant) -> SessionPlan:
        return create_plan(self._study, self.build, participant, self.spec.name, self._list_number)

    def _reject_completed_session(self) -> None:
        if self.record.is_finished and not self.record.pending_recordings:
            raise YomiatoError(
                f"participant {self.record.plan.participant} has already finished this session. "
                "Give a new participant a new id.",
                "session-finished",
                Location(self.record.directory),
            )


@contextmanager
def open_session(
    study: Study,
    participant: str,
    method: MethodName,
    *,
    simulated: bool = False,
    build: Build | None = None,
    list_number: int | None = None,
) -> Iterator[SessionController]:
    """Validate `participant` and `method`, and lock the session's journal, if it exists, until the context exits.

    `build` is the study's current build, if the caller already has it. `list_number` overrides the automatic
    assignment. Raise `YomiatoError` if the session is finished and has no pending recording, or if another
    process has locked it.
    """
    with ExitStack() as stack:
        yield SessionController(study, participant, method, simulated, build, list_number, stack)
