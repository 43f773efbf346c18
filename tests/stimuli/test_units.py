from tests.support.study_factory import write_test_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.units import get_area_table


def test_get_area_table_includes_leading_spaces_and_margins(tmp_path):
    build = prepare_build(write_test_study(tmp_path, "item,text,spacing\n1,猫が|鳴いた。,yes"))
    areas = get_area_table(build, "bunsetsu")
    assert areas["text"].tolist() == ["猫が", "鳴いた。"]
    assert build.grid.find_cell(areas[["left", "text_left", "right"]]).to_numpy().tolist() == [
        [0, 1, 5],
        [5, 6, 15],
    ]
