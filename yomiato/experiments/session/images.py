"""The image sources that steps share, and the sprites that are cut from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from yomiato.hardware.steps import Box, ImageSource, Sprite
from yomiato.stimuli.layout.grid import Grid, GridCharacter
from yomiato.stimuli.layout.renderer import TextRenderer

STROKE_PX = 2


@dataclass(frozen=True, eq=False)
class TextImage:
    """The `ImageSource` of `text`, laid out as `characters` on the grid of `renderer`."""

    text: str
    characters: Sequence[GridCharacter]
    renderer: TextRenderer

    def render_image(self) -> Image.Image:
        """Draw the characters."""
        return self.renderer.render_image(self.characters)


@dataclass(frozen=True)
class SolidImage:
    """The `ImageSource` of a rectangle in one colour."""

    size: tuple[int, int]
    colour: str

    def render_image(self) -> Image.Image:
        """Fill the rectangle."""
        return Image.new("RGB", self.size, self.colour)


def build_rectangle(box: Box, colour: str) -> Sprite:
    """Return a sprite that fills `box`."""
    left, top, right, bottom = box
    size = right - left, bottom - top
    return Sprite(SolidImage(size, colour), (0, 0, *size), (left, top))


def build_cross(x: int, y: int, arm_px: int, colour: str) -> list[Sprite]:
    """Return the sprites of a fixation cross that is centred on `x` and `y`."""
    half_stroke = STROKE_PX // 2
    return [
        build_rectangle((x - arm_px, y - half_stroke, x + arm_px, y + half_stroke), colour),
        build_rectangle((x - half_stroke, y - arm_px, x + half_stroke, y + arm_px), colour),
    ]


def build_centred_sprite(source: ImageSource, box: Box, x: int, y: int) -> Sprite:
    """Return the sprite that shows `box` of `source` centred on `x` and `y`."""
    left, top, right, bottom = box
    return Sprite(source, box, (x - (right - left) // 2, y - (bottom - top) // 2))


def get_bounding_box(characters: Sequence[GridCharacter], grid: Grid) -> Box:
    """Return the box around the cells of `characters`."""
    return (
        grid.get_cell_left(min(character.cell for character in characters)),
        grid.get_line_top(min(character.line for character in characters)),
        grid.get_cell_left(max(character.cell + character.width for character in characters)),
        grid.get_line_top(count_lines(characters) + 1),
    )


def count_lines(characters: Sequence[GridCharacter]) -> int:
    """Return the number of the last line of `characters`, or 0 if there are none."""
    return max((character.line for character in characters), default=0)
