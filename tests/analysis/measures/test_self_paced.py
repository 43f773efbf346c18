"""Tests of the self-paced tables of a study."""

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.simulation.sessions import simulate_participants


def read_result(study, name):
    return pd.read_parquet(study.results_directory / f"{name}.parquet")


def test_analyze_sums_self_paced_windows_by_region(tmp_path):
    effect = '[[simulation.effects]]\nwhere = { condition = "object", region = "head" }\nms = 3000'
    study = write_test_study(tmp_path, settings=effect)
    simulate_participants(study, 2, ["self-paced"])
    analyze(study)
    windows, regions = read_result(study, "self-paced"), read_result(study, "self-paced-region")
    assert (windows["reading_ms"] > 3000).equals(
        (windows["condition"] == "object") & (windows["region"] == "head")
    )
    assert windows["reading_z"].isna().equals(windows["practice"])
    sums = windows.groupby(["participant", "screen", "region"])["reading_ms"].sum()
    assert regions.set_index(sums.index.names)["reading_ms"].sort_index().tolist() == pytest.approx(
        sums.tolist()
    )
    questions = read_result(study, "questions")
    assert len(questions) == 8
    assert questions["correct"].equals(questions["answer"] == questions["response"])


def test_analyze_gives_no_time_to_a_region_cut_by_a_window(tmp_path):
    items = "item,text\n1,{a:昨日}|%s|{c:批判した}|議員は|すぐに|会見を|開いた。"
    simulate_participants(write_test_study(tmp_path, items % "{b:新聞記者を}"), 1, ["self-paced"])
    # The region now ends inside the window that was presented.
    study = write_test_study(tmp_path, items % "{b:新聞}記者を")
    analyze(study)
    windows = read_result(study, "self-paced").set_index("text")["reading_ms"]
    regions = read_result(study, "self-paced-region").set_index("region")["reading_ms"]
    assert windows["新聞記者を"] > 0
    assert pd.isna(regions["b"])
    assert regions[["a", "c"]].tolist() == windows[["昨日", "批判した"]].tolist()
