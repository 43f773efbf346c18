import datetime
import tracemalloc
import zipfile

import openpyxl
import pytest

from yomiato import YomiatoError
from yomiato.core.tables import read_table

DATE = datetime.date(2027, 1, 2)


def read_cells(tmp_path, rows, edit=lambda sheet: None):
    workbook = openpyxl.Workbook()
    for row in [["item", "text", "rating"], *rows]:
        workbook.active.append(row)
    edit(workbook.active)
    workbook.save(tmp_path / "t.xlsx")
    return read_table(tmp_path / "t.xlsx", ["item", "text"])


@pytest.mark.parametrize(
    ("second_row", "message"),
    [
        ([2, "#N/A", 1], 'row 3, column text: "#N/A" is a spreadsheet\'s error'),
        (["#N/A", "b", 1], "row 3, column item: .*error value"),
        ([2, "b", "#REF!"], "row 3, column rating: .*error value"),
        ([2, '="b"&A2', 1], "row 3, column text: .*formula with no stored result"),
        ([DATE, "b", 1], "row 3, column item: .*is a date"),
        ([2, "b", DATE], "row 3, column rating: .*is a date"),
        ([2, datetime.time(1, 2), 1], "row 3, column text: .*is a date or time"),
    ],
)
def test_read_table_rejects_cells_that_the_spreadsheet_replaced(tmp_path, second_row, message):
    with pytest.raises(YomiatoError, match=message):
        read_cells(tmp_path, [[1, "a", 4.5], second_row])


def test_failed_lookup_among_numbers_is_missing(tmp_path):
    ratings = read_cells(tmp_path, [[1, "a", 4.125], [2, "b", "#N/A"], [3, "c", 400]]).infer_column("rating")
    assert ratings.dropna().to_dict() == {2: 4.125, 4: 400}


def test_user_column_of_dates_is_text(tmp_path):
    assert read_cells(tmp_path, [[1, "a", DATE], [2, "b"]]).rows["rating"].tolist() == ["2027-01-02", ""]


def test_formula_with_an_empty_stored_result_is_an_empty_cell(tmp_path):
    read_cells(tmp_path, [[1, "a", "placeholder"]])
    with zipfile.ZipFile(tmp_path / "t.xlsx") as source, zipfile.ZipFile(tmp_path / "u.xlsx", "w") as target:
        for name in source.namelist():
            before, cell, after = source.read(name).partition(b'<c r="C2"')
            if cell:
                after = b' t="str"><f>""</f><v></v></c>' + after.partition(b"</c>")[2]
            target.writestr(name, before + cell + after)
    assert read_table(tmp_path / "u.xlsx", ["item"]).rows["rating"].tolist() == [""]


@pytest.mark.parametrize("address", ["Z1048576", "XFD1048576", "XFD3"])
def test_distant_blank_cell_changes_neither_the_table_nor_the_memory(tmp_path, address):
    def merge_and_add_space(sheet):
        sheet.merge_cells("A2:A3")
        sheet[address] = " "

    tracemalloc.start()
    table = read_cells(tmp_path, [[1, "a", 2.5], [None, "b", True]], merge_and_add_space)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.rows.to_numpy().tolist() == [["1", "a", "2.5"], ["1", "b", "True"]]
    assert peak_bytes < 50_000_000


def test_read_table_lists_the_other_sheets_that_have_cells(tmp_path):
    def add_sheets(sheet):
        sheet.parent.create_sheet("empty")
        sheet.parent.create_sheet("fillers").append(["f1", "c"])

    assert read_cells(tmp_path, [[1, "a"]], add_sheets).other_sheets == {"fillers": [["f1", "c"]]}
