"""Convert steps to the glyphs and rectangles that the browser draws at its own resolution."""

import base64
import io
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from PIL import ImageColor

from yomiato.experiments.paradigms.base import ScreenImage
from yomiato.experiments.paradigms.self_paced import MaskImage
from yomiato.experiments.session.images import SolidImage, TextImage
from yomiato.experiments.session.presenter import MessageImage
from yomiato.hardware.steps import ImageSource, Sprite, Step
from yomiato.stimuli.build import Build
from yomiato.stimuli.layout.grid import Grid, GridCharacter, count_cells
from yomiato.stimuli.layout.renderer import TextRenderer
from yomiato.stimuli.layout.ruby import RubyBox
from yomiato.stimuli.text import split_graphemes
from yomiato.web.protocol import get_key_code

TILE_SCALE = 4
"""The resolution of a glyph's tile relative to the layout. The browser only scales tiles down, up to this ratio."""
MAX_TILE_CELL_PX = 128
TILE_HEIGHT_CELLS = 3


class Shape(NamedTuple):
    """A glyph or a filled rectangle, in the pixels of its image source."""

    glyph: str | None
    """The width in cells, followed by the character. None is a rectangle in the text colour."""
    left: float
    top: float
    width: float
    height: float


class GlyphTiles:
    """The PNG tiles of glyphs, drawn by the study's renderer. All sessions share it."""

    def __init__(self, renderer: TextRenderer) -> None:
        self._renderer, self._lock = renderer, threading.Lock()
        self._tiles: dict[str, str] = {}

    def get_tile(self, glyph: str) -> str:
        """Return the tile of a `Shape.glyph` in Base64."""
        if glyph not in self._tiles:
            with self._lock:  # A FreeType face is not thread-safe.
                if glyph not in self._tiles:
                    self._tiles[glyph] = self._render_tile(glyph[1:], int(glyph[0]))
        return self._tiles[glyph]

    def preload_tiles(self, characters: Iterable[GridCharacter]) -> None:
        """Render the tiles of `characters`, so that no request waits for them."""
        for shape in _layout_characters(characters, self._renderer.grid):
            self.get_tile(str(shape.glyph))

    def _render_tile(self, text: str, cell_count: int) -> str:
        cell_px = min(TILE_SCALE * self._renderer.grid.cell_px, MAX_TILE_CELL_PX)
        height_px = TILE_HEIGHT_CELLS * cell_px
        grid = Grid(1, cell_count, cell_px, height_px, cell_count * cell_px, height_px)
        image = self._renderer.copy_with_grid(grid).render_image(
            [GridCharacter(1, 1, 0, cell_count, 0, text)]
        )
        image.putpalette(bytes(ImageColor.getrgb(self._renderer.color)) * 256)
        png = io.BytesIO()
        image.save(png, "PNG", transparency=bytes(range(256)))
        return base64.b64encode(png.getvalue()).decode()


def serialize_step(step: Step, build: Build) -> dict[str, Any]:
    """Return `step` as the player's `Step` type, without its id. Its name, which has the condition, is omitted."""
    sprites = [sprite for frame in step.frames for sprite in frame.sprites]
    shapes = {source: _list_shapes(source, build) for source in dict.fromkeys(s.source for s in sprites)}
    indices = {source: index for index, source in enumerate(shapes)}
    frames = [
        {
            "sprites": [
                {"source": indices[sprite.source], "box": sprite.box, "offset": _get_offset(sprite)}
                for sprite in frame.sprites
            ],
            "keys": {get_key_code(key): [key, step.get_next_index(index, key)] for key in frame.keys},
            "timeout_ms": frame.timeout_ms,
            "timeout_index": step.get_next_index(index, None),
        }
        for index, frame in enumerate(step.frames)
    ]
    grid = build.grid
    return {
        "sources": list(shapes.values()),
        "frames": frames,
        "onset_index": step.onset_index,
        "timeout_ms": step.timeout_ms,
        "cell_px": grid.cell_px,
        "centre": [grid.width_px // 2, grid.height_px // 2],
        "size": _measure_view(set(sprites), shapes, grid),
    }


def list_glyphs(serialized_step: dict[str, Any]) -> set[str]:
    """Return the glyphs that a result of `serialize_step` needs."""
    return {shape.glyph for shapes in serialized_step["sources"] for shape in shapes if shape.glyph}


def _get_offset(sprite: Sprite) -> tuple[int, int]:
    if sprite.position is None or sprite.box is None:
        return 0, 0
    return sprite.position[0] - sprite.box[0], sprite.position[1] - sprite.box[1]


def _measure_view(
    sprites: Iterable[Sprite], shapes: dict[ImageSource, list[Shape]], grid: Grid
) -> list[float]:
    """Return the size of the smallest area around the screen's centre that holds `grid` and `sprites`."""
    width: float = grid.cells * grid.cell_px
    height: float = grid.lines * grid.line_px
    for sprite in sprites:
        x, y = _get_offset(sprite)
        shape_boxes = ((left, top, left + w, top + h) for _, left, top, w, h in shapes[sprite.source])
        for left, top, right, bottom in [sprite.box] if sprite.box else shape_boxes:
            width = max(width, grid.width_px - 2 * (left + x), 2 * (right + x) - grid.width_px)
            height = max(height, grid.height_px - 2 * (top + y), 2 * (bottom + y) - grid.height_px)
    return [width, height]


def _list_shapes(source: ImageSource, build: Build) -> list[Shape]:
    match source:
        case ScreenImage(screen):
            ruby = [shape for box in build.compute_ruby(screen) for shape in _layout_ruby(box, build.grid)]
            return [*_layout_characters(screen.characters, build.grid), *ruby]
        case TextImage(_, characters, renderer):
            return _layout_characters(characters, renderer.grid)
        case MessageImage(text, messages):
            renderer, characters = messages.compute_message_layout(text)
            return _layout_characters(characters, renderer.grid)
        case MaskImage(_, boxes, cell_px):
            inset_px = max(cell_px // 5, 1)
            return [
                Shape(
                    None, left + inset_px, (top + bottom) // 2 + cell_px - 1, right - left - 2 * inset_px, 2
                )
                for left, top, right, bottom in boxes
            ]
        case SolidImage(size):
            return [Shape(None, 0, 0, *size)]
    raise TypeError(f"the browser player cannot draw a {type(source).__name__}")


def _layout_characters(characters: Iterable[GridCharacter], grid: Grid) -> list[Shape]:
    height = TILE_HEIGHT_CELLS * grid.cell_px
    return [
        Shape(
            f"{character.width}{character.text}",
            grid.get_cell_left(character.cell),
            grid.get_line_top(character.line) + (grid.line_px - height) / 2,
            character.width * grid.cell_px,
            height,
        )
        for character in characters
        if character.width and not character.text.isspace()
    ]


def _layout_ruby(box: RubyBox, grid: Grid) -> Iterator[Shape]:
    """Yield half-height glyphs that fill `box`, at the position that `TextRenderer` gives them."""
    glyphs = [(text, count_cells(text, True)) for text in split_graphemes(box.text)]
    cell_px = (box.right - box.left) * grid.cell_px / sum(cell_count for _, cell_count in glyphs)
    strip_px, height = grid.cell_px + grid.cell_px // 8 * 2, TILE_HEIGHT_CELLS * grid.cell_px / 2
    strip_top = grid.get_line_top(box.line) + max(grid.line_px // 2 - grid.cell_px - strip_px, 0)
    left = grid.get_cell_left(box.left)
    for text, cell_count in glyphs:
        yield Shape(
            f"{cell_count}{text}", left, strip_top + (strip_px - height) / 2, cell_count * cell_px, height
        )
        left += cell_count * cell_px
