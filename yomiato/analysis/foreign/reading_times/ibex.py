"""Read the reading times and answers in Ibex and PCIbex results."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from yomiato.analysis.foreign.headers import find_column
from yomiato.analysis.foreign.identity import DESIGN_ALIASES, NAME
from yomiato.analysis.foreign.reading_times.columns import STANDARD_COLUMNS
from yomiato.analysis.foreign.reading_times.html_text import strip_html
from yomiato.analysis.foreign.reading_times.ibex_lines import (
    ANSWER_TIME_COLUMN,
    COMMON_COLUMNS,
    CORRECT_COLUMN,
    DASHED_COLUMNS,
    PENN_COLUMNS,
    QUESTION_COLUMNS,
    QUESTION_TEXT_COLUMN,
    SUBMISSION_COLUMN,
    WORD_COLUMNS,
    iter_line_groups,
)
from yomiato.analysis.foreign.reading_times.raw_table import RawTables
from yomiato.core.errors import Location, YomiatoError

BUILT_IN_COLUMNS = {
    *[*COMMON_COLUMNS, *PENN_COLUMNS, *DASHED_COLUMNS, *WORD_COLUMNS, *QUESTION_COLUMNS],
    *["Comments", SUBMISSION_COLUMN],
}
RESERVED_COLUMNS = {*STANDARD_COLUMNS, "label", "question"} - {"experiment", "region", "role"}
RESPONSE_PARAMETERS = ["PressedKey", "Selection", "Choice"]
_DATA_LINE = re.compile(r"\d+,[0-9a-f]{32},[^,]*,\d+,\d+,")


def is_ibex(first_lines: list[str]) -> bool:
    """Return whether one of `first_lines` is an Ibex data line or comment."""
    return any(
        _DATA_LINE.match(line) or line.startswith(("# Columns below this comment", "# Results on "))
        for line in first_lines
    )


def read_ibex_results(path: Path, key_elements: Sequence[str] = ()) -> RawTables:
    """Read `path`, indexed by line number. `key_elements` names the PCIbex Key elements that end windows."""
    groups = list(iter_line_groups(path))
    lines = pd.concat(
        groups or [pd.DataFrame(columns=[*COMMON_COLUMNS, SUBMISSION_COLUMN], dtype="str")]
    ).sort_index()
    logged_names = [name for name in lines if name not in BUILT_IN_COLUMNS]
    absent = pd.array(pa.nulls(len(lines), pa.large_string()), "str")
    lines = lines.assign(**dict.fromkeys(BUILT_IN_COLUMNS.difference(lines), absent))
    lines["<participant>"] = _build_participant_ids(lines, path)
    windows = _select_dashed_windows(lines, path)
    if key_elements:
        windows = pd.concat([windows, _select_key_windows(lines, key_elements, path)])
    elif windows.empty and len(names := _list_key_elements(lines)):
        message = (
            "this PCIbex study has no DashedSentence, so its reading times can only come from key presses. "
            f"Name the Key elements that end a window with --key-elements. They are: {', '.join(names[:30])}."
        )
        raise YomiatoError(message, "key-elements-needed", Location(path))
    answers = _select_answers(lines[~lines.index.isin(windows.index)])
    has_groups = (lines["Group"] != "NULL").any()
    lines = lines[lines.index.isin(windows.index) | lines.index.isin(answers.index)]
    design = _build_design(lines, logged_names, has_groups)
    # The file's word number restarts at 1 in each sentence of a trial, so it cannot be used.
    trial_index = design.pop("<trial>")
    windows = windows.iloc[np.argsort(trial_index[windows.index].to_numpy(), kind="stable")]
    units = windows.groupby(trial_index[windows.index].to_numpy()).cumcount() + 1
    windows = windows.assign(unit=units.astype("str"), text=strip_html(windows["text"].fillna("")))
    renames = {name: f"user_{name}" for name in RESERVED_COLUMNS}
    tables = []
    for rows in (windows, answers):
        logged = lines.loc[rows.index, logged_names].dropna(axis="columns", how="all").rename(columns=renames)
        rows = rows.drop(columns=rows.columns.intersection(logged.columns))
        tables.append(pd.concat([design.loc[rows.index], rows, logged], axis=1))
    return RawTables.from_frames(path, *tables)


def _build_participant_ids(lines: pd.DataFrame, path: Path) -> pd.Series:
    """Join the time and the hash, and add #2 to a second submission from one address in one second."""
    names = lines["Time"] + "_" + lines["Hash"]
    submissions = pd.DataFrame({"name": names, "number": lines[SUBMISSION_COLUMN]}).drop_duplicates()
    ranks = submissions.groupby("name").cumcount() + 1
    if (ranks == 1).all():
        return names
    is_shared = names.isin(submissions["name"][ranks > 1])
    rank = lines.loc[is_shared, SUBMISSION_COLUMN].groupby(names).rank("dense").astype(int)
    hashes = pd.util.hash_pandas_object(lines[is_shared].drop(columns=SUBMISSION_COLUMN), index=False)
    contents = hashes.groupby([names[is_shared], rank]).sum()
    if (is_copy := contents.duplicated()).any():
        name, copy_rank = is_copy.idxmax()
        line = ((names[is_shared] == name) & (rank == copy_rank)).idxmax()
        message = (
            f"the results of {name} are in the file twice. Use one download, which has all earlier results."
        )
        raise YomiatoError(message, "duplicate-rows", Location(path, line=line))
    return names + ("#" + rank[rank > 1].astype("str")).reindex(names.index, fill_value="")


def _select_dashed_windows(lines: pd.DataFrame, path: Path) -> pd.DataFrame:
    rows = lines[lines["Reading time"].notna()]
    if not rows[SUBMISSION_COLUMN].any():
        # Without comments, only a sentence that is read twice shows that two people have one time and hash.
        starts = rows[rows["Word number"] == "1"]
        is_repeat = starts.duplicated(["<participant>", "Item number", "Element number"])
        if (is_repeat & (starts.index.to_series().diff() > 1)).any():
            message = (
                "this participant has already read the item, so two people or two downloads were combined. "
                "Use the file as it was downloaded, with its comments."
            )
            raise YomiatoError(message, "duplicate-rows", Location(path, line=is_repeat.idxmax()))
    return pd.DataFrame({"text": rows["Word"].fillna(rows["Value"]), "reading_ms": rows["Reading time"]})


def _list_key_elements(lines: pd.DataFrame) -> list[str]:
    return lines.loc[lines["PennElementType"] == "Key", "PennElementName"].unique().tolist()


def _select_key_windows(lines: pd.DataFrame, patterns: Sequence[str], path: Path) -> pd.DataFrame:
    """Return the time from the previous key press, or from the trial's start, to each press of a named element.

    The window's text is in the logged column that has the element's name, if there is one.
    """
    elements = _list_key_elements(lines)
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in elements):
            message = (
                f'no Key element is named "{pattern}". The Key elements are: {", ".join(elements[:30])}.'
            )
            raise YomiatoError(message, "unknown-element", Location(path))
    names = [name for name in elements if any(fnmatchcase(name, pattern) for pattern in patterns)]
    is_start = (lines["Parameter"] == "_Trial_") & (lines["Value"] == "Start")
    is_key = lines["PennElementType"] == "Key"
    events = lines.loc[is_start | is_key, ["<participant>", "Item number", "PennElementName", "EventTime"]]
    # A key that was never pressed has the time "Never".
    is_pressed = events["EventTime"].str.fullmatch(r"[0-9]{1,15}")
    time_ms = events["EventTime"].where(is_pressed).astype("int64[pyarrow]").astype(float)
    trial = events.groupby(["<participant>", "Item number"], sort=False).ngroup()
    order = np.lexsort((time_ms, trial))
    reading_ms = time_ms.iloc[order].groupby(trial.to_numpy()[order]).diff()
    element = events["PennElementName"].iloc[order]
    is_window = element.isin(names) & is_key[element.index]
    element = element[is_window]
    text = pd.Series(index=element.index, dtype="str")
    for name in lines.columns.intersection(names):
        text = text.mask(element == name, lines[name][element.index])
    times = reading_ms[is_window].astype("Int64").astype("str")
    return pd.DataFrame({"text": text, "reading_ms": times, "region": element})


def _select_answers(lines: pd.DataFrame) -> pd.DataFrame:
    """Return the answers. PCIbex keys, selectors and scales have no score or time, and a space is no answer."""
    is_question = lines[ANSWER_TIME_COLUMN].notna()
    is_choice = lines["Parameter"].isin(RESPONSE_PARAMETERS) & (lines["Value"].str.strip().fillna("") != "")
    rows, is_question = lines[is_question | is_choice], is_question[is_question | is_choice]
    question = rows[QUESTION_TEXT_COLUMN].fillna(rows["Parameter"]).where(is_question)
    answers = {
        "question_text": question.mask(question == "NULL", ""),
        "question_tag": rows["PennElementName"].mask(is_question),
        "response": rows["Answer"].fillna(rows["Value"]),
        "correct": rows[CORRECT_COLUMN].fillna("").where(is_question),
        "response_ms": rows[ANSWER_TIME_COLUMN],
    }
    return pd.DataFrame(answers).dropna(axis="columns", how="all")


def _build_design(lines: pd.DataFrame, logged_names: list[str], has_groups: bool) -> pd.DataFrame:
    """Return item, condition and label, from PCIbex's logged columns or else from Ibex's Group and Type."""
    logged = {}
    for name, aliases in DESIGN_ALIASES.items():
        logged[name] = pd.Series(index=lines.index, dtype="str")
        for column in filter(None, (find_column(logged_names, [alias]) for alias in aliases)):
            logged[name] = logged[name].fillna(lines[column].mask(lines[column].isin(["", "undefined"])))
    participant, number = lines["<participant>"], lines["Item number"]
    is_trial_start = (participant != participant.shift()) | (number != number.shift())
    return pd.DataFrame(
        {
            "participant": participant,
            "item": logged["item"].fillna(lines["Group"].mask(lines["Group"] == "NULL")),
            # The item number is a position in the script. The prefix keeps it from colliding with a group number.
            NAME: lines["Type"] + "-" + number if has_groups else number,
            "condition": logged["condition"].fillna(lines["Type"]),
            "label": lines["Type"],
            "trial": is_trial_start.groupby(participant).cumsum().astype("str"),
            "<trial>": is_trial_start.cumsum(),
        }
    )
