"""Join the columns that describe units, screens, documents and participants to result tables."""

import numpy as np
import pandas as pd

from yomiato.analysis.quality.metrics import QUALITY_METRICS
from yomiato.analysis.reading_data import ReadingData
from yomiato.stimuli.covariates.columns import join_user_columns

LEADING_COLUMNS = ["participant", "item", "condition", "screen", "unit", "text", "length", "region"]
INTERNAL_SCREEN_COLUMNS = ["has_units", "has_lines", "cell_px", "line_px"]
"""The columns of `ReadingData.tracking` that only the stages use."""
_SCREEN_ONLY_COLUMNS = ["method", "screen_ms", "onset_ms", "checked", "maze_accuracy", *QUALITY_METRICS]
_UNIT_COLUMNS = ["text", "length", "line"]


def look_up_documents(documents: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return the row of `documents` for each row of `table`, with the index of `table`."""
    keys = pd.MultiIndex.from_frame(table[documents.index.names])
    return documents.reindex(keys).set_axis(table.index)


def mark_practice_rows(documents: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """Return True for each row of `table` whose screen belongs to a practice trial."""
    return look_up_documents(documents[["practice"]], table)["practice"].to_numpy(dtype=bool)


def add_trial_metadata(table: pd.DataFrame, data: ReadingData) -> pd.DataFrame:
    """Return `table` with the columns of each row's document and participant."""
    table = table.drop(columns=INTERNAL_SCREEN_COLUMNS, errors="ignore").reset_index(drop=True)
    table = join_user_columns(table, look_up_documents(data.documents, table))
    if "participant" in data.participants:
        traits = data.participants.set_index("participant").drop(columns=["simulated", "excluded"])
        table = join_user_columns(table, traits.reindex(table["participant"]).reset_index(drop=True))
    return move_columns_first(table, LEADING_COLUMNS[:3])


def add_unit_metadata(
    times: pd.DataFrame, screens: pd.DataFrame, data: ReadingData, layer: str
) -> pd.DataFrame:
    """Return `times` with the columns of each row's unit, screen, document and participant.

    `times` has `participant`, `screen`, `unit` and measures. A screen's reason in `excluded` takes precedence
    over a unit's. The leading columns come first, then the measures, then `excluded`.
    """
    times = times.reset_index(drop=True)
    screens = add_trial_metadata(screens.drop(columns=_SCREEN_ONLY_COLUMNS, errors="ignore"), data)
    screen_columns = _look_up_rows(screens, times[["participant", "screen"]])
    if "excluded" in times:
        screen_columns["excluded"] = screen_columns["excluded"].fillna(times.pop("excluded"))
    if layer in data.units:
        keys = times[["screen", "unit"]].assign(build=screen_columns["build"])
        unit_columns = _look_up_rows(data.units[layer], keys)
    else:
        unit_columns = times.filter(_UNIT_COLUMNS)
    times = times.drop(columns=_UNIT_COLUMNS, errors="ignore")
    table = join_user_columns(join_user_columns(times, unit_columns), screen_columns)
    return move_columns_first(table, [*LEADING_COLUMNS, *times, "excluded"])


def move_columns_first(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return `table` with those of `columns` that it has first, in that order."""
    first = [name for name in dict.fromkeys(columns) if name in table]
    return table[[*first, *table.columns.drop(first)]]


def _look_up_rows(table: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """Return the other columns of the row of `table` that matches each row of `keys`."""
    names = list(keys)
    positions = pd.MultiIndex.from_frame(table[names]).get_indexer(pd.MultiIndex.from_frame(keys))
    return table.drop(columns=names).take(positions).reset_index(drop=True)
