"""Fonts that come with our dependencies, and matplotlib figures that can show any stimulus."""

import io
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yomiato.core.files import PathLike, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _find_package_file(package: str, file: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / file


JAPANESE_FONT = _find_package_file("matplotlib_fontja", "fonts/ipaexg.ttf")
MONOSPACE_FONT = _find_package_file("matplotlib", "mpl-data/fonts/ttf/DejaVuSansMono.ttf")
PRINT_DPI = 300
# Without a date, the same figure gives the same bytes.
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": PRINT_DPI, "pil_kwargs": {"compress_level": 3}},
}


@cache
def _add_font() -> None:
    from matplotlib import font_manager

    font_manager.fontManager.addfont(JAPANESE_FONT)


def create_figure(width_in: float, height_in: float) -> "Figure":
    """Create a figure that needs no display, draws Japanese, and never parses a user's $ as mathematics."""
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    _add_font()
    # Set each time, since any other library may have reset them.
    rcParams["font.family"] = ["DejaVu Sans", "IPAexGothic"]
    rcParams["text.parse_math"] = False
    return Figure((width_in, height_in), layout="constrained")


def apply_plot_style(style: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Return a context manager in which matplotlib has `style`, and saved files embed their fonts."""
    import matplotlib

    # Publishers reject the default Type 3 fonts in a PDF.
    settings: dict[Any, Any] = {
        "pdf.fonttype": 42,
        "svg.fonttype": "path",
        "svg.hashsalt": "yomiato",
        **style,
    }
    return matplotlib.rc_context(settings)


def render_figure(figure: "Figure", formats: Iterable[str]) -> dict[str, bytes]:
    """Lay `figure` out once, and encode it in each of `formats`: "svg", "pdf" or "png"."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)  # Otherwise each format costs a second drawing.
    images = {}
    for name in formats:
        figure.savefig(buffer := io.BytesIO(), format=name, **_SAVE_OPTIONS[name])
        images[name] = buffer.getvalue()
    return images


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write `figure` atomically, in the format of the extension of `path`."""
    with write_atomically(path) as temporary:
        figure.savefig(temporary, dpi=150)
