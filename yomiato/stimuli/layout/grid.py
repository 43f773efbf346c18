"""The grid of half-character cells, and the layout of a text on it."""

import itertools
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import regex

from yomiato.stimuli.text import Span, Text, split_graphemes

FIRST_CELL = 1
PROHIBITED_AT_LINE_START = set("、。，．,.・：；:;？！?!ー…‥ゝゞ々ヽヾ％%’”）〕］｝〉》」』】〙〗)]}｡､｣")
PROHIBITED_AT_LINE_END = set("‘“（〔［｛〈《「『【〘〖([{｢")
_JAPANESE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


@dataclass(frozen=True)
class Grid:
    """Lines of cells, centered on the screen. A cell's height is the line pitch.

    The conversion methods accept a scalar or an array. The field names are keys in build.json.
    """

    lines: int = 5
    cells: int = 108
    cell_px: int = 16
    line_px: int = 96
    width_px: int = 1920
    height_px: int = 1080

    @property
    def left(self) -> int:
        """The x coordinate of the grid's left edge."""
        return (self.width_px - self.cells * self.cell_px) // 2

    @property
    def top(self) -> int:
        """The y coordinate of the grid's top edge."""
        return (self.height_px - self.lines * self.line_px) // 2

    @property
    def text_cells(self) -> int:
        """The number of cells in a line, excluding the margins."""
        return self.cells - 2 * FIRST_CELL

    def get_cell_left(self, cell: Any) -> Any:
        """Return the x coordinate of the left edge of `cell`. Cells are numbered from 0."""
        return self.left + cell * self.cell_px

    def get_line_top(self, line: Any) -> Any:
        """Return the y coordinate of the top edge of `line`. Lines are numbered from 1."""
        return self.top + (line - 1) * self.line_px

    def find_cell(self, x: Any) -> Any:
        """Return the cell that contains `x`, which may be outside the grid."""
        return (x - self.left) // self.cell_px

    def find_line(self, y: Any) -> Any:
        """Return the line that contains `y`, which may be outside the grid."""
        return (y - self.top) // self.line_px + 1


class GridCharacter(NamedTuple):
    """A grapheme cluster and its position. A space belongs to the next character, and has that character's offset."""

    page: int
    line: int
    cell: int
    width: int
    offset: int
    text: str


class _Glyph(NamedTuple):
    width: int
    offset: int
    text: str


class _Piece(NamedTuple):
    """Glyphs that stay on one line: a chunk, or a part of a chunk that is longer than a line."""

    glyphs: list[_Glyph]
    width: int
    starts_line: bool
    starts_page: bool
    is_continuation: bool


@cache
def count_cells(character: str, is_japanese: bool) -> int:
    """Return the width of `character` in cells, 1 or 2.

    Ambiguous-width characters such as … × ○ ① are full-width only if `is_japanese`. Latin letters such as é never are.
    """
    width_class = unicodedata.east_asian_width(character[0])
    has_voicing_mark = len(character) > 1 and character[1] in "ﾞﾟ"
    if width_class in {"W", "F"} or has_voicing_mark:
        return 2
    is_latin = unicodedata.name(character[0], "").startswith("LATIN")
    return 2 if width_class == "A" and is_japanese and not is_latin else 1


def compute_layout(
    text: Text,
    grid: Grid,
    *,
    spacing: bool = False,
    screen_breaks: Collection[int] = (),
    unbroken_spans: Collection[Span] = (),
    fill_pages: bool = False,
) -> list[GridCharacter]:
    """Assign a page, line and cell to each character of `text`.

    Lines break between bunsetsu, and each paragraph starts a new line. `spacing` inserts a space between bunsetsu.
    A new page starts at each offset in `screen_breaks`. A page that would overflow ends outside `unbroken_spans`
    wherever that is possible. Unless `fill_pages` is true, it ends with its last complete sentence or, if it has
    none, at least one bunsetsu away from those spans, since reading times at the edge of a page are distorted.
    """
    pieces = list(_iter_pieces(text, grid, spacing, screen_breaks))
    inner_offsets = {offset for span in unbroken_spans for offset in range(span.start + 1, span.end)}
    span_offsets = inner_offsets | {span.start for span in unbroken_spans}
    sentence_starts = {span.start for span in text.layers.get("sentence", ())}

    def rank_page_break(index: int) -> tuple[int, ...]:
        piece = pieces[index]
        offset = piece.glyphs[0].offset
        is_beside_span = offset in span_offsets or pieces[index - 1].glyphs[-1].offset in span_offsets
        preference = 0 if fill_pages else 2 if offset in sentence_starts else int(not is_beside_span)
        return offset not in inner_offsets, not piece.is_continuation, preference, index

    characters: list[GridCharacter] = []
    start, page = 0, 1
    while start < len(pieces):
        placed_pieces = list(_fill_page(pieces, start, page, grid))
        end = start + len(placed_pieces)
        if end < len(pieces) and not pieces[end].starts_page:
            end = max(range(start + 1, end + 1), key=rank_page_break)
        characters += itertools.chain.from_iterable(placed_pieces[: end - start])
        start, page = end, page + 1
    return characters


def _fill_page(pieces: Sequence[_Piece], start: int, page: int, grid: Grid) -> Iterator[list[GridCharacter]]:
    """Yield the characters of each piece from index `start`, until the page is full or a piece starts another."""
    line, used_cells = 0, 0
    for index in range(start, len(pieces)):
        piece = pieces[index]
        glyphs = piece.glyphs
        if index == start or piece.starts_line or used_cells + piece.width > grid.text_cells:
            line, used_cells, glyphs = line + 1, 0, _strip_leading_spaces(glyphs)
        if line > grid.lines or (piece.starts_page and index > start):
            return
        characters = []
        for glyph in glyphs:
            characters.append(GridCharacter(page, line, FIRST_CELL + used_cells, *glyph))
            used_cells += glyph.width
        yield characters


def _iter_pieces(text: Text, grid: Grid, spacing: bool, screen_breaks: Collection[int]) -> Iterator[_Piece]:
    short_unit_starts = {span.start for span in text.layer("suw")}
    previous_end = 0
    for chunk in _iter_chunks(text, spacing):
        start = chunk[0].offset
        starts_paragraph = "\n" in text.string[previous_end:start]
        starts_page = starts_paragraph and any(previous_end <= offset <= start for offset in screen_breaks)
        if (width := _sum_widths(chunk)) <= grid.text_cells:
            yield _Piece(chunk, width, starts_paragraph, starts_page, False)
        else:
            lines = _split_long_chunk(_strip_leading_spaces(chunk), grid.text_cells, short_unit_starts)
            for index, glyphs in enumerate(lines):
                yield _Piece(glyphs, _sum_widths(glyphs), True, starts_page and not index, index > 0)
        previous_end = chunk[-1].offset + len(chunk[-1].text)


def _sum_widths(glyphs: Sequence[_Glyph]) -> int:
    return sum([glyph.width for glyph in glyphs])


def _strip_leading_spaces(glyphs: list[_Glyph]) -> list[_Glyph]:
    return glyphs[next(index for index, glyph in enumerate(glyphs) if glyph.text != " ") :]


def _iter_chunks(text: Text, spacing: bool) -> Iterator[list[_Glyph]]:
    """Yield the runs that stay on one line: a bunsetsu with its leading space, joined where a break is prohibited."""
    is_japanese = bool(_JAPANESE.search(text.string))
    chunk: list[_Glyph] = []
    previous_end = 0
    for span in text.layer("bunsetsu"):
        gap = text.string[previous_end : span.start]
        glyphs = [_Glyph(1, span.start, " ")] if gap or spacing else []
        offset = span.start
        for character in split_graphemes(text.string[span.start : span.end]):
            if character in " \t\n":
                next_offset = len(text.string) - len(text.string[offset:].lstrip(" \t\n"))
                glyphs.append(_Glyph(1, next_offset, " "))
            else:
                glyphs.append(_Glyph(count_cells(character, is_japanese), offset, character))
            offset += len(character)
        is_break_prohibited = chunk and (
            text.string[span.start] in PROHIBITED_AT_LINE_START or chunk[-1].text in PROHIBITED_AT_LINE_END
        )
        if chunk and ("\n" in gap or not is_break_prohibited):
            yield chunk
            chunk = []
        chunk += glyphs
        previous_end = span.end
    if chunk:
        yield chunk


def _split_long_chunk(
    glyphs: list[_Glyph], available_cells: int, short_unit_starts: Collection[int]
) -> Iterator[list[_Glyph]]:
    """Split `glyphs` into lines, preferring first the breaks that punctuation allows, then short-unit boundaries."""
    while _sum_widths(glyphs[: available_cells + 1]) > available_cells:
        split_indices = [
            split_index
            for split_index in range(1, min(available_cells + 1, len(glyphs)))
            if _sum_widths(glyphs[:split_index]) <= available_cells
        ]
        split_index = max(
            split_indices,
            key=lambda split_index: (
                glyphs[split_index].text not in PROHIBITED_AT_LINE_START
                and glyphs[split_index - 1].text not in PROHIBITED_AT_LINE_END | {" "},
                glyphs[split_index].offset in short_unit_starts,
                split_index,
            ),
        )
        yield glyphs[:split_index]
        glyphs = _strip_leading_spaces(glyphs[split_index:])
    yield glyphs
