"""Turn self-paced sessions into tables of windows and regions. Implements `registry.ParadigmMeasures`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from yomiato.analysis.measures.metadata import add_unit_metadata
from yomiato.analysis.measures.page_parts import join_page_parts
from yomiato.analysis.measures.regions import compute_region_index, sum_windows_by_region
from yomiato.analysis.measures.registry import LazyParts, ResultTable
from yomiato.analysis.quality.exclusion_rules import (
    count_reasons,
    evaluate_accuracy_rules,
)
from yomiato.analysis.quality.window_rules import flag_windows, list_window_reasons
from yomiato.analysis.reading_data import ReadingData
from yomiato.core.journal import Entry
from yomiato.stimuli.build import Build
from yomiato.study.paradigms import SELF_PACED, MethodName
from yomiato.study.session_record import SessionRecord
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.study import Study

METHOD = SELF_PACED.name
REGION_TABLE = f"{METHOD}-region"
RESIDUAL_MEASURES = ["reading_ms"]


def get_screen_duration_ms(entry: Entry) -> float:
    """Return the time from the first window's flip to the last key press."""
    return float(entry["key_ms"][-1] - entry["flip_ms"][0])


def load_sessions(
    data: ReadingData, study: Study, sessions: Sequence[SessionRecord], builds: Mapping[str, Build]
) -> ReadingData:
    """Add one row per window. Its reading time runs from the flip to the key press."""
    rows = [
        (session.plan.participant, entry["step"], entry["layer"], unit, _subtract_times(key_ms, flip_ms))
        for session in sessions
        for entry in session.screens
        for unit, flip_ms, key_ms in zip(entry["units"], entry["flip_ms"], entry["key_ms"], strict=True)
    ]
    windows = pd.DataFrame(rows, columns=["participant", "screen", "layer", "unit", "reading_ms"])
    return replace(data, times={**data.times, METHOD: windows})


def _subtract_times(key_ms: float | None, flip_ms: float | None) -> float:
    """Return NaN for a unit that was shown together with others, and so has no time of its own."""
    return math.nan if key_ms is None or flip_ms is None else round(float(key_ms - flip_ms), 3)


def compute_measures(data: ReadingData, settings: CleaningSettings) -> Iterator[ResultTable]:
    """Yield the table of windows and, if any window is in a region, the table of regions."""
    windows = data.times[METHOD]
    if data.has_screens:
        screens = data.get_screens(METHOD)
        parts = [
            add_unit_metadata(part.drop(columns="layer"), screens, data, layer).set_axis(part.index)
            for layer, part in windows.groupby("layer")
        ]
        windows = pd.concat(parts).sort_index()
    windows = flag_windows(windows, settings)
    yield METHOD, [windows]
    if "region" in windows and windows["region"].notna().any():
        if not data.has_screens:
            yield REGION_TABLE, [_build_labelled_regions(windows)]
        elif "region" in data.units:
            yield REGION_TABLE, LazyParts(lambda: iter([build_study_regions(windows, data, METHOD)]))


def list_row_reasons(settings: CleaningSettings) -> list[str]:
    """Return the reasons of the limits on a window's time."""
    return list_window_reasons(settings)


def count_exclusions(
    data: ReadingData, screens: pd.DataFrame, settings: CleaningSettings
) -> dict[str, pd.DataFrame]:
    """Count the reasons among `screens`."""
    return {"screens": count_reasons(screens, list(evaluate_accuracy_rules(screens, settings)))}


def build_study_regions(windows: pd.DataFrame, data: ReadingData, method: MethodName) -> pd.DataFrame:
    """Sum the `windows` of each unit of the region layer, across pages."""
    keys = ["build", "screen", "region"]
    regions = data.units["region"][[*keys, "unit", "start", "end"]]
    windows = windows[["participant", *keys, "start", "end", "reading_ms", "excluded"]].merge(
        regions.rename(columns={"start": "region_start", "end": "region_end"}), "left", keys
    )
    row_keys = ["participant", "screen", "unit"]
    sums = sum_windows_by_region(windows, windows.groupby(row_keys, sort=False).ngroup())
    times = windows[row_keys].dropna().drop_duplicates(ignore_index=True).astype({"unit": int})
    times = times.join(sums.reset_index(drop=True))
    times = add_unit_metadata(times, data.get_screens(method), data, "region")
    return join_page_parts(times, data.units["region"])


def _build_labelled_regions(windows: pd.DataFrame) -> pd.DataFrame:
    """Sum the windows that have the same `region` label in one reading of a trial."""
    windows = windows[windows["region"].notna()]
    region_index = compute_region_index(windows)
    groups = windows.groupby(region_index)
    # A column that differs between a region's windows, such as word frequency, does not describe the region.
    is_constant = groups.nunique(dropna=False).max() == 1
    aggregated = {"unit", "text", "length", "surprisal", "entropy", "reading_ms", "excluded"}
    regions = groups[[name for name in windows if is_constant[name] or name in aggregated]].first()
    regions = regions.assign(**sum_windows_by_region(windows, region_index))
    for name in windows.select_dtypes("number").columns.intersection(["length", "surprisal"]):
        regions[name] = groups[name].sum(skipna=False)
    # A table may have lost rows to earlier trimming, and the sum of the others is not the region's time.
    text_keys = [regions[name] for name in ["experiment", "item", "condition", "region"] if name in regions]
    if "item" in regions:
        window_count = groups.size()
        full_count = window_count.groupby(text_keys, dropna=False).transform(
            "quantile", 0.5, interpolation="higher"
        )
        regions["reading_ms"] = regions["reading_ms"].where(window_count >= full_count)
    if "text" in windows:
        regions["text"] = (windows["text"].fillna("") + " ").groupby(region_index).sum().str.removesuffix(" ")
    return regions.reset_index(drop=True)
