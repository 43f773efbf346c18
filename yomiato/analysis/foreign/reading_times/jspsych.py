"""Read the data of jsPsych's self-paced reading plugins, saved as CSV or JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from yomiato.analysis.foreign.headers import find_column, get_header_words
from yomiato.analysis.foreign.identity import (
    DESIGN_ALIASES,
    PARTICIPANT_ALIASES,
    reject_lookalike_participants,
)
from yomiato.analysis.foreign.reading_times.columns import STANDARD_COLUMNS
from yomiato.analysis.foreign.reading_times.html_text import strip_html
from yomiato.analysis.foreign.reading_times.raw_table import RawTables
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import read_text
from yomiato.core.tables import Table, read_table

PARTICIPANT_COLUMNS = [*PARTICIPANT_ALIASES, "PROLIFIC_PID", "workerId", "run_id"]
PLUGIN_COLUMNS = {
    *["trial_type", "trial_index", "time_elapsed", "internal_node_id", "plugin_version", "stimulus", "rt"],
    *["spr_words", "spr_rts", "spr_rts_total", "spr_sentence", "results", "mode"],
    *["word", "word_number", "rt_word", "rt_sentence", "sentence"],
}
_NUMBERED_TIME = re.compile(r"rt\d+")


def is_jspsych(first_lines: list[str]) -> bool:
    """Return whether the file has jsPsych's `trial_type`, and another of its columns or an array."""
    is_json = bool(first_lines) and first_lines[0].startswith(("[", "{"))
    words = get_header_words([" ".join(first_lines)] if is_json else first_lines)
    has_arrays = is_json or any('"[' in line for line in first_lines)
    # With reading_ms and no arrays, it is a long table that was derived from jsPsych's data.
    is_raw = has_arrays or (
        "reading_ms" not in words and bool(words & {"time_elapsed", "spr_rts", "rt_word"})
    )
    return "trial_type" in words and is_raw


def read_jspsych_results(path: Path, columns: Mapping[str, str], is_json: bool) -> RawTables:
    """Read `path` with the standard column names. An answer belongs to the reading trial that precedes it."""
    table = _read_json(path) if is_json else read_table(path, ["trial_type"])
    sources = {name: find_column(table.rows, [name]) for name in STANDARD_COLUMNS}
    sources |= {name: find_column(table.rows, aliases) for name, aliases in DESIGN_ALIASES.items()}
    sources["participant"] = find_column(table.rows, PARTICIPANT_COLUMNS)
    for name, requested_name in columns.items():
        sources[name] = find_column(table.rows, [requested_name])
        if not sources[name]:
            message = f'no column "{requested_name}" for {name}. The columns are: {", ".join(table.rows)}.'
            raise YomiatoError(message, "missing-column", table.location)
    names = {name: source for name, source in sources.items() if source}
    windows, is_trial_start = _extract_windows(table, names)
    rows, participant = table.rows, _read_participants(table, names.get("participant"))
    other_names = [
        name
        for name in rows
        if name not in {*PLUGIN_COLUMNS, *names.values()} and not _NUMBERED_TIME.fullmatch(name)
    ]
    variables = rows[other_names].rename(columns={name: f"user_{name}" for name in STANDARD_COLUMNS})
    design_names = names.keys() - {"text", "reading_ms", "unit", "correct", "response", "response_ms"}
    variables = variables.assign(**{name: rows[names[name]] for name in names if name in design_names})
    variables["participant"] = participant
    variables["trial"] = is_trial_start.groupby(participant).cumsum().astype("str")
    trials = variables[rows.index.isin(windows.index)]
    trials = trials.loc[:, (trials != "").any()]
    times = pd.concat([trials.loc[windows.index], windows], axis=1)
    answers = pd.DataFrame()
    if "correct" in names:
        reading_row = rows.index.to_series().where(rows.index.isin(trials.index)).groupby(participant).ffill()
        is_answer = (rows[names["correct"]] != "") & reading_row.notna()
        answers = trials.loc[reading_row[is_answer].astype(int)].set_axis(rows.index[is_answer])
        answer_names = {"response": "response", "response_ms": "rt"} | names
        for name in ["response", "correct", "response_ms"]:
            if answer_names[name] in rows:
                answers[name] = rows[answer_names[name]]
        # A value on every word of a trial is one answer, and `rt` there is not its time.
        is_word = answers.index.isin(windows.index)
        if "response_ms" in answers and "response_ms" not in names:
            answers.loc[is_word, "response_ms"] = ""
        answers = answers[~(is_word & answers.duplicated(["participant", "trial"]))]
    return RawTables.from_frames(path, times, answers)


def _read_json(path: Path) -> Table:
    """Read an array of trials, or one array on each line as JATOS exports them, with each value as in CSV."""
    text, offset, decoder = read_text(path), 0, json.JSONDecoder()
    records: list[Any] = []
    try:
        while match := re.compile(r"\S").search(text, offset):
            value, offset = decoder.raw_decode(text, match.start())
            records += value if isinstance(value, list) else value.get("trials", [value])
    except (json.JSONDecodeError, AttributeError) as error:
        message = f"not complete JSON ({error}). Download the data again."
        raise YomiatoError(message, "invalid-json", Location(path)) from error
    cells = [
        {name: _format_value(value) for name, value in record.items()}
        for record in records
        if isinstance(record, dict)
    ]
    return Table(pd.DataFrame(cells, range(1, len(cells) + 1), dtype="str").fillna(""), Location(path))


def _format_value(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _read_participants(table: Table, name: str | None) -> pd.Series:
    """Return each row's participant. An id may be on only some rows of a session, and else the file names it."""
    rows = table.rows
    session = pd.Series(0, rows.index)
    if "trial_index" in rows:
        session = (pd.to_numeric(rows["trial_index"], errors="coerce").ffill().diff() < 0).cumsum()
    if name:
        labels = table.parse_labels(name)
        labels = labels.mask(labels == "").groupby(session).ffill().groupby(session).bfill()
        table.reject_invalid_rows(name, labels.isna(), "is missing. Fill it in")
        reject_lookalike_participants(labels, table.location)
    else:
        labels = pd.Series(Path(table.location.path or "").stem, rows.index, dtype="str")
    sessions = pd.DataFrame({"participant": labels, "session": session}).drop_duplicates()
    if (is_repeat := sessions.duplicated("participant")).any():
        message = (
            f"trial_index restarts, so this is a second session of {labels[is_repeat.idxmax()]}. Remove a repeated "
            "session, or name a column that tells people apart, as in --column participant=run_id."
        )
        raise YomiatoError(message, "duplicate-rows", table.get_location(is_repeat.idxmax()))
    return labels


def _extract_windows(table: Table, names: Mapping[str, str]) -> tuple[pd.DataFrame, pd.Series]:
    """Return unit, text and reading_ms, indexed by the source row, and True for each row that starts a trial."""
    rows = table.rows
    time_name = names.get("reading_ms") or find_column(rows, ["spr_rts", "rt_word"])
    text_name = names.get("text") or find_column(rows, ["spr_words", "word"])
    if time_name and not rows[time_name].str.startswith("[").any():
        return _select_word_rows(rows, time_name, text_name, names.get("unit"))
    if time_name:
        times = _parse_arrays(table, time_name)
        texts = _parse_arrays(table, text_name) if text_name else {}
    elif "results" in rows and rows["results"].str.contains('"segment"', regex=False).any():
        times, texts = _parse_segments(table)
    elif numbered := sorted(filter(_NUMBERED_TIME.fullmatch, rows), key=lambda name: int(name[2:])):
        # The moving-window plugin pads its fixed number of times with -1.
        cells = rows[numbered].mask(lambda cells: cells.isin(["", "-1"]))
        times = {
            row: [cell for cell in values if isinstance(cell, str)] for row, *values in cells.itertuples()
        }
        texts = {}
    else:
        message = (
            "this is jsPsych data, but no self-paced plugin wrote it. Name the columns that hold the words and "
            f"the times, as in --column text=word --column reading_ms=rt. The columns are: {', '.join(rows)}."
        )
        raise YomiatoError(message, "missing-column", table.location)
    counts = np.array(list(map(len, times.values())), dtype=int)
    index = np.repeat(np.array(list(times), dtype=int), counts)
    units = np.arange(len(index)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    windows = pd.DataFrame({"unit": _to_text(units), "reading_ms": _flatten_arrays(times)}, index)
    if texts:
        is_mismatch = pd.Series([len(texts.get(row, ())) != len(times[row]) for row in times], list(times))
        reason = "does not have one word for each time. Correct the row, or remove it"
        table.reject_invalid_rows(text_name or "results", is_mismatch, reason)
        windows["text"] = strip_html(
            pd.Series(_flatten_arrays({row: texts.get(row, []) for row in times}))
        ).array
    return windows, pd.Series(rows.index.isin(index), rows.index)


def _select_word_rows(
    rows: pd.DataFrame, time_name: str, text_name: str | None, unit_name: str | None
) -> tuple[pd.DataFrame, pd.Series]:
    """Read one row per word. A trial is a run of such rows, in which word number 0 is the masked sentence."""
    is_word = rows[time_name] != ""
    if text_name:
        is_word &= ~rows[text_name].isin(["", "undefined"])
    is_start = is_word & ~is_word.shift(fill_value=False)
    if unit_name := unit_name or find_column(rows, ["word_number"]):
        numbers = pd.to_numeric(rows[unit_name], errors="coerce")
        is_word &= (numbers > 0) | (unit_name != "word_number")
        is_start = (~(numbers[is_word].diff() > 0)).reindex(rows.index, fill_value=False)
    elif item_name := find_column(rows, DESIGN_ALIASES["item"]):
        is_start |= is_word & (rows[item_name] != rows[item_name].shift())
    units = is_word[is_word].groupby(is_start.cumsum()).cumcount() + 1
    windows = pd.DataFrame({"unit": units.astype("str"), "reading_ms": rows.loc[is_word, time_name]})
    return windows.assign(text=strip_html(rows.loc[is_word, text_name])) if text_name else windows, is_start


def _parse_arrays(table: Table, name: str) -> dict[int, list[Any]]:
    arrays = {}
    cells = table.rows[name][lambda cells: cells.str.startswith("[")]
    for row, cell in zip(cells.index.tolist(), cells.tolist(), strict=True):
        try:
            arrays[row] = json.loads(cell)
        except json.JSONDecodeError:
            table.reject_invalid_rows(
                name, pd.Series(True, [row]), "is not a JSON array. Download the data again"
            )
    return arrays


def _parse_segments(table: Table) -> tuple[dict[int, list[Any]], dict[int, list[Any]]]:
    """Read the `results` of the spr plugin, whose first entry is the key press on the masked sentence."""
    rows = table.rows[table.rows["results"].str.contains('"segment"', regex=False)]
    times, texts = {}, {}
    for row, results in _parse_arrays(replace(table, rows=rows), "results").items():
        entries = [entry for entry in results if isinstance(entry, dict)]
        if entries and not str(entries[0].get("segment")).strip("_ "):
            entries = entries[1:]
        times[row], texts[row] = ([entry.get(key) for entry in entries] for key in ("rt", "segment"))
    return times, texts


def _flatten_arrays(arrays: Mapping[int, list[Any]]) -> pd.api.extensions.ExtensionArray:
    values = [value for array in arrays.values() for value in array]
    try:
        return _to_text(values).fillna("")
    except (pa.ArrowException, OverflowError):
        return pd.array(list(map(_format_value, values)), "str")


def _to_text(values: np.ndarray | list[Any]) -> pd.api.extensions.ExtensionArray:
    return pd.array(pa.array(values).cast(pa.large_string()), "str")
