"""Import Qt from PyQt6 or PySide6, and create the one application that every window uses."""

import os
import sys
from functools import cache

from yomiato.core.errors import YomiatoError
from yomiato.core.plotting import JAPANESE_FONT

try:
    import pyqtgraph as pg
    from pyqtgraph.Qt import QtCore, QtGui, QtWidgets
except ImportError as error:
    raise YomiatoError(
        f"Qt cannot be imported ({error}). In yomiato's directory, run: python start.py install viewer",
        "missing-dependency",
    ) from error

__all__ = ["QtCore", "QtGui", "QtWidgets", "create_label", "get_application", "pg", "show_warning"]


@cache
def get_application() -> QtWidgets.QApplication:
    """Return the application, creating it on the first call. Call this before creating any widget."""
    display_variables = ["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"]
    # Without a display, Qt would abort the process.
    if sys.platform == "linux" and not any(map(os.environ.get, display_variables)):
        message = (
            "There is no display to open a window on: DISPLAY is not set. Run this command on a desktop."
        )
        raise YomiatoError(message, "no-display")
    application = pg.mkQApp("yomiato")
    font = application.font()
    font.setFamilies([font.family(), _load_japanese_font_family()])
    application.setFont(font)
    return application


def _load_japanese_font_family() -> str:
    """Register the bundled font, the fallback on machines with no Japanese font, and return its family name."""
    font_id = QtGui.QFontDatabase.addApplicationFontFromData(JAPANESE_FONT.read_bytes())
    return QtGui.QFontDatabase.applicationFontFamilies(font_id)[0]


def create_label(text: str = "", *, wrap: bool = False) -> QtWidgets.QLabel:
    """Create a label that never interprets its text as HTML."""
    label = QtWidgets.QLabel()
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setText(text)
    return label


def show_warning(parent: QtWidgets.QWidget | None, text: str) -> QtWidgets.QMessageBox:
    """Open a plain-text message box over `parent`. Call `exec` on the result to block until it is closed."""
    box = QtWidgets.QMessageBox(QtWidgets.QMessageBox.Icon.Warning, "yomiato", "", parent=parent)
    box.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    box.setText(text)
    box.open()
    return box
