"""Read the sheets of a workbook as rows of text."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import MAX_TEXT_BYTES, make_read_error
from yomiato.core.tables.candidate import Candidate

MAX_SHEET_CELLS = 50_000_000
UNCALCULATED = "#UNCALCULATED!"
"""The text of a cell whose formula has no stored result, as when a script wrote the workbook."""
_SIGNATURES = {b"PK\x03\x04", b"\xd0\xcf\x11\xe0"}
_FORMULA_WITHOUT_VALUE = re.compile(rb"(?:</f>|<f\b[^>]*/>)\s*(?:<v\s*/>|<v></v>|</c>)")
_COLUMN_BEYOND_ZZ = re.compile(rb'<c r="[A-Z]{3}')

type MergedRanges = Iterable[tuple[tuple[int, int], tuple[int, int]]]
type Sheet = tuple[str, Iterable[Sequence[object]], MergedRanges]


def is_workbook(path: Path) -> bool:
    """Test the file's content, since lab programs save tab-separated text with the extension .xls."""
    try:
        with path.open("rb") as file:
            return file.read(4) in _SIGNATURES
    except OSError as error:
        raise make_read_error(path, error) from error


def iter_sheets(path: Path) -> Iterator[Candidate]:
    """Yield a candidate for each sheet."""
    from python_calamine import CalamineError

    try:
        read_sheets = _read_sparse_sheets if _requires_sparse_reader(path) else _read_dense_sheets
        for name, values, merged_ranges in read_sheets(path):
            rows, date_cells = [], []
            for row in values:
                rows.append(list(map(_format_cell, row)) if row else [])
                if row:
                    date_cells += [(len(rows), index) for index, cell in enumerate(row) if _is_date(cell)]
            # A cell that is merged over several rows, as an item's id often is, applies to each of them.
            for (first_row, column), (last_row, _) in merged_ranges:
                for cells in rows[first_row + 1 : last_row + 1]:
                    if cells:
                        cells[column : column + 1] = rows[first_row][column : column + 1]
            yield Candidate(Location(path, sheet=name), iter(rows), iter(rows), date_cells=date_cells)
    except (OSError, CalamineError, zipfile.BadZipFile, SyntaxError) as error:
        raise make_read_error(path, error) from error


def _requires_sparse_reader(path: Path) -> bool:
    """Return whether an xlsx sheet has what calamine cannot handle.

    calamine does not report formulas, and it allocates the entire rectangle up to the last cell, however empty.
    """
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                _check_size(member.file_size > MAX_TEXT_BYTES * 2, Location(path))
                xml = archive.read(member)
                last_row = re.match(rb'<row r="(\d+)"', xml[xml.rfind(b"<row ") :])
                has_far_row = last_row and int(last_row[1]) > xml.count(b"<row ") + 10_000
                if has_far_row or _COLUMN_BEYOND_ZZ.search(xml) or _FORMULA_WITHOUT_VALUE.search(xml):
                    return True
    return False


def _read_dense_sheets(path: Path) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        _check_size(sheet.total_height * sheet.total_width > MAX_SHEET_CELLS, Location(path, sheet=name))
        yield (
            name,
            sheet.to_python(skip_empty_area=False, preserve_errors=True),
            sheet.merged_cell_ranges or (),
        )


def _read_sparse_sheets(path: Path) -> Iterator[Sheet]:
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        value_book, formula_book = load_workbook(file, data_only=True), load_workbook(file)
    for sheet, formula_sheet in zip(value_book.worksheets, formula_book.worksheets, strict=True):
        values: dict[int, dict[int, object]] = {}
        # `_cells` is the only view that does not create the empty cells between the stored ones.
        for (row, column), cell in sheet._cells.items():
            # A formula whose stored result is empty text has a text type.
            if (
                cell.value is None
                and cell.data_type == "n"
                and formula_sheet.cell(row, column).data_type == "f"
            ):
                values.setdefault(row, {})[column] = UNCALCULATED
            elif cell.value is not None and str(cell.value).strip():
                values.setdefault(row, {})[column] = cell.value
        width = max(map(max, values.values()), default=0)
        _check_size(width * len(values) > MAX_SHEET_CELLS, Location(path, sheet=sheet.title))
        rows = (
            [values[row].get(column, "") for column in range(1, width + 1)] if row in values else ()
            for row in range(1, max(values, default=0) + 1)
        )
        ranges = sheet.merged_cells.ranges
        yield (
            sheet.title,
            rows,
            [((r.min_row - 1, r.min_col - 1), (r.max_row - 1, r.max_col - 1)) for r in ranges],
        )


def _check_size(is_too_large: bool, location: Location) -> None:
    if is_too_large:
        raise YomiatoError(
            f"over the limit of {MAX_SHEET_CELLS:,} cells. Split the sheet.", "size-limit", location
        )


def _is_date(cell: object) -> bool:
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta)


def _format_cell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    # calamine's error objects hold their text in `value`.
    return str(getattr(cell, "value", cell)).replace("\r\n", "\n")
