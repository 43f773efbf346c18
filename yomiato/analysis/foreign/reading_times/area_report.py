"""Read the measures that Data Viewer computed, from an interest-area report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from yomiato.analysis.foreign.data_viewer import REPORT_PREFIXES, TRIAL_REPORT_COLUMNS
from yomiato.analysis.foreign.headers import find_column, get_header_words
from yomiato.analysis.foreign.identity import DESIGN_ALIASES
from yomiato.analysis.foreign.interest_periods import build_screen_names
from yomiato.analysis.foreign.reading_times.columns import rename_columns
from yomiato.core.errors import YomiatoError, emit_warning
from yomiato.core.tables import Table, read_table

MEASURE_COLUMNS = {
    "total_ms": "IA_DWELL_TIME",
    "first_pass_ms": "IA_FIRST_RUN_DWELL_TIME",
    "regression_path_ms": "IA_REGRESSION_PATH_DURATION",
    "initial_fixation_ms": "IA_FIRST_FIXATION_DURATION",
    "fixation_count": "IA_FIXATION_COUNT",
    "run_count": "IA_RUN_COUNT",
    "skipped": "IA_SKIP",
    "regression_in": "IA_REGRESSION_IN",
    "regression_out": "IA_REGRESSION_OUT",
}
UNSKIPPED_MEASURES = {
    "gaze_ms": "first_pass_ms",
    "go_past_ms": "regression_path_ms",
    "first_fixation_ms": "initial_fixation_ms",
    "regression_out": "regression_out",
}
"""Each of these is another measure, where the area was not skipped."""


def is_area_report(first_lines: list[str]) -> bool:
    """Return whether the header is that of an interest-area report with dwell times."""
    return {"ia_id", "ia_dwell_time"} <= get_header_words(first_lines)


def read_area_measures(path: Path, columns: Mapping[str, str]) -> Table:
    """Read `path` with yomiato's names for its measures, which follow yomiato's rules for missing values."""
    table = read_table(path, ["IA_ID", "IA_DWELL_TIME"])
    candidates = TRIAL_REPORT_COLUMNS | DESIGN_ALIASES | {"unit": ["IA_ID"], "text": ["IA_LABEL"]}
    candidates |= {"period": ["IP_LABEL", "IP_INDEX"]} | {
        name: [source] for name, source in MEASURE_COLUMNS.items()
    }
    sources = {name: source for name in candidates if (source := find_column(table.rows, candidates[name]))}
    if missing := [
        names[0] for name, names in TRIAL_REPORT_COLUMNS.items() if name not in {*sources, *columns}
    ]:
        message = f"no column {', '.join(missing)}. Export the report again with it."
        raise YomiatoError(message, "missing-report-column", table.location)
    table = rename_columns(table, {**sources, **columns})
    table = replace(table, rows=table.rows[~table.rows["unit"].isin([".", ""])])
    rows = table.rows.drop(columns=[name for name in table.rows if name.startswith(REPORT_PREFIXES)])
    if "period" in rows:
        rows["screen"], problems = build_screen_names(rows, table.location)
        for problem in problems:
            emit_warning(problem)
        rows = rows if problems else rows.drop(columns="period")
    for name in rows.columns.intersection(["skipped", "regression_in", "regression_out"]):
        rows[name] = rows[name].map({"0": "FALSE", "1": "TRUE"}).astype("str").fillna("")
    if "skipped" in rows:
        is_skipped = rows["skipped"] != "FALSE"
        rows = rows.assign(
            **{
                name: rows[base].mask(is_skipped, "")
                for name, base in UNSKIPPED_MEASURES.items()
                if base in rows
            }
        )
    # Data Viewer gives a trial without fixations zeros, but lost data is not skipping.
    has_gaze = (
        (table.parse_numbers("total_ms") > 0).groupby([rows["participant"], rows["screen"]]).transform("any")
    )
    rows.loc[~has_gaze, rows.columns.intersection([*MEASURE_COLUMNS, *UNSKIPPED_MEASURES])] = ""
    return replace(table, rows=rows)
