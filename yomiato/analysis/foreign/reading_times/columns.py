"""Convert a file's columns to the standard names and types."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from yomiato.analysis.foreign.headers import find_column
from yomiato.analysis.foreign.identity import NAME
from yomiato.analysis.foreign.reading_times.raw_table import FILE_COLUMN
from yomiato.core.errors import Location, YomiatoError
from yomiato.core.normalization import YES_NO, normalize_keyword
from yomiato.core.tables import MISSING_VALUES, Table
from yomiato.stimuli.text import count_characters

LABEL_COLUMNS = [
    *("participant", "item", "condition", "experiment", "screen", "period"),
    "region",
    "role",
    "excluded",
]
VERBATIM_COLUMNS = ["text", "question_text", "question_tag", "response"]
INTEGER_COLUMNS = ["trial", "unit", "length"]
TIME_COLUMNS = ["reading_ms", "total_ms", "response_ms"]
FLAG_COLUMNS = ["practice", "correct", "simulated"]
STANDARD_COLUMNS = [*LABEL_COLUMNS, *VERBATIM_COLUMNS, *INTEGER_COLUMNS, *TIME_COLUMNS, *FLAG_COLUMNS]

# A pattern must match the entire label, since "filler-gap" is a condition.
ROLE_PATTERNS = {
    "filler": r"(fillers?|フィラー)[\W_]*(\d*[a-z]?|items?|trials?)",
    "practice": r"(prac|practi[cs]e|練習)([\W_\d].*|items?|trials?|試行)?",
}
ROLE_SOURCE_COLUMNS = {"role", "condition", "experiment", "label", "type", "item_type"}
SUMMARY_ROW_LABELS = ["total", "grand total", "sum", "mean", "average", "合計", "総計", "平均"]
# Lower-case labels that mean "no value" in one column.
NULL_LABELS = {
    "excluded": [
        *MISSING_VALUES,
        *(word for word, value in YES_NO.items() if not value),
        *("0.0", "keep", "kept", "include", "included", "ok", "なし"),
    ],
    "region": ["-", "."],
    "item": ["."],
    "condition": ["."],
}


def normalize_column_mapping(columns: Mapping[str, str], other_names: Collection[str] = ()) -> dict[str, str]:
    """Validate a mapping from standard names to a file's column names, and normalize its keys."""
    standard_names = dict.fromkeys([*STANDARD_COLUMNS, *other_names])
    for name in columns:
        if normalize_keyword(name) not in standard_names:
            message = (
                f'"{name}" is not a standard column. Put the standard name first and the file\'s name second. '
                f"The standard columns are: {', '.join(standard_names)}."
            )
            raise YomiatoError(message, "unknown-column", Location(name="columns"))
    return {normalize_keyword(name): source_name for name, source_name in columns.items()}


def rename_columns(table: Table, columns: Mapping[str, str], *, required: bool = True) -> Table:
    """Apply the mapping `columns`. Another column that has one of the new names gets the prefix user_."""
    source_names = {}
    for name, requested_name in columns.items():
        candidates = [requested_name]
        if requested_name in STANDARD_COLUMNS and requested_name != name:
            candidates.insert(0, f"user_{requested_name}")
        if source_name := find_column(table.rows, candidates):
            source_names[name] = source_name
        elif required:
            message = f'no column "{requested_name}" for {name}. The columns are: {", ".join(table.rows)}.'
            raise YomiatoError(message, "missing-column", table.location)
    rows = table.rows.drop(columns=list(source_names.values()))
    rows = rows.rename(columns={name: f"user_{name}" for name in source_names})
    renamed_columns = {name: table.rows[source_name] for name, source_name in source_names.items()}
    return replace(table, rows=rows.assign(**renamed_columns))


def find_conflicting_columns(table: Table) -> set[str]:
    """Return the columns with a standard name but other values, such as a thematic role or the correct key."""
    patterns = {
        "role": "|".join(["item|target|experimental|critical", *ROLE_PATTERNS.values()]),
        "correct": r"[01](\.0)?|true|false",
        **dict.fromkeys(["trial", "length"], r"\d+(\.0+)?"),
    }
    names = set()
    for name in patterns.keys() & set(table.rows):
        values = table.parse_labels(name).drop_duplicates().str.lower()
        if not (values.isin(MISSING_VALUES) | values.str.fullmatch(patterns[name])).all():
            names.add(name)
    return names


def convert_columns(table: Table, required: Collection[str] = ("participant",)) -> pd.DataFrame:
    """Convert each column to its type, and derive `length`, `condition`, `role` and `practice`."""
    # Several rows can come from one row of the file, so the index is not unique.
    columns = {name: _convert_unique_cells(table, name).array for name in table.rows}
    frame = pd.DataFrame(columns, table.rows.index)
    for name in required:
        table.reject_invalid_rows(name, frame[name].isna(), "is missing. Fill it in, or remove the row")
    is_summary = frame["participant"].drop_duplicates().str.lower().isin(SUMMARY_ROW_LABELS)
    table.reject_invalid_rows("participant", is_summary, "indicates a row of totals. Remove the row")
    if "length" not in frame and "text" in frame:
        codes, texts = pd.factorize(frame["text"])
        frame["length"] = np.array([*map(count_characters, texts.tolist()), np.nan])[codes]
    if "condition" not in frame:
        frame["condition"] = pd.Series(index=frame.index, dtype="str")
    if "item" not in frame:
        frame["item"] = pd.Series(index=frame.index, dtype="str")
    role = _infer_roles(frame)
    frame["condition"] = _mask_absent_conditions(frame, role)
    dtypes = {name: "Int64" if frame[name].hasnans else "int64" for name in INTEGER_COLUMNS if name in frame}
    return frame.assign(role=role, practice=role == "practice").astype(dtypes)


def _convert_unique_cells(table: Table, name: str) -> pd.Series:
    """Convert each unique cell once, for speed. An error is located in the row of its first occurrence."""
    codes = pd.factorize(table.rows[name])[0]
    unique_rows = table.rows.iloc[np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))]
    # The other columns show whether the file has decimal commas.
    unique_rows = unique_rows if name in TIME_COLUMNS else unique_rows[[name]]
    return _convert_column(replace(table, rows=unique_rows), name).take(codes)


def _convert_column(table: Table, name: str) -> pd.Series:
    if name in [*LABEL_COLUMNS, NAME]:
        labels = table.parse_labels(name)
        # pandas writes 7 as 7.0 in a column with missing values.
        if labels.str.fullmatch(r"(\d+\.0)?").all():
            labels = labels.str.removesuffix(".0")
        is_null = labels.str.lower().isin(["", *NULL_LABELS.get(name, [])])
        # NA is R's missing value, unless it is one of several codes.
        if name != "condition" and not (labels.str.fullmatch(r"([A-Z]{2,})?").all() and len(labels) > 1):
            is_null |= labels == "NA"
        return labels.mask(is_null)
    if name in [*VERBATIM_COLUMNS, FILE_COLUMN]:
        return table.rows[name].mask(table.rows[name] == "")
    if name in FLAG_COLUMNS:
        cells = table.parse_labels(name).str.removesuffix(".0")
        cells = cells.mask(cells.str.lower().isin(MISSING_VALUES), "")
        return replace(table, rows=cells.to_frame()).parse_flags(name)
    if name in INTEGER_COLUMNS:
        numbers = table.parse_numbers(name)
        reason = "is not an integer. Correct it, or map another column"
        table.reject_invalid_rows(name, numbers % 1 > 0, reason)
        return numbers
    return table.parse_numbers(name) if name in TIME_COLUMNS else table.infer_column(name)


def _mask_absent_conditions(frame: pd.DataFrame, role: pd.Series) -> pd.Series:
    """NA names a condition, unless only trials outside the design have it, such as fillers."""
    condition = frame["condition"]
    if not (is_na := condition == "NA").any():
        return condition
    is_na_item, has_level = is_na & (role == "item"), ~is_na & condition.notna()
    is_crossed = frame["item"][is_na_item].isin(frame["item"][has_level]).any()
    is_between_items = condition[has_level].groupby(frame["item"][has_level].array).nunique().max() == 1
    is_code = condition[has_level].drop_duplicates().str.fullmatch("[A-Z]+").all()
    return condition.mask(is_na & ~is_na_item if is_crossed or (is_between_items and is_code) else is_na)


def _infer_roles(frame: pd.DataFrame) -> pd.Series:
    roles = pd.Series("item", frame.index, dtype="str")
    source_columns = [
        frame[name]
        for name in frame
        if normalize_keyword(name) in ROLE_SOURCE_COLUMNS and frame[name].dtype == "str"
    ]
    for role, pattern in ROLE_PATTERNS.items():
        for column in source_columns:
            labels = column.dropna().drop_duplicates()
            roles = roles.mask(column.isin(labels[labels.str.lower().str.fullmatch(pattern)]), role)
    return roles.mask(frame["practice"].fillna(False), "practice") if "practice" in frame else roles
