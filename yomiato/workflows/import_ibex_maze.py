"""Create a study from Ibex maze items."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.stimuli.documents import Role
from yomiato.stimuli.items.cells import format_list
from yomiato.stimuli.items.ibex_maze import MazeItem, read_maze_items
from yomiato.stimuli.items.markup import Markup, format_markup
from yomiato.stimuli.items.questions import format_question_cells
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.workflows.create_study import write_study

STUDY_TEMPLATE = """\
# From Ibex maze items. Each Ibex word is one bunsetsu. Run it with --method maze.
version = 1
title = {title}
language = "{language}"
seed = 1

[order]
allow_condition_subsets = {has_subsets}

[maze]
on_error = "{on_error}"

# To fit a model, mark the critical word in each text as {{critical:word}}, and uncomment these lines.
# [[models]]
# name = "maze time on the critical word"
# table = "maze"
# formula = "log(reading_ms) ~ condition + (1 + condition | participant) + (1 + condition | item)"
# where = {{ region = "critical" }}
"""
_ROLE_PATTERNS: dict[Role, str] = {"practice": r"(?i)prac|練習", "filler": r"(?i)fill|f\d*$|フィラー"}


def import_ibex_maze(study_directory: Path, ibex_path: Path) -> list[Problem]:
    """Create a study from the maze items in `ibex_path`, and return warnings about what was not imported."""
    items = read_maze_items(ibex_path)
    if not items:
        message = 'the file has no item like [["subject", 1], "Maze", {s: "...", a: "..."}]. Pass the Ibex data file.'
        raise YomiatoError(message, "no-items", Location(ibex_path))
    item_ids = _assign_item_ids(items)
    conditions: dict[str, set[str]] = {}
    for item_id, item in zip(item_ids, items, strict=True):
        if _get_role(item) == "item":
            conditions.setdefault(item_id, set()).add(item.label)
    designs = _group_conditions(conditions)
    rows = [
        {
            "item": item_id,
            "condition": item.label if item_id in conditions else "",
            "experiment": f"e{_find_design(designs, item.label) + 1}" if item_id in conditions else "",
            "role": _get_role(item),
            "text": _format_text(item.words),
            "distractors": format_list(item.distractors),
            **format_question_cells(item.questions),
        }
        for item_id, item in zip(item_ids, items, strict=True)
    ]
    study_toml = STUDY_TEMPLATE.format(
        title=json.dumps(ibex_path.stem, ensure_ascii=False),
        language="ja" if 2 * sum(is_japanese("".join(item.words)) for item in items) > len(items) else "en",
        has_subsets=json.dumps(any(labels not in designs for labels in conditions.values())),
        on_error="redo" if any(item.redo for item in items) else "stop",
    )
    sheet = pd.DataFrame(rows)
    write_study(study_directory, study_toml, sheet if len(designs) > 1 else sheet.drop(columns="experiment"))
    return list(_report_differences(items))


def _get_role(item: MazeItem) -> Role:
    return next((role for role, pattern in _ROLE_PATTERNS.items() if re.match(pattern, item.label)), "item")


def _assign_item_ids(items: Sequence[MazeItem]) -> list[str]:
    """Use an experimental item's group. Any other item is numbered by its position, after its role."""
    return [
        item.group if (role := _get_role(item)) == "item" and item.group else f"{role}-{number}"
        for number, item in enumerate(items, 1)
    ]


def _group_conditions(conditions: Mapping[str, set[str]]) -> list[set[str]]:
    """Partition the labels into designs: those that share an item, and all that never share one."""
    designs: list[set[str]] = []
    for labels in conditions.values():
        overlapping = [design for design in designs if design & labels]
        if len(overlapping) == 1:
            overlapping[0] |= labels
        else:
            designs = [
                *(design for design in designs if design not in overlapping),
                labels.union(*overlapping),
            ]
    between_items = {label for design in designs if len(design) == 1 for label in design}
    designs = [design for design in designs if len(design) > 1]
    return [*designs, between_items] if between_items else designs


def _find_design(designs: Sequence[set[str]], label: str) -> int:
    return next(index for index, design in enumerate(designs) if label in design)


def _format_text(words: Sequence[str]) -> str:
    """Make each word one bunsetsu. Japanese and Chinese words are joined without spaces."""
    separator = "" if is_japanese("".join(words)) else " "
    ends = tuple(end - len(separator) for end in accumulate(len(word + separator) for word in words))
    needs_bars = not separator or any(" " in word for word in words)
    return format_markup(Markup(separator.join(words), ends if needs_bars else (), (), ()))


def _report_differences(items: Sequence[MazeItem]) -> Iterator[Problem]:
    for name in dict.fromkeys(name for item in items for name in item.ignored_options):
        locations = [item.location for item in items if name in item.ignored_options]
        message = f'"{name}" was not imported. Items affected: {len(locations)}.'
        yield Problem("not-imported", locations[0], message, "warning")
    if any(item.redo for item in items) and (stopping := [item for item in items if not item.redo]):
        message = (
            "only some items have redo. All now have it, since maze.on_error applies to the whole study."
        )
        yield Problem("differs-from-ibex", stopping[0].location, message, "warning")
