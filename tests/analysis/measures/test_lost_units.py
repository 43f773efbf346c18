"""Tests that lost gaze gives missing measures."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.recording_factory import format_asc_block, format_asc_fixation
from tests.support.trial_factory import WORDS
from yomiato.analysis.fixations.stages import map_fixations
from yomiato.analysis.fixations.track_loss import mark_track_loss
from yomiato.analysis.foreign.analysis import analyze_files
from yomiato.analysis.measures.eye_tracking import MEASURES
from yomiato.analysis.measures.layer_measures import compute_layer_measures
from yomiato.analysis.measures.lost_units import TRACK_LOST
from yomiato.analysis.reading_data import ReadingData

pytestmark = pytest.mark.filterwarnings("ignore:.*has no residuals")
UNIT_COUNT = 8


def measure_path(units, gaps=None):
    """Measure fixations of 1 s on `units`. `gaps` gives the blink before a fixation, or the end, by its index."""
    gap_ms = np.array([(gaps or {}).get(index, 30.0) for index in range(len(units) + 1)])
    keys = pd.DataFrame({"participant": ["p"], "screen": "s"})
    fixations = pd.DataFrame(
        {"unit": pd.array(units, "Int64"), "start_ms": range(len(units)), "duration_ms": 1000}
    )
    fixations = fixations.assign(gap_before_ms=gap_ms[:-1], gap_after_ms=gap_ms[1:], blink_before=True)
    data = ReadingData(
        screens=keys.assign(method="eye"),
        tracking=keys.assign(method="eye", has_units=True, has_lines=False),
        fixations=keys.merge(fixations, "cross"),
        areas={"areas": pd.DataFrame({"screen": "s", "unit": range(1, UNIT_COUNT + 1), "text": "ab"})},
    )
    data = map_fixations(mark_track_loss(data))
    times = compute_layer_measures(data.tracked_screens, data.fixations, data.areas["areas"], "areas")
    return times.set_index("unit")[MEASURES]


def list_missing(times, measure):
    return times.index[times[measure].isna()].tolist()


def test_a_blink_changes_no_measure():
    assert measure_path([1, 2, 4, 3, 8], {2: 450}).equals(measure_path([1, 2, 4, 3, 8]))


@pytest.mark.parametrize(
    ("gaps", "expected"),
    [({0: 600}, [1, 2]), ({2: 600}, [3, 4, 5]), ({3: 600}, [4, 5, 6]), ({4: 1100}, [6, 7, 8])],
    ids=str,
)
def test_the_units_that_a_gap_spans_are_missing(gaps, expected):
    times, complete = measure_path([2, 3, 5, 6], gaps), measure_path([2, 3, 5, 6])
    assert times.loc[expected].isna().all(axis=None)
    assert times.drop(expected).equals(complete.drop(expected))


def test_a_gap_in_a_regression_leaves_first_passes_and_removes_the_open_path():
    times = measure_path([1, 2, 3, 4, 5, 2, 3, 6, 7, 8], {6: 800})
    assert list_missing(times, "gaze_ms") == []
    assert list_missing(times, "go_past_ms") == [5]
    assert list_missing(times, "total_ms") == [2, 3]


def test_no_total_is_known_if_much_of_the_screen_is_lost():
    times = measure_path([1, 3, 4], {3: 7000})
    assert times["total_ms"].isna().all()
    assert times["skipped"].dropna().to_dict() == {1: False, 2: True, 3: False}


@settings(max_examples=25)
@example([2, None, 1], 2)
@given(st.lists(st.integers(1, UNIT_COUNT) | st.none(), min_size=2, max_size=12), st.integers(1, 11))
def test_first_pass_values_that_survive_a_lost_end_are_the_true_ones(units, kept_count):
    columns = ["skipped", "gaze_ms", "go_past_ms", "first_pass_ms", "regression_path_ms", "regression_out"]
    actual, expected = (
        measure_path(units[:kept_count], {kept_count: 2000})[columns],
        measure_path(units)[columns],
    )
    assert actual.astype(float).fillna(expected.astype(float)).equals(expected.astype(float))


def test_a_recording_without_the_end_of_a_trial_gives_missing_units_that_are_counted(tmp_path):
    def format_reading(start_ms, name, x_positions):
        events = [format_asc_fixation(start_ms + 700 * n, 680, x) for n, x in enumerate(x_positions)]
        blink = f"EBLINK R {start_ms + 682}\t{start_ms + 698}\t17"
        areas = [f"MSG {start_ms} !V IAREA {area}" for area in WORDS]
        # The trial's messages begin long before its recording does, which is no loss.
        block = format_asc_block(start_ms, start_ms + 2800, events[0], blink, *events[1:])
        return "\n".join([f"MSG {start_ms - 3000} TRIALID {name}", *areas, block])

    path = tmp_path / "p1.asc"
    path.write_text(
        f"{format_reading(5000, 'a', [50, 150, 250, 260])}\n{format_reading(15_000, 'b', [50, 150])}\n",
        "utf-8",
    )
    analyze_files([path], tmp_path / "out")
    times, cleaning = (pd.read_parquet(tmp_path / "out" / f"{name}.parquet") for name in ["eye", "cleaning"])
    assert times["gaze_ms"].tolist() == pytest.approx([680, 680, 1360, 680, np.nan, np.nan], nan_ok=True)
    assert times["skipped"].isna().equals(times["excluded"] == TRACK_LOST)
    assert cleaning.set_index("reason").loc[TRACK_LOST, ["removed", "of"]].tolist() == [2, 6]
