"""Read Linger's .dat files. A line has subject, experiment, item and condition, a window or answer, and a time."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from yomiato.analysis.foreign.reading_times.raw_table import FILE_COLUMN, RawTables, RowDict
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import MAX_TEXT_BYTES
from yomiato.stimuli.items.linger import read_preferences

_TRIAL = r"(?P<participant>\S+) (?P<experiment>\S+) (?P<item>\S+) (?P<condition>\S+)"
_TIME = r"-?\d+(?:\.\d+)?"
_WINDOW = rf"(?P<unit>\d+) (?P<text>\S+) (?P<region>\S+) (?P<reading_ms>{_TIME})(?: (?P<makes_sense>[01]))?"
_ANSWER = r"(?P<question_mark>[?!%])(?P<tag>\S*) (?P<response>\{.*\}|\S+) (?P<correct>[01]|\{\})"
LINE_PATTERN = re.compile(
    f"{_TRIAL} (?:{_WINDOW}|{_ANSWER} (?P<response_ms>{_TIME}))".replace(" ", "[ \t]+"), re.ASCII
)


def is_linger(first_lines: list[str]) -> bool:
    """Return whether the first line that is not a comment is a Linger result."""
    line = next((line for line in first_lines if not line.startswith("#")), "")
    return bool(LINE_PATTERN.match(line))


def read_linger_results(paths: Sequence[Path]) -> RawTables:
    """Read `paths` into one pair of tables, which is much faster to convert than one pair for each subject."""
    windows: RowDict = {}
    answers: RowDict = {}
    for path in paths:
        for row in _iter_rows(path):
            rows = windows if "reading_ms" in row else answers
            rows[len(rows)] = row
    return RawTables.from_rows(paths[0], windows, answers)


def _iter_rows(path: Path) -> Iterator[dict[str, str]]:
    directory = path.absolute().parent
    preferences = read_preferences(directory.parent if directory.name.lower() == "results" else directory)
    get_role, file_name = cache(preferences.get_role), str(path)
    trial, previous_key, previous_unit = 0, None, -1.0
    for line_number, raw_line in enumerate(preferences.read_file(path, MAX_TEXT_BYTES).split("\n"), 1):
        line = raw_line.strip(" \t\ufeff")
        if not line or line.startswith("#"):
            continue
        if not (match := LINE_PATTERN.fullmatch(line)):
            message = (
                f'"{line[:80]}" does not have the fields subject, experiment, item, condition, position, '
                "word, tag and time. Correct the line, or remove it."
            )
            raise YomiatoError(message, "invalid-line", Location(path, line=line_number))
        key = participant, experiment, item, condition = match.group(1, 2, 3, 4)
        unit = float(match["unit"] or "inf")
        if key != previous_key or (match["unit"] and unit <= previous_unit):
            trial = trial + 1 if previous_key and previous_key[0] == participant else 1
        previous_key, previous_unit = key, unit
        trial_cells = {
            "participant": participant,
            "item": item,
            "condition": condition if condition != "-" else "",
            "experiment": experiment,
            "role": get_role(experiment),
            FILE_COLUMN: file_name,
            "trial": str(trial),
        }
        if match["unit"]:
            yield trial_cells | _get_window_cells(match, preferences["DefaultTag"])
        else:
            yield trial_cells | _get_answer_cells(match)


def _get_window_cells(match: re.Match[str], default_tag: str) -> dict[str, str]:
    cells = {
        "unit": match["unit"],
        "text": match["text"],
        "region": match["region"] if match["region"] != default_tag else "",
        "reading_ms": match["reading_ms"],
    }
    if match["makes_sense"]:
        cells["makes_sense"] = match["makes_sense"]
    return cells


def _get_answer_cells(match: re.Match[str]) -> dict[str, str]:
    # Linger records every typed answer as correct, and a rating's correctness as {}.
    mark = match["question_mark"]
    is_scored = mark == "!" or (mark == "?" and not match["response"].startswith("{"))
    return {
        "question_tag": match["tag"],
        "response": match["response"].removeprefix("{").removesuffix("}"),
        "correct": match["correct"] if is_scored else "",
        "response_ms": match["response_ms"],
    }
