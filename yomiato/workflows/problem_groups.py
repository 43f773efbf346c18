"""Merge the warnings that differ only in their row."""

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import replace

from yomiato.core.errors import Problem


def group_warnings(problems: Iterable[Problem]) -> list[Problem]:
    """Return `problems` with each repeated warning once, at its first row and with a list of its other rows."""
    groups: dict[Hashable, list[Problem]] = {}
    for index, problem in enumerate(problems):
        without_row = replace(problem, location=problem.location.narrow(row=None))
        groups.setdefault(without_row if problem.severity == "warning" else index, []).append(problem)
    return [_merge_problems(group) for group in groups.values()]


def _merge_problems(group: list[Problem]) -> Problem:
    first = group[0]
    rows = {problem.location.row for problem in group} - {first.location.row}
    other_rows = sorted(row for row in rows if isinstance(row, int))
    if not other_rows:
        return first
    noun = "row" if len(other_rows) == 1 else "rows"
    suffix = f"Also in {len(other_rows)} more {noun}: {_format_ranges(other_rows)}."
    return replace(first, message=f"{first.message} {suffix}")


def _format_ranges(numbers: list[int]) -> str:
    """Format sorted numbers with consecutive ones as a range: `2-5, 9`."""
    groups = itertools.groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
