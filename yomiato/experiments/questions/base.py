"""The interface between the trial loop and a question type."""

from importlib import import_module
from typing import Any, NamedTuple, Protocol

from yomiato.experiments.questions.prompt import Prompt
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import Steps
from yomiato.stimuli.build import Screen
from yomiato.stimuli.documents import Document, Question


class QuestionType(Protocol):
    """The functions that the module of a question type defines."""

    def compute_prompt_layout(self, question: Question, messages: MessageRenderer) -> Prompt:
        """Lay out everything that must fit on one screen."""

    def present_question(
        self, question: Question, step_name: str, screen: Screen, context: RunContext
    ) -> Steps[NamedTuple]:
        """Present `question`, which follows `screen`, and return the fields of `question_finished`.

        They include `onset_ms`, and `key_ms`, which is None after a timeout.
        """

    def score_response(self, question: Question, fields: Any) -> bool | None:
        """Return whether the `fields` from `present_question` are correct, or None if there is no answer key."""


def get_question_module_name(question: Question) -> str:
    """Return the name of the question type's module, such as "yes_no"."""
    return question.question_type.replace("-", "_")


def load_question_type(question: Question) -> QuestionType:
    """Import the module that presents `question`."""
    return import_module(f"{__package__}.{get_question_module_name(question)}")


def get_question_step_names(document: Document) -> list[str]:
    """Return the journal's step name for each of the document's questions."""
    return [f"{document.name}_q{number}" for number in range(1, len(document.questions) + 1)]
