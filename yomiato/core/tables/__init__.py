"""Read every sheet that a user saves, and write every result table."""

from yomiato.core.tables.read import read_table
from yomiato.core.tables.table import MISSING_VALUES, Table
from yomiato.core.tables.validation import match_rows, require_columns, select_rows, to_float_array
from yomiato.core.tables.write import write_parts, write_table, write_workbook

__all__ = [
    "MISSING_VALUES",
    "Table",
    "match_rows",
    "read_table",
    "require_columns",
    "select_rows",
    "to_float_array",
    "write_parts",
    "write_table",
    "write_workbook",
]
