"""Build the steps of the questionnaire and the three tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from yomiato.experiments.assessment.messages import ASSESSMENT_MESSAGES
from yomiato.hardware.forms.protocols import FieldValues, Form, FormField, FormStatus
from yomiato.participants.instruments.item_bank import InstrumentItem
from yomiato.participants.instruments.questionnaire import (
    FIELD_OF_STUDY,
    STANDARD_CHOICES,
    parse_numeric_answer,
)
from yomiato.participants.instruments.reading_span import group_span_sets
from yomiato.study.settings.assessment import QuestionnaireItemSettings
from yomiato.study.study import Study

WORDS_PER_PAGE = {"vocabulary": 50, "kanji_reading": 10}


@dataclass(frozen=True)
class AssessmentStep:
    """A form with the pages before it. An interruption makes a participant repeat at most one step."""

    form: Form
    intro_pages: Sequence[Form] = ()
    """Presented before `form`, unless it is resumed from a draft."""
    journal_fields: Mapping[str, object] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The step's key in the journal."""
        return self.form.step_name


def get_assessment_messages(study: Study) -> Mapping[str, str]:
    """Return the message templates in the study's language."""
    return ASSESSMENT_MESSAGES.get_templates(study.settings.language)


def iter_questionnaire_steps(study: Study) -> Iterator[AssessmentStep]:
    """Yield a step for the standard questions, and another for the study's custom questions if it has any."""
    messages, questions = get_assessment_messages(study), study.settings.assess.questions
    fields = []
    for name, choices in STANDARD_CHOICES.items():
        options = choices if study.settings.language == "ja" else {value: value for value in choices}
        fields.append(
            FormField(name, messages[name], "choices" if name == "prefectures" else "choice", options)
        )
        if name == "education":
            fields.append(FormField(FIELD_OF_STUDY, messages[FIELD_OF_STUDY], "line"))

    def validate_numbers(values: FieldValues) -> FormStatus:
        for question in questions:
            answer = values.get(question.name)
            if question.min is not None and answer and parse_numeric_answer(answer, question) is None:
                text = messages["invalid_number"].format(
                    question=question.text, min=question.min, max=question.max
                )
                return FormStatus(text, is_valid=False)
        return FormStatus("")

    page = Form("questionnaire", messages["questionnaire"], messages["questionnaire_text"])
    yield AssessmentStep(replace(page, fields=fields, step_name="background"))
    if questions:
        custom_fields = list(map(_build_custom_field, questions))
        yield AssessmentStep(replace(page, fields=custom_fields, validate=validate_numbers, step_name="own"))


def _build_custom_field(question: QuestionnaireItemSettings) -> FormField:
    if question.choices:
        return FormField(
            question.name, question.text, "choice", {choice: choice for choice in question.choices}
        )
    return FormField(question.name, question.text, "line")


def iter_test_steps(
    study: Study, task: str, items: Sequence[InstrumentItem], is_unvalidated: bool
) -> Iterator[AssessmentStep]:
    """Yield the steps of the test `task`. Each field's name is its item's number, counted from 1."""
    messages = get_assessment_messages(study)
    heading = messages[task] + messages["demo_notice"] if is_unvalidated else messages[task]
    page = Form(task, heading, messages[f"{task}_text"])
    return _iter_span_steps(study, page, items) if task == "reading_span" else _iter_word_steps(page, items)


def _iter_word_steps(page: Form, items: Sequence[InstrumentItem]) -> Iterator[AssessmentStep]:
    fields = [
        FormField(str(number), item["prompt"], "checkbox" if page.task == "vocabulary" else "kana")
        for number, item in enumerate(items, 1)
    ]
    page_size = WORDS_PER_PAGE[page.task]
    starts = range(0, len(fields), page_size)
    for number, start in enumerate(starts, 1):
        heading = f"{page.heading}　{number} / {len(starts)}" if len(starts) > 1 else page.heading
        page_fields = fields[start : start + page_size]
        yield AssessmentStep(replace(page, heading=heading, fields=page_fields, step_name=f"page {number}"))


def _iter_span_steps(
    study: Study, instructions: Form, items: Sequence[InstrumentItem]
) -> Iterator[AssessmentStep]:
    messages, seconds_per_word = get_assessment_messages(study), study.settings.assess.recall_seconds_per_word
    blank_page = replace(instructions, text="")
    for set_number, indices in enumerate(group_span_sets(items), 1):
        set_items = [items[index] for index in indices]
        is_practice = set_items[0]["practice"]
        cue = messages["set_cue"].format(size=len(set_items))
        if is_practice:
            cue = messages["practice"] + cue
        recall_form = replace(
            blank_page,
            text=messages["recall"],
            fields=[
                FormField(str(index + 1), str(number), "line") for number, index in enumerate(indices, 1)
            ],
            timeout_s=seconds_per_word * len(set_items) if seconds_per_word else None,
            step_name=f"set {set_number}",
        )
        intro_pages = [
            replace(blank_page, text=f"{instructions.text}\n\n{cue}"),
            *(
                replace(blank_page, sentence=(item["before"], item["prompt"], item["after"]))
                for item in set_items
            ),
        ]
        yield AssessmentStep(recall_form, intro_pages, {"practice": is_practice})
