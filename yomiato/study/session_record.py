"""Read a session's plan and progress from its journal. docs/reference/formats.md defines the entries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.journal import Entry, Journal, iter_entries
from yomiato.study.paradigms import METHODS, MethodName, ParadigmSpec, get_paradigm
from yomiato.study.study import Study

BUILTIN_EVENTS = {
    *["plan", "run", "started", "unseen", "screen_finished", "question_finished", "finished", "torn"],
    *["recording_opened", "recording_fetched", "calibrated", "calibration_accepted", "browser"],
}
"""The events that yomiato writes to a session's journal. Any other entry is the data of an `around_trial` hook."""


@dataclass(frozen=True)
class SessionPlan:
    """The trials of a session, fixed before it starts. The field names are the keys of the `plan` entry."""

    participant: str
    method: MethodName
    simulated: bool
    build: str
    """The build's fingerprint."""
    list: int
    layer: str
    """The layer whose units are the self-paced windows."""
    trials: Sequence[tuple[str, str]]
    """Item and condition, in presentation order."""

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        """Convert a journal's `plan` entry."""
        values = {field.name: entry[field.name] for field in fields(cls)}
        values["trials"] = tuple(map(tuple, entry["trials"]))
        return cls(**values)

    @property
    def paradigm(self) -> ParadigmSpec:
        """The paradigm named by `method`."""
        return get_paradigm(self.method)


@dataclass(frozen=True)
class SessionRecord:
    """A read-only view of one session's journal entries."""

    directory: Path
    """The directory that holds the journal and the recordings."""
    entries: Sequence[Entry]

    @classmethod
    def from_journal(cls, journal: Journal) -> Self:
        """Return a view that also includes the entries appended to `journal` later."""
        return cls(journal.path.parent, journal.entries)

    @classmethod
    def from_path(cls, journal_path: Path) -> Self:
        """Read the journal at `journal_path`. A missing file gives a record with no entries."""
        return cls(journal_path.parent, list(iter_entries(journal_path)))

    def get_entries(self, event: str) -> list[Entry]:
        """Return the entries of type `event`, oldest first."""
        return [entry for entry in self.entries if entry["event"] == event]

    @property
    def has_plan(self) -> bool:
        """Whether the session has begun."""
        return any(entry["event"] == "plan" for entry in self.entries)

    @cached_property
    def plan(self) -> SessionPlan:
        """The session's plan. Requires `has_plan`."""
        return SessionPlan.from_entry(self.get_entries("plan")[0])

    @property
    def paradigm(self) -> ParadigmSpec:
        """The session's paradigm. Requires `has_plan`."""
        return self.plan.paradigm

    @property
    def is_finished(self) -> bool:
        """Whether all trials are finished. Recordings may still be pending."""
        return bool(self.get_entries("finished"))

    @property
    def screens(self) -> list[Entry]:
        """The entries of the screens that were read to the end."""
        return self.get_entries("screen_finished")

    @property
    def answers(self) -> list[Entry]:
        """The entries of the questions that were answered or timed out."""
        return self.get_entries("question_finished")

    @property
    def stopped_trials(self) -> set[int]:
        """The numbers of the trials that a screen ended early. Their other screens and questions are skipped."""
        return {entry["trial"] for entry in self.screens if entry.get("ends_trial")}

    @property
    def attempt_counts(self) -> Counter[str]:
        """The number of times that each screen and question was, or may have been, presented, by step name."""
        started_counts, unseen_counts = (
            Counter(entry["step"] for entry in self.get_entries(event)) for event in ["started", "unseen"]
        )
        return started_counts - unseen_counts

    @property
    def recordings(self) -> dict[str, Path]:
        """The paths of the fetched recordings, by their names on the Host PC."""
        return {
            entry["name"]: self.directory / Path(entry["file"]).name
            for entry in self.get_entries("recording_fetched")
        }

    @property
    def pending_recordings(self) -> list[str]:
        """The names of the recordings that hold finished screens and have not been fetched."""
        names = dict.fromkeys(screen["recording"] for screen in self.screens if "recording" in screen)
        return [name for name in names if name not in self.recordings]


def get_journal_path(study: Study, participant: str, method: MethodName) -> Path:
    """Return the path of a session's journal, which need not exist."""
    return study.data_directory / participant / method / "journal.jsonl"


def _list_journal_paths(study: Study, method: MethodName | None) -> list[Path]:
    methods = METHODS if method is None else [method]
    return sorted(path for name in methods for path in study.data_directory.glob(f"*/{name}/journal.jsonl"))


def read_plans(study: Study, method: MethodName | None = None) -> list[SessionPlan]:
    """Return the plan of every session, oldest first. Each journal is read only as far as its plan."""
    plan_entries = (
        next((entry for entry in iter_entries(path) if entry["event"] == "plan"), None)
        for path in _list_journal_paths(study, method)
    )
    sorted_entries = sorted(filter(None, plan_entries), key=lambda entry: datetime.fromisoformat(entry["at"]))
    return [SessionPlan.from_entry(entry) for entry in sorted_entries]


def read_sessions(study: Study, method: MethodName | None = None) -> list[SessionRecord]:
    """Return the record of every session that has begun, sorted by participant.

    Raise `YomiatoError` if a participant's directory was renamed, or if simulated and real sessions are mixed.
    """
    records = [SessionRecord.from_path(path) for path in _list_journal_paths(study, method)]
    records = [record for record in records if record.has_plan]
    for record in records:
        if record.plan.participant != record.directory.parent.name:
            raise YomiatoError(
                f"this is the session of participant {record.plan.participant}. "
                "Rename its directory to that id or, if it is a copy, move it out of the study.",
                "renamed-session",
                Location(record.directory),
            )
    participant_by_simulated = {record.plan.simulated: record.plan.participant for record in records}
    if len(participant_by_simulated) > 1:
        raise YomiatoError(
            f"participant {participant_by_simulated[True]} is simulated and {participant_by_simulated[False]} "
            "is real. They are never pooled. Move the simulated participants' directories out of the study.",
            "simulated-and-real",
            Location(study.data_directory),
        )
    return records
