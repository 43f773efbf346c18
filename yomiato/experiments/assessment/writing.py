"""Plan the writing tasks, and build a step for each task, document and round."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

from yomiato.core.errors import Location, YomiatoError, raise_errors
from yomiato.experiments.assessment.forms import AssessmentStep, get_assessment_messages
from yomiato.hardware.forms.protocols import FieldValues, Form, FormField, FormStatus
from yomiato.participants.writings import WritingKey, count_written_characters
from yomiato.stimuli.documents import Document
from yomiato.stimuli.items.sheet import read_documents
from yomiato.study.paradigms import METHODS
from yomiato.study.session_record import SessionRecord, get_journal_path
from yomiato.study.settings.assessment import WritingTaskSettings
from yomiato.study.study import Study


@dataclass(frozen=True)
class WritingAssignment:
    """One text that a participant is asked to write."""

    settings: WritingTaskSettings
    document: str
    round: int
    source_text: str
    """The text to summarize or retell. It is empty if `document` is not an item of the item sheet."""
    instructions: str

    @property
    def key(self) -> WritingKey:
        """Task, document and round."""
        return self.settings.task, self.document, self.round

    @property
    def step_name(self) -> str:
        """The step's key in the journal."""
        return "/".join(map(str, self.key))


class WritingPlanner:
    """Validates a study's writing tasks, and assigns them to participants."""

    def __init__(self, study: Study) -> None:
        self._study, self._tasks = study, study.settings.assess.writing
        self._documents_by_item: dict[str, list[Document]] = {}
        if any(task.kind != "explain" for task in self._tasks):
            documents, problems = read_documents(study)
            raise_errors(problems)
            for document in documents:
                self._documents_by_item.setdefault(document.item, []).append(document)
        for number, task in enumerate(self._tasks, 1):
            unknown_items = set(self._list_document_names(task)) - set(self._documents_by_item)
            if task.kind == "summary" and unknown_items:
                raise YomiatoError(
                    f'the item sheet has no item "{min(unknown_items)}". Under documents, list items of the sheet.',
                    "unknown-item",
                    Location(study.directory / "study.toml", setting=f"assess.writing.{number}"),
                )

    def list_assignments(self, participant_id: str) -> tuple[list[WritingAssignment], list[str]]:
        """Return the assignments that are available now, and the items that must first be read in a session.

        Summarizing a text before a session would change the participant's reading times on it.
        """
        finished_trials, pending_items = self._read_session_trials(participant_id)
        messages = get_assessment_messages(self._study)
        assignments: list[WritingAssignment] = []
        postponed_items = []
        for task in self._tasks:
            for name in self._list_document_names(task):
                versions = self._documents_by_item.get(name, []) if task.kind != "explain" else []
                read_versions = [document for document in versions if document.key in finished_trials]
                if versions and task.after_reading and (not read_versions or name in pending_items):
                    postponed_items.append(name)
                    continue
                source_text = (read_versions or versions)[0].text.string if versions else ""
                message_key = "retell_passage" if task.kind == "retell" and source_text else task.kind
                instructions = (task.instructions or messages[message_key]).replace("{document}", name)
                assignments += [
                    WritingAssignment(task, name, number, source_text, instructions)
                    for number in range(1, task.rounds + 1)
                ]
        return assignments, list(dict.fromkeys(postponed_items))

    def _list_document_names(self, task: WritingTaskSettings) -> list[str]:
        if task.documents:
            return [unicodedata.normalize("NFKC", name).strip() for name in task.documents]
        return [item for item, versions in self._documents_by_item.items() if versions[0].role == "item"]

    def _read_session_trials(self, participant_id: str) -> tuple[set[tuple[str, str]], set[str]]:
        """Return the trials of the participant's finished sessions, and the items of their unfinished ones."""
        paths = [get_journal_path(self._study, participant_id, method) for method in METHODS]
        records = [SessionRecord.from_path(path) for path in paths]
        sessions = [record for record in records if record.has_plan]
        return (
            {trial for session in sessions if session.is_finished for trial in session.plan.trials},
            {item for session in sessions if not session.is_finished for item, _ in session.plan.trials},
        )


def build_writing_step(assignment: WritingAssignment, messages: Mapping[str, str]) -> AssessmentStep:
    """Build the step for `assignment`. A story to retell is presented once, before its first round."""
    task = assignment.settings
    minimum, maximum = task.character_limits

    def validate_length(values: FieldValues) -> FormStatus:
        count = count_written_characters(values["text"])
        is_valid = max(minimum, 1) <= count <= (maximum or count)
        return FormStatus(messages["characters"].format(count=count), is_valid)

    heading, limits_text = messages["writing"], _format_limits(task, messages)
    if task.rounds > 1:
        heading += messages["round"].format(round=assignment.round, rounds=task.rounds)
    page, intro_pages = Form("writing", heading), []
    if task.kind == "retell" and assignment.source_text and assignment.round == 1:
        intro_pages.append(replace(page, text=messages["story"], passage=assignment.source_text))
    if task.minutes:
        intro_pages.append(replace(page, text=f"{limits_text}\n{messages['ready']}"))
    form = replace(
        page,
        text=f"{assignment.instructions}\n{limits_text}".strip(),
        passage="" if task.kind == "retell" else assignment.source_text,
        fields=[FormField("text", "", "text")],
        validate=validate_length,
        timeout_s=task.minutes * 60 if task.minutes else None,
        step_name=assignment.step_name,
    )
    journal_fields = {
        "task": task.task,
        "document": assignment.document,
        "round": assignment.round,
        "min_characters": minimum,
        "max_characters": maximum,
    }
    return AssessmentStep(form, intro_pages, journal_fields)


def _format_limits(task: WritingTaskSettings, messages: Mapping[str, str]) -> str:
    minimum, maximum = task.character_limits
    template = ""
    if minimum:
        template = messages["between" if maximum else "at_least"]
    elif maximum:
        template = messages["at_most"]
    if task.minutes:
        template += messages["minutes"]
    return template.format(min=minimum, max=maximum, minutes=task.minutes)
