"""Read maze items from an Ibex data file, or from the lines that a distractor generator writes for one.

[["condition", 1], "Maze", {s: "The dog barked.", a: "x-x-x why sofa."}, "Question", {q: "...", as: [...]}],
"""

import html
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from yomiato.core.errors import Location, Problem, YomiatoError, raise_errors
from yomiato.core.files import read_text
from yomiato.stimuli.documents import Question
from yomiato.stimuli.items.javascript import Group, Token, iter_groups

MAX_FILE_BYTES = 10_000_000
_HTML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_HTML_ENTITY = re.compile(r"&#?\w+;")

type Options = Mapping[str, Token]


class MazeItem(NamedTuple):
    """One element of Ibex's `items`."""

    label: str
    group: str
    """Items of one group are the conditions of a Latin square. It is empty if the item has none."""
    words: list[str]
    distractors: list[str]
    questions: list[Question]
    redo: bool
    ignored_options: list[str]
    location: Location


def read_maze_items(path: Path) -> list[MazeItem]:
    """Return the file's maze items. Raise `YomiatoError` with every one that cannot be read."""
    location = Location(path)
    defaults: dict[str, Options] = {}
    entries: list[tuple[Location, Token, list[tuple[str, Options]]]] = []
    for group in iter_groups(read_text(path, MAX_FILE_BYTES), location):
        values = group.list_values()
        controllers: list[tuple[str, Options]] = [
            (name, options.get_properties())
            for name, options in pairwise(values)
            if isinstance(name, str) and isinstance(options, Group) and options.bracket == "{"
        ]
        if controllers and group.bracket == "[" and len(values) == 2 * len(controllers):
            defaults |= dict(controllers)
        elif "Maze" in dict(controllers):
            entries.append((location.narrow(line=group.line), values[0], controllers))
    items, problems = [], []
    for item_location, label, controllers in entries:
        merged = [(name, {**defaults.get(name, {}), **options}) for name, options in controllers]
        try:
            items.append(_convert_item(label, merged, item_location))
        except YomiatoError as error:
            problems.append(Problem.from_error(error, item_location))
    raise_errors(problems)
    return items


def _convert_item(label: Token, controllers: Sequence[tuple[str, Options]], location: Location) -> MazeItem:
    names = [name for name, _ in controllers]
    if names.count("Maze") > 1:
        raise YomiatoError("the item has several Maze controllers. Join them into one.", "bad-maze-item")
    maze_index = names.index("Maze")
    options = controllers[maze_index][1]
    words, distractors = (_read_words(options, name) for name in "sa")
    if len(words) != len(distractors):
        raise YomiatoError(
            f"s has {len(words)} words and a has {len(distractors)}. Give each word a distractor, from x-x-x on.",
            "bad-maze-item",
        )
    questions = [
        _convert_question(options) for name, options in controllers[maze_index:] if name == "Question"
    ]
    ignored = [
        name for index, name in enumerate(names) if index < maze_index or name not in {"Maze", "Question"}
    ]
    ignored += [name for name in options if name not in {"s", "a", "redo"}]
    redo = options.get("redo") is True
    return MazeItem(*_read_label(label), words, distractors, questions, redo, ignored, location)


def _read_label(label: Token) -> tuple[str, str]:
    """Return the type and the group. A group `[n, m]`, which Ibex ties to group m, is group n."""
    values = label.list_values() if isinstance(label, Group) else [label]
    name, group = [*values, "", ""][:2]
    if isinstance(group, Group):
        group = next(iter(group.list_values()), "")
    if not (isinstance(name, str | int) and isinstance(group, str | int)):
        raise YomiatoError('the item does not begin with a label, such as ["subject", 1].', "bad-maze-item")
    return str(name), str(group)


def _read_words(options: Options, name: str) -> list[str]:
    """Split a string at spaces, full-width ones too, or take the chunks of an array as they are."""
    value = options.get(name)
    if isinstance(value, str) and value.strip():
        value = value.replace("\u3000", " ").strip()
        if " " not in value:  # A no-break space joins words into a chunk, unless it is the only separator.
            value = value.replace("\xa0", " ")
        return [_decode_html(word) for word in re.split(r"[ \t\r\n]+", _reject_tags(value, name))]
    return _read_strings(value, name)


def _read_strings(value: Token | None, name: str) -> list[str]:
    values = value.list_values() if isinstance(value, Group) else []
    # An answer may be a pair of its key and its text.
    values = [
        value.list_values()[-1] if isinstance(value, Group) and value.elements[0] else value
        for value in values
    ]
    strings = [value for value in values if isinstance(value, str) and value.strip()]
    if not strings or len(strings) < len(values):
        raise YomiatoError(
            f"{name} is missing, or is not plain text. If PCIbex reads it from a table, copy that table's columns "
            "into an item sheet instead.",
            "bad-maze-item",
        )
    return [_decode_html(_reject_tags(string, name)).strip() for string in strings]


def _reject_tags(text: str, name: str) -> str:
    if tag := _HTML_TAG.search(text):
        raise YomiatoError(
            f"{name} has the HTML tag {tag[0]}, which cannot be drawn. Remove it.", "bad-maze-item"
        )
    return text


def _decode_html(text: str) -> str:
    return _HTML_ENTITY.sub(lambda match: html.unescape(match[0]), text).replace("\xa0", " ")


def _convert_question(options: Options) -> Question:
    """`hasCorrect` is false for no key, true for the first answer, or an answer's index or text."""
    text, choices, key = (
        options.get("q"),
        _read_strings(options.get("as"), "as"),
        options.get("hasCorrect", False),
    )
    if not (isinstance(text, str) and text.strip()):
        raise YomiatoError("the Question has no text q. Add it.", "bad-maze-item")
    answers: dict[object, str] = {choice.lower(): choice for choice in choices}
    answers |= dict(enumerate(choices))
    answer = (
        None
        if key is False
        else answers.get(0 if key is True else key.lower() if isinstance(key, str) else key)
    )
    if answer is None and key is not False:
        raise YomiatoError(
            f"hasCorrect is {key}, which names no element of `as`. Correct it.", "bad-maze-item"
        )
    return Question(_decode_html(_reject_tags(text, "q")), answer, tuple(choices))
