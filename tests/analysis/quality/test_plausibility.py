"""Tests of the default rules, through the pipeline."""

import numpy as np
import pandas as pd
import pytest

import yomiato
from tests.support.reading_data_factory import compute_result_tables, create_window_data, create_windows
from yomiato.analysis.quality.plausibility import PAUSE, TOO_FAST
from yomiato.analysis.reading_data import ReadingData


@pytest.fixture
def windows():
    return create_windows(np.random.default_rng(0))


def compute_reasons(windows, **cleaning):
    [table] = compute_result_tables(create_window_data(windows), "self-paced", cleaning=cleaning)
    return table["excluded"].dropna().to_dict()


def test_a_pause_and_a_key_run_are_counted_and_leave_the_residuals_unchanged(windows):
    [expected] = compute_result_tables(create_window_data(windows.drop([6, 10, 11, 12])), "self-paced")
    windows.loc[6, "reading_ms"] += 60_000
    windows.loc[10:12, "reading_ms"] = 33
    table, regions, cleaning = compute_result_tables(
        create_window_data(windows), "self-paced", "self-paced-region", "cleaning"
    )
    assert table["excluded"].dropna().to_dict() == {6: PAUSE, 10: TOO_FAST, 11: TOO_FAST, 12: TOO_FAST}
    assert table["reading_residual_ms"].dropna().tolist() == pytest.approx(
        expected["reading_residual_ms"].tolist()
    )
    assert regions["excluded"].dropna().tolist() == [PAUSE, TOO_FAST]
    counts = cleaning.query("rows == 'windows'").set_index("reason")
    assert counts["removed"].to_dict() == {TOO_FAST: 3, PAUSE: 1}
    assert set(counts["of"]) == {len(windows)}


def test_a_large_effect_is_no_pause(windows):
    windows.loc[(windows["condition"] == "b") & (windows["unit"] == 4), "reading_ms"] *= 14
    assert windows["reading_ms"].max() > 8000
    assert compute_reasons(windows) == {}


def test_a_slow_reader_and_a_long_window_are_no_pause(windows):
    windows.loc[windows["participant"] == "p1", "reading_ms"] *= 12
    windows.loc[0, ["length", "reading_ms"]] = [80, 15_000]
    assert compute_reasons(windows) == {}


def test_a_pause_is_found_with_one_reader_or_in_every_reader(windows):
    windows.loc[(windows["item"] == 0) & (windows["unit"] == 1), "reading_ms"] = 90_000
    assert list(compute_reasons(windows).values()) == [PAUSE] * 12
    windows.loc[0, "reading_ms"] = 6000
    assert compute_reasons(windows.query("participant == 'p0'").drop(columns="length")) == {0: PAUSE}


def test_explicit_limits_replace_the_default_rules(windows):
    windows.loc[[0, 1], "reading_ms"] = [70, 9000]
    assert compute_reasons(windows) == {0: TOO_FAST, 1: PAUSE}
    assert compute_reasons(windows, min_reading_ms=50, max_reading_ms=10_000) == {}
    assert compute_reasons(windows, exclude_implausible=False) == {}


def test_imported_eye_measures_are_flagged_but_rereading_and_skipping_are_not(windows):
    times = windows.rename(columns={"reading_ms": "gaze_ms"})
    times = times.assign(total_ms=times["gaze_ms"], go_past_ms=times["gaze_ms"])
    times.loc[0, "total_ms"] = times.loc[6, "go_past_ms"] = 45_000
    times.loc[10, "gaze_ms"] = 4
    times.loc[11, ["gaze_ms", "total_ms"]] = 0
    times.loc[15:18, "length"] = 10
    times.loc[19, "go_past_ms"] = 14_000
    [table] = compute_result_tables(ReadingData(times={"eye": times}), "eye")
    assert table["excluded"].dropna().to_dict() == {0: PAUSE, 6: PAUSE, 10: TOO_FAST}


def test_the_real_pauses_of_a_pcibex_study_are_flagged(data):
    windows = yomiato.read_results(data / "self-paced" / "pcibex-english.txt")
    is_flagged = windows.index.isin(compute_reasons(windows))
    assert windows.loc[is_flagged, "reading_ms"].max() > 800_000
    assert windows.loc[~is_flagged, "reading_ms"].max() < 10_000
    assert is_flagged.mean() < 0.01


def test_responses_of_imported_times_are_flagged_with_their_session_and_item(windows):
    is_wrong = (windows["participant"] == "p0") | ((windows["item"] == 1) & (windows["participant"] > "p3"))
    windows = windows.assign(trial_accuracy=1.0 - is_wrong)
    windows["session_accuracy"] = windows.groupby("participant")["trial_accuracy"].transform("mean")
    responses = windows.loc[windows["unit"] == 1, ["participant", "item", "condition"]]
    table, questions = compute_result_tables(
        create_window_data(windows, responses=responses),
        *["self-paced", "questions"],
        cleaning={"min_accuracy": 0.5, "min_item_accuracy": 0.6},
    )
    # Without p0, 5 of 11 readers were right on item 1, and all were on the others.
    assert table.groupby("item")["item_accuracy"].first().tolist() == pytest.approx([1, 5 / 11, *[1] * 6])
    for rows in [table, questions]:
        conditions = [rows["participant"] == "p0", rows["item"] == 1]
        expected = np.select(conditions, ["low question accuracy", "low item accuracy"], "")
        assert pd.Series(expected).equals(rows["excluded"].fillna(""))
