"""A participant's two assessment journals.

The private journal has everything that was presented and typed. The public journal has only the data that may be
analyzed and exported.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from yomiato.core.journal import Entry, Journal, iter_entries, open_journal
from yomiato.participants.roster import Participant
from yomiato.study.study import Study

type NamedValues = dict[str, Any]
"""Responses by field name, or scores by column name."""


def get_private_directory(study: Study) -> Path:
    """Return the directory that holds every participant's private journal."""
    return study.private_directory / "participants"


def get_private_journal_path(study: Study, participant_id: str) -> Path:
    """Return the path of a participant's private journal."""
    return get_private_directory(study) / participant_id / "journal.jsonl"


def get_public_journal_path(study: Study, participant_id: str) -> Path:
    """Return the path of a participant's public journal."""
    return study.data_directory / participant_id / "assess" / "journal.jsonl"


def list_private_ids(study: Study) -> list[str]:
    """Return the ids that have a private journal, including imported writers who are not on the roster."""
    return sorted(path.parent.name for path in get_private_directory(study).glob("*/journal.jsonl"))


def open_private_journal(study: Study, participant: Participant) -> AbstractContextManager[Journal]:
    """Open a participant's private journal for appending."""
    return open_journal(get_private_journal_path(study, participant.id), sync=not participant.simulated)


def open_public_journal(study: Study, participant: Participant) -> AbstractContextManager[Journal]:
    """Open a participant's public journal for appending."""
    return open_journal(get_public_journal_path(study, participant.id), sync=not participant.simulated)


@dataclass(frozen=True)
class AssessmentRecord:
    """The entries of either journal. The properties apply to a public journal."""

    entries: Sequence[Entry]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the journal at `path`. A missing file gives an empty record."""
        return cls(list(iter_entries(path)))

    def get_entries(self, event: str, task: str | None = None) -> list[Entry]:
        """Return the entries of type `event`, for `task` or for every task."""
        return [
            entry for entry in self.entries if entry["event"] == event and task in {None, entry.get("task")}
        ]

    def get_last_entry(self, event: str, task: str) -> Entry:
        """Return the last entry of type `event` for `task`, or an empty dict."""
        return next(reversed(self.get_entries(event, task)), {})

    def merge_values(self, event: str, task: str | None = None) -> NamedValues:
        """Merge the `values` of the matching entries. A later value replaces an earlier one."""
        entries = self.get_entries(event, task)
        return {name: value for entry in entries for name, value in entry["values"].items()}

    @property
    def imported_tasks(self) -> set[str]:
        """The tests whose scores were imported. Imported answers, such as ages, do not replace the questionnaire."""
        return {entry["task"] for entry in self.get_entries("imported")} - {"questionnaire"}

    @property
    def score_entries(self) -> dict[str, Entry]:
        """The latest `scored` entry of each task whose scores were not imported."""
        imported_tasks = self.imported_tasks
        return {
            entry["task"]: entry
            for entry in self.get_entries("scored")
            if entry["task"] not in imported_tasks
        }

    @property
    def scores(self) -> NamedValues:
        """The current scores and public answers, by column name."""
        entries = self.score_entries.values()
        computed_scores = {name: value for entry in entries for name, value in entry["values"].items()}
        return computed_scores | self.merge_values("imported")

    @property
    def variables(self) -> NamedValues:
        """The lab's own variables, by name."""
        return self.merge_values("variables")
