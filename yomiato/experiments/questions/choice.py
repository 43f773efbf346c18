"""Questions with two to nine choices, listed one below another, with or without an answer key."""

from typing import NamedTuple

from yomiato.core.messages import MessageCatalog
from yomiato.experiments.questions.prompt import Prompt, present_options, shift_characters
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.images import count_lines
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import Steps
from yomiato.stimuli.build import Screen
from yomiato.stimuli.documents import Question
from yomiato.stimuli.layout.grid import FIRST_CELL, GridCharacter

MESSAGES = MessageCatalog(
    {
        "ja": {
            "choice_keys": "数字キーで答えるか、"
            "{left}キー（上）と{right}キー（下）で選んで{advance}キーを押してください。",
        },
        "en": {
            "choice_keys": "Press a number, or select with {left} (up) and {right} (down) and press {advance}.",
        },
    }
)

INDENT_CELLS = 3


class ChoiceFields(NamedTuple):
    """The fields of a `question_finished` entry."""

    response: str | None
    """The text of the selected choice, or None after a timeout."""
    order: list[int]
    """The choices from top to bottom, by their 1-based position in the item sheet."""
    onset_ms: float
    key_ms: float | None


def compute_prompt_layout(question: Question, messages: MessageRenderer) -> Prompt:
    """Lay out the question's text, its numbered choices in their present order, and a line that names the keys."""
    characters, options = list(messages.compute_text_layout(question.text)), []
    cell_count = messages.text_renderer.grid.text_cells - INDENT_CELLS
    for number, choice in enumerate(question.choices, 1):
        line_count = count_lines(characters)
        digit = GridCharacter(1, line_count + 1, FIRST_CELL, 1, 0, str(number))
        options.append(
            [
                digit,
                *shift_characters(messages.compute_text_layout(choice, cell_count), line_count, INDENT_CELLS),
            ]
        )
        characters += options[-1]
    hint = messages.format_message("choice_keys", MESSAGES)
    characters += shift_characters(messages.compute_text_layout(hint), count_lines(characters))
    return Prompt("\n".join([question.text, *question.choices, hint]), characters, options)


def present_question(
    question: Question, step_name: str, screen: Screen, context: RunContext
) -> Steps[ChoiceFields]:
    """Show the choices, in an order that is the same if the session is resumed, until one is selected."""
    count = len(question.choices)
    order = list(range(1, count + 1))
    if context.study.settings.questions.shuffle_choices:
        context.create_rng(step_name).shuffle(order)
    choices = tuple(question.choices[number - 1] for number in order)
    prompt = compute_prompt_layout(question._replace(choices=choices), context.messages)
    moves = [(count - 1, 0), *(((index - 1) % count, (index + 1) % count) for index in range(count))]
    index, onset_ms, key_ms = yield from present_options(prompt, moves, step_name, screen, context)
    return ChoiceFields(None if index is None else choices[index], order, onset_ms, key_ms)


def score_response(question: Question, fields: ChoiceFields) -> bool | None:
    """Return whether the response is the question's answer, or None if it has no key."""
    return None if question.answer is None else fields.response == question.answer
