"""Rating scales of two to nine points, with labels below their ends or below every point."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from yomiato.core.errors import YomiatoError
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
            "scale_keys": "数字キーで答えるか、"
            "{left}キー（左）と{right}キー（右）で選んで{advance}キーを押してください。",
        },
        "en": {
            "scale_keys": "Press a number, or select with {left} (left) and {right} (right) and press {advance}.",
        },
    }
)

COLUMN_CELLS = 12
"""The distance between points, unless every point has a label or the line is too short."""
MIN_COLUMN_CELLS = 4


class ScaleFields(NamedTuple):
    """The fields of a `question_finished` entry."""

    response: int | None
    """The rating, from 1, or None after a timeout."""
    onset_ms: float
    key_ms: float | None


def compute_prompt_layout(question: Question, messages: MessageRenderer) -> Prompt:
    """Lay out the question's text, a row of digits, their labels, and a line that names the keys."""
    point_count, labels = question.scale, question.scale_labels
    line_cells = messages.text_renderer.grid.text_cells
    column_cells = line_cells // point_count
    if column_cells < MIN_COLUMN_CELLS:
        raise YomiatoError(
            f"a scale of {point_count} points does not fit in a line. "
            f"Raise layout.cells to {point_count * MIN_COLUMN_CELLS + 2 * FIRST_CELL} or more.",
            "scale-too-wide",
        )
    if len(labels) != point_count:
        column_cells = min(column_cells, max(COLUMN_CELLS, 5 * COLUMN_CELLS // point_count))
    characters = list(messages.compute_text_layout(question.text))
    digit_line = count_lines(characters) + 1
    centres = [FIRST_CELL + index * column_cells + column_cells // 2 for index in range(point_count)]
    options = [
        [GridCharacter(1, digit_line, centre - 1, 2, 0, str(number))]
        for number, centre in enumerate(centres, 1)
    ]
    characters += [digit for [digit] in options]
    label_centres = centres if len(labels) == point_count else [centres[0], centres[-1]]
    for index, label in enumerate(labels):
        slot_cells = point_count * column_cells // len(labels)
        slot = range(FIRST_CELL + index * slot_cells, FIRST_CELL + (index + 1) * slot_cells - 1)
        lines = (
            _align_lines(messages.compute_text_layout(label, len(slot)), label_centres[index], slot)
            if label
            else []
        )
        characters += shift_characters(lines, digit_line)
    hint = messages.format_message("scale_keys", MESSAGES)
    characters += shift_characters(messages.compute_text_layout(hint), count_lines(characters))
    return Prompt("\n".join([question.text, *labels, hint]), characters, options)


def _align_lines(characters: Sequence[GridCharacter], centre_cell: int, slot: range) -> list[GridCharacter]:
    """Centre each line of `characters` on `centre_cell`, as far as it stays within the cells of `slot`."""
    centred = []
    for _, group in groupby(characters, lambda character: character.line):
        line = list(group)
        width = sum(character.width for character in line)
        start_cell = min(max(centre_cell - width // 2, slot.start), slot.stop - width)
        centred += shift_characters(line, 0, start_cell - FIRST_CELL)
    return centred


def present_question(
    question: Question, step_name: str, screen: Screen, context: RunContext
) -> Steps[ScaleFields]:
    """Show the scale until a point is selected. The cursor enters at the middle, from either side."""
    last = question.scale - 1
    moves = [
        (last // 2, (last + 1) // 2),
        *((max(index - 1, 0), min(index + 1, last)) for index in range(last + 1)),
    ]
    prompt = compute_prompt_layout(question, context.messages)
    index, onset_ms, key_ms = yield from present_options(prompt, moves, step_name, screen, context)
    return ScaleFields(None if index is None else index + 1, onset_ms, key_ms)


def score_response(question: Question, fields: ScaleFields) -> None:
    """Return None: a rating has no key."""
