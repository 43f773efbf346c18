"""Read result files, detecting their format from their content."""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from yomiato.analysis.foreign.headers import describe_unusable_file, read_first_lines
from yomiato.analysis.foreign.identity import (
    IS_POSITION,
    NAME,
    UNKNOWN_ITEMS_MESSAGE,
    ItemSource,
    resolve_items,
)
from yomiato.analysis.foreign.reading_times.area_report import is_area_report, read_area_measures
from yomiato.analysis.foreign.reading_times.columns import (
    STANDARD_COLUMNS,
    convert_columns,
    normalize_column_mapping,
    rename_columns,
)
from yomiato.analysis.foreign.reading_times.ibex import is_ibex, read_ibex_results
from yomiato.analysis.foreign.reading_times.jspsych import is_jspsych, read_jspsych_results
from yomiato.analysis.foreign.reading_times.linger import is_linger, read_linger_results
from yomiato.analysis.foreign.reading_times.long_table import (
    add_screen_names,
    read_long_table,
    rename_conflicting_columns,
)
from yomiato.analysis.foreign.reading_times.raw_table import FILE_COLUMN, RawTables
from yomiato.analysis.foreign.reading_times.validation import (
    get_trial_keys,
    mask_negative_times,
    validate_files,
    validate_long_table,
)
from yomiato.analysis.reading_data import TRIAL_COLUMNS
from yomiato.core.errors import Location, YomiatoError, YomiatoWarning, emit_warning
from yomiato.core.files import PathLike
from yomiato.core.normalization import normalize_keyword
from yomiato.core.paths import expand_paths
from yomiato.core.tables import Table

ANSWER_COLUMNS = ["question_text", "question_tag", "response", "correct", "response_ms"]
LEADING_COLUMNS = [
    *("participant", "item", "condition", "unit", "text", "length"),
    *("reading_ms", "region", "question"),
]

type InputPaths = PathLike | Iterable[PathLike]


class ResultTables(NamedTuple):
    """One row for each region read, and one row for each answer."""

    times: pd.DataFrame
    questions: pd.DataFrame


def read_results(
    files: InputPaths,
    table: Literal["times", "questions"] = "times",
    *,
    columns: Mapping[str, str] | None = None,
    items: ItemSource = "auto",
    key_elements: Sequence[str] = (),
) -> pd.DataFrame:
    """Read results from Linger, Ibex, PCIbex or jsPsych, an interest-area report, or a table in long format.

    Parameters
    ----------
    files
        A file, a directory of Linger or jsPsych results, or a list of them. The content gives the format.
    table
        "times" for one row per region read, or "questions" for one row per answer.
    columns
        For each standard column name, the file's name for that column.
    items
        With "auto", an item that has several texts in one condition is an error. "input" accepts that, and "text"
        identifies every item by its text.
    key_elements
        For a PCIbex study that is timed by key presses, the names of the Key elements that end a window. A name
        may have the wildcards ``*`` and ``?``.

    Returns
    -------
    DataFrame
        The rows of all files, in order.

    Raises
    ------
    YomiatoError
        If a line cannot be parsed, a required column is missing, there are no reading times, rows are
        repeated, or ids or items are ambiguous.

    Examples
    --------
    >>> answers = yomiato.read_results("results.txt", "questions")
    >>> times = yomiato.read_results("times.csv", columns={"participant": "subj", "reading_ms": "RT"})
    """
    if table not in ResultTables._fields:
        message = f'"{table}" is not a results table. Choose "times" or "questions".'
        raise YomiatoError(message, "invalid-argument", Location(name="table"))
    return getattr(read_result_tables(collect_result_paths(files), columns or {}, items, key_elements), table)


def collect_result_paths(files: InputPaths) -> list[Path]:
    """Return the unique files in `files`, with each directory replaced by its Linger or jsPsych result files."""
    paths = expand_paths([files] if isinstance(files, str | os.PathLike) else files, _list_results)
    if not paths:
        raise YomiatoError("No results file was specified. Pass at least one.", "no-input")
    return paths


def _list_results(directory: Path) -> list[Path]:
    paths = [*directory.glob("[!.]*.[dD][aA][tT]"), *directory.glob("[rR]esults/[!.]*.[dD][aA][tT]")]
    if not paths:
        tables = (
            path for path in directory.glob("[!.]*") if path.suffix.lower() in {".csv", ".json", ".txt"}
        )
        paths = [path for path in tables if path.is_file() and is_jspsych(read_first_lines(path))]
    if not paths:
        message = (
            "the directory has no Linger or jsPsych results, and no recordings. Pass the files themselves."
        )
        raise YomiatoError(message, "no-input", Location(directory))
    return sorted(paths, key=lambda path: (len(path.name), path.name))


def read_result_tables(
    paths: Sequence[Path],
    columns: Mapping[str, str],
    items: ItemSource = "auto",
    key_elements: Sequence[str] = (),
) -> ResultTables:
    """Read and concatenate `paths`. The options are those of `read_results`."""
    parts = [
        part
        for part in _read_files(paths, normalize_column_mapping(columns), key_elements)
        if len(part.times)
    ]
    if not parts:
        message = "there are no reading times in the input. Pass a results file."
        raise YomiatoError(message, "no-reading-times", Location(name=", ".join(map(str, paths))))
    parts = [
        _add_accuracy(_add_unit_numbers(part.times), part.questions) for part in _assign_items(parts, items)
    ]
    times = pd.concat([part.times for part in parts], ignore_index=True)
    validate_files(paths, times)
    if question_tables := [part.questions for part in parts if len(part.questions)]:
        questions = pd.concat(question_tables)
    else:
        questions = times.iloc[:0].reindex(columns=[*TRIAL_COLUMNS, *ANSWER_COLUMNS])
    return ResultTables(_finalize_table(times), _finalize_table(questions))


def convert_trial_table(table: Table, mapped_names: Collection[str]) -> ResultTables:
    """Convert a table with one row per trial (participant, screen and trial variables) as a long table is.

    The table needs no text, length or time column. `times` has its rows in their original order. The
    user has chosen the columns in `mapped_names`, so a value that does not fit one is an error.
    """
    rows = table.rows
    for name in table.rows:
        keyword = normalize_keyword(name)
        if keyword in STANDARD_COLUMNS and keyword not in rows:
            rows = rows.rename(columns={name: keyword})
    trials = convert_columns(rename_conflicting_columns(replace(table, rows=rows), mapped_names))
    return _add_accuracy(trials, _extract_answers(trials))


def _read_files(
    paths: Sequence[Path], columns: Mapping[str, str], key_elements: Sequence[str]
) -> Iterator[ResultTables]:
    """Yield the tables of each file, or of each run of consecutive Linger files."""
    first_lines = {path: read_first_lines(path) for path in paths}
    nonempty_paths = [
        path for path, lines in first_lines.items() if is_ibex(lines) or any(line[0] != "#" for line in lines)
    ]
    for is_linger_group, group in groupby(nonempty_paths, lambda path: is_linger(first_lines[path])):
        if is_linger_group:
            yield _convert_raw_tables(read_linger_results(list(group)), columns)
            continue
        for path in group:
            try:
                times, answers = _read_file(path, first_lines[path], columns, key_elements)
            except YomiatoError as error:
                raise describe_unusable_file(path, error) from None
            yield ResultTables(times.assign(**{FILE_COLUMN: str(path)}), answers)


def _read_file(
    path: Path, first_lines: list[str], columns: Mapping[str, str], key_elements: Sequence[str]
) -> ResultTables:
    if is_ibex(first_lines):
        return _convert_raw_tables(read_ibex_results(path, key_elements), columns)
    if is_jspsych(first_lines):
        is_json = first_lines[0].startswith(("[", "{"))
        return _convert_raw_tables(read_jspsych_results(path, columns, is_json), {})
    is_report = is_area_report(first_lines)
    if is_report:
        table = rename_conflicting_columns(read_area_measures(path, columns), columns)
    else:
        table = read_long_table(path, columns, first_lines)
    times = convert_columns(table, ["participant"] if "screen" in table.rows else ["participant", "item"])
    validate_long_table(table, times)
    # `measure` leaves the item empty where the screen is only a position.
    times = add_screen_names(
        times, is_position=is_report or ("item" in table.rows and times["item"].isna().all())
    )
    return ResultTables(times, _extract_answers(times))


def _convert_raw_tables(raw: RawTables, columns: Mapping[str, str]) -> ResultTables:
    if raw.times.rows.empty:
        return ResultTables(pd.DataFrame(), pd.DataFrame())
    tables = rename_columns(raw.times, columns), rename_columns(raw.answers, columns, required=False)
    # The cells are machine-written, so text in a mostly numeric column is not a typing error.
    with warnings.catch_warnings(action="ignore", category=YomiatoWarning):
        frames = [convert_columns(table) if len(table.rows) else pd.DataFrame() for table in tables]
    return ResultTables(
        *(mask_negative_times(frame.reset_index(drop=True), raw.times.location) for frame in frames)
    )


def _assign_items(parts: list[ResultTables], source: ItemSource) -> Iterator[ResultTables]:
    """Apply `resolve_items` to the trials of all files together."""
    times = pd.concat([part.times for part in parts], ignore_index=True)
    keys = [*get_trial_keys(times), *times.columns.intersection([FILE_COLUMN, NAME, "period"])]
    trial = times.groupby(keys, dropna=False, sort=False).ngroup().to_numpy()
    first_rows = np.unique(trial, return_index=True)[1]
    trials = times.iloc[first_rows].reset_index(drop=True)
    trials = trials.drop(columns=["unit", "text", "length", "region"], errors="ignore")
    if "screen" in trials:
        # The screens of an item are its pages.
        trials["page"] = trials["screen"].where(trials["item"].notna())
    if IS_POSITION in trials:
        trials[IS_POSITION] = trials[IS_POSITION].isin([True])
    units = times.reindex(columns=["text", *times.columns.intersection(["unit"])]).assign(trial=trial)
    items = resolve_items(trials, units.astype({"text": "str"}), source)
    if items.hasnans:
        emit_warning(UNKNOWN_ITEMS_MESSAGE)
    start = 0
    for part in parts:
        part_items = items.array.take(trial[start : start + len(part.times)])
        start += len(part.times)
        questions = part.questions
        if len(questions):
            question_keys = [name for name in keys if name in questions]
            lookup = part.times[question_keys].assign(new_item=part_items).drop_duplicates(question_keys)
            new_items = questions[question_keys].merge(lookup, "left")["new_item"].set_axis(questions.index)
            # A trial may have a question and nothing to read.
            questions = questions.assign(
                item=new_items.fillna(questions["item"]).fillna(questions.get(NAME, pd.NA))
            )
        yield ResultTables(part.times.assign(item=part_items), questions)


def _add_unit_numbers(times: pd.DataFrame) -> pd.DataFrame:
    if "unit" in times:
        return times
    return times.assign(unit=times.groupby(get_trial_keys(times), dropna=False).cumcount() + 1)


def _extract_answers(times: pd.DataFrame) -> pd.DataFrame:
    """Return the answers in a long table, which has a trial's answer on all of its rows or on one."""
    if "correct" not in times:
        return pd.DataFrame()
    names = [name for name in [*TRIAL_COLUMNS, NAME, "role", "practice", *ANSWER_COLUMNS] if name in times]
    return times.loc[times["correct"].notna(), names].drop_duplicates()


def _add_accuracy(times: pd.DataFrame, answers: pd.DataFrame) -> ResultTables:
    """Add question numbers, and the proportion correct in each trial and (without practice) each session."""
    if not len(answers):
        return ResultTables(times, answers)
    keys = [name for name in get_trial_keys(times) if name in answers]
    answers = answers.assign(question=answers.groupby(keys, dropna=False).cumcount() + 1)
    if "correct" not in answers:
        return ResultTables(times, answers.assign(correct=pd.Series(index=answers.index, dtype="boolean")))
    scores = answers.astype({"correct": float})
    trial_means = scores.groupby(keys, dropna=False, as_index=False)["correct"].mean()
    session_means = scores[~scores["practice"]].groupby("participant")["correct"].mean()
    times = times.assign(
        trial_accuracy=times[keys].merge(trial_means, "left")["correct"].to_numpy(),
        session_accuracy=times["participant"].map(session_means).astype(float),
    )
    return ResultTables(times, answers)


def _finalize_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Order the columns, and convert to text any column that is numeric in one file and text in another."""
    frame = frame.drop(columns=[FILE_COLUMN, NAME, IS_POSITION], errors="ignore").reset_index(drop=True)
    leading = [name for name in LEADING_COLUMNS if name in frame]
    dtypes = {name: "str" for name in frame if frame[name].dtype == object}
    return frame[[*leading, *frame.columns.drop(leading)]].astype(dtypes)
