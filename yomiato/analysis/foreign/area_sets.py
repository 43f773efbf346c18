"""Give each period of a recording the areas that were defined for it, splitting it where they change."""

import numpy as np
import pandas as pd


def split_by_area_sets(
    periods: pd.DataFrame, areas: pd.DataFrame, fixations: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return one period for each set of areas that was fixated, and `areas` and `fixations` keyed by its screen.

    `areas` has `trial` and `since_ms`. The set with the most fixations keeps the period's name, and the others get
    a suffix such as :set2.
    """
    onsets_by_trial: dict[int, list[float]] = {}
    for trial, since_ms in sorted(areas[["trial", "since_ms"]].drop_duplicates().itertuples(index=False)):
        onsets_by_trial.setdefault(trial, []).append(since_ms)
    period_counts = periods["trial"].value_counts().to_dict()
    rows_by_screen = fixations.groupby("screen").indices
    screen_names = fixations["screen"].to_numpy(dtype=object, copy=True)
    # The message that defines a set can follow the display by a few milliseconds.
    midpoint_ms = (fixations["start_ms"] + fixations["duration_ms"] / 2).to_numpy()
    parts = []
    for index, period in enumerate(
        periods[["trial", "period", "screen", "start_ms", "end_ms"]].to_dict("records")
    ):
        onsets = onsets_by_trial.get(period["trial"], [np.nan])
        if len(onsets) == period_counts[period["trial"]] >= period["period"]:
            onsets = [onsets[period["period"] - 1]]
        rows = rows_by_screen.get(period["screen"], np.empty(0, dtype=int))
        set_index = np.searchsorted(
            onsets[1:], midpoint_ms[rows] if len(rows) else [period["start_ms"]], "right"
        )
        used_sets, counts = np.unique(set_index, return_counts=True)
        bounds = [period["start_ms"], *(onsets[number] for number in used_sets[1:]), period["end_ms"]]
        for position, number in enumerate(used_sets):
            name = period["screen"]
            if position != counts.argmax():
                name += f":set{number + 1}"
                screen_names[rows[set_index == number]] = name
            parts.append((index, name, onsets[number], *bounds[position : position + 2]))
    split = pd.DataFrame(parts, columns=["index", "screen", "since_ms", "start_ms", "end_ms"])
    index = split.pop("index").astype(int)
    split = split.astype({"screen": "str", "since_ms": float, "start_ms": float, "end_ms": float})
    periods = periods.iloc[index].reset_index(drop=True).assign(**split)
    keys = ["trial", "since_ms"]
    areas = periods[[*keys, "screen"]].merge(areas.drop(columns="screen"), on=keys).drop(columns=keys)
    return periods, areas, fixations.assign(screen=pd.array(screen_names, dtype="str"))
