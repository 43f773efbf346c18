"""A form presenter that answers as a simulated reader. Memory and vocabulary correlate with reading speed."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from yomiato.experiments.assessment.runner import AssessmentBattery
from yomiato.experiments.assessment.writing import WritingAssignment
from yomiato.hardware.forms.protocols import DraftSaver, Form, FormField, FormResponse
from yomiato.participants.assessment_record import AssessmentRecord, get_private_journal_path
from yomiato.participants.instruments.item_bank import InstrumentItem
from yomiato.participants.instruments.questionnaire import FIELD_OF_STUDY
from yomiato.simulation.reader_model import LOG_DURATION_SCALE_SD, SimulatedReader

CORRELATION_WITH_SPEED = 0.8
VOCABULARY_SLOPE = 3.0

_TYPICAL_CHOICES = {
    "age_band": ["20-24", "25-29", "30-34", "40-44"],
    "sex": ["female", "male"],
    "education": ["high school", "university", "graduate school"],
}


@dataclass(frozen=True)
class AssessmentAnswerKey:
    """The data behind one participant's forms, from which a simulation derives its responses."""

    items_by_test: Mapping[str, Sequence[InstrumentItem]]
    assignments_by_step: Mapping[str, WritingAssignment]
    line_answers: Mapping[str, str]
    """A valid answer for typed questions of the questionnaire, by field name."""

    @classmethod
    def from_battery(cls, battery: AssessmentBattery, participant_id: str) -> Self:
        """Collect the items and assignments that `battery` will present to the participant."""
        study = battery.study
        record = AssessmentRecord.read(get_private_journal_path(study, participant_id))
        assignments = (
            battery.writing_planner.list_assignments(participant_id)[0] if "writing" in battery.tasks else []
        )
        questions = study.settings.assess.questions
        return cls(
            {task: battery.get_test_plan(record, task)["items"] for task in battery.is_demo_by_test},
            {assignment.step_name: assignment for assignment in assignments},
            {question.name: str(question.min) for question in questions if question.min is not None}
            | {FIELD_OF_STUDY: "simulated studies"},
        )

    def get_item(self, form: Form, field: FormField) -> InstrumentItem:
        """Return the test item that `field` asks about."""
        return self.items_by_test[form.task][int(field.name) - 1]


@dataclass(frozen=True)
class SimulatedTraits:
    """A simulated reader's true abilities. The field names are the columns of truth.parquet."""

    capacity: float
    """The set size at which half the words are recalled."""
    vocabulary_threshold: float
    """The familiarity, from 1 to 7, at which half the words are known."""
    kanji_share: float
    """The approximate proportion of a test's words that can be read."""

    @classmethod
    def from_reader(cls, reader: SimulatedReader) -> Self:
        """Sample traits that correlate with the reader's speed, seeded by `reader.seed`."""
        rng = random.Random(f"traits {reader.seed}")
        speed_z = -math.log(reader.duration_scale) / LOG_DURATION_SCALE_SD

        def sample_ability() -> float:
            return rng.gauss(CORRELATION_WITH_SPEED * speed_z, math.sqrt(1 - CORRELATION_WITH_SPEED**2))

        return cls(
            5.2 + 0.9 * sample_ability(),
            3.4 - 0.6 * sample_ability(),
            _to_probability(0.5 + 0.7 * sample_ability()),
        )


def _to_probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


class SimulatedFormPresenter:
    """A `FormPresenter` that samples each response from the reader's traits."""

    simulated = True

    def __init__(self, reader: SimulatedReader, answer_key: AssessmentAnswerKey) -> None:
        self.traits, self._answer_key = SimulatedTraits.from_reader(reader), answer_key
        # The prefix is part of the seed: changing it changes every simulated response.
        self._rng = random.Random(f"desk {reader.seed}")

    def present_form(self, form: Form, draft: FormResponse, save_draft: DraftSaver) -> FormResponse:
        """Return a sampled response immediately, with a duration that grows with its length."""
        values = {field.name: self._sample_value(form, field) for field in form.fields}
        seconds = self._rng.uniform(2, 4) + len("".join(map(str, values.values())))
        return FormResponse(values, min(seconds, form.timeout_s or seconds))

    def _sample_value(self, form: Form, field: FormField) -> Any:
        if form.task == "questionnaire":
            return self._sample_questionnaire_answer(field)
        if form.task == "writing":
            return self._sample_text(self._answer_key.assignments_by_step[form.step_name])
        item, traits = self._answer_key.get_item(form, field), self.traits
        if form.task == "vocabulary":
            return self._sample_success(
                VOCABULARY_SLOPE * (item["familiarity"] - traits.vocabulary_threshold)
            )
        if form.task == "kanji_reading":
            # Items become harder towards the end of the test.
            easiness = 1 - int(field.name) / len(self._answer_key.items_by_test[form.task])
            return (
                item["accepted"][0] if self._sample_success(10 * (easiness + traits.kanji_share - 1)) else ""
            )
        return item["prompt"] if self._sample_success(1.2 * (traits.capacity - len(form.fields))) else ""

    def _sample_success(self, logit: float) -> bool:
        return self._rng.random() < _to_probability(logit)

    def _sample_questionnaire_answer(self, field: FormField) -> str | list[str]:
        if field.kind == "choices":
            return self._rng.sample(list(field.options), self._rng.choice([1, 1, 2, 3]))
        if field.kind == "choice":
            return self._rng.choice(_TYPICAL_CHOICES.get(field.name, list(field.options)))
        return self._answer_key.line_answers.get(field.name, "")

    def _sample_text(self, assignment: WritingAssignment) -> str:
        """Join random clauses of the source text, or else of the instructions, in their original order."""
        source = assignment.source_text or assignment.instructions
        minimum, maximum = assignment.settings.character_limits
        clauses = [clause.strip() for clause in re.findall(r"[^、。.,\n]+[、。.,]?", source)] or ["…"]
        target_length = self._rng.uniform(minimum, ((maximum or 2 * minimum + 100) + minimum) / 2)
        permutation = self._rng.sample(range(len(clauses)), len(clauses))
        selected_indices: list[int] = []
        while sum(len(clauses[index]) for index in selected_indices) < max(target_length, 1):
            selected_indices.append(permutation[len(selected_indices) % len(permutation)])
        return "".join(clauses[index] for index in sorted(selected_indices))[:maximum]
