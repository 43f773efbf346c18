"""Compute each unit's mean reading time, by which the report colours the texts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yomiato.analysis.results.store import SELECTION_COLUMNS, ResultStore, is_analyzed
from yomiato.study.paradigms import get_paradigm

TEXT_KEYS = ["experiment", "item", "condition", "build", "screen"]
MAX_UNITS = 10_000


@dataclass(frozen=True)
class HeatMap:
    """The texts of one method, with the values that colour each unit."""

    method: str
    measure: str
    screens: list[tuple[str, list[tuple[str, float, float]]]]
    """Each screen's name and units. A unit is its text, its mean time, and the residual of that time on length."""
    omitted_count: int
    """The number of screens beyond `MAX_UNITS`, which a browser would be slow to render."""
    time_range_ms: tuple[float, float]
    """The mean times at the two ends of the colour scale."""
    max_residual_ms: float
    """The absolute residual at which the colour saturates."""


def iter_heat_maps(store: ResultStore) -> Iterator[HeatMap]:
    """Yield a heat map for each method whose table has unit texts."""
    for method, table in store.time_tables.items():
        measure, columns = get_paradigm(method).total_time_measure, store.get_columns(table)
        keys = [key for key in TEXT_KEYS if key in columns]
        if "text" not in columns or not keys:
            continue
        value_columns = ["unit", "text", "length", measure]
        if "screen" in keys and "build" not in keys:
            times = store.read(table, ["participant", *keys, *value_columns, *SELECTION_COLUMNS])
            times = _rename_ambiguous_screens(times, keys)[is_analyzed(times)]
        else:
            times = store.read_analyzed(table, [*keys, *value_columns])
        units = _average_unit_times(times, keys, measure)
        if len(timed_units := units.dropna(subset=["mean_ms", "length"])):
            coefficients = np.linalg.lstsq(np.vander(timed_units["length"], 2), timed_units["mean_ms"])[0]
            residual_ms = units["mean_ms"] - np.polyval(coefficients, units["length"])
            yield _build_heat_map(method, measure, units.assign(residual_ms=residual_ms))


def _rename_ambiguous_screens(times: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Name each screen after the first trial with the same text, if `keys` do not identify the text.

    In other programs' recordings a screen's name is often the trial number, and participants read different texts
    under it.
    """
    if (times.groupby([*keys, "unit"], dropna=False)["text"].nunique() <= 1).all():
        return times
    trial_names = times["participant"].astype("str") + " " + times["screen"].astype("str")
    screen_texts = times["text"].astype("str").fillna("").groupby(trial_names).transform("|".join)
    return times.assign(screen=trial_names.groupby(screen_texts).transform("first"))


def _average_unit_times(times: pd.DataFrame, keys: list[str], measure: str) -> pd.DataFrame:
    """Return a row for each screen and unit. A screen with the same text in several builds is one screen."""
    units = times.groupby([*keys, "unit"], as_index=False, dropna=False).agg(
        text=("text", "first"), length=("length", "first"), total=(measure, "sum"), count=(measure, "count")
    )
    units["text"] = units["text"].astype("str").fillna("")
    varying_keys = [key for key in keys if units[key].nunique() > 1] or keys[-1:]
    # A study's screen names contain the item and the condition. In other programs' data, the item may be the screen.
    is_screen_sufficient = "build" in keys or (
        {"item", "screen"} <= set(keys) and units["item"].equals(units["screen"])
    )
    name_keys = ["screen"] if is_screen_sufficient else varying_keys
    units["name"] = [" ".join(map(str, filter(pd.notna, row))) for row in units[name_keys].to_numpy(object)]
    units["screen_text"] = units.groupby(keys, dropna=False)["text"].transform("|".join)
    units = units.groupby(["name", "screen_text", "unit"], as_index=False).agg(
        {"text": "first", "length": "first", "total": "sum", "count": "sum"}
    )
    return units.assign(
        mean_ms=units["total"].astype(float) / units["count"], length=units["length"].astype(float)
    )


def _build_heat_map(method: str, measure: str, units: pd.DataFrame) -> HeatMap:
    row_indices = units.groupby(["name", "screen_text"]).indices
    screen_keys = sorted(row_indices, key=lambda key: _make_natural_sort_key(key[0]))
    screen_limit = np.searchsorted(np.cumsum([len(row_indices[key]) for key in screen_keys]), MAX_UNITS) + 1
    values = units[["text", "mean_ms", "residual_ms"]].to_numpy()
    screens = [(key[0], values[row_indices[key]].tolist()) for key in screen_keys[:screen_limit]]
    low_ms, high_ms = units["mean_ms"].quantile([0.02, 0.98])
    return HeatMap(
        method,
        measure,
        screens,
        omitted_count=len(screen_keys) - len(screens),
        time_range_ms=(low_ms, max(high_ms, low_ms + 1)),
        max_residual_ms=max(units["residual_ms"].abs().quantile(0.98), 1),
    )


def _make_natural_sort_key(name: str) -> list[str | int]:
    """Return a key by which "item 2" sorts before "item 10"."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]{1,18})", name))]
