from tests.support.covariate_study import build_covariate_units


def test_build_units_adds_positions_and_previous_unit_columns(tmp_path):
    units = build_covariate_units(tmp_path)
    assert units["text"].tolist() == ["猫", "白い", "猫が", "庭を", "走った。", "犬も", "来た。"]
    expected = {
        "page": [1, 2, 2, 2, 2, 3, 3],
        "line": [1, 1, 1, 1, 2, 1, 1],
        "position_in_line": [1, 1, 2, 3, 1, 1, 2],
        "position_in_screen": [1, 1, 2, 3, 4, 1, 2],
        "is_last": [1, 0, 0, 1, 1, 0, 1],
        "is_second_last": [0, 0, 1, 0, 0, 1, 0],
        "is_title": [1, 0, 0, 0, 0, 0, 0],
        "sentence": [1, 2, 2, 2, 2, 3, 3],
        "start": [-2, 0, 2, 4, 6, 10, 12],
    }
    assert units[list(expected)].astype(int).to_dict("list") == expected
    assert units["previous_length"].tolist()[1:] == units["length"].tolist()[:-1]
    assert units["pos"][4].startswith("動詞")
