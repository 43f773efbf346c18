"""Tests of how sessions are combined with the item sheet as it is at analysis time."""

import pandas as pd
import pytest

from tests.support.study_factory import ITEMS, write_test_study
from yomiato import YomiatoError
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.sessions import simulate_participants


def read_result(study, name):
    return pd.read_parquet(study.results_directory / f"{name}.parquet")


def test_analyze_keeps_each_session_on_its_build_after_a_text_is_corrected(tmp_path):
    simulate_participants(write_test_study(tmp_path, ITEMS.replace("今朝", "今晩")), 1, ["eye", "self-paced"])
    simulate_participants(study := write_test_study(tmp_path), 1, ["eye", "self-paced"])
    analyze(study)
    for name in ["eye-bunsetsu", "self-paced"]:
        first = read_result(study, name).query("item == 'f1' and unit == 1")
        assert first["text"].tolist() == ["今晩は", "今朝は"]
        assert first["build"].nunique() == 2


def test_analyze_applies_regions_columns_and_answer_keys_added_later(tmp_path):
    simulate_participants(
        write_test_study(tmp_path, "item,text,question,answer\n1,赤い鳥が青い空を高く飛んだ。,鳥ですか。,no"),
        1,
    )
    study = write_test_study(
        tmp_path,
        "item,text,question,answer,length\n1,赤い{bird:鳥が}青い空を高く飛んだ。,鳥ですか。,yes,long",
    )
    with pytest.warns(match="no residuals"):
        analyze(study)
    regions = read_result(study, "eye-region")
    assert regions["region"].tolist() == ["start", "bird", "bird+1", "bird+rest"]
    assert set(regions["user_length"]) == {"long"}
    assert read_result(study, "questions")["answer"].all()


def test_analyze_rejects_simulated_with_real_sessions(tmp_path):
    simulate_participants(study := write_test_study(tmp_path), 2, ["self-paced"])
    for path in study.data_directory.glob("sim001/**/*.jsonl"):
        path.write_bytes(path.read_bytes().replace(b'"simulated": true', b'"simulated": false'))
    with pytest.raises(YomiatoError, match="sim002 is simulated and sim001 is real"):
        analyze(study)
    with pytest.raises(YomiatoError, match="holds real participants"):
        simulate_participants(study, 1)


def test_analyze_rejects_a_modified_build(tmp_path):
    simulate_participants(study := write_test_study(tmp_path), 1, ["self-paced"])
    path = prepare_build(study).directory / "build.json"
    path.write_bytes(path.read_bytes().replace("会見".encode(), "会議".encode()))
    with pytest.raises(YomiatoError, match="has been changed"):
        analyze(study)


@pytest.mark.parametrize("split", [False, True])
def test_analyze_marks_a_second_reading_by_the_other_method(tmp_path, split):
    items = "item,text\n" + "".join(
        f"{n},赤い鳥が青い空を高く飛び、やがて消えた。風が{'とても' * n}強い。\n" for n in range(4)
    )
    simulate_participants(
        study := write_test_study(tmp_path, items, f"order.split_methods = '{split}'"),
        1,
        ["eye", "self-paced"],
    )
    analyze(study)
    assert not read_result(study, "eye-bunsetsu")["read_before"].any()
    assert set(read_result(study, "self-paced")["read_before"]) == {not split}


def test_analyze_applies_declared_corrections_to_readers_of_a_typo(tmp_path):
    row = "item,text,question,answer,kind\n1,赤い|{%s:%s}|青い|空を|高く|飛んだ。,鳥ですか。,%s,%s"
    simulate_participants(write_test_study(tmp_path, row % ("a", "島が", "no", "old")), 1, ["self-paced"])
    study = write_test_study(
        tmp_path, row % ("head", "小鳥が", "yes", "new"), 'analysis.corrected_texts = ["1"]'
    )
    (tmp_path / "covariates").mkdir()
    table = "item,unit,text,s\n1,1,赤い,1\n1,2,小鳥が,2\n1,3,青い,3"
    (tmp_path / "covariates" / "s.csv").write_text(table, encoding="utf-8")
    analyze(study)
    windows = read_result(study, "self-paced")[:3]
    assert windows[["text", "region", "kind"]].to_numpy().tolist() == [
        ["赤い", "start", "new"],
        ["島が", "head", "new"],
        ["青い", "head+1", "new"],
    ]
    assert windows["s"].fillna(0).tolist() == [1, 0, 3]
    assert read_result(study, "questions")["answer"].all()


def test_lists_are_unchanged_by_sorting_the_item_sheet(tmp_path):
    header, *rows = ITEMS.splitlines()
    simulate_participants(write_test_study(tmp_path), 2, ["self-paced"])
    simulate_participants(
        study := write_test_study(tmp_path, "\n".join([header, *rows[3:], *rows[:3]])), 2, ["self-paced"]
    )
    analyze(study)
    assert read_result(study, "screens").groupby(["list", "item"])["condition"].nunique().max() == 1


def test_load_study_sessions_numbers_each_participants_sessions_by_time(tmp_path):
    study = write_test_study(tmp_path)
    simulate_participants(study, 1, ["self-paced", "eye"], samples=False)
    simulate_participants(study, 1, ["eye", "self-paced"], samples=False)
    orders = load_study_sessions(study).screens.groupby(["participant", "method"])["session_order"].mean()
    assert orders.tolist() == [2, 1, 1, 2]


def test_analyze_rejects_a_study_without_sessions(tmp_path):
    with pytest.raises(YomiatoError) as error:
        analyze(write_test_study(tmp_path))
    assert error.value.code == "no-screens"
