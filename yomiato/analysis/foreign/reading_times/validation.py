"""Detect rows and values that cannot be what the user meant."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from yomiato.analysis.foreign.identity import find_lookalike_ids, reject_lookalike_participants
from yomiato.analysis.foreign.reading_times.raw_table import FILE_COLUMN
from yomiato.analysis.measures.eye_tracking import DURATION_MEASURES
from yomiato.analysis.reading_data import TRIAL_COLUMNS
from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.core.tables import Table

MIN_MEDIAN_MS, MAX_MEDIAN_MS = 20, 60_000
_DURATION_COLUMNS = ["reading_ms", "response_ms", *DURATION_MEASURES]


def get_trial_keys(table: pd.DataFrame) -> list[str]:
    """Return the columns of `table` that identify a trial."""
    return [name for name in TRIAL_COLUMNS if name in table]


def validate_long_table(table: Table, times: pd.DataFrame) -> None:
    """Raise `YomiatoError` for the first invalid row of `times`, which was converted from `table`."""
    for name in times.select_dtypes("number").columns.intersection(_DURATION_COLUMNS):
        reason = "is negative, so it is no duration. If it stands for a missing value, leave the cell empty"
        table.reject_invalid_rows(name, times[name] < 0, reason)
    for name in times.columns.intersection(["reading_ms", "total_ms"]):
        durations = times[name][times[name] > 0]
        if durations.median() < MIN_MEDIAN_MS:
            reason = "is not milliseconds. Convert seconds or logarithms back to milliseconds"
            table.reject_invalid_rows(name, (durations < MIN_MEDIAN_MS) & (durations % 1 > 0), reason)
    reject_lookalike_participants(times["participant"], table.location)
    for name in times.columns.intersection(["item", "condition"]):
        if pair := find_lookalike_ids(times[name].dropna().unique()):
            message = f'"{pair[0]}" and "{pair[1]}" differ only in case or leading zeros, and are kept apart.'
            emit_warning(message, table.location.narrow(column=name))
    _reject_copied_rows(table, times)


def mask_negative_times(times: pd.DataFrame, location: Location) -> pd.DataFrame:
    """Make negative times missing. A program logs one if the computer's clock is adjusted."""
    for name in times.columns.intersection(["reading_ms", "response_ms"]):
        if (is_negative := times[name] < 0).any():
            emit_warning(
                f"{is_negative.sum()} values of {name} are negative, and count as missing.", location
            )
            times = times.assign(**{name: times[name].mask(is_negative)})
    return times


def _reject_copied_rows(table: Table, times: pd.DataFrame) -> None:
    """Raise for copied rows. A word and its time can recur by chance, so the rest of the trial decides."""
    keys = get_trial_keys(times)
    trial = times.groupby(keys, dropna=False, sort=False).ngroup()
    time_column = "reading_ms" if "reading_ms" in times else "total_ms"
    is_repeat = times.filter(["unit", "text", time_column]).assign(trial=trial).duplicated(keep=False)
    has_copy = times[is_repeat].duplicated(keep=False).reindex(times.index, fill_value=False)
    is_copy = has_copy.groupby(trial).transform("all")
    if "unit" in times:
        is_reread = ~has_copy & times.filter(["unit", "text"]).assign(trial=trial).duplicated(keep=False)
        is_copy = has_copy & ~is_reread.groupby(trial).transform("any")
        if is_reread.any():
            row = times.loc[is_reread].iloc[0]
            message = (
                f"participant {row['participant']} has several times for unit {row['unit']} of item {row['item']}. "
                "If two people have this id, give them distinct ids. If it was reread, add a trial column."
            )
            emit_warning(message, table.get_location(row.name))
    if is_copy.any():
        copies = times[is_copy]
        is_later = copies.duplicated()
        group = copies.groupby(list(copies), dropna=False, sort=False).ngroup()
        message = (
            f"the row repeats row {(group == group[is_later.idxmax()]).idxmax()}, and {is_later.sum():,} rows in all "
            "repeat another. Remove the copies. If the trials were really repeated, number them in a trial column."
        )
        raise YomiatoError(message, "duplicate-rows", table.get_location(is_later.idxmax()))


def validate_files(paths: Sequence[Path], times: pd.DataFrame) -> None:
    """Check the rows of all files together."""
    for path in sorted(set(map(str, paths)) - set(times[FILE_COLUMN].unique())):
        emit_warning("there are no reading times in the file.", Location(path))
    if "reading_ms" in times:
        for path, median in times.groupby(FILE_COLUMN)["reading_ms"].median().items():
            if median < MIN_MEDIAN_MS or median > MAX_MEDIAN_MS:
                message = f"the median reading time is {median:g}. Check that the times are in milliseconds."
                emit_warning(message, Location(path))
    if len(paths) > 1:
        reject_lookalike_participants(times["participant"], Location(name="the input files"))
        _reject_duplicate_trials(times)


def _reject_duplicate_trials(times: pd.DataFrame) -> None:
    """Raise if a trial occurs in two files.

    Each Linger experiment numbers its subjects from 1, and each Ibex download includes the earlier ones.
    """
    keys = [name for name in get_trial_keys(times) if name != "trial"]
    trials = times.loc[~times["practice"], [FILE_COLUMN, *keys]].drop_duplicates()
    if len(duplicates := trials[trials.duplicated(keys, keep=False)]):
        first = duplicates.iloc[0]
        paths = duplicates.merge(duplicates.iloc[:1][keys])[FILE_COLUMN]
        message = (
            f"participant {first['participant']} reads item {first['item']} here and in {paths.iloc[1]}. "
            "Omit one of the two copies, or give different participants different ids."
        )
        raise YomiatoError(message, "duplicate-trial", Location(paths.iloc[0]))
    file_counts = trials.groupby("participant")[FILE_COLUMN].nunique()
    if participants := ", ".join(file_counts.index[file_counts > 1]):
        message = "each of these ids is in several files, and is treated as one participant."
        emit_warning(message, Location(participant=participants))
