"""Tests of mora counts and script counts."""

import math

import pytest

from tests.support.study_factory import write_test_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.covariates.orthography import compute_orthography, count_morae
from yomiato.stimuli.units import build_unit_table, get_area_table


def compute_counts(directory, text, layer="bunsetsu"):
    build = prepare_build(write_test_study(directory, f"item,text\n1,{text}"))
    return compute_orthography(build, build_unit_table(build, layer, get_area_table(build, layer)))


@pytest.mark.parametrize(
    ("text", "reading", "expected"),
    [
        ("東京", "トウキョウ", 4),
        ("切符", "キップ", 3),
        ("ティッシュ", "", 3),
        ("ｺｰﾋｰ", "", 4),
        ("。", "", 0),
        ("彁", "", math.nan),
        ("xyz", "", math.nan),
    ],
)
def test_count_morae(text, reading, expected):
    assert count_morae(text, reading) == pytest.approx(expected, nan_ok=True)


def test_compute_orthography_counts_morae_and_scripts_in_any_layer(tmp_path):
    text = "人々は|コーヒーを|飲んだ。"
    assert compute_counts(tmp_path, text).to_dict("list") == {
        "mora_count": [5, 5, 3],
        "kanji_count": [2, 0, 1],
        "hiragana_count": [1, 1, 2],
        "katakana_count": [0, 4, 0],
    }
    assert compute_counts(tmp_path, text, "sentence").to_numpy().tolist() == [[13, 3, 4, 4]]


def test_compute_orthography_has_no_columns_without_japanese(tmp_path):
    assert compute_counts(tmp_path, "The dog ran.").columns.empty
