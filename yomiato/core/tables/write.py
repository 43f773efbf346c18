"""Write tables that Excel on Japanese Windows and R both open, with no text able to act as a formula."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import PathLike, write_atomically
from yomiato.core.tables.workbook_saving import save_workbook

FORMULA_START = "[ ]*[-=+@＝＋－＠\t\r]"
CSV_DECIMALS = 6

Writer = Callable[[pa.Table], None]


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, TSV, xlsx or Parquet, by the file's extension. Only Parquet keeps every value exactly."""
    if Path(path).suffix.lower() == ".xlsx":
        write_workbook({"table": frame}, path)
    else:
        write_parts([frame], [Path(path)])


def write_parts(parts: Iterable[pd.DataFrame], paths: Sequence[Path]) -> None:
    """Write one table to several files, part by part, so that it is never fully in memory."""
    with ExitStack() as stack:
        writers: list[Writer] = []
        futures: list[Future[None]] = []
        for part in parts:
            # Arrow's CSV writer emits NUL bytes for an empty chunk, such as pd.concat can leave.
            table = pa.Table.from_pandas(part, preserve_index=False).combine_chunks()
            if not writers:
                schema = table.schema
                writers = [stack.enter_context(_open_writer(path, schema)) for path in paths]
                pool = stack.enter_context(ThreadPoolExecutor(len(paths)))
            # Arrow writes outside the interpreter's lock, while the next part is computed.
            for future in futures:
                future.result()
            futures = [pool.submit(write, table.cast(schema)) for write in writers if len(table)]
        for future in futures:
            future.result()


@contextmanager
def _open_writer(path: Path, schema: pa.Schema) -> Iterator[Writer]:
    suffix = path.suffix.lower()
    if suffix not in {".csv", ".tsv", ".parquet"}:
        message = "unknown table format. End the name in .csv, .tsv, .xlsx or .parquet."
        raise YomiatoError(message, "unknown-format", Location(path))
    with write_atomically(path) as temporary, temporary.open("wb") as file:
        if suffix == ".parquet":
            with pyarrow.parquet.ParquetWriter(file, schema) as parquet:
                yield parquet.write_table
            return
        names = _escape_formulas(pa.array(schema.names, pa.string())).to_pylist()

        def write_csv(table: pa.Table, header: bool = False) -> None:
            options = pyarrow.csv.WriteOptions(
                include_header=header, delimiter="\t" if suffix == ".tsv" else ","
            )
            pyarrow.csv.write_csv(
                pa.table(list(map(_format_csv_column, table.columns)), names), file, options
            )

        file.write(codecs.BOM_UTF8)
        write_csv(schema.empty_table(), header=True)
        yield write_csv


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: PathLike) -> None:
    """Write sheets for users to edit. Text is stored as text, whatever it starts with."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    writer = pd.ExcelWriter(io.BytesIO(), engine="openpyxl")
    for name, frame in sheets.items():
        printable = frame.replace(ILLEGAL_CHARACTERS_RE, "\ufffd", regex=True)
        printable.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
        sheet = writer.book.worksheets[-1]
        for column in sheet.columns:
            max_width = max(len(str(cell.value or "").encode()) for cell in column)
            sheet.column_dimensions[column[0].column_letter].width = min(max(max_width, 8) + 2, 80)
            for cell in column:
                if isinstance(cell.value, str):
                    cell.data_type = "s"
    save_workbook(writer.book, path)


def _format_csv_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "TRUE", "FALSE")
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):  # Most times are integers, which are far faster to write.
            return column.cast(pa.int64())
        # Small numbers, such as p-values, keep their digits.
        return pc.if_else(pc.less(pc.abs(column), 0.01), column, pc.round(column, CSV_DECIMALS))
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return _escape_formulas(column)
    return column


def _escape_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Put an apostrophe before text that a spreadsheet would run. `read_table` removes it."""
    if not pc.any(pc.match_substring_regex(pc.unique(column), f"^{FORMULA_START}")).as_py():
        return column
    return pc.replace_substring_regex(column, f"^({FORMULA_START})", r"'\1")
