"""Position ruby above its base, in the space between lines, so that no character of the grid moves.

Ruby stays inside its base's bunsetsu and self-paced window, and is therefore shown and hidden with that window.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.layout.grid import Grid, GridCharacter, count_cells
from yomiato.stimuli.text import Span, Text, split_graphemes

MAX_OVERHANG_CELLS = 2
MIN_WIDTH_RATIO = 2 / 3
"""The limit to which ruby is condensed, at which three kana fit over one kanji."""
MIN_LINE_PITCH_CELLS = 4


class RubyBox(NamedTuple):
    """One ruby's line, its horizontal extent in cells, and its text."""

    line: int
    left: float
    right: float
    text: str


class _Room(NamedTuple):
    """The cells of one window's part of a bunsetsu on one line."""

    line: int
    left: int
    right: int


def compute_ruby_layout(
    text: Text, characters: Sequence[GridCharacter], grid: Grid, window_layer: str
) -> list[RubyBox]:
    """Return the ruby over `characters`, one screen of `text`. Raise `YomiatoError` if any cannot fit."""
    if "ruby" not in text.layers:
        return []
    if grid.line_px < MIN_LINE_PITCH_CELLS * grid.cell_px:
        raise YomiatoError(
            f"ruby needs a line pitch of {MIN_LINE_PITCH_CELLS * grid.cell_px} pixels, but it is {grid.line_px}. "
            "Raise font.line_pitch_px in lab.toml, or remove the ruby.",
            "ruby-line-pitch",
        )
    groups = itertools.groupby(_iter_rooms(text, characters, window_layer), key=lambda pair: pair[0])
    return [box for room, pairs in groups for box in _fit_boxes([base for _, base in pairs], room)]


def _iter_rooms(
    text: Text, characters: Sequence[GridCharacter], window_layer: str
) -> Iterator[tuple[_Room, RubyBox]]:
    """Yield each ruby's room, and a box with the extent of its base."""
    visible = [character for character in characters if character.text != " "]
    offsets = [character.offset for character in visible]

    def select_characters(start: int, end: int) -> list[GridCharacter]:
        return visible[bisect_left(offsets, start) : bisect_left(offsets, end)]

    layers = [text.layer("bunsetsu"), text.layers.get(window_layer, text.layer("bunsetsu"))]
    ruby_spans = text.layer("ruby")
    first_index, last_index = (
        bisect_left(ruby_spans, offset, key=lambda span: span.start)
        for offset in (offsets[0], offsets[-1] + 1)
    )
    for span in ruby_spans[first_index:last_index]:
        units = [_find_unit(layer, span.start) for layer in layers]
        base = select_characters(span.start, span.end)
        line = base[0].line
        unit_characters = select_characters(
            max(unit.start for unit in units), min(unit.end for unit in units)
        )
        room = [character for character in unit_characters if character.line == line]
        if not room or room[-1].offset + len(room[-1].text) < span.end:
            raise YomiatoError(
                f'the base "{text.string[span.start : span.end]}" of ruby "{span.reading}" is not inside one bunsetsu, '
                "window and line. Mark the bunsetsu with |, or the base with braces: {base《ruby》}.",
                "ruby-across-units",
            )
        yield (
            _Room(line, room[0].cell, room[-1].cell + room[-1].width),
            RubyBox(line, base[0].cell, base[-1].cell + base[-1].width, span.reading),
        )


def _find_unit(layer: Sequence[Span], offset: int) -> Span:
    return layer[max(bisect_right(layer, offset, key=lambda span: span.start) - 1, 0)]


def _fit_boxes(bases: Sequence[RubyBox], room: _Room) -> list[RubyBox]:
    """Centre each ruby on its base. Condense it, and then shift it, as far as `room` and its neighbours require."""
    natural_widths = [
        sum(count_cells(glyph, True) for glyph in split_graphemes(base.text)) / 2 for base in bases
    ]
    widths = [
        min(
            width,
            min(base.right + MAX_OVERHANG_CELLS, room.right) - max(base.left - MAX_OVERHANG_CELLS, room.left),
        )
        for base, width in zip(bases, natural_widths, strict=True)
    ]
    scale = min(1, (room.right - room.left) / sum(widths))
    boxes: list[RubyBox] = []
    min_left: float = room.left
    for index, base in enumerate(bases):
        width = scale * widths[index]
        if round(width / natural_widths[index] - MIN_WIDTH_RATIO, 6) < 0:
            raise YomiatoError(
                f'ruby "{base.text}" is wider than the room above its window, even if it is condensed. '
                "Shorten it, or join the bunsetsu to a neighbouring one with | marks.",
                "ruby-too-wide",
            )
        max_left = room.right - scale * sum(widths[index:])
        left = max(min_left, min((base.left + base.right - width) / 2, max_left))
        boxes.append(base._replace(left=left, right=left + width))
        min_left = left + width
    return boxes
