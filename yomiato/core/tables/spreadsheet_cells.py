"""Reject cells in which a spreadsheet has replaced what the user meant."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from yomiato.core.tables.table import ID_COLUMNS, MISSING_NUMBER_ERRORS, MISSING_VALUES, NUMBER_PATTERN, Table
from yomiato.core.tables.workbook import UNCALCULATED

_ERROR_NAMES = "DIV/0|VALUE|NUM|REF|NULL|SPILL|スピル|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN"
_ERROR_VALUE = rf"#(N/A|NAME\?|GETTING_DATA|({_ERROR_NAMES})!)"


def reject_error_values(table: Table) -> None:
    """Raise for an uncalculated formula, or an error value that is not a missing number in a numeric column."""
    for column, cells in table.rows.items():
        if not cells.str.startswith("#").any():
            continue
        reason = (
            "stands for a formula with no stored result. Open the file in a spreadsheet program, and save it"
        )
        table.reject_invalid_rows(column, cells == UNCALCULATED, reason)
        is_error = cells.str.fullmatch(_ERROR_VALUE)
        values = cells[~is_error & ~cells.str.lower().isin(MISSING_VALUES)]
        if column not in ID_COLUMNS and len(values) and values.str.fullmatch(NUMBER_PATTERN).all():
            is_error &= ~cells.str.lower().isin(MISSING_NUMBER_ERRORS)
        table.reject_invalid_rows(
            column, is_error, "is a spreadsheet's error value. Correct the formula, or clear the cell"
        )


def reject_dates(
    table: Table,
    header: Sequence[str],
    date_cells: Sequence[tuple[int, int]],
    defined_columns: Collection[str],
) -> None:
    """Raise for a cell that Excel converted to a date, such as the id 1-1.

    Dates are accepted in a column named `date`, and in a column outside `defined_columns` that holds nothing else.
    """
    date_rows = defaultdict(list)
    for row, index in date_cells:
        if index < len(header) and header[index] not in {"", "date"}:
            date_rows[header[index]].append(row)
    for column, rows in date_rows.items():
        cells = table.rows[column]
        is_date = cells.index.to_series().isin(rows)
        if column in {*defined_columns, *ID_COLUMNS} or (cells[~is_date].str.strip() != "").any():
            reason = "is a date or time: Excel converts 1-1 or 1:2. Format the column as text, and retype it"
            table.reject_invalid_rows(column, is_date, reason)
