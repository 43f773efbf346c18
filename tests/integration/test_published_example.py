"""Reproduce screen 14 of Asahara, Kato and Imada (2014), Tables A.3 to A.5."""

import numpy as np
import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import add_residuals, measure
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.units import get_area_table

TEXT = (
    "◆|外貨準備高、|３カ月ぶり増\n　財務省が|９日|発表した|４月末の|外貨準備高は|三千六百二十六億千百万ドルと|なり、|"
    "前月末に|比べ|十一億三千九百万ドル増と、|３カ月ぶりに|プラスに|転じた。"
)


LINES = [1] * 12 + [2] * 7 + [1]


CELLS = [0, 7, 15, 18, 5, 5, 4, 5, 8, 4, 18, 20, 5, 3, 11, 12, 16, 26, 24, 31]


DURATIONS = [203, 204, 165, 30, 202, 26, 60, 54, 284, 76, 115, 38, 153, 462, 70, 233, 232, 228, 86, 26]


LABELS = {
    "bunsetsu": [
        *["◆", "外貨準備高、", *["３カ月ぶり増"] * 2, *["外貨準備高、"] * 6, *["３カ月ぶり増"] * 2],
        *[*["　財務省が"] * 2, "９日", "９日", "発表した", "４月末の", "４月末の", None],
    ],
    "suw": [
        *["◆", "準備", "３", "カ月", "外貨", "外貨", "外貨", "外貨", "準備", "外貨", "カ月", "カ月"],
        *["財務", "財務", "９", "９", "発表", "月", "４", None],
    ],
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return prepare_build(write_test_study(tmp_path_factory.mktemp("paper"), f'item,text\n14,"{TEXT}"'))


@pytest.fixture(scope="module")
def fixations(build):
    x, y = build.grid.get_cell_left(np.array(CELLS) + 0.5), build.grid.get_line_top(np.array(LINES) + 0.5)
    columns = {"start_ms": np.cumsum(DURATIONS), "duration_ms": DURATIONS, "x": x, "y": y}
    return pd.DataFrame({"participant": "a", "screen": "14_p1", **columns})


@pytest.mark.parametrize("layer", LABELS)
def test_measure_maps_fixations_to_the_published_units(build, fixations, layer):
    times = measure(fixations.assign(participant=range(20)), get_area_table(build, layer))
    fixated = times[times["total_ms"] > 0].set_index("participant")["text"]
    assert [fixated.get(number) for number in range(20)] == LABELS[layer]


def test_measure_gives_the_published_bunsetsu_times(build, fixations):
    times = measure(fixations, get_area_table(build, "bunsetsu"))
    assert times["first_pass_ms"][:7].tolist() == [203, 204, 195, 615, 303, 232, 314]
    assert times["total_ms"][:3].tolist() == [203, 906, 348]
    # The paper prints 1203 for the third, 153 ms more than its own definition gives.
    assert times["regression_path_ms"][:6].tolist() == [203, 204, 1050, 615, 303, 232]


def test_measure_gives_the_published_short_unit_times(build, fixations):
    times = measure(fixations, get_area_table(build, "suw"))
    fixated = times[times["total_ms"] > 0]
    assert fixated["text"].tolist() == ["◆", "外貨", "準備", "３", "カ月", "財務", "９", "発表", "４", "月"]
    assert fixated["first_pass_ms"].tolist() == [203, 342, 204, 165, 30, 615, 303, 232, 86, 228]
    assert times["total_ms"][:9].tolist() == [203, 418, 488, 0, 0, 165, 183, 0, 0]
    assert fixated["regression_path_ms"][:9].tolist() == [203, 342, 204, 165, 885, 615, 303, 232, 86]


def test_add_residuals_zero_filled_gives_the_published_values():
    length = np.array([1, 6, 6, 5, 2, 4, 4, 6, 14, 3, 4, 2, 13, 6, 4, 4])
    first_pass = np.array([203, 204, 195, 615, 303, 232, 314, 144, 612, 322, 0, 0, 553, 260, 353, 0])
    published = [
        0.69,
        -0.17,
        -0.21,
        1.76,
        0.95,
        0.30,
        0.65,
        -0.42,
        0.19,
        0.86,
        -0.69,
        -0.35,
        0.11,
        0.07,
        0.82,
        -0.69,
    ]
    # The paper's line was fitted on more screens than it prints. Two synthetic units stand in for those: they
    # cancel the pull of the published ones on the slope of 40.55, and bring the standard deviation to 234.1.
    residual = first_pass - 40.55 * length
    mean = -(residual @ length) / 100
    spread = np.sqrt((234.1**2 * 17 - residual @ residual) / 2 - mean**2)
    extra_times = 40.55 * 50 + mean + np.array([spread, -spread])
    times = pd.DataFrame(
        {"participant": "a", "length": [*length, 50, 50], "first_pass_ms": [*first_pass, *extra_times]}
    )
    z = add_residuals(times.replace(0, np.nan), "first_pass_ms", convention="zero-filled")["first_pass_z"]
    assert z[:16].tolist() == pytest.approx(published, abs=0.0051)


@pytest.mark.parametrize("table", ["bunsetsu", "suw"])
@pytest.mark.parametrize("stem", ["first_pass", "total", "regression_path"])
def test_published_residuals_have_the_zero_filled_form(data, table, stem):
    published = pd.read_csv(data / "paper" / f"{table}.tsv", sep="\t")
    terms = np.column_stack([published[f"{stem}_ms"], published["text"].str.len()])
    z = published[f"{stem}_z"].to_numpy()
    assert terms @ np.linalg.lstsq(terms, z)[0] == pytest.approx(z, abs=0.007)
