import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from yomiato import YomiatoError


@pytest.fixture
def view(qt_application):
    from yomiato.gui.scanpath_view import ScanpathView

    view = ScanpathView()
    view.resize(400, 200)
    view.show()
    view.zoom_to(0, 0, 400, 200)
    qt_application.processEvents()
    yield view
    view.close()


def get_pixel_colour(view, x, y):
    return view.grab().toImage().pixelColor(x, y).getRgb()[:3]


@pytest.mark.parametrize("mode", ["P", "RGB", "L"])
def test_set_image_draws_in_screen_pixels(view, mode):
    image = Image.new("RGB", (401, 200), (204, 204, 204))
    image.paste((51, 51, 51), (100, 50, 110, 60))
    view.set_image(image.convert(mode))
    assert [get_pixel_colour(view, x, y)[0] for x, y in [(102, 52), (107, 57), (97, 55), (105, 63)]] == [
        51,
        51,
        204,
        204,
    ]
    view.set_image()
    assert get_pixel_colour(view, 105, 55) == (255, 255, 255)


def test_set_scanpath_and_set_trace_skip_missing_positions(view):
    view.set_scanpath(pd.DataFrame({"x": [300, np.nan], "y": 150.0, "duration_ms": 400}))
    view.set_trace([0, 50, np.nan, 150, 200], [20.5] * 5)
    is_drawn = [
        get_pixel_colour(view, x, y) != (255, 255, 255)
        for x, y in [(300, 150), (25, 20), (100, 20), (200, 25)]
    ]
    assert is_drawn == [True, True, False, True]


def test_set_areas_darkens_with_heat_and_leaves_nan_clear(view):
    areas = pd.DataFrame({"left": [0, 100, 200], "right": [100, 200, 300], "top": 0, "bottom": 100})
    view.set_areas(areas, [np.nan, 0, 1])
    clear, light, dark = (get_pixel_colour(view, x, 50)[2] for x in [50, 150, 250])
    assert 255 == clear > light > dark


def test_save_image_rejects_an_unknown_format(view, tmp_path):
    with pytest.raises(YomiatoError, match="End the name in"):
        view.save_image(tmp_path / "image.doc")
    assert not list(tmp_path.iterdir())


def test_missing_qt_error_names_the_extra(tmp_path):
    code = "import sys; sys.modules['pyqtgraph'] = None; from yomiato.cli import main; main()"
    process = subprocess.run([sys.executable, "-c", code, "review", tmp_path], capture_output=True, text=True)
    assert (
        process.returncode == 1 and "install viewer" in process.stderr and "Traceback" not in process.stderr
    )
