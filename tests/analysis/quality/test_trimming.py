"""Tests of trimming by standard deviations, against a literal version of the rule."""

import statistics

import numpy as np
import pydantic
import pytest

from tests.support.reading_data_factory import compute_result_tables, create_window_data, create_windows
from yomiato.analysis.quality.trimming import TRIMMED
from yomiato.analysis.reading_data import ReadingData
from yomiato.study.settings.cleaning import CleaningSettings


def find_outliers(times, measure, keys, transform=float):
    outliers = []
    for _, group in times.groupby(keys):
        values = list(map(transform, group[measure]))
        mean, sd = statistics.mean(values), statistics.stdev(values)
        outliers += [
            row for row, value in zip(group.index, values, strict=True) if abs(value - mean) > 2 * sd
        ]
    return sorted(outliers)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("keys", [["participant"], ["region", "condition"]])
def test_windows_are_trimmed_after_the_other_rules(keys, log):
    windows = create_windows(np.random.default_rng(1))
    windows.loc[1, "reading_ms"] = 60_000
    table, cleaning = compute_result_tables(
        create_window_data(windows),
        *["self-paced", "cleaning"],
        cleaning={"trim_sd": 2, "trim_within": keys, "trim_log": log},
    )
    remaining = windows.drop(1).assign(region=windows["region"].fillna(windows["unit"].astype("str")))
    expected = find_outliers(remaining, "reading_ms", keys, np.log if log else float)
    assert table.index[table["excluded"] == TRIMMED].tolist() == expected
    assert cleaning.set_index(["rows", "reason"]).at[("windows", TRIMMED), "removed"] == len(expected) > 0


def test_each_eye_measure_is_trimmed_alone():
    rng = np.random.default_rng(2)
    times = create_windows(rng).rename(columns={"reading_ms": "gaze_ms"})
    times["total_ms"] = times["gaze_ms"] + rng.exponential(200, len(times))
    times.loc[:9, ["gaze_ms", "total_ms"]] = [np.nan, 0]
    table, cleaning = compute_result_tables(
        ReadingData(times={"eye": times}),
        *["eye", "cleaning"],
        cleaning={"trim_sd": 2},
        analysis={"residual_convention": "zero-filled"},
    )
    assert table["excluded"].isna().all()
    for stem in ["gaze", "total"]:
        expected = find_outliers(times[10:], f"{stem}_ms", ["participant"])
        assert table[10:].index[table.loc[10:, f"{stem}_ms"].isna()].tolist() == expected
        assert table[f"{stem}_untrimmed_ms"].equals(times[f"{stem}_ms"])
        assert cleaning.set_index("reason").at[f"{stem}_ms {TRIMMED}", "removed"] == len(expected)
    assert table["total_z"].isna().equals(table["total_ms"].isna())


def test_trimming_settings_are_normalized_and_validated():
    assert CleaningSettings(trim_sd=3, trim_within="Region").trim_within == ("region",)
    with pytest.raises(pydantic.ValidationError, match="trim_within has no effect without trim_sd"):
        CleaningSettings(trim_within=["region"])
