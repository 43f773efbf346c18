"""Trim the times that are more than `cleaning.trim_sd` standard deviations from their group's mean."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from yomiato.analysis.fixations.trial_index import BoolArray
from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.study.settings.cleaning import CleaningSettings

TRIMMED = "beyond the SD limit"
UNTRIMMED_SUFFIX = "_untrimmed_ms"


def mark_outliers(
    times: pd.DataFrame, measure: str, settings: CleaningSettings, *, by_region: bool = False
) -> BoolArray:
    """Return True for each usable row whose `measure` is above zero and beyond the limit of its group.

    `by_region` adds the region to the groups of `settings.trim_within`.
    """
    values = times[measure].astype(float)
    values = values.where(mark_usable_rows(times) & (values > 0))
    if settings.trim_log:
        values = np.log(values)
    names = {*settings.trim_within, *(["region"] if by_region else [])}
    if names != {"participant"}:  # Regions and conditions are defined within an experiment.
        names.add("experiment")
    keys = [times[name] for name in sorted(names) if name in times]
    if "region" in names:  # In a text without regions, each position is a region.
        keys.append(times["unit"].where(times["region"].isna()) if "region" in times else times["unit"])
    groups = values.groupby(keys or np.zeros(len(times)), dropna=False)
    return ((values - groups.transform("mean")).abs() > settings.trim_sd * groups.transform("std")).to_numpy()


def trim_measures(
    times: pd.DataFrame, measures: Iterable[str], settings: CleaningSettings, *, by_region: bool
) -> pd.DataFrame:
    """Set each measure's outliers to missing, and keep its values in a column that ends in `UNTRIMMED_SUFFIX`.

    A row has several measures, and an outlier in one is no reason to exclude the others.
    """
    columns = {}
    for measure in measures:
        columns[measure] = times[measure].mask(mark_outliers(times, measure, settings, by_region=by_region))
        columns[measure.removesuffix("_ms") + UNTRIMMED_SUFFIX] = times[measure]
    return times.assign(**columns)


def find_trimmed_values(times: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the rows that `trim_measures` changed in each measure, by the reason that counts them."""
    measures = {
        name: name.removesuffix(UNTRIMMED_SUFFIX) + "_ms" for name in times if name.endswith(UNTRIMMED_SUFFIX)
    }
    return {
        f"{measure} {TRIMMED}": times[measure].isna() & times[name].notna()
        for name, measure in measures.items()
        if measure in times
    }
