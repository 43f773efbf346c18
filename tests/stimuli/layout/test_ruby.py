import numpy as np
import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.build import load_build
from yomiato.stimuli.units import build_unit_table, get_area_table


def build_text(directory, text, settings="", lab=""):
    study = write_test_study(directory, f"item,title,text\n1,題,{text}", settings, lab)
    return load_build(study, prepare_build(study).fingerprint)


def load_pixels(build):
    return np.asarray(build.screens["1_p1"].load_image())


@pytest.mark.parametrize("layer", ["bunsetsu", "suw"])
def test_ruby_is_above_its_base_and_inside_its_window_and_moves_nothing(tmp_path, layer):
    settings = f"self_paced.layer = '{layer}'"
    plain = build_text(tmp_path / "plain", "あの|私が|薔薇を|見た。", settings)
    build = build_text(tmp_path / "ruby", "あの|私《わたし》が|薔薇《ばら》を|見た。", settings)
    assert build.document_characters == plain.document_characters
    areas = get_area_table(build, layer)
    units = build_unit_table(build, layer, areas)
    assert units.equals(build_unit_table(plain, layer, areas))
    is_ruby = load_pixels(build) != load_pixels(plain)
    counts = {
        area.text[0]: is_ruby[area.top : area.top + 32, area.text_left : area.text_right].sum()
        for area in areas.itertuples()
    }
    assert {character for character, count in counts.items() if count} == {"私", "薔"}
    assert sum(counts.values()) == is_ruby.sum()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("薔薇《ばら》を", [(2, 4)]),
        ("お城《おしろ》を|", [(2.5, 5.5)]),
        ("私《わたし》は", [(1, 4)]),
        ("私《わたし》|は", [(1, 3)]),
        ("東《ひがし》南《みなみ》へ|", [(1, 4), (4, 7)]),
    ],
)
def test_ruby_is_centred_then_shifted_then_condensed(tmp_path, text, expected):
    build = build_text(tmp_path, text)
    assert [(box.left, box.right) for box in build.compute_ruby(build.screens["1_p1"])] == expected


@pytest.mark.parametrize(
    ("text", "lab", "message"),
    [
        ("志《こころざし》|高く", "", "wider than the room"),
        ("{赤い花《あかいはな》}が咲いた。", "", "not inside one bunsetsu"),
        ("花《はな》", "font.line_pitch_px = 48", "line pitch of 64"),
        ("{花《😀》}", "", "no glyph"),
    ],
)
def test_ruby_that_cannot_be_drawn_is_an_error_with_its_row(tmp_path, text, lab, message):
    with pytest.raises(YomiatoError, match=f"row 2, column text: .*{message}"):
        build_text(tmp_path, text, lab=lab)
