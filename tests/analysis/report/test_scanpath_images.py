import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from yomiato.analysis.report.scanpath_images import (
    AREA_IMAGE_SIZE_PX,
    AREA_MARGIN_PX,
    ORANGE,
    draw_area_scanpath,
)

AREAS = pd.DataFrame(
    {
        "line": [1, 2],
        "text": ["猫が", None],
        "left": 100,
        "right": 300,
        "top": [50, 100],
        "bottom": [100, 150],
    }
)
FIXATIONS = pd.DataFrame(
    {"participant": ["a"], "screen": "1", "x": 250.0, "y": 90.0, "line": 2, "duration_ms": 200.0}
)


@pytest.mark.parametrize("unit_px", [0.001, 1, 1e6])
def test_draw_area_scanpath_draws_a_stem_to_the_assigned_line_at_any_scale(unit_px):
    areas = AREAS.assign(**AREAS[["left", "right", "top", "bottom"]] * unit_px)
    fixations = FIXATIONS.assign(**FIXATIONS[["x", "y"]] * unit_px)
    pixels = np.asarray(Image.open(io.BytesIO(draw_area_scanpath(fixations, areas))))
    rows, columns = np.nonzero((pixels == ORANGE).all(axis=2))
    scale = AREA_IMAGE_SIZE_PX / 200
    assert columns.mean() - AREA_MARGIN_PX == pytest.approx(150 * scale, abs=2)
    assert [rows.min() - AREA_MARGIN_PX, rows.max() - AREA_MARGIN_PX] == pytest.approx(
        [40 * scale, 75 * scale], abs=2
    )


def test_draw_area_scanpath_returns_none_without_coordinates():
    assert draw_area_scanpath(FIXATIONS.drop(columns=["x", "y"]), AREAS) is None
    assert draw_area_scanpath(FIXATIONS, AREAS[["text"]]) is None
