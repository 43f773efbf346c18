"""Read a table as users save it: any separator, a title above the header, empty rows, any letter case."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, make_read_error
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables.candidate import MAX_HEADER_ROW, Candidate
from yomiato.core.tables.delimited import iter_separators
from yomiato.core.tables.spreadsheet_cells import reject_dates, reject_error_values
from yomiato.core.tables.table import Table
from yomiato.core.tables.workbook import is_workbook, iter_sheets
from yomiato.core.tables.write import FORMULA_START


def read_table(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """Read CSV, TSV (also gzipped), Parquet or a workbook.

    The header is the first row that names every `required` column, directly or by one of `aliases`. Required and
    `optional` columns get the spelling of these arguments, and other columns keep the file's.
    """
    path = Path(path)
    names = {normalize_keyword(name): name for name in [*required, *optional]}
    names |= {normalize_keyword(alias): name for alias, name in (aliases or {}).items()}
    if path.suffix.lower() == ".parquet":
        return _read_parquet(path, required, names)
    has_sheets = is_workbook(path)
    tables: list[Table] = []
    other_sheets: dict[str, list[Sequence[str]]] = {}
    closest_header: list[str] = []
    for candidate in iter_sheets(path) if has_sheets else iter_separators(path):
        skipped_rows = []
        for row_number, row in enumerate(islice(candidate.leading_rows, MAX_HEADER_ROW), 1):
            header = _name_columns(row, names)
            if any(header) and set(required) <= set(header):
                tables.append(_build_table(candidate, header, row_number))
                reject_dates(tables[-1], header, candidate.date_cells, set(names.values()))
                break
            if any(header):
                skipped_rows.append(row)
            closest_header = max(
                closest_header, header, key=lambda cells: len(set(required) & set(cells)) + any(cells)
            )
        else:
            if candidate.location.sheet and skipped_rows:
                other_sheets[candidate.location.sheet] = skipped_rows
        if tables and not has_sheets:
            break
    if len(tables) > 1:
        sheets = " and ".join(f'sheet "{table.location.sheet}"' for table in tables)
        message = f"{sheets} each look like the table. Keep one, and move the rest to another file."
        raise YomiatoError(message, "ambiguous-sheet", Location(path))
    if not tables:
        raise _make_header_error(path, required, closest_header)
    reject_error_values(tables[0])
    return replace(tables[0], other_sheets=other_sheets)


def _name_columns(row: Sequence[str], names: Mapping[str, str]) -> list[str]:
    """Return `row` in the spellings of `names`. Data Viewer's TRIAL_INDEX and a variable trial_index stay apart."""
    cells = [cell.strip() for cell in row]
    header = [names.get(normalize_keyword(cell), cell) for cell in cells]
    return [
        cell if "_" in name and name.isupper() and name in cells else name
        for cell, name in zip(cells, header, strict=True)
    ]


def _make_header_error(path: Path, required: Sequence[str], header: Sequence[str]) -> YomiatoError:
    if not any(header):
        message = f"the file is empty. It needs the columns {', '.join(required)}."
        return YomiatoError(message, "empty-file", Location(path))
    missing_columns = ", ".join(f'"{name}"' for name in required if name not in header)
    actual_columns = ", ".join(filter(None, header))[:300]
    message = f"no column {missing_columns}. The header seems to be: {actual_columns}. Add or rename it."
    return YomiatoError(message, "missing-column", Location(path))


def _build_table(candidate: Candidate, header: list[str], header_row: int) -> Table:
    location, rows = candidate.location, islice(candidate.rows, header_row, None)
    if (cells := candidate.parse_regular_rows(header_row)) is None:
        chunks = [_to_frame(chunk, len(header)) for chunk in iter(lambda: list(islice(rows, 2000)), [])]
        cells = pd.concat(chunks or [_to_frame([], len(header))], ignore_index=True)
    cells = cells.fillna("")
    cells.index += header_row + 1
    is_filled = cells.apply(lambda column: (column != "") & ~column.str.isspace()).astype(bool)
    header = header + [""] * (cells.shape[1] - len(header))
    for index, name in enumerate(header):
        if name and header.count(name) > 1:
            message = f'two columns are named "{name}". Rename one.'
            raise YomiatoError(message, "duplicate-column", location.narrow(row=header_row))
        # R and pandas write row names in a first column that has no name.
        if not name and index > 0 and is_filled[index].any():
            message = (
                f"column {index + 1} has a value but no name. "
                "Name the column, or put quotes round text that holds the separator."
            )
            raise YomiatoError(message, "unnamed-column", location.narrow(row=is_filled[index].idxmax()))
    named_indices = [index for index, name in enumerate(header) if name]
    cells = cells.loc[is_filled[named_indices].any(axis=1), named_indices]
    cells = cells.set_axis(list(filter(None, header)), axis=1)
    for name in cells:
        if cells[name].str.startswith("'").any():
            cells[name] = cells[name].str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
    return Table(cells, location, candidate.separator)


def _to_frame(rows: Sequence[Sequence[str]], min_column_count: int) -> pd.DataFrame:
    columns = zip_longest([""] * min_column_count, *rows, fillvalue="")
    return pd.DataFrame(
        {
            index: pd.array(pa.array(cells[1:], pa.large_string()), "str")
            for index, cells in enumerate(columns)
        }
    )


def _read_parquet(path: Path, required: Sequence[str], names: Mapping[str, str]) -> Table:
    try:
        frame = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise make_read_error(path, error) from error
    frame = frame.rename(columns=lambda name: names.get(normalize_keyword(name), name))
    if not set(required) <= set(frame.columns):
        raise _make_header_error(path, required, list(frame.columns))
    return Table(frame.astype("str").fillna("").set_axis(pd.RangeIndex(1, len(frame) + 1)), Location(path))
