import pytest

from benchmarks import real_readers
from tests.support.scanpath_factory import make_screen_areas
from yomiato.simulation.reader_model import SimulatedWord, group_words_by_screen, merge_unit_parts
from yomiato.simulation.variances import estimate_variance_components


def test_merge_unit_parts_sums_the_length_of_a_unit_that_spans_lines():
    word = SimulatedWord(unit=1, line=1, left=0, right=96, y=48, line_px=96, length=3, rarity=0, difficulty=5)
    first_part, second_part = word._replace(unit=2, length=2), word._replace(unit=2, line=2, difficulty=9)
    assert merge_unit_parts([word, first_part, second_part]) == {1: word, 2: first_part._replace(length=5)}


def test_group_words_by_screen_counts_a_latin_letter_as_half_a_character():
    areas = make_screen_areas("s", [14]).head(2).assign(text=["reader", "読み手は"])
    assert [word.length for word in group_words_by_screen(areas)["s"]] == [3, 4]


def assert_components_match(simulated_times, real_times, measure):
    for log in (False, True):
        actual, expected = (
            estimate_variance_components(times, measure, log=log) for times in (simulated_times, real_times)
        )
        assert actual == pytest.approx(expected, rel=0.15)


def test_window_times_have_the_variances_of_bccwj_spr2(data):
    real_times = real_readers.read_spr2(data)
    assert_components_match(real_readers.simulate_spr2(real_times, 300), real_times, "reading_ms")


def test_scanpaths_have_the_variances_of_the_oz_corpus(data):
    fixations, areas = real_readers.read_fixations(data, "Oz")
    simulated_times = real_readers.measure_words(real_readers.simulate_fixations(areas, 200, 3), areas)
    real_times = real_readers.measure_words(fixations, areas)
    for measure in ["gaze_ms", "go_past_ms"]:
        assert_components_match(simulated_times, real_times, measure)
