"""Draw one participant's fixations on one screen as a PNG image."""

import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from yomiato.core.plotting import JAPANESE_FONT
from yomiato.stimuli.build import Build

BLUE, ORANGE, GREY, LIGHT_GREY = (0, 114, 178), (213, 94, 0), (110, 110, 110), (215, 215, 215)
CAPTION_SIZE_PX = 24
BOX_COLUMNS = ["left", "top", "right", "bottom"]
AREA_IMAGE_SIZE_PX = 1600
"""The longer side of the interest areas' bounding box in the image, whatever its size in the input."""
AREA_MARGIN_PX = 100


def draw_build_scanpath(fixations: pd.DataFrame, build: Build) -> bytes:
    """Draw `fixations` over the screen image that was presented, cropped to the text and the fixations."""
    grid, screen = build.grid, build.screens[fixations["screen"].iloc[0]]
    caption = _format_caption(fixations)
    fixations = fixations.dropna(subset=["x", "y"])
    y_values = [grid.get_line_top(1), grid.get_line_top(screen.characters[-1].line + 1), *fixations["y"]]
    top = round(max(min(y_values) - grid.line_px / 2, 0))
    bottom = round(min(max(y_values) + grid.line_px / 2, grid.height_px))
    image = screen.load_image().crop((0, top, grid.width_px, bottom)).convert("RGB")
    line_y = grid.get_line_top(fixations["line"].astype(float) + 0.5) - top
    _draw_fixations(image, fixations.assign(y=fixations["y"] - top, line_y=line_y), grid.cell_px)
    return _encode_png(image, caption)


def draw_area_scanpath(fixations: pd.DataFrame, areas: pd.DataFrame) -> bytes | None:
    """Draw `fixations` over the boxes and texts of one screen's `areas`. Return None if either has no coordinates."""
    caption = _format_caption(fixations)
    areas = areas.reindex(columns=[*BOX_COLUMNS, "line", "text"]).astype(dict.fromkeys(BOX_COLUMNS, float))
    areas = areas[(areas["right"] > areas["left"]) & (areas["bottom"] > areas["top"])]
    fixations = fixations.reindex(columns=["x", "y", "line", "duration_ms"]).astype(float)
    fixations = fixations.dropna(subset=["x", "y"])
    if areas.empty or fixations.empty:
        return None

    origin = np.array([areas["left"].min(), areas["top"].min()])
    extent = np.array([areas["right"].max(), areas["bottom"].max()]) - origin
    scale = AREA_IMAGE_SIZE_PX / extent.max()
    for table, columns in [(areas, ["left", "top"]), (areas, ["right", "bottom"]), (fixations, ["x", "y"])]:
        table[columns] = (table[columns] - origin) * scale + AREA_MARGIN_PX
    width, height = np.ceil(extent * scale + 2 * AREA_MARGIN_PX).astype(int).tolist()
    image = Image.new("RGB", (width, height), "white")
    font_size = _draw_areas(image, areas.assign(text=areas["text"].astype("str").fillna("")))
    line_centres = ((areas["top"] + areas["bottom"]) / 2).groupby(areas["line"].astype(float)).median()
    _draw_fixations(image, fixations.assign(line_y=fixations["line"].map(line_centres)), font_size / 2)
    return _encode_png(image, caption)


def _draw_areas(image: Image.Image, areas: pd.DataFrame) -> float:
    """Draw each area's box and text. Return the font size, at which nine texts in ten fit their boxes."""
    font = ImageFont.truetype(JAPANESE_FONT, CAPTION_SIZE_PX)
    widths_em = areas["text"].map(font.getlength).astype(float) / CAPTION_SIZE_PX
    size_limits = 0.85 * (areas["right"] - areas["left"]) / widths_em.where(widths_em > 0)
    height_limit = 0.8 * (areas["bottom"] - areas["top"]).median()
    font_size = float(np.clip(np.fmin(size_limits.quantile(0.1), height_limit), 8, 40))
    draw, font = ImageDraw.Draw(image), font.font_variant(size=font_size)
    for left, top, right, bottom, text in areas[[*BOX_COLUMNS, "text"]].itertuples(index=False):
        draw.rectangle((left, top, right, bottom), outline=LIGHT_GREY)
        draw.text(((left + right) / 2, (top + bottom) / 2), " ".join(text.split()), "black", font, "mm")
    return font_size


def _draw_fixations(image: Image.Image, fixations: pd.DataFrame, cell_px: float) -> None:
    """Draw a circle at each (x, y), with an area proportional to duration_ms, and a stem to line_y."""
    draw = ImageDraw.Draw(image, "RGBA")
    radii = np.sqrt(fixations["duration_ms"]) * cell_px / 18
    draw.line(list(zip(fixations["x"], fixations["y"], strict=True)), (*BLUE, 150), 2)
    for x, y, line_y, radius in zip(fixations["x"], fixations["y"], fixations["line_y"], radii, strict=True):
        draw.circle((x, y), radius, (*(GREY if np.isnan(line_y) else BLUE), 80))
        if not np.isnan(line_y):
            draw.line([(x, y), (x, line_y)], ORANGE, 2)


def _format_caption(fixations: pd.DataFrame) -> str:
    row = fixations.iloc[0]
    suffix = " (simulated)" if row.get("simulated") else ""
    return f"{row['participant']}{suffix}, screen {row['screen']}"


def _encode_png(image: Image.Image, caption: str) -> bytes:
    """Write `caption` in the top left corner of `image`, and encode it."""
    ImageDraw.Draw(image, "RGBA").text(
        (8, 8), caption, GREY, ImageFont.truetype(JAPANESE_FONT, CAPTION_SIZE_PX)
    )
    image.save(buffer := io.BytesIO(), "PNG", compress_level=3)
    return buffer.getvalue()
