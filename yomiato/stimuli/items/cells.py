"""Parse single cells of the item sheet."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.normalization import YES_NO, normalize_keyword

_SEPARATOR = re.compile(r"(?<!\\)[|｜]")
_YES_NO_WORDS = {
    **YES_NO,
    **dict.fromkeys(
        ["ja", "j", "oui", "sí", "sì", "si", "sim", "да", "是", "对", "對", "예", "네", "正"], True
    ),
    **dict.fromkeys(
        ["nein", "nee", "nej", "non", "não", "нет", "否", "不是", "错", "錯", "아니요", "誤"], False
    ),
    **dict.fromkeys("o⭕✓✔✅", True),
    **dict.fromkeys("x✖❌✗✘☓", False),
}


class SheetRow:
    """Records an invalid cell in `problems` and continues, so that one check reports every problem."""

    def __init__(self, cells: Mapping[str, str], location: Location) -> None:
        self.cells, self.location = defaultdict(str, cells), location
        self.problems: list[Problem] = []

    def has_value(self, column: str) -> bool:
        """Return whether the cell in `column` has anything other than whitespace."""
        return bool(self.cells.get(column, "").strip())

    def parse_cell[T](self, column: str, parse: Callable[[str], T], fallback: T) -> T:
        """Return the result of `parse` for the stripped cell, or `fallback` if it raises `YomiatoError`."""
        try:
            return parse(strip_cell(self.cells[column]))
        except YomiatoError as error:
            # str(error) includes the location of an error inside a file that the cell names.
            self.problems.append(Problem("bad-cell", self.location.narrow(column=column), str(error)))
            return fallback


def strip_cell(cell: str) -> str:
    """Remove whitespace at the end of each line and around `cell`, but not a full-width indent."""
    return re.sub(r"\A[^\S\u3000]+", "", "\n".join(line.rstrip() for line in cell.split("\n"))).rstrip()


def require_value(cell: str) -> str:
    """Return `cell`. Raise `YomiatoError` if it is empty."""
    if not cell.strip():
        raise YomiatoError("the cell is empty. Fill it in, or remove the row.", "bad-cell")
    return cell


def parse_yes_no(cell: str) -> bool:
    """Return the boolean that `cell` spells."""
    word = normalize_keyword(cell).rstrip(".。\ufe0e\ufe0f")
    if word not in _YES_NO_WORDS:
        raise YomiatoError(f'"{cell}" is neither yes nor no. Write yes or no.', "bad-cell")
    return _YES_NO_WORDS[word]


def parse_list(cell: str) -> tuple[str, ...]:
    """Split `cell` at unescaped bars, and strip each value. A final bar is ignored."""
    values = [re.sub(r"\\([|｜])", r"\1", value).strip() for value in _SEPARATOR.split(cell)]
    return tuple(values if values[-1] else values[:-1])


def format_list(values: Iterable[str]) -> str:
    """Invert `parse_list`."""
    # The space keeps a value's final backslash from escaping the separator.
    return "|".join(
        re.sub(r"[|｜]", r"\\\g<0>", value) + (" " if value.endswith("\\") else "") for value in values
    )
