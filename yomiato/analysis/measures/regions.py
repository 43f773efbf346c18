"""Sum the reading times of self-paced windows by region."""

import numpy as np
import pandas as pd

from yomiato.analysis.reading_data import TRIAL_COLUMNS


def is_region_covered(windows: pd.DataFrame, region_index: pd.Series | np.ndarray) -> pd.Series:
    """Return True for each window whose region's windows span exactly `region_start` to `region_end`.

    `windows` has those two columns, `start` and `end`. `region_index` has one label per window.
    """
    regions = windows.groupby(region_index, sort=False)
    has_start = regions["start"].transform("min") == windows["region_start"]
    return has_start & (regions["end"].transform("max") == windows["region_end"])


def sum_windows_by_region(windows: pd.DataFrame, region_index: pd.Series | np.ndarray) -> pd.DataFrame:
    """Return the `reading_ms` of each label in `region_index`, in order of first appearance.

    The sum is NaN if the time of any window is NaN. If `windows` has `region_start`, it is also NaN for a region
    whose edge is inside a window. If `windows` has `excluded`, a region gets the first reason among its windows.
    """
    reading_ms = windows["reading_ms"]
    if "region_start" in windows:
        reading_ms = reading_ms.where(is_region_covered(windows, region_index))
    sums = reading_ms.groupby(region_index, sort=False).sum(skipna=False).to_frame()
    if "excluded" in windows:
        sums["excluded"] = windows["excluded"].groupby(region_index, sort=False).first()
    return sums


def compute_region_index(windows: pd.DataFrame) -> pd.Series:
    """Return an index for each `region` label in each reading of a trial, or -1 for a window with no label."""
    keys = [name for name in TRIAL_COLUMNS if name in windows]
    labelled = windows[windows["region"].notna()]
    repetition = labelled.groupby([*keys, "unit"], dropna=False).cumcount()
    region_index = labelled.groupby([*keys, repetition, "region"], dropna=False, sort=False).ngroup()
    return region_index.reindex(windows.index, fill_value=-1).rename(None)
