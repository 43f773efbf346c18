"""Summarize each participant's sessions and assessment tasks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from yomiato.core.errors import Problem, YomiatoError
from yomiato.participants.assessment_record import AssessmentRecord, get_public_journal_path
from yomiato.participants.roster import Participant, list_participant_ids, read_participant
from yomiato.study.data_verification import verify_participant_data
from yomiato.study.paradigms import EYE_TRACKING, METHODS, SELF_PACED, MethodName
from yomiato.study.session_record import SessionRecord, get_journal_path
from yomiato.study.settings.assessment import ASSESSMENT_TASKS
from yomiato.study.study import Study

STATE_LABELS = {
    "stopped": "stopped at trial {trial} of {trials}",
    "unfetched": "read, but a recording is still on the tracker",
    "finished": "finished",
    "damaged": "damaged",
}
"""Templates by `SessionProgress.state`. Their fields are attributes of `SessionProgress`."""


@dataclass(frozen=True)
class SessionProgress:
    """The state of one session. A damaged session has no other values."""

    state: Literal["stopped", "unfetched", "finished", "damaged"]
    trial: int = 0
    """The number of the last trial that was started."""
    trials: int = 0
    """The number of trials in the plan."""
    list: int | None = None
    interrupted_count: int = 0
    """The number of screens and questions that were presented more than once."""
    date: str = ""
    """The date of the last entry."""
    computers: Sequence[str] = ()
    """The names of the computers that ran the session. They can be personal, so they are never shared."""

    def __str__(self) -> str:
        label = STATE_LABELS[self.state].format(**vars(self))
        if self.state == "damaged":
            return label
        details = [f"list {self.list}", self.date]
        if self.interrupted_count:
            details.append(f"{self.interrupted_count} interrupted")
        return f"{label} ({', '.join(filter(None, details))})"


@dataclass(frozen=True)
class ParticipantStatus:
    """One participant's progress through the study."""

    participant: Participant
    sessions: dict[MethodName, SessionProgress] = field(default_factory=dict)
    tasks: Sequence[str] = ()
    """The completed tasks of `yomiato assess`."""
    problems: list[Problem] = field(default_factory=list)
    """The problems of the participant's files. Recordings are not hashed."""


def read_participant_statuses(study: Study) -> list[ParticipantStatus]:
    """Return every participant's status. A damaged journal becomes a problem, and does not hide the others."""
    return [_read_participant_status(study, participant_id) for participant_id in list_participant_ids(study)]


def _read_participant_status(study: Study, participant_id: str) -> ParticipantStatus:
    default_participant = Participant(participant_id, simulated=False)
    problems = verify_participant_data(study.data_directory / participant_id)
    try:
        assessment = AssessmentRecord.read(get_public_journal_path(study, participant_id))
        tasks = [
            task
            for task in ASSESSMENT_TASKS
            if task in assessment.score_entries or task in assessment.imported_tasks
        ]
        status = ParticipantStatus(
            read_participant(study, participant_id) or default_participant, tasks=tasks, problems=problems
        )
    except YomiatoError:
        status = ParticipantStatus(default_participant, problems=problems)
    for method in METHODS:
        try:
            record = SessionRecord.from_path(get_journal_path(study, participant_id, method))
        except YomiatoError:
            status.sessions[method] = SessionProgress("damaged")
            continue
        if record.has_plan:
            status.sessions[method] = _compute_progress(record)
        elif record.directory.exists():
            status.sessions[method] = SessionProgress("damaged")
    return status


def _compute_progress(record: SessionRecord) -> SessionProgress:
    started_documents = {entry["step"].rpartition("_")[0] for entry in record.get_entries("started")}
    return SessionProgress(
        state="stopped"
        if not record.is_finished
        else "unfetched"
        if record.pending_recordings
        else "finished",
        trial=max(len(started_documents), 1),
        trials=len(record.plan.trials),
        list=record.plan.list,
        interrupted_count=sum(count > 1 for count in record.attempt_counts.values()),
        date=next(entry["at"][:10] for entry in reversed(record.entries) if "at" in entry),
        computers=sorted({entry["computer"] for entry in record.get_entries("run") if entry.get("computer")}),
    )


def format_status_table(statuses: Sequence[ParticipantStatus]) -> str:
    """Return a line for each participant, then each method's number of finished sessions by list."""
    if not statuses:
        return "No participants yet."
    used_methods = {
        EYE_TRACKING.name,
        SELF_PACED.name,
        *(name for status in statuses for name in status.sessions),
    }
    methods = [method for method in METHODS if method in used_methods]
    rows = [["participant", "consent", *methods, "assessed", ""]]
    rows += [_format_row(status, methods) for status in statuses]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    for method in METHODS:
        sessions = (status.sessions.get(method) for status in statuses if not status.participant.excluded)
        list_counts = Counter(
            session.list or 0 for session in sessions if session and session.state == "finished"
        )
        if list_counts:
            details = ", ".join(f"list {number}: {list_counts[number]}" for number in sorted(list_counts))
            lines.append(f"{method}: {list_counts.total()} finished and not excluded ({details})")
    computer_counts = Counter(
        computer
        for status in statuses
        for session in status.sessions.values()
        for computer in session.computers
    )
    if len(computer_counts) > 1:
        counts = ", ".join(f"{computer}: {count}" for computer, count in sorted(computer_counts.items()))
        lines.append(f"Sessions by computer: {counts}")
    return "\n".join(lines)


def _format_row(status: ParticipantStatus, methods: Sequence[MethodName]) -> list[str]:
    participant = status.participant
    flags = {"simulated": participant.simulated, "excluded": participant.excluded}
    return [
        participant.id,
        "yes" if participant.consented else "-",
        *(str(status.sessions.get(method, "-")) for method in methods),
        ", ".join(status.tasks) or "-",
        " ".join(name for name, is_set in flags.items() if is_set),
    ]
