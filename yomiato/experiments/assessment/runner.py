"""Run the assessment tasks for one participant, real or simulated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from yomiato.core.errors import Location, Problem, YomiatoError, get_problems, raise_errors
from yomiato.core.journal import Journal
from yomiato.experiments.assessment.forms import (
    AssessmentStep,
    get_assessment_messages,
    iter_questionnaire_steps,
    iter_test_steps,
)
from yomiato.experiments.assessment.writing import WritingPlanner, build_writing_step
from yomiato.hardware.forms.protocols import Form, FormPresenter, FormResponse
from yomiato.hardware.protocols import SessionStoppedError
from yomiato.participants.assessment_record import (
    AssessmentRecord,
    NamedValues,
    get_public_journal_path,
    open_private_journal,
)
from yomiato.participants.profile import get_custom_question_dtypes
from yomiato.participants.roster import Participant, enrol_participant, read_participant, validate_enrolment
from yomiato.participants.scoring import AssessmentScorer
from yomiato.participants.writings import index_writings
from yomiato.study.settings.assessment import ASSESSMENT_TASKS
from yomiato.study.study import Study


class AssessmentBattery:
    """A study's tasks, loaded and validated, so that no error in a file appears while a participant waits.

    `tasks` defaults to the setting `assess.tasks`. `demo_items` allows the demo items for a test with no item file.
    """

    def __init__(self, study: Study, tasks: Sequence[str] = (), *, demo_items: bool = False) -> None:
        settings = study.settings.assess
        self.study, self.scorer = study, AssessmentScorer(study)
        self.tasks = list(dict.fromkeys(tasks or settings.tasks))
        self.is_demo_by_test: dict[str, bool] = {}
        problems: list[Problem] = []
        for task in self.tasks:
            try:
                self._load_task(task, demo_items or settings.demo_items)
            except YomiatoError as error:
                problems += get_problems(error)
        raise_errors(problems)

    def get_test_plan(self, record: AssessmentRecord, task: str) -> NamedValues:
        """Return the `plan` entry's fields. A test that `record` has started keeps its items if their file changes."""
        if record.get_entries("started", task):
            return record.get_last_entry("plan", task)
        is_demo = self.is_demo_by_test[task]
        return {
            "demo": is_demo,
            "unvalidated": self.scorer.is_unvalidated(task, is_demo),
            "items": self.scorer.load_items(task, is_demo),
        }

    def _load_task(self, task: str, allow_demo: bool) -> None:
        if task not in ASSESSMENT_TASKS:
            message = f'"{task}" is not a task. Choose from {", ".join(ASSESSMENT_TASKS)}.'
            raise YomiatoError(message, "unknown-task", Location(name="tasks"))
        if task == "questionnaire":
            get_custom_question_dtypes(self.study)
        elif task == "writing":
            self.writing_planner = WritingPlanner(self.study)
        else:
            self.is_demo_by_test[task] = is_demo = not self.scorer.has_item_file(task)
            if is_demo and not allow_demo:
                raise YomiatoError(
                    f"no {task}.xlsx or {task}.csv here. Save your lab's items here, or remove {task} from "
                    "assess.tasks in study.toml. To try the unvalidated demo items, add --demo-items.",
                    "missing-test-items",
                    Location(self.study.private_directory),
                )
            self.scorer.load_items(task, is_demo)


@dataclass
class AssessmentResult:
    """The outcome of one call of `run_assessment`."""

    participant_id: str
    finished_tasks: list[str] = field(default_factory=list)
    postponed_items: list[str] = field(default_factory=list)
    """The items whose writing tasks become available once a session has presented them."""


def run_assessment(battery: AssessmentBattery, raw_id: str, presenter: FormPresenter) -> AssessmentResult:
    """Present the tasks that the participant has not finished, resuming where they stopped."""
    study, messages = battery.study, get_assessment_messages(battery.study)
    participant_id = validate_enrolment(study, raw_id, simulated=presenter.simulated)
    # This page lets the experimenter notice a mistyped id and stop before it is enrolled.
    if is_new := not read_participant(study, participant_id):
        heading = messages["new_participant"].format(participant=participant_id)
        _present_page(presenter, Form("", heading, messages["begin"]))
    participant = enrol_participant(study, participant_id, simulated=presenter.simulated)
    with open_private_journal(study, participant) as journal:
        return _AssessmentRunner(battery, participant, presenter, journal, is_greeted=is_new).run()


def run_assessment_in_window(
    study: Study, raw_id: str, tasks: Sequence[str] = (), *, demo_items: bool = False
) -> AssessmentResult:
    """Assess a real participant in a window on the lab's monitor."""
    battery = AssessmentBattery(study, tasks, demo_items=demo_items)
    from yomiato.hardware.forms.qt_presenter import QtFormPresenter

    presenter = QtFormPresenter(get_assessment_messages(study), study.lab.screen.number)
    try:
        return run_assessment(battery, raw_id, presenter)
    finally:
        presenter.close()


class _AssessmentRunner:
    """Presents the unfinished steps to one participant, and writes their private journal."""

    def __init__(
        self,
        battery: AssessmentBattery,
        participant: Participant,
        presenter: FormPresenter,
        journal: Journal,
        is_greeted: bool,
    ) -> None:
        self.battery, self.participant, self.presenter, self.journal = (
            battery,
            participant,
            presenter,
            journal,
        )
        self.study, self.messages = battery.study, get_assessment_messages(battery.study)
        self.record, self.result = AssessmentRecord(journal.entries), AssessmentResult(participant.id)
        self.is_greeted = is_greeted

    def run(self) -> AssessmentResult:
        public_record = AssessmentRecord.read(get_public_journal_path(self.study, self.participant.id))
        for task in self.battery.tasks:
            if task == "writing":
                self._run_writing_tasks()
            elif task not in public_record.imported_tasks and not public_record.get_entries("scored", task):
                self._run_task(task)
        if self.is_greeted:
            self.presenter.present_form(Form("", "", self.messages["end"]), FormResponse(), lambda _: None)
        return self.result

    def _run_task(self, task: str) -> None:
        if not self.record.get_entries("finished", task):
            answered_steps = {entry["step"] for entry in self.record.get_entries("answered", task)}
            for step in self._prepare_steps(task):
                if step.name not in answered_steps:
                    self.journal.append("answered", task=task, step=step.name, **self._run_step(task, step))
            self.journal.append("finished", task=task)
        self.battery.scorer.publish_scores(self.participant, self.record, task)
        self.result.finished_tasks.append(task)

    def _prepare_steps(self, task: str) -> Iterable[AssessmentStep]:
        if task == "questionnaire":
            return iter_questionnaire_steps(self.study)
        plan = self.battery.get_test_plan(self.record, task)
        if not self.record.get_entries("started", task):
            self.journal.append("plan", task=task, **plan)
        return iter_test_steps(self.study, task, plan["items"], plan["unvalidated"])

    def _run_writing_tasks(self) -> None:
        assignments, self.result.postponed_items = self.battery.writing_planner.list_assignments(
            self.participant.id
        )
        written_keys = index_writings(self.record)
        assignments = [assignment for assignment in assignments if assignment.key not in written_keys]
        try:
            for assignment in assignments:
                step = build_writing_step(assignment, self.messages)
                fields = self._run_step("writing", step)
                self.journal.append("written", **step.journal_fields, **fields.pop("values"), **fields)
        finally:
            if self.record.get_entries("written"):
                self.battery.scorer.publish_scores(self.participant, self.record, "writing")
        if assignments:
            self.result.finished_tasks.append("writing")

    def _run_step(self, task: str, step: AssessmentStep) -> NamedValues:
        """Present `step`, resuming from its last draft if it has one, and return the response's journal fields."""
        self._show_greeting_once()
        drafts = [entry for entry in self.record.get_entries("draft", task) if entry["step"] == step.name]
        if drafts:
            draft, page_seconds = FormResponse(drafts[-1]["values"], drafts[-1]["seconds"]), []
        else:
            draft, page_seconds = FormResponse(), self._start_step(task, step)

        def save_draft(response: FormResponse) -> None:
            # Recall cannot be resumed: an interrupted set is presented again.
            if task != "reading_span":
                self.journal.append(
                    "draft", task=task, step=step.name, values=response.values, seconds=response.seconds
                )

        response = _require_response(self.presenter.present_form(step.form, draft, save_draft))
        fields = {
            "values": response.values,
            "seconds": round(response.seconds, 2),
            "timed_out": response.timed_out,
        }
        if page_seconds:
            fields["page_seconds"] = page_seconds
        return fields

    def _start_step(self, task: str, step: AssessmentStep) -> list[float]:
        """Present the intro pages, journal the start after the first, and return the later pages' durations."""
        if step.intro_pages:
            _present_page(self.presenter, step.intro_pages[0])
        is_practice = step.journal_fields.get("practice", False)
        self.journal.append("started", task=task, step=step.name, practice=is_practice)
        return [round(_present_page(self.presenter, page).seconds, 2) for page in step.intro_pages[1:]]

    def _show_greeting_once(self) -> None:
        if not self.is_greeted:
            heading = self.messages["welcome"].format(participant=self.participant.id)
            text = self.messages["resume" if self.record.get_entries("started") else "begin"]
            _present_page(self.presenter, Form("", heading, text))
            self.is_greeted = True


def _present_page(presenter: FormPresenter, page: Form) -> FormResponse:
    return _require_response(presenter.present_form(page, FormResponse(), lambda _: None))


def _require_response(response: FormResponse | None) -> FormResponse:
    if response is None:
        message = "Stopped. Everything that was typed is saved. Run the same command to resume."
        raise SessionStoppedError(message, "assessment-stopped")
    return response
