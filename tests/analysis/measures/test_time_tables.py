"""Tests of a study's regions and sentences: one row across pages, and residuals that remove length."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.reading_data_factory import (
    compute_result_tables,
    create_window_data,
    create_windows,
    load_reading_data,
)
from tests.support.study_factory import write_test_study
from yomiato.simulation.sessions import simulate_participants

# The filler does not fit on one page.
# The region "long" has one window in one condition, and three in the other, which a page break divides.
ITEMS = """\
item,condition,text
1,one,朝の|駅で|{long:友人たちと}|{cut:写真}を|ゆっくり|眺めた。
1,three,"朝の|駅で|{long:古い|
---
学生時代の|友人と}|{cut:写真}を|ゆっくり|眺めた。"
2,one,夜の|店で|{long:常連客たちと}|{cut:映画}を|しばらく|語った。
2,three,"夜の|店で|{long:若い|
---
商店街組合の|店主と}|{cut:映画}を|しばらく|語った。"
f1,filler,窓を|開けると|涼しい|風が|図書室に|入って|きて|机の|上に|広げて|あった|地図が|床に|落ちた。
"""
KEYS = ["participant", "item", "region"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    settings = "[simulation]\nartefacts = false\ndrift_lines = 0\n[layout]\nlines = 1\ncells = 60"
    study = write_test_study(tmp_path_factory.mktemp("regions"), ITEMS, settings)
    simulate_participants(study, 4, ["eye", "self-paced"], samples=False)
    return load_reading_data(study)


@pytest.fixture(scope="module")
def tables(data):
    names = ["eye-sentence", "eye-region", "eye-bunsetsu", "self-paced-region", "self-paced"]
    return dict(
        zip(names, compute_result_tables(data, *names, analysis={"assign_lines": False}), strict=True)
    )


def select_long_regions(table):
    return table[table["region"] == "long"].set_index(KEYS).sort_index()


@pytest.mark.parametrize(
    ("composite_table", "unit_table", "columns"),
    [
        ("self-paced-region", "self-paced", ["reading_ms", "reading_residual_ms"]),
        (
            "eye-region",
            "eye-bunsetsu",
            ["total_ms", "fixation_count", "total_residual_ms", "first_pass_residual_ms"],
        ),
    ],
)
def test_a_region_has_one_row_with_the_sums_of_its_units(tables, composite_table, unit_table, columns):
    regions, units = select_long_regions(tables[composite_table]), select_long_regions(tables[unit_table])
    assert len(regions) == 8
    assert set(units["page"]) == {1, 2}
    columns = [*columns, "length", "mora_count", "text"]
    expected = units.groupby(KEYS)[columns].sum(min_count=1)
    pd.testing.assert_frame_equal(regions[columns], expected, check_dtype=False)


def test_a_sentence_has_one_row_with_the_sums_of_its_units(tables):
    assert set(tables["eye-bunsetsu"].query("item == 'f1'")["page"]) == {1, 2}
    keys, columns = ["participant", "item", "sentence"], ["total_ms", "total_residual_ms", "length"]
    expected = tables["eye-bunsetsu"].groupby(keys)[columns].sum()
    pd.testing.assert_frame_equal(tables["eye-sentence"].set_index(keys).sort_index()[columns], expected)


def test_the_region_after_a_page_break_has_the_whole_previous_region_as_its_lag(tables):
    regions = tables["eye-region"]
    assert (
        regions.query("region == 'cut'")["previous_length"].tolist()
        == regions.query("region == 'long'")["length"].tolist()
    )


def test_a_region_inside_a_unit_is_compared_with_the_prediction_for_its_own_length(tables):
    regions = tables["eye-region"].query("region == 'cut' and total_ms > 0")
    assert len(regions)
    for region in regions.itertuples():
        units = tables["eye-bunsetsu"].query("participant == @region.participant and total_ms > 0")
        expected_ms = np.polyval(np.polyfit(units["length"], units["total_ms"], 1), region.length)
        assert region.total_residual_ms == pytest.approx(region.total_ms - expected_ms)


def test_a_region_whose_second_page_was_never_read_has_no_time(data):
    windows = data.times["self-paced"]
    data = replace(data, times={"self-paced": windows[~windows["screen"].str.endswith("p2")]})
    regions = select_long_regions(
        *compute_result_tables(data, "self-paced-region", analysis={"assign_lines": False})
    )
    assert regions["reading_ms"].isna().equals(regions["condition"] == "three")


def test_an_absurd_fixation_excludes_its_unit_in_every_layer(data):
    fixations = data.fixations.copy()
    fixations.loc[fixations.index[fixations["screen"] == "1_one_p1"][2], "duration_ms"] = 60_000
    names = ["eye-bunsetsu", "eye-region", "eye-sentence"]
    *layers, cleaning = compute_result_tables(
        replace(data, fixations=fixations), *names, "cleaning", analysis={"assign_lines": False}
    )
    for table in layers:
        assert table["excluded"].dropna().tolist() == ["pause"]
        assert table["regression_path_ms"].max() < 60_000
    assert cleaning.query("method == 'eye' and reason == 'pause'")["removed"].tolist() == [1] * 6


@pytest.mark.parametrize("log", [False, True])
def test_residuals_of_labelled_regions_do_not_depend_on_the_number_of_windows(log):
    windows = create_windows(np.random.default_rng(0), 40, 24)
    is_critical = (windows["unit"] == 2) | ((windows["condition"] == "b") & windows["unit"].isin([3, 4]))
    windows["region"] = pd.Series("critical", windows.index).where(is_critical)
    [regions] = compute_result_tables(
        create_window_data(windows), "self-paced-region", analysis={"residual_log": log}
    )
    means = regions.groupby("condition")[["reading_ms", f"reading_residual_{'log' if log else 'ms'}"]].mean()
    raw_effect, residual_effect = means.loc["b"] - means.loc["a"]
    assert raw_effect > 700
    assert abs(residual_effect) < (0.03 if log else 20)
    assert regions.groupby("condition")["reading_z"].std().tolist() == pytest.approx([1, 1], abs=0.1)


def test_a_labelled_region_that_lacks_a_window_has_no_time():
    windows = create_windows(np.random.default_rng(0)).drop(2).reset_index(drop=True)
    [regions] = compute_result_tables(create_window_data(windows), "self-paced-region")
    assert regions.index[regions["reading_ms"].isna()].tolist() == [0]
    assert regions.index[regions["reading_z"].isna()].tolist() == [0]
