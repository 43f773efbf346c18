"""Lagged predictors: a column's value in an earlier unit of the same trial, as `previous_X`, `previous2_X`..."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from yomiato.analysis.quality.exclusion_rules import mark_usable_rows
from yomiato.study.settings.study import StudySettings

LAGGED_TIMES = ["reading_ms", "gaze_ms", "total_ms"]
_LAG_NAME = re.compile(r"(?<![\w.])previous([2-9]?)_([\w.]+)")

type Lag = tuple[str, int]
"""A column, and the number of units to go back."""


def list_lags(columns: Iterable[str], settings: StudySettings) -> list[Lag]:
    """Return the lags that `analysis.lags` gives a table with `columns`, and those that `settings` name."""
    covariates = [name.removeprefix("previous_") for name in columns if name.startswith("previous_")]
    lags = [
        (name, distance)
        for distance in range(1, settings.analysis.lags + 1)
        for name in [*covariates, *LAGGED_TIMES]
    ]
    texts = [*settings.analysis.residual_covariates, *(model.formula for model in settings.models)]
    return lags + [(name, int(distance or 1)) for text in texts for distance, name in _LAG_NAME.findall(text)]


def add_lags(times: pd.DataFrame, lags: Iterable[Lag], trial_keys: list[str]) -> pd.DataFrame:
    """Add each of `lags` whose column `times` has. The lag of a time is missing where its row is excluded."""
    names = {
        (name, distance): f"previous{distance if distance > 1 else ''}_{name}" for name, distance in lags
    }
    names = {lag: name for lag, name in names.items() if lag[0] in times and name not in times}
    if not names:
        return times
    previous_row, is_included = _find_previous_rows(times, trial_keys), mark_usable_rows(times[["excluded"]])
    columns = {}
    for (name, distance), lag_name in names.items():
        row = previous_row
        for _ in range(distance - 1):
            row = np.where(row < 0, -1, previous_row[row])
        values = times[name].where(is_included) if name.endswith("_ms") else times[name]
        if values.dtype == bool:
            values = values.astype("boolean")
        columns[lag_name] = values.array.take(row, allow_fill=True)
    return times.assign(**columns)


def _find_previous_rows(times: pd.DataFrame, trial_keys: list[str]) -> np.ndarray:
    """Return the position of the row of each row's previous unit, or -1 if the table has none."""
    trial = times.groupby(trial_keys, dropna=False, sort=False).ngroup().to_numpy()
    if "position_in_document" in times and "build" in times:
        # A study's table is complete and in reading order.
        order, is_adjacent = np.argsort(trial, kind="stable"), True
    else:
        # An imported table may be in any order, lack rows, number its units with gaps, or repeat a trial.
        unit = times["unit"].to_numpy(float, na_value=np.nan)
        repetition = times.groupby([trial, unit], dropna=False).cumcount().to_numpy()
        trial = trial * (repetition.max(initial=0) + 1) + repetition
        text_keys = [times[name] for name in ["experiment", "item", "condition"] if name in times]
        rank = times["unit"].groupby(text_keys or trial, dropna=False).rank(method="dense")
        order = np.lexsort((unit, trial))
        is_adjacent = np.diff(rank.to_numpy(float, na_value=np.nan)[order]) == 1
    previous_row = np.full(len(times), -1)
    previous_row[order[1:]] = np.where((np.diff(trial[order]) == 0) & is_adjacent, order[:-1], -1)
    return previous_row
