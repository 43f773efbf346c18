"""Write the blank sheets that annotators fill in."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, write_atomically
from yomiato.core.tables import write_table, write_workbook
from yomiato.summaries.annotation.tags import Tag, TagSet

EXCEL_MAX_ROW = 1_048_576


def write_annotation_sheet(rows: pd.DataFrame, tag_columns: Mapping[str, TagSet], path: PathLike) -> None:
    """Write `rows` with empty tag columns and an empty `note` column. An existing file is never overwritten.

    A workbook also gets a drop-down list in each tag cell, and a worksheet that defines the tags.
    """
    path = Path(path)
    if path.exists():
        message = "the file exists, and may contain annotations. Choose another name."
        raise YomiatoError(message, "file-exists", Location(path))
    rows = rows.assign(**dict.fromkeys([*tag_columns, "note"], ""))
    if path.suffix.lower() == ".xlsx":
        _write_annotation_workbook(rows, tag_columns, path)
    else:
        write_table(rows, path)


def _write_annotation_workbook(rows: pd.DataFrame, tag_columns: Mapping[str, TagSet], path: Path) -> None:
    from openpyxl import load_workbook
    from openpyxl.styles import Alignment
    from openpyxl.worksheet.datavalidation import DataValidation

    guide = pd.DataFrame(
        [(column, *tag) for column, tag_set in tag_columns.items() for tag in tag_set.tags],
        columns=["column", *Tag._fields],
    )
    with write_atomically(path) as temporary_path:
        write_workbook({"tags": rows, "guide": guide}, temporary_path)
        workbook = load_workbook(temporary_path)
        sheet = workbook["tags"]
        for header, *cells in sheet.columns:
            for cell in cells:
                cell.alignment = Alignment(wrap_text=True, vertical="top")
            if header.value in tag_columns:
                letter = header.column_letter
                validation = DataValidation("list", formula1=f'"{",".join(tag_columns[header.value].names)}"')
                validation.add(f"{letter}2:{letter}{EXCEL_MAX_ROW}")
                sheet.add_data_validation(validation)
                sheet.column_dimensions[letter].width = 22
        workbook.save(temporary_path)
