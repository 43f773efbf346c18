"""A view of one screen: its image, the boundaries of its units, a scanpath and a gaze trace.

All positions are in pixels of the stimulus screen, from its top left. The wheel zooms and dragging pans.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any, override

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, write_atomically
from yomiato.core.qt import QtCore, QtGui, QtWidgets, get_application, pg

BOX_COLUMNS = ["left", "top", "right", "bottom"]
BLUE, ORANGE, GREY, PINK = "#0072b2", "#d55e00", "#666666", "#cc2f8a"
RADIUS_LINES_AT_1_MS = 0.01
EXPORT_WIDTH_PX = 2400
_get_pen = cache(pg.mkPen)
_LAYER_BOUNDS = QtCore.QRectF(-1e5, -1e5, 2e5, 2e5)

type PaintFunction = Callable[[QtGui.QPainter], None]


class _DrawingLayer(pg.GraphicsObject):
    """A transparent graphics item that delegates painting to a function."""

    _paint_function: PaintFunction | None = None

    def set_paint_function(self, paint_function: PaintFunction | None) -> None:
        self._paint_function = paint_function
        self.update()

    @override
    def boundingRect(self) -> QtCore.QRectF:
        return _LAYER_BOUNDS

    @override
    def paint(self, painter: QtGui.QPainter, *_: object) -> None:
        if self._paint_function:
            self._paint_function(painter)


class ScanpathView(pg.GraphicsView):
    """A stack of layers. Each `set_` method replaces one layer, and clears it when called with no arguments."""

    clicked = QtCore.Signal(float, float)
    line_px = 96.0
    """The line height, to which the radii of fixations are proportional."""

    def __init__(self, parent: QtWidgets.QWidget | None = None) -> None:
        get_application()
        super().__init__(parent, background="w")
        hints = QtGui.QPainter.RenderHint
        self.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
        self.setFocusPolicy(QtCore.Qt.FocusPolicy.NoFocus)
        self.view_box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.view_box.disableAutoRange()
        self.setCentralItem(self.view_box)
        layers = [_DrawingLayer() for _ in range(5)]
        self._image_layer, self._text_layer, self._area_layer, self._scanpath_layer, self._trace_layer = (
            layers
        )
        for layer in layers:
            self.view_box.addItem(layer, ignoreBounds=True)
        self.scene().sigMouseClicked.connect(self._on_click)

    def _on_click(self, event: Any) -> None:
        point = self.view_box.mapSceneToView(event.scenePos())
        self.clicked.emit(point.x(), point.y())

    def zoom_to(self, left: float, top: float, right: float, bottom: float) -> None:
        """Show at least this rectangle of the screen."""
        self.view_box.setRange(_to_rectangle(left, top, right, bottom), padding=0)

    def set_image(self, image: Image.Image | None = None, box: Sequence[float] = ()) -> None:
        """Draw `image` in `box` (left, top, right, bottom), or by default at the origin in its original size."""
        if image is None:
            self._image_layer.set_paint_function(None)
            return
        qt_image, target = _to_qt_image(image), _to_rectangle(*box or (0, 0, *image.size))
        self._image_layer.set_paint_function(lambda painter: painter.drawImage(target, qt_image))

    def set_text(self, areas: pd.DataFrame | None = None) -> None:
        """Draw each area's `text` in its box, for a screen that has no image."""
        if areas is None or areas.empty:
            self._text_layer.set_paint_function(None)
            return
        labels = list(zip(_to_rectangles(areas), areas["text"].astype("str").fillna(""), strict=True))
        font = QtGui.QFont(get_application().font())
        font.setPixelSize(100)
        measure_width = QtGui.QFontMetricsF(font).horizontalAdvance
        max_sizes = [
            min(box.width() * 90 / max(measure_width(text), 1), box.height() * 0.8) for box, text in labels
        ]
        font.setPixelSize(int(np.clip(np.quantile(max_sizes, 0.2), 1, 200)))

        def paint_text(painter: QtGui.QPainter) -> None:
            painter.setFont(font)
            painter.setPen(pg.mkPen("k"))
            for box, text in labels:
                painter.drawText(box.adjusted(-1e3, 0, 1e3, 0), QtCore.Qt.AlignmentFlag.AlignCenter, text)

        self._text_layer.set_paint_function(paint_text)

    def set_areas(self, areas: pd.DataFrame | None = None, heat: ArrayLike | None = None) -> None:
        """Outline `areas`. `heat` fills each one: 0 is the lightest, 1 the darkest, and NaN no fill."""
        if areas is None:
            self._area_layer.set_paint_function(None)
            return
        boxes = _to_rectangles(areas)
        levels = np.broadcast_to(np.nan if heat is None else np.clip(heat, 0, 1), len(boxes))

        def paint_areas(painter: QtGui.QPainter) -> None:
            painter.setCompositionMode(QtGui.QPainter.CompositionMode.CompositionMode_Multiply)
            painter.setPen(pg.mkPen(_get_colour(GREY, 0.6)))
            for box, level in zip(boxes, levels, strict=True):
                painter.setBrush(_get_colour(ORANGE, 0 if np.isnan(level) else round(0.06 + 0.6 * level, 2)))
                painter.drawRect(box)

        self._area_layer.set_paint_function(paint_areas)

    def set_scanpath(
        self, fixations: pd.DataFrame | None = None, selected_indices: Collection[int] = ()
    ) -> None:
        """Draw a path through circles at `x` and `y`, with areas proportional to `duration_ms`.

        Three columns are optional: `colour`, `stem_y`, to which a vertical line is drawn, and `hollow`, which
        leaves a circle unfilled and out of the path. `selected_indices` are row positions.
        """
        if fixations is None:
            self._scanpath_layer.set_paint_function(None)
            return
        table: dict[str, Any] = {"colour": BLUE, "stem_y": np.nan, "hollow": False} | dict(fixations.items())
        columns = ["x", "y", "duration_ms", "colour", "stem_y", "hollow"]
        rows = zip(*(np.broadcast_to(table[name], len(fixations)).tolist() for name in columns), strict=True)
        circles: list[Any] = [
            (index in selected_indices, *row) for index, row in enumerate(rows) if np.isfinite(row[:3]).all()
        ]
        path = QtGui.QPolygonF([QtCore.QPointF(x, y) for _, x, y, *_, is_hollow in circles if not is_hollow])
        # Selected circles are painted last, on top of the others.
        circles.sort(key=lambda circle: circle[0])
        scale = RADIUS_LINES_AT_1_MS * self.line_px

        def paint_scanpath(painter: QtGui.QPainter) -> None:
            painter.setPen(pg.mkPen(_get_colour(BLUE, 0.6)))
            painter.drawPolyline(path)
            for is_selected, x, y, duration_ms, colour, stem_y, is_hollow in circles:
                centre, radius = QtCore.QPointF(x, y), scale * max(duration_ms, 20) ** 0.5
                painter.setPen(_get_pen(colour))
                if np.isfinite(stem_y):
                    painter.drawLine(centre, QtCore.QPointF(x, stem_y))
                painter.setBrush(_get_colour(colour, 0 if is_hollow else 0.25))
                if is_selected:
                    painter.setPen(_get_pen("k", width=3))
                painter.drawEllipse(centre, radius, radius)

        self._scanpath_layer.set_paint_function(paint_scanpath)

    def set_trace(self, x: ArrayLike = (), y: ArrayLike = ()) -> None:
        """Draw a line through gaze samples, with gaps at missing ones and a dot on the last."""
        x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        if not len(x):
            self._trace_layer.set_paint_function(None)
            return
        path, last_sample = pg.arrayToQPath(x, y, connect="finite"), (x[-1], y[-1])

        def paint_trace(painter: QtGui.QPainter) -> None:
            painter.strokePath(path, pg.mkPen(PINK))
            if np.isfinite(last_sample).all():
                painter.setPen(pg.mkPen("w"))
                painter.setBrush(_get_colour(PINK, 0.9))
                painter.drawEllipse(QtCore.QPointF(*last_sample), 8, 8)

        self._trace_layer.set_paint_function(paint_trace)

    def save_image(self, path: PathLike) -> None:
        """Write the visible rectangle to `path`, `EXPORT_WIDTH_PX` wide."""
        size = self.viewport().size()
        image = QtGui.QImage(size * (EXPORT_WIDTH_PX / size.width()), QtGui.QImage.Format.Format_RGB32)
        image.fill(QtGui.QColor("white"))
        with QtGui.QPainter(image) as painter:
            painter.setRenderHints(self.renderHints())
            self.render(painter)
        with write_atomically(path) as temporary_path:
            if not image.save(str(temporary_path)):
                message = "cannot be written. End the name in .png or .jpg."
                raise YomiatoError(message, "unknown-image-format", Location(path))


def _to_qt_image(image: Image.Image) -> QtGui.QImage:
    formats = QtGui.QImage.Format
    if image.mode != "P":
        image = image.convert("RGB")
    pixels, pixel_format = (
        image.tobytes(),
        formats.Format_Indexed8 if image.mode == "P" else formats.Format_RGB888,
    )
    qt_image = QtGui.QImage(pixels, *image.size, len(pixels) // image.height, pixel_format)
    qt_image.setColorTable(
        [QtGui.qRgb(*rgb) for rgb in np.reshape(image.getpalette() or [], (-1, 3)).tolist()]
    )
    return qt_image.convertToFormat(formats.Format_RGB32)


@cache
def _get_colour(name: str, opacity: float) -> QtGui.QColor:
    colour = QtGui.QColor(name)
    colour.setAlphaF(opacity)
    return colour


def _to_rectangle(left: float, top: float, right: float, bottom: float) -> QtCore.QRectF:
    return QtCore.QRectF(left, top, right - left, bottom - top)


def _to_rectangles(areas: pd.DataFrame) -> list[QtCore.QRectF]:
    return [_to_rectangle(*box) for box in areas[BOX_COLUMNS].to_numpy(float).tolist()]
