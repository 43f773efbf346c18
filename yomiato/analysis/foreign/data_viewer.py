"""Read fixations and interest areas from Data Viewer reports, or from tables with the standard column names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from yomiato.analysis.foreign.headers import find_column, get_header_words, read_first_lines
from yomiato.analysis.foreign.identity import PARTICIPANT_ALIASES, reject_lookalike_participants
from yomiato.core.errors import Problem, YomiatoError
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table, read_table
from yomiato.recordings.eyelink.interest_areas import add_line_numbers

type ReportColumns = Mapping[str, list[str]]
"""For each standard column, its possible names in a report, in order of preference."""

BOX_COLUMNS = ["left", "top", "right", "bottom"]
TRIAL_REPORT_COLUMNS = {
    "participant": ["RECORDING_SESSION_LABEL", "DATA_FILE", *PARTICIPANT_ALIASES],
    "screen": ["TRIAL_INDEX", "TRIAL_LABEL", "screen"],
}
AREA_INDEX_COLUMN = "CURRENT_FIX_INTEREST_AREA_INDEX"
FIXATION_REPORT_COLUMNS = TRIAL_REPORT_COLUMNS | {
    "duration_ms": ["CURRENT_FIX_DURATION"],
    "start_ms": ["CURRENT_FIX_START"],
    "end_ms": ["CURRENT_FIX_END"],
    "order": ["CURRENT_FIX_INDEX"],
    "eye": ["EYE_USED"],
    "x": ["CURRENT_FIX_X"],
    "y": ["CURRENT_FIX_Y"],
    "unit": ["CURRENT_FIX_INTEREST_AREA_ID", "CURRENT_FIX_INTEREST_AREAS", AREA_INDEX_COLUMN],
    "text": ["CURRENT_FIX_INTEREST_AREA_LABEL"],
}
FIXATION_COLUMNS = [
    "participant",
    "screen",
    "start_ms",
    "duration_ms",
    "eye",
    "x",
    "y",
    "line",
    "unit",
    "text",
]
AREA_REPORT_COLUMNS = TRIAL_REPORT_COLUMNS | {
    "unit": ["IA_ID"],
    "text": ["IA_LABEL"],
    **{side: [f"IA_{side.upper()}"] for side in BOX_COLUMNS},
}
AREA_COLUMNS = ["participant", "screen", "unit", "text", "line", *BOX_COLUMNS]
EVENT_COLUMN_PATTERN = re.compile(r"(?:.*?(?:^|_))?(?:name|type|event|category|label|class|kind)")
MAX_DURATION_IN_SECONDS = 5
REPORT_PREFIXES = ("CURRENT_", "NEXT_", "PREVIOUS_", "IA_", "INTEREST_AREA", "EYE_")
# yomiato's own tables have these for each fixation, so a constant value does not make one a trial variable.
_EVENT_ATTRIBUTES = {
    *["order", "end_ms", "pupil", "edited", "clipped", "blink_before", "blink_after", "undershoot"],
    *["raw_line", "raw_duration_ms", "line_confidence", "drift_px", "lost_before_ms"],
}
_MISSING_CELL_REASON = "is missing. Fill it in, or remove the row"


@dataclass(frozen=True)
class ImportedTable:
    """A table with the standard column names. If `is_report`, `screen` is the trial number, not the TRIALID."""

    rows: pd.DataFrame
    path: Path
    is_report: bool = False
    variables: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The file's other columns as text, with the index of `rows`."""
    source_names: Mapping[str, str] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


def read_fixation_table(path: Path, columns: Mapping[str, str]) -> ImportedTable:
    """Read participant, screen, start_ms and duration_ms, and any of x, y, line, unit, text and eye.

    `columns` gives the file's name for any of them.
    """
    keys = {
        "CURRENT_FIX_DURATION": True,
        columns.get("duration_ms", "duration_ms"): False,
        "CURRENT_FIX_END": True,
    }
    table, is_report = _read_by_key(path, keys)
    table, problems = _select_fixation_events(table)
    candidates = FIXATION_REPORT_COLUMNS if is_report else {name: [name] for name in FIXATION_COLUMNS}
    names = _resolve_columns(table, candidates, {k: v for k, v in columns.items() if k in FIXATION_COLUMNS})
    required = ["participant", "screen"]
    if not is_report or "duration_ms" not in names:
        required.append("start_ms")
    if "unit" not in names:
        if is_report and not {"x", "y"} & set(names):
            required.append("unit")
        else:
            required += ["x"] if "line" in names else ["x", "y"]
    _require_columns(table, names, required, candidates, is_report)
    rows = _parse_columns(table, names)
    reject_lookalike_participants(rows["participant"], table.location)
    if is_report:
        _reject_shared_session_labels(table, rows)
        if "duration_ms" not in rows:
            rows["duration_ms"] = _compute_durations(rows["start_ms"], rows["end_ms"])
            names["duration_ms"] = names["end_ms"]
        if "start_ms" not in rows:
            rows["start_ms"] = _estimate_starts(rows)
        # A report has one row of missing values for a trial with no fixations.
        rows = rows[rows["duration_ms"].notna()].drop(columns=["end_ms", "order"], errors="ignore")
    if {"x", "y"} <= set(rows) and "line" not in rows:
        # A missing y means tracking loss, not a position outside the text.
        rows["x"] = rows["x"].where(rows["y"].notna())
    _validate_times(table, names, rows)
    return ImportedTable(rows, path, is_report, _select_variables(table, names, rows), names, problems)


def read_area_report(path: Path, columns: Mapping[str, str]) -> ImportedTable:
    """Read screen and unit, and any of participant, text, line and the box."""
    table, is_report = _read_by_key(path, {"IA_ID": True, "unit": False})
    candidates = dict(AREA_REPORT_COLUMNS) if is_report else {name: [name] for name in AREA_COLUMNS}
    for name in columns.keys() & TRIAL_REPORT_COLUMNS:
        candidates[name] = [columns[name], *candidates[name]]
    names = _resolve_columns(table, candidates, {})
    required = ["screen"] if is_report else ["screen", "text"]
    if any(side in names for side in BOX_COLUMNS):
        required += BOX_COLUMNS
    _require_columns(table, names, required, candidates, is_report)
    rows = _parse_columns(table, names)
    if is_report:
        rows = rows[rows["unit"].notna()].assign(text=lambda rows: rows.get("text", ""))
    for column in rows.columns.intersection(["unit", "line", *BOX_COLUMNS]):
        table.reject_invalid_rows(names[column], rows[column].isna(), _MISSING_CELL_REASON)
    if "left" in rows:
        for lower, upper in [("left", "right"), ("top", "bottom")]:
            reason = f"is less than {lower}. Count pixels from the top left"
            table.reject_invalid_rows(names[upper], rows[upper] < rows[lower], reason)
    rows = rows.astype(dict.fromkeys(rows.columns.intersection(["unit", "line"]), int))
    return ImportedTable(rows, path, is_report, _select_variables(table, names, rows), names)


def add_missing_lines(areas: pd.DataFrame) -> pd.DataFrame:
    """Add `line` from each screen's boxes, unless `areas` has it."""
    if "left" not in areas or "line" in areas:
        return areas
    return add_line_numbers(areas, list(areas.columns.intersection(["participant", "screen"])))


def _read_by_key(path: Path, keys: Mapping[str, bool]) -> tuple[Table, bool]:
    """Read the table whose header has one of `keys`, each of which says whether that makes it a report."""
    words = get_header_words(read_first_lines(path))
    errors = {}
    for key in sorted(keys, key=lambda key: key.lower() not in words):
        try:
            table = read_table(path, [key])
        except YomiatoError as error:
            if error.code != "missing-column":
                raise
            errors[key] = error
            continue
        if not len(table.rows):
            raise YomiatoError(
                "the table has a header and no rows. Export it again.", "empty-table", table.location
            )
        return table, keys[key]
    is_report = any(word.startswith(("current_fix_", "ia_", "recording_session")) for word in words)
    raise next(errors[key] for key in keys if keys[key] == is_report)


def _resolve_columns(table: Table, candidates: ReportColumns, columns: Mapping[str, str]) -> dict[str, str]:
    """Return the name in `table` of each standard column that it has."""
    for name, requested_name in columns.items():
        if not find_column(table.rows, [requested_name]):
            message = f'no column "{requested_name}" for {name}. The columns are: {", ".join(table.rows)}.'
            raise YomiatoError(message, "unknown-column", table.location)
    candidates = {**candidates, **{name: [requested_name] for name, requested_name in columns.items()}}
    return {name: found for name in candidates if (found := find_column(table.rows, candidates[name]))}


def _require_columns(
    table: Table, names: Mapping[str, str], required: list[str], candidates: ReportColumns, is_report: bool
) -> None:
    if missing := [candidates[column][0] for column in required if column not in names]:
        hint = "Export the report again with it." if is_report else "Add it, or name it with --column."
        raise YomiatoError(f"no column {', '.join(missing)}. {hint}", "missing-column", table.location)


def _select_fixation_events(table: Table) -> tuple[Table, tuple[Problem, ...]]:
    """Remove the saccades and blinks from a table of events, in which they would end runs of fixations."""
    for name in table.rows:
        if not EVENT_COLUMN_PATTERN.fullmatch(
            normalize_keyword(re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", name))
        ):
            continue
        events = pd.Series(table.rows[name].unique())
        keywords = events.str.normalize("NFKC").str.strip().str.lower()
        is_fixation = keywords.str.fullmatch(r"e?fix(ation)?s?([\W_].*)?")
        if is_fixation.any() and keywords.str.fullmatch(r"e?(sacc?(ade)?|blink)s?([\W_].*)?").any():
            is_kept = table.rows[name].isin(events[is_fixation])
            others = ", ".join(keywords[~is_fixation])
            message = f"{(~is_kept).sum():,} rows are not fixations ({others}), and are left out."
            problem = Problem("other-events", table.location.narrow(column=name), message, "warning")
            return replace(table, rows=table.rows[is_kept].drop(columns=name)), (problem,)
    return table, ()


def _reject_shared_session_labels(table: Table, rows: pd.DataFrame) -> None:
    if "DATA_FILE" in table.rows:
        trials = rows[["participant", "screen"]].assign(file=table.rows["DATA_FILE"]).drop_duplicates()
        reason = "has the session label of another file. Tell them apart with --column participant=DATA_FILE"
        table.reject_invalid_rows("DATA_FILE", trials.duplicated(["participant", "screen"]), reason)


def _compute_durations(start_ms: pd.Series, end_ms: pd.Series) -> pd.Series:
    """Return Data Viewer's durations, which include the last sample. Every span is a multiple of its interval."""
    span_ms = end_ms - start_ms
    return span_ms + next((ms for ms in (4, 2, 1) if (span_ms.dropna() % ms == 0).all()), 0.5)


def _estimate_starts(rows: pd.DataFrame) -> pd.Series:
    """Return values that order the fixations of a report without start times."""
    if "end_ms" in rows:
        return rows["end_ms"] - rows["duration_ms"]
    return rows["order"] if "order" in rows else rows.index.to_series()


def _validate_times(table: Table, names: Mapping[str, str], rows: pd.DataFrame) -> None:
    for column in ["start_ms", "duration_ms"]:
        name = names.get(column, names.get("order", column))
        table.reject_invalid_rows(name, rows[column].isna(), _MISSING_CELL_REASON)
    duration, name = rows["duration_ms"], names["duration_ms"]
    table.reject_invalid_rows(name, duration < 0, "is negative. Correct it")
    if duration.median() < MAX_DURATION_IN_SECONDS:
        reason = (
            "is not milliseconds: no fixation is that short. Multiply seconds by 1000, in every time column"
        )
        table.reject_invalid_rows(name, duration < MAX_DURATION_IN_SECONDS, reason)


def _select_variables(table: Table, names: Mapping[str, str], rows: pd.DataFrame) -> pd.DataFrame:
    used_names = {*names.values(), *_EVENT_ATTRIBUTES}
    others = [name for name in table.rows if name not in used_names and not name.startswith(REPORT_PREFIXES)]
    return table.rows.loc[rows.index, others]


def _parse_columns(table: Table, names: Mapping[str, str]) -> pd.DataFrame:
    columns = {}
    for column, name in names.items():
        if column in {"participant", "screen"}:
            columns[column] = table.parse_labels(name)
            table.reject_invalid_rows(name, columns[column] == "", "is empty. Fill it in")
            if name == "TRIAL_LABEL":
                columns[column] = columns[column].str.removeprefix("Trial: ")
        elif column == "eye":
            columns[column] = table.parse_labels(name).str.lower()
        elif column == "text":
            # An area's text can be a single space.
            stripped = table.rows[name].str.strip(" ")
            columns[column] = stripped.where(stripped != "", table.rows[name])
        elif name == "CURRENT_FIX_INTEREST_AREAS":
            columns[column] = table.rows[name].str.extract(r"(\d+)")[0].astype(float)
        else:
            columns[column] = table.parse_numbers(name)
            if column in {"unit", "line"}:
                is_fractional = np.fmod(columns[column], 1).abs() > 0
                table.reject_invalid_rows(name, is_fractional, "is not an integer. Correct it")
    return pd.DataFrame(columns)
