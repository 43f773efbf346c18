"""Read the preferences and the items of a Linger experiment."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from yomiato.core.errors import Location, Problem, YomiatoError, raise_errors
from yomiato.core.files import ENCODINGS, read_text
from yomiato.core.normalization import YES_NO, normalize_keyword
from yomiato.stimuli.documents import Question, Role
from yomiato.stimuli.items.questions import OPTION_COUNTS
from yomiato.stimuli.items.tcl import parse_tcl_commands

_ERROR_CODE = "linger-items"

_CHOICE_QUESTION = re.compile(
    r"\S+\s+(?P<text>\S.*?)\s*\{(?P<choices>[^{}]*)\}\s*(?P<keys>\{[^{}]*\}|[^\s{}]+)"
)
_LIST_ELEMENT = re.compile(r'"([^"]*)"|(\S+)')

MAX_BYTES = 20_000_000
SYNTAX_DEFAULTS = {
    "HeaderMark": "#",
    "QuestionMark": "?",
    "MultiChoiceMark": "!",
    "FillInBlankMark": "*",
    "CommentMark": "%",
    "JoinMark": "_",
    "SplitMark": "|",
    "TagMark": "@",
    "DefaultTag": "-",
    "Yes": "Y",
    "No": "N",
    "FillerExp": "filler",
    "PracticeExp": "practice",
    "ItemFile": "items",
    "IntroFile": "introduction",
    "LangEncoding": "utf-8",
}
"""Linger's defaults for the preferences that define the names and the syntax of the other files."""


@dataclass(frozen=True)
class LingerPreferences:
    """The values that a preferences file sets. Indexing falls back to `SYNTAX_DEFAULTS`."""

    path: Path
    values: Mapping[str, str]
    code_lines: tuple[int, ...] = ()
    """The line numbers of the commands that do anything but set a literal value."""

    def __getitem__(self, name: str) -> str:
        return self.values.get(name) or SYNTAX_DEFAULTS[name]

    def get_role(self, experiment: str) -> Role:
        """Return the role of the items in `experiment`."""
        roles: dict[str, Role] = {
            normalize_keyword(self["FillerExp"]): "filler",
            normalize_keyword(self["PracticeExp"]): "practice",
        }
        return roles.get(normalize_keyword(experiment), "item")

    def read_file(self, path: Path, max_bytes: int = MAX_BYTES) -> str:
        """Read a file of this experiment, in `LangEncoding` unless an editor has saved it as UTF-8 or Shift-JIS."""
        from chardet.registry import lookup_encoding

        encoding = lookup_encoding(self["LangEncoding"].replace("shiftjis", "cp932"))
        return read_text(
            path,
            max_bytes,
            ["utf-8", "utf-8-sig", "cp932", encoding] if encoding not in {None, "utf-8"} else ENCODINGS,
        )


class LingerWindow(NamedTuple):
    """The text that one key press reveals."""

    separator: str
    """The text between the previous window and this one: an empty string, a space or a line feed."""
    text: str
    tag: str | None
    """None for an untagged word, and an empty string for a word that is never masked."""


@dataclass
class LingerItem:
    """One item in one condition, and the location of its header."""

    experiment: str
    item: str
    condition: str
    location: Location
    windows: list[LingerWindow] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    unsupported_question_count: int = 0
    """The number of fill-in-the-blank questions, and of multiple-choice ones with too few or too many choices."""
    unscored_question_count: int = 0
    """The number of multiple-choice questions that have several correct answers, and therefore no key."""


def find_file(directory: Path, name: str) -> Path | None:
    """Return the file `name` in `directory`, ignoring letter case and the .txt that Notepad appends."""
    files = {path.name.lower(): path for path in directory.glob("*") if path.is_file()}
    return files.get(name.lower()) or files.get(f"{name}.txt".lower())


def read_preferences(directory: Path) -> LingerPreferences:
    """Read the preferences file in `directory`. If there is none, Linger's defaults apply."""
    path = find_file(directory, "preferences")
    if not path:
        return LingerPreferences(directory / "preferences", {})
    values, code_lines = {}, []
    for line, words in parse_tcl_commands(read_text(path, MAX_BYTES), Location(path)):
        match words:
            case ["set", str(name), str(value)]:
                values[name] = value
            case _:
                code_lines.append(line)
    return LingerPreferences(path, values, tuple(code_lines))


def read_linger_items(path: Path, preferences: LingerPreferences) -> list[LingerItem]:
    """Read an items file. Raise `ProblemsError` with all its malformed lines."""
    return _parse_items(enumerate(preferences.read_file(path).split("\n"), 1), path, preferences)


def read_introduction_items(path: Path, preferences: LingerPreferences) -> Iterator[LingerItem]:
    """Yield the items that an introduction script defines with `createItem`, usually practice items."""
    for line, words in parse_tcl_commands(preferences.read_file(path), Location(path)):
        match words:
            case ["createItem", str(description)]:
                yield from _parse_items(enumerate(description.split("\n"), line), path, preferences)


def _parse_items(lines: Iterable[tuple[int, str]], path: Path, syntax: LingerPreferences) -> list[LingerItem]:
    items: list[LingerItem] = []
    problems = []
    for line_number, raw_line in lines:
        line = raw_line.strip()
        if not line or line.startswith(syntax["CommentMark"]):
            continue
        try:
            if line.startswith(syntax["HeaderMark"]):
                fields = line.removeprefix(syntax["HeaderMark"]).split()
                experiment, item, condition, *_ = *fields, "", "", ""
                # The item is added even if its header is invalid, so that its lines are still checked.
                items.append(LingerItem(experiment, item, condition, Location(path, line=line_number)))
                if len(fields) != 3:
                    raise YomiatoError(
                        f"a header is {syntax['HeaderMark']} experiment item condition, but this one has "
                        f"{len(fields)} fields. Correct it.",
                        _ERROR_CODE,
                    )
            elif not items:
                raise YomiatoError(
                    "text before the first header. Check that this is Linger's items file. A comment starts "
                    f"with {syntax['CommentMark']}.",
                    _ERROR_CODE,
                )
            elif line.startswith(syntax["QuestionMark"]):
                items[-1].questions.append(_parse_question(line, syntax))
            elif line.startswith(syntax["MultiChoiceMark"]):
                _add_choice_question(items[-1], line, syntax)
            elif line.startswith(syntax["FillInBlankMark"]):
                items[-1].unsupported_question_count += 1
            else:
                windows = _parse_windows(line.removeprefix("\\"), syntax)
                windows[0] = windows[0]._replace(separator="\n" if items[-1].windows else "")
                items[-1].windows += windows
        except YomiatoError as error:
            problems.append(Problem.from_error(error, Location(path, line=line_number)))
            if not items:
                break
    raise_errors(problems)
    return items


def _parse_question(line: str, syntax: LingerPreferences) -> Question:
    words = line.split()[1:]  # The first word is the question mark, with an optional tag.
    answers = YES_NO | {normalize_keyword(syntax["Yes"]): True, normalize_keyword(syntax["No"]): False}
    if len(words) < 2 or normalize_keyword(words[-1]) not in answers:
        raise YomiatoError(
            f"a question is {syntax['QuestionMark']}, its text, and {syntax['Yes']} or {syntax['No']}, "
            "separated by spaces. Correct it.",
            _ERROR_CODE,
        )
    return Question(" ".join(words[:-1]), answers[normalize_keyword(words[-1])])


def _add_choice_question(item: LingerItem, line: str, syntax: LingerPreferences) -> None:
    if not (match := _CHOICE_QUESTION.fullmatch(line)):
        raise YomiatoError(
            f"a multiple-choice question is {syntax['MultiChoiceMark']}, its text, the choices in braces, and the "
            "correct choice, separated by spaces. Correct it.",
            _ERROR_CODE,
        )
    choices, keys = (
        tuple(dict.fromkeys(filter(None, map(_convert_choice, _LIST_ELEMENT.findall(cell.strip("{}"))))))
        for cell in match.group("choices", "keys")
    )
    if unknown_keys := [key for key in keys if key not in choices]:
        message = (
            f'the answer "{unknown_keys[0]}" is not one of the choices ({", ".join(choices)}). Correct it.'
        )
        raise YomiatoError(message, _ERROR_CODE)
    if len(choices) not in OPTION_COUNTS:
        item.unsupported_question_count += 1
        return
    item.questions.append(
        Question(" ".join(match["text"].split()), keys[0] if len(keys) == 1 else None, choices)
    )
    if 1 < len(keys) < len(choices):
        item.unscored_question_count += 1


def _convert_choice(element: tuple[str, str]) -> str:
    return "".join(element).replace("_", " ").strip()


def _parse_windows(line: str, syntax: LingerPreferences) -> list[LingerWindow]:
    windows = []
    for word in line.split():
        separator = " "
        for token in word.split(syntax["SplitMark"]):
            joined_text, tag_mark, tag = token.partition(syntax["TagMark"])
            text = joined_text.replace(syntax["JoinMark"], " ")
            if text.strip():
                window_tag = tag if tag_mark and tag != syntax["DefaultTag"] else None
                windows.append(LingerWindow(" " if text[0] == " " else separator, text.strip(), window_tag))
                separator = " " if text.endswith(" ") else ""
            elif tag_mark:
                message = f'the tag "{token}" follows no word. Remove the space or bar before it.'
                raise YomiatoError(message, _ERROR_CODE)
    if not windows:
        raise YomiatoError("the line has marks but no word. Remove it.", _ERROR_CODE)
    return windows
