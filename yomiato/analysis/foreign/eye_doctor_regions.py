"""Read the region files of the UMass and Maryland tools: .del (delimited texts), .reg and .cnt (boundaries)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import read_text

REGION_SUFFIXES = {".del", ".reg", ".cnt"}
LINE_CHARACTERS = 1000
"""The right edge of a region whose end the file does not give."""
CHARACTER_PX, LINE_PX = 12.0, 48.0
"""A nominal grid, since these files have no pixels. No measure depends on it."""

type Box = tuple[int, int, int, int, str, float]
"""A region's part on one line: unit, line from 0, first character, end character, text and length."""


@dataclass(frozen=True)
class RegionFile:
    """The regions of each text."""

    path: Path
    keys: np.ndarray
    """The two numbers of each area's text, from `pack_numbers`, ascending. Either can be the item."""
    areas: pd.DataFrame
    is_item_first: bool
    """The order that the format usually has."""
    has_lines: bool


def is_region_file(path: Path) -> bool:
    """Return whether `path` has the extension of a region file, optionally followed by .txt."""
    return Path(path.name.lower().removesuffix(".txt")).suffix in REGION_SUFFIXES


def read_region_file(path: Path) -> RegionFile:
    """Read one text from each line. The format is detected from the content."""
    rows: list[tuple[int | str | float, ...]] = []
    texts: dict[tuple[int, int], str] = {}
    has_lines = False
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        location = Location(path, line=line_number)
        if not (match := re.fullmatch(r"\s*(\d{1,9})\s+(\d{1,9})[ \t]+(\S.*?)\s*", line)):
            message = "not a text's regions. A line has two numbers, then boundaries or a text with slashes."
            raise YomiatoError(message, "invalid-line", location)
        key, body = (int(match[1]), int(match[2])), match[3]
        if key in texts:
            if texts[key] == body:
                continue
            message = (
                f"the numbers {key[0]} and {key[1]} already have other regions. Remove one of the lines."
            )
            raise YomiatoError(message, "duplicate-regions", location)
        texts[key] = body
        if re.fullmatch(r"\d{1,9}(\s+\d{1,9})*", body):
            count, *numbers = map(int, body.split())
            is_paired = len(numbers) in {2 * count, 2 * count + 2} and len(numbers) != count + 1
            boxes = _parse_boundaries(count, numbers, is_paired, location)
        else:
            is_paired, boxes = True, _parse_delimited_text(body)
        has_lines |= is_paired
        rows += [(pack_numbers(*key), *box) for box in boxes]
    if not rows:
        raise YomiatoError("the file has no regions. Check the path.", "empty-file", Location(path))
    table = pd.DataFrame(rows, columns=["key", "unit", "line", "start", "end", "text", "length"])
    table = table.sort_values("key", kind="stable", ignore_index=True)
    return RegionFile(path, table["key"].to_numpy(), convert_to_pixels(table), not has_lines, has_lines)


def pack_numbers[T: (int, np.ndarray)](first: T, second: T) -> T:
    """Combine two numbers into one key."""
    return first << 32 | second


def convert_to_pixels(boxes: pd.DataFrame) -> pd.DataFrame:
    """Return the areas of `boxes`, which have the fields of `Box` and the `key` of their text."""
    text = boxes["text"].astype("str")
    leading, trailing = (text.str.len() - part.str.len() for part in (text.str.lstrip(), text.str.rstrip()))
    # The parts of a region that spans lines are joined without a separator.
    is_continued = boxes.duplicated(["key", "unit"], keep="last")
    return boxes[["unit", "length"]].assign(
        line=boxes["line"] + 1,
        text=text.str.strip().mask(is_continued, text.str.lstrip()),
        left=boxes["start"] * CHARACTER_PX,
        top=boxes["line"] * LINE_PX,
        right=boxes["end"] * CHARACTER_PX,
        bottom=(boxes["line"] + 1) * LINE_PX,
        text_left=(boxes["start"] + leading) * CHARACTER_PX,
        text_right=(boxes["end"] - trailing) * CHARACTER_PX,
    )


def _parse_delimited_text(body: str) -> Iterator[Box]:
    r"""Yield the regions between slashes. `\n` starts a line, and a region of only spaces is no region."""
    unit = line = character = 0
    for region in body.split("/"):
        parts = region.split("\\n")
        unit += bool("".join(parts).strip())
        for index, text in enumerate(parts):
            if index:
                line, character = line + 1, 0
            if text.strip():
                yield unit, line, character, character + len(text), text, np.nan
            character += len(text)


def _parse_boundaries(count: int, numbers: list[int], is_paired: bool, location: Location) -> Iterator[Box]:
    """Yield regions from their starts, each a character or a character and a line. An end may follow."""
    points = list(zip(numbers[1::2], numbers[::2], strict=True)) if is_paired else [(0, x) for x in numbers]
    if len(points) not in {count, count + 1} or not points or points != sorted(points):
        message = (
            f"expected the starts of {count} regions in ascending order, but found {numbers}. Correct it."
        )
        raise YomiatoError(message, "invalid-line", location)
    # In a .reg file, the count is that of the boundaries, and the last one ends the text.
    if len(points) == count and not is_paired:
        points.append((0, max(LINE_CHARACTERS, points[-1][1] + 1)))
    for unit, ((first_line, start), (last_line, end)) in enumerate(pairwise(points), 1):
        length = end - start if first_line == last_line and end < LINE_CHARACTERS else np.nan
        for line in range(first_line, last_line + 1):
            left, right = start if line == first_line else 0, end if line == last_line else LINE_CHARACTERS
            if right > left:
                yield unit, line, left, right, "", length
