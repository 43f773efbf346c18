import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reference_measures import assert_same_measures, compute_reference_measures
from yomiato import YomiatoError, YomiatoWarning, measure
from yomiato.analysis.measures.eye_tracking import MEASURES

AREAS = pd.DataFrame(
    {
        "screen": 1,
        "unit": [1, 2, 3],
        "line": [0, 0, 1],
        "text": ["猫が", "のんびり", "眠る。"],
        "left": [0, 20, 0],
        "right": [20, 60, 30],
        "top": [0, 0, 10],
        "bottom": [10, 10, 20],
    }
)


def make_fixations(*points, **columns):
    x, y = zip(*points, strict=True)
    starts = np.arange(len(points)) * 300
    return pd.DataFrame(
        {"participant": "a", "screen": 1, "start_ms": starts, "duration_ms": 100, "x": x, "y": y} | columns
    )


EDGES = st.integers(0, 6)
BOXES = st.tuples(st.sampled_from("st"), EDGES, EDGES, st.integers(0, 4), st.integers(0, 4))
COORDINATES = st.integers(-2, 20).map(lambda halves: halves / 2)
FIXATIONS = st.tuples(
    st.sampled_from("ab"), st.sampled_from("st"), st.integers(1, 500), COORDINATES, COORDINATES
)


@given(st.lists(BOXES, max_size=10), st.lists(FIXATIONS, min_size=1, max_size=40), st.randoms())
def test_measure_matches_reference_for_any_boxes_and_row_order(boxes, rows, random):
    boxes = [("s", 0, 0, 3, 3), ("t", 2, 2, 5, 5), *boxes]
    areas = pd.DataFrame(boxes, columns=["screen", "left", "top", "width", "height"]).assign(
        right=lambda a: a.left + a.width,
        bottom=lambda a: a.top + a.height,
        unit=random.sample(range(-5, 50), len(boxes)),
        text="語",
    )
    fixations = pd.DataFrame(rows, columns=["participant", "screen", "duration_ms", "x", "y"])
    fixations["start_ms"] = random.sample(range(10_000), len(rows))
    assert_same_measures(measure(fixations, areas), compute_reference_measures(fixations, areas))


@given(st.lists(st.tuples(st.sampled_from("ab"), st.none() | st.integers(0, 7)), min_size=1, max_size=60))
def test_measure_matches_reference_for_any_unit_sequence(scanpath):
    areas = pd.DataFrame({"screen": 1, "unit": range(8), "text": "語"})
    fixations = pd.DataFrame(scanpath, columns=["participant", "unit"]).astype({"unit": "Int64"})
    fixations = fixations.assign(screen=1, start_ms=fixations.index, duration_ms=fixations.index**2 + 0.5)
    assert_same_measures(measure(fixations, areas), compute_reference_measures(fixations, areas))


def test_measure_uses_line_column_in_place_of_y():
    fixations = make_fixations((5, 500), (5, 5), (5, 500), (5, 5), line=[0, None, 0, 1])
    times = measure(fixations, AREAS)
    assert times["total_ms"].tolist() == [200, 0, 100]
    assert times["run_count"].tolist() == [2, 0, 1]


def test_measure_gives_landing_and_launch_in_characters():
    times = measure(make_fixations((5, 5), (45, 5), (12, 15)), AREAS)
    assert times["landing_position"].tolist() == pytest.approx([0.5, 2.5, 1.2])
    assert times["launch_distance"].tolist() == pytest.approx([np.nan, 1.5, np.nan], nan_ok=True)


def test_measure_merges_unit_that_spans_lines():
    times = measure(make_fixations((12, 15), (45, 5)), AREAS.assign(unit=[1, 2, 2]))
    assert times.loc[1, ["text", "length", "first_pass_ms"]].tolist() == ["のんびり眠る。", 7, 200]
    assert times.loc[1, "landing_position"] == pytest.approx(5.2)


def test_measure_excludes_spaces_and_combining_marks_from_length():
    areas = AREAS.assign(text=[" word", "か\u3099葛\U000e0100", "　財務省が"])
    assert measure(make_fixations((5, 5)), areas)["length"].tolist() == [4, 2, 5]


def test_measure_is_missing_for_screen_without_gaze():
    without_position = make_fixations((np.nan, np.nan), participant="b")
    screens = pd.DataFrame({"participant": ["c"], "screen": [1]})
    times = measure(pd.concat([make_fixations((5, 5)), without_position]), AREAS, screens)
    assert times["participant"].tolist() == list("aaabbbccc")
    assert times.loc[3:, MEASURES].isna().all(axis=None)
    assert times.loc[:2, "total_ms"].tolist() == [100, 0, 0]


def test_measure_returns_empty_table_without_fixations():
    times = measure(make_fixations((5, 5)).iloc[:0], AREAS)
    assert times.empty
    assert set(MEASURES) < set(times)


def test_measure_accepts_areas_per_participant():
    areas = pd.concat([AREAS.assign(participant="a"), AREAS.assign(participant="b", text="別", top=0)])
    fixations = pd.concat([make_fixations((25, 5)), make_fixations((25, 5), participant="b")])
    assert_same_measures(measure(fixations, areas), compute_reference_measures(fixations, areas))


def test_measure_matches_numeric_and_string_screens():
    assert measure(make_fixations((5, 5), screen="1"), AREAS)["total_ms"].sum() == 100


def test_measure_counts_duplicate_once_without_mutating_input():
    fixations = make_fixations((5, 5), (25, 5))
    doubled = pd.concat([fixations, fixations])
    original = doubled.copy()
    with pytest.warns(YomiatoWarning, match="2 rows repeat"):
        pd.testing.assert_frame_equal(measure(doubled, AREAS), measure(fixations, AREAS))
    pd.testing.assert_frame_equal(doubled, original)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"screen": 2}, "screen 2 of participant a has no areas"),
        ({"start_ms": 0}, "rows 0 and 1 .* same time"),
        ({"eye": ["left", "right"]}, "different eyes"),
        ({"duration_ms": [100, -1]}, "row 1: duration_ms is negative"),
        ({"duration_ms": [100, None]}, "row 1: duration_ms"),
        ({"x": ["5", "five"]}, "row 1: x is five"),
        ({"participant": ["a", None]}, "row 1: participant is missing"),
        ({"unit": [1, 9]}, "row 1: unit 9 is not among"),
    ],
)
def test_measure_reports_invalid_fixation(change, message):
    with pytest.raises(YomiatoError, match=message):
        measure(make_fixations((5, 5), (25, 5)).assign(**change), AREAS)


@pytest.mark.parametrize("column", ["participant", "screen", "start_ms", "duration_ms", "x", "y"])
def test_measure_reports_missing_column(column):
    with pytest.raises(YomiatoError, match=f"fixations: no column '{column}'"):
        measure(make_fixations((5, 5)).drop(columns=column), AREAS)
