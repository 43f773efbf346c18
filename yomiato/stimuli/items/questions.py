"""The item sheet's question columns: yes/no questions, choices and rating scales."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.normalization import normalize_keyword
from yomiato.stimuli.documents import Question
from yomiato.stimuli.items.cells import SheetRow, format_list, parse_list, parse_yes_no, require_value

MAX_QUESTIONS = 30
OPTION_COUNTS = range(2, 10)
"""The possible numbers of choices or of points. Each has a digit key."""

_STEMS = ("question", "answer", "choices", "scale", "scale_labels")
_STEM_ALIASES = {
    **{stem: stem for stem in _STEMS},
    "質問": "question",
    "正解": "answer",
    "選択肢": "choices",
    "尺度": "scale",
    "尺度ラベル": "scale_labels",
}
_NUMBERED_COLUMN = re.compile(rf"(?:{'|'.join(_STEM_ALIASES)})_?(\d{{1,9}})")


def get_column_name(stem: str, number: int) -> str:
    """Return the name of a column of the 1-based question `number`, such as `answer` or `answer2`."""
    return stem if number == 1 else f"{stem}{number}"


_NUMBERS = range(1, MAX_QUESTIONS + 1)
QUESTION_COLUMNS = [get_column_name(stem, number) for number in _NUMBERS for stem in _STEMS]
QUESTION_ALIASES = _STEM_ALIASES | {
    f"{alias}{separator}{digits}": get_column_name(stem, number)
    for alias, stem in _STEM_ALIASES.items()
    for separator in ("", "_")
    for number in _NUMBERS
    for digits in (number, f"{number:02}")
}


def list_question_numbers(columns: Iterable[str]) -> list[int]:
    """Return the numbers of the questions that have at least one of `columns`."""
    names = set(columns)
    return [number for number in _NUMBERS if any(get_column_name(stem, number) in names for stem in _STEMS)]


def check_question_numbers(user_columns: Iterable[str], location: Location) -> Iterator[Problem]:
    """Reject a question column whose number is out of range, since it would never be presented."""
    for column in user_columns:
        if match := _NUMBERED_COLUMN.fullmatch(normalize_keyword(column)):
            message = (
                f"questions are numbered from 1 to {MAX_QUESTIONS}, but this is number {match[1]}. "
                "Renumber or remove the column."
            )
            yield Problem("question-number", location.narrow(column=column), message)


def parse_questions(row: SheetRow, numbers: Iterable[int]) -> dict[str, Question]:
    """Return each of the questions `numbers` that has a value in `row`, by the name of its `question` column."""
    column_groups = ([get_column_name(stem, number) for stem in _STEMS] for number in numbers)
    return {
        columns[0]: _parse_question(row, *columns)
        for columns in column_groups
        if any(map(row.has_value, columns))
    }


def _parse_question(
    row: SheetRow, question: str, answer: str, choices: str, scale: str, scale_labels: str
) -> Question:
    """Parse the cells in the named columns of `row`."""
    text = row.parse_cell(question, require_value, "")
    if row.has_value(scale):
        point_count = row.parse_cell(scale, _parse_scale, 0)
        for column in (answer, choices):
            row.parse_cell(column, lambda cell: _reject_value(cell, f"the question has a {scale}"), None)
        labels: tuple[str, ...] = row.parse_cell(
            scale_labels, lambda cell: _parse_scale_labels(cell, point_count), ()
        )
        return Question(text, None, scale=point_count, scale_labels=labels)
    row.parse_cell(scale_labels, lambda cell: _reject_value(cell, f"the question has no {scale}"), None)
    if row.has_value(choices):
        options: tuple[str, ...] = row.parse_cell(choices, _parse_choices, ())
        return Question(text, row.parse_cell(answer, lambda cell: _parse_key(cell, options), None), options)
    return Question(text, row.parse_cell(answer, parse_yes_no, True))


def _reject_value(cell: str, reason: str) -> None:
    if cell:
        raise YomiatoError(
            f'"{cell}" cannot be used, since {reason}. Correct one of the two cells.', "bad-cell"
        )


def _parse_scale(cell: str) -> int:
    match = re.fullmatch(r"(\d)([.,]0*)?", normalize_keyword(cell))
    if not (match and int(match[1]) in OPTION_COUNTS):
        raise YomiatoError(f'"{cell}" is not a number of points. Write a number from 2 to 9.', "bad-cell")
    return int(match[1])


def _parse_scale_labels(cell: str, point_count: int) -> tuple[str, ...]:
    labels = parse_list(cell)
    if labels and point_count and not (len(labels) in {2, point_count} and labels[0] and labels[-1]):
        raise YomiatoError(
            f'"{cell}" does not label a scale of {point_count} points. '
            "Give the labels of both ends, or one for each point, separated by |.",
            "bad-cell",
        )
    return labels


def _parse_choices(cell: str) -> tuple[str, ...]:
    choices = parse_list(cell)
    if len(choices) not in OPTION_COUNTS or not all(choices):
        raise YomiatoError(f'"{cell}" is not 2 to 9 non-empty choices. Separate them with |.', "bad-cell")
    if len(set(choices)) < len(choices):
        raise YomiatoError(f'"{max(choices, key=choices.count)}" is a choice twice. Remove one.', "bad-cell")
    return choices


def _parse_key(cell: str, choices: Sequence[str]) -> str | None:
    """Return the choice that equals `cell` exactly, or else the only one that does apart from width and case."""
    if not (cell and choices):
        return None
    key = cell.strip()
    if key in choices:
        return key
    matches = [choice for choice in choices if _normalize_text(choice) == _normalize_text(key)]
    if len(matches) != 1:
        raise YomiatoError(
            f'"{key}" is not one of the choices ({", ".join(choices)}). '
            "Write the text of the correct choice, or leave the cell empty if there is none.",
            "bad-cell",
        )
    return matches[0]


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def format_question_cells(questions: Iterable[Question]) -> dict[str, str]:
    """Return the non-empty cells that `parse_questions` reads as `questions`, by column."""
    cells: dict[str, str] = {}
    for number, question in enumerate(questions, 1):
        answer = question.answer
        values = [
            question.text,
            ("yes" if answer else "no") if isinstance(answer, bool) else answer,
            format_list(question.choices),
            str(question.scale or ""),
            format_list(question.scale_labels),
        ]
        cells |= {
            get_column_name(stem, number): value for stem, value in zip(_STEMS, values, strict=True) if value
        }
    return cells
