import numpy as np
import pytest

from tests.support.study_factory import write_test_study
from yomiato import segment
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.layout.grid import compute_layout
from yomiato.stimuli.layout.renderer import TextRenderer


@pytest.mark.parametrize("lab", ["", "[font]\nsize_px = 22\nline_pitch_px = 30"])
def test_render_image_keeps_each_glyph_inside_its_cells(tmp_path, lab):
    text = "鬱蒼WM@_gjy“―…×①ｶﾞ＿￣Ωжか\u309aq\u0303葛\U000e0100𠮟÷é（）、。"
    study = write_test_study(tmp_path, f"item,title,text\n1,題名,{text * 8}", lab=lab)
    build, renderer = prepare_build(study), TextRenderer(study)
    for screen in build.screens.values():
        coverage, grid = np.array(screen.load_image()), build.grid
        for c in screen.characters:
            box = np.s_[
                grid.get_line_top(c.line) : grid.get_line_top(c.line + 1),
                grid.get_cell_left(c.cell) : grid.get_cell_left(c.cell + c.width),
            ]
            isolated_coverage = np.array(renderer.render_image([c])) if c.line == 2 else coverage * 0
            assert coverage[box].any(), c
            assert isolated_coverage[box].sum() == isolated_coverage.sum()
            assert not isolated_coverage.any() or (isolated_coverage[box] == coverage[box]).all()
            coverage[box] = 0
        assert not coverage.any()


def test_render_image_distinguishes_variants_and_combining_marks(tmp_path):
    renderer = TextRenderer(write_test_study(tmp_path))
    graphemes = ["葛", "葛\U000e0100", "か", "か\u309a", "神", "\ufa19"]
    assert len(
        {
            renderer.render_image(compute_layout(segment(grapheme), renderer.grid)).tobytes()
            for grapheme in graphemes
        }
    ) == len(graphemes)
