"""Render laid-out characters, each within its cells."""

import copy
import hashlib
import io
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import regex
from fontTools.ttLib import TTFont, TTLibError
from PIL import Image, ImageColor, ImageDraw, ImageFont

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.plotting import JAPANESE_FONT, MONOSPACE_FONT
from yomiato.stimuli.layout.grid import Grid, GridCharacter, count_cells
from yomiato.stimuli.layout.ruby import RubyBox
from yomiato.stimuli.text import split_graphemes
from yomiato.study.study import Study

_VARIATION_SELECTOR = regex.compile(r"\p{Variation_Selector}")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_NEEDS_SHAPING = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Indic_Syllabic_Category=Consonant}]")
_PRIVATE_USE_CODE_POINT = 0xE000
_OVERSAMPLING = 4


def find_unsupported_scripts(string: str) -> set[str]:
    """Return the scripts in `string` whose letters join, reorder or run right to left, and so cannot use the grid."""
    return {unicodedata.name(letter).split()[0].title() for letter in set(_NEEDS_SHAPING.findall(string))}


class FontFile:
    """A font file's bytes, character map and variation sequences."""

    def __init__(self, path: Path) -> None:
        try:
            self.data = path.read_bytes()
            tables = TTFont(io.BytesIO(self.data), fontNumber=0, lazy=True)
            self.name = tables["name"].getBestFullName()
            self.glyphs = tables.getBestCmap()
            variation_table = tables["cmap"].getcmap(0, 5)
        except (OSError, TTLibError, KeyError) as error:
            raise YomiatoError(
                "cannot be read as a font. Use a .ttf, .ttc or .otf file.", "unreadable-font", Location(path)
            ) from error
        self.variants = {
            chr(base) + chr(selector): glyph
            for selector, pairs in (variation_table.uvsDict if variation_table else {}).items()
            for base, glyph in pairs
        }

    def has_glyphs(self, code_points: str) -> bool:
        """Return whether the font has a glyph for each of `code_points`."""
        return all(ord(code_point) in self.glyphs for code_point in code_points)

    def get_face(self, character: str, size: float) -> tuple[ImageFont.FreeTypeFont, str]:
        """Return the face and the code points with which to draw `character`."""
        if glyph := self.variants.get(character[:2]):
            # Pillow selects glyphs only by code point, so map one to the variant in a copy of the font.
            tables, patched_font = TTFont(io.BytesIO(self.data), fontNumber=0, lazy=True), io.BytesIO()
            for table in tables["cmap"].tables:
                if table.isUnicode():
                    table.cmap[_PRIVATE_USE_CODE_POINT] = glyph
            tables.save(patched_font)
            return _load_face.__wrapped__(patched_font.getvalue(), size), chr(_PRIVATE_USE_CODE_POINT)
        return _load_face(self.data, size), _normalize_for_drawing(character)


@cache
def _load_face(data: bytes, size: float) -> ImageFont.FreeTypeFont:
    # Only the basic layout engine is available in Pillow on every platform.
    return ImageFont.truetype(io.BytesIO(data), size, layout_engine=ImageFont.Layout.BASIC)


def _normalize_for_drawing(character: str) -> str:
    """Drop invisible code points and compose combining marks.

    A single code point is not normalized, because NFC replaces compatibility kanji with other kanji.
    """
    visible = _INVISIBLE.sub("", character)
    return unicodedata.normalize("NFC", visible) if len(visible) > 1 else visible


_load_font = cache(FontFile)


class TextRenderer:
    """Renders characters as full-screen images, with a study's grid, fonts and colors."""

    def __init__(self, study: Study) -> None:
        font, screen, layout = study.lab.font, study.lab.screen, study.settings.layout
        self.grid = Grid(
            layout.lines,
            layout.cells,
            font.size_px // 2,
            font.line_pitch_px,
            screen.width_px,
            screen.height_px,
        )
        if self.grid.left < 0 or self.grid.top < 0:
            raise YomiatoError(
                f"{layout.lines} lines of {layout.cells} cells need "
                f"{layout.cells * self.grid.cell_px} x {layout.lines * font.line_pitch_px} pixels, but the screen "
                f"has {screen.width_px} x {screen.height_px}. Lower font.size_px or font.line_pitch_px, "
                "or layout.cells or layout.lines in study.toml.",
                "grid-too-large",
                Location(study.directory / "lab.toml"),
            )
        self.color, self.background = font.colour, font.background
        self._font_paths = [
            study.directory / font.file if font.file else JAPANESE_FONT,
            study.directory / font.half_width_file if font.half_width_file else MONOSPACE_FONT,
        ]
        self._tiles: dict[tuple[str, int], np.ndarray] = {}

    @cached_property
    def fonts(self) -> list[FontFile]:
        """The full-width and the half-width font. Each is the other's fallback."""
        return [_load_font(path) for path in self._font_paths]

    def copy_with_grid(self, grid: Grid) -> "TextRenderer":
        """Return a renderer with the same fonts and colors for `grid`."""
        renderer = copy.copy(self)
        renderer.grid, renderer._tiles = grid, {}
        return renderer

    def describe_appearance(self) -> dict[str, object]:
        """Return the fonts' names and hashes and the colors, as build.json stores them."""
        fonts = [{"name": font.name, "sha256": hashlib.sha256(font.data).hexdigest()} for font in self.fonts]
        return {"fonts": fonts, "colour": self.color, "background": self.background}

    def is_glyph_missing(self, character: str) -> bool:
        """Return whether neither font can draw `character`."""
        return not any(font.has_glyphs(_normalize_for_drawing(character)) for font in self.fonts)

    def is_variant_missing(self, character: str) -> bool:
        """Return whether `character` has a variation selector for which neither font has a glyph."""
        return bool(_VARIATION_SELECTOR.search(character)) and not any(
            character[:2] in font.variants for font in self.fonts
        )

    def render_image(self, characters: Iterable[GridCharacter], ruby: Iterable[RubyBox] = ()) -> Image.Image:
        """Return a palette image in which a pixel's value is its glyph coverage, from 0 to 255."""
        grid = self.grid
        coverage = np.zeros((grid.height_px, grid.width_px), dtype=np.uint8)
        for character in characters:
            tile, x, y = (
                self._get_tile(character.text, character.width),
                grid.get_cell_left(character.cell),
                grid.get_line_top(character.line),
            )
            coverage[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
        for box in ruby:
            self._draw_ruby(box, coverage)
        image = Image.fromarray(coverage)
        palette = np.linspace(ImageColor.getrgb(self.background), ImageColor.getrgb(self.color), 256)
        image.putpalette(palette.round().astype(np.uint8).tobytes())
        return image

    def _draw_ruby(self, box: RubyBox, coverage: np.ndarray) -> None:
        """Scale full-size glyphs to half their height and to the width of `box`, and add them to `coverage`."""
        grid = self.grid
        strip = np.hstack(
            [self._get_tile(glyph, count_cells(glyph, True)) for glyph in split_graphemes(box.text)]
        )
        # The margin keeps descenders and accents, which extend outside the em box.
        em_top, margin = grid.line_px // 2 - grid.cell_px, grid.cell_px // 8 * 2
        strip = strip[em_top - margin : em_top + 2 * grid.cell_px + margin]
        left, right = (round(grid.get_cell_left(cell)) for cell in (box.left, box.right))
        height = len(strip) // 2
        pixels = np.asarray(Image.fromarray(strip).resize((right - left, height), Image.Resampling.LANCZOS))
        top = grid.get_line_top(box.line) + max(em_top - height, 0)
        target = coverage[top : top + height, left:right]
        np.maximum(target, pixels, out=target)

    def _get_tile(self, character: str, width: int) -> np.ndarray:
        if (character, width) not in self._tiles:
            self._tiles[character, width] = self._render_tile(character, width)
        return self._tiles[character, width]

    def _render_tile(self, character: str, width: int) -> np.ndarray:
        """Render `character` oversampled and downscale it: at reading sizes, hinting can erase a thin stroke."""
        cell, height = _OVERSAMPLING * self.grid.cell_px, _OVERSAMPLING * self.grid.line_px
        em, tile_width = 2 * cell, width * cell
        fonts_by_priority = self.fonts if width == 2 else self.fonts[::-1]
        font = next(
            (font for font in fonts_by_priority if font.has_glyphs(_normalize_for_drawing(character))),
            fonts_by_priority[0],
        )
        # A monospace font's letters are usually 0.6 em wide, and must shrink to half an em.
        size = em if font is self.fonts[0] else int(em * cell / _load_face(font.data, em).getlength("0"))
        face, code_points = font.get_face(character, size)
        canvas = Image.new("L", (tile_width + 2 * em, height))
        draw, baseline = ImageDraw.Draw(canvas), round(height / 2 + 0.38 * em)
        marks = [code_point for code_point in code_points if unicodedata.category(code_point) in {"Mn", "Me"}]
        letters = "".join(code_point for code_point in code_points if code_point not in marks)
        advance = face.getlength(letters)
        origin = em + round((tile_width - advance) / 2)
        draw.text((origin, baseline), letters, 255, face, anchor="ls")
        for mark in marks:
            # A mark with zero advance is designed to be drawn at the end of its letter; any other, at the start.
            mark_x = origin if face.getlength(mark) else origin + advance
            draw.text((mark_x, baseline), mark, 255, face, anchor="ls")
        # A glyph that overflows its cells is shifted into them or, if it is too wide, scaled horizontally.
        left, _, right, _ = canvas.getbbox() or (em, 0, em, 0)
        left = min(max(em, right - tile_width), left)
        cropped = canvas.crop((left, 0, max(right, left + tile_width), height))
        return np.asarray(
            cropped.resize((width * self.grid.cell_px, self.grid.line_px), Image.Resampling.BOX)
        )
