"""Tests of the sums of self-paced windows."""

import numpy as np
import pandas as pd
import pytest

from yomiato.analysis.measures.regions import sum_windows_by_region

WINDOWS = pd.DataFrame({"start": [0, 2, 5], "end": [2, 5, 9], "reading_ms": [100.0, 200.0, 400.0]})
REGION_INDEX = np.array([7, 7, 3])


@pytest.mark.parametrize(("start", "end", "expected_ms"), [(0, 5, 300), (1, 5, np.nan), (0, 4, np.nan)])
def test_sum_windows_by_region_requires_the_windows_to_cover_the_region(start, end, expected_ms):
    windows = WINDOWS.assign(region_start=[start, start, 5], region_end=[end, end, 9])
    sums = sum_windows_by_region(windows, REGION_INDEX)
    assert sums.index.tolist() == [7, 3]
    np.testing.assert_equal(sums["reading_ms"].tolist(), [expected_ms, 400])


def test_sum_windows_by_region_propagates_missing_times_and_exclusions():
    windows = WINDOWS.assign(reading_ms=[100, np.nan, 400], excluded=[None, "too long", None])
    sums = sum_windows_by_region(windows, REGION_INDEX)
    np.testing.assert_equal(sums["reading_ms"].tolist(), [np.nan, 400])
    assert sums["excluded"].fillna("").tolist() == ["too long", ""]
