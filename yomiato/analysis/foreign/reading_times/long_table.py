"""Read reading times from a table in long format."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from yomiato.analysis.foreign.identity import IS_POSITION, NAME
from yomiato.analysis.foreign.reading_times.columns import (
    STANDARD_COLUMNS,
    find_conflicting_columns,
    rename_columns,
)
from yomiato.core.errors import YomiatoError, emit_warning
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table, read_table

BCCWJ_SPR2_COLUMNS = {
    "participant": "SPR_subj_ID",
    "item": "SPR_sentence_ID",
    "unit": "SPR_bunsetsu_ID",
    "text": "SPR_surface",
    "reading_ms": "SPR_reading_time",
}
# A table needs at least one column of each pair.
REQUIRED_ALTERNATIVES = [("item", "screen"), ("text", "length"), ("reading_ms", "total_ms")]
MAPPING_HINT = "If the table uses other names, map them, as in --column participant=subject."


def read_long_table(path: Path, columns: Mapping[str, str], first_lines: list[str]) -> Table:
    """Read `path` with the standard column names. `first_lines` serves to detect BCCWJ-SPR2."""
    if any(BCCWJ_SPR2_COLUMNS["reading_ms"] in line for line in first_lines):
        columns = {**BCCWJ_SPR2_COLUMNS, **columns}
    required = list(dict.fromkeys([columns.get("participant", "participant"), *columns.values()]))
    optional = [name for name in STANDARD_COLUMNS if name not in map(normalize_keyword, required)]
    try:
        table = rename_conflicting_columns(
            rename_columns(read_table(path, required, optional), columns), columns
        )
    except YomiatoError as error:
        if error.code != "missing-column":
            raise
        raise YomiatoError(f"{error.message} {MAPPING_HINT}", error.code, error.location) from error
    for name, alternative in REQUIRED_ALTERNATIVES:
        if name not in table.rows and alternative not in table.rows:
            message = f'no column "{name}". The columns are: {", ".join(table.rows)}. {MAPPING_HINT}'
            raise YomiatoError(message, "missing-column", table.location)
    return table


def rename_conflicting_columns(table: Table, columns: Collection[str]) -> Table:
    """Add the prefix user_ to the columns that misuse a standard name, other than the mapped `columns`."""
    new_names = {name: f"user_{name}" for name in sorted(find_conflicting_columns(table) - set(columns))}
    for name, new_name in new_names.items():
        message = f"the values do not fit the standard column of this name, so it is renamed to {new_name}."
        emit_warning(message, table.location.narrow(column=name))
    return replace(table, rows=table.rows.rename(columns=new_names))


def add_screen_names(times: pd.DataFrame, is_position: bool) -> pd.DataFrame:
    """Offer each row's screen as the name of a missing item, for `resolve_items`."""
    return times.assign(**{NAME: times["screen"], IS_POSITION: is_position}) if "screen" in times else times
