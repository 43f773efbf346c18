"""Split a text file into rows of cells, with each separator that it may use."""

import csv
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.files import MAX_TEXT_BYTES, read_text
from yomiato.core.tables.candidate import MAX_HEADER_ROW, Candidate, Rows

MIN_ARROW_LINES = 1000
# Each separator, and the text that is counted as evidence for it. R's write.table puts spaces between quotes.
_SEPARATORS = {",": ",", "\t": "\t", ";": ";", "|": "|", " ": '" "'}


def iter_separators(path: Path) -> Iterator[Candidate]:
    """Yield a candidate for each separator, the most frequent first."""
    file_lines = [line + "\n" for line in read_text(path).split("\n")]
    csv.field_size_limit(MAX_TEXT_BYTES)
    sample = "".join(file_lines[:MAX_HEADER_ROW])
    for separator in sorted(_SEPARATORS, key=lambda name: sample.count(_SEPARATORS[name]), reverse=True):
        reader = partial(csv.reader, delimiter=separator, skipinitialspace=separator != "\t")
        header, *records = list(islice(reader(file_lines[: 20 * MAX_HEADER_ROW]), MAX_HEADER_ROW)) or [[]]
        quotes_text = file_lines[0] == separator.join(map(_quote_cell, header)) + "\n"
        lines = file_lines
        # Without quotes, an extra cell after a comma is more likely a comma within a text.
        if (quotes_text or separator in "\t ") and _has_row_names(header, records):
            lines = ['""' + separator + lines[0], *lines[1:]]
        rows = _iter_records(path, lines, reader(lines), separator, quotes_text)
        parse = partial(_parse_regular_rows, lines, separator, quotes_text)
        yield Candidate(Location(path), reader(lines[: 20 * MAX_HEADER_ROW]), rows, separator, (), parse)


def _parse_regular_rows(
    lines: list[str], separator: str, quotes_text: bool, header_row: int
) -> pd.DataFrame | None:
    """Parse with Arrow if every line is one record of the same width, with no stray quote or leading space."""
    if len(lines) < MIN_ARROW_LINES:
        return None
    escaped = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^" {escaped}][^"{escaped}]*{"" if separator == " " else "|"})'
    is_regular = pc.match_substring_regex(
        pa.array(lines, pa.large_string()), f"^(?:{cell}(?:{escaped}{cell})*)?\n$"
    )
    if not pc.all(is_regular).as_py():
        return None
    names = list(map(str, range(len(next(csv.reader(lines[header_row - 1 :], delimiter=separator))))))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer("".join(lines[header_row:]).encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=["NA"],
                strings_can_be_null=quotes_text,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.combine_chunks().to_pandas().rename(columns=int)


def _has_row_names(header: Sequence[str], records: list[list[str]]) -> bool:
    """Return whether each record starts with a name that has no cell in `header`, as R's write.table leaves it."""
    records = [record for record in records if record]
    names = [record[0] for record in records]
    return (
        all(len(record) == len(header) + 1 for record in records)
        and any(record[-1] for record in records)
        and len(set(names)) == len(names)
        and all(map(str.isdecimal, names))
    )


def _iter_records(path: Path, lines: list[str], reader: Any, separator: str, quotes_text: bool) -> Rows:
    """Yield CSV records. Raise if an unclosed quote spans lines; split other malformed lines at `separator`.

    A record is well formed if each of its cells occurs in the raw text, quoted or not. If the file `quotes_text`,
    an unquoted NA is R's missing value.
    """
    start = 0
    for record in reader:
        raw_text = "".join(lines[start : reader.line_num])
        if '"' in raw_text and not all(
            _quote_cell(cell) in raw_text or (cell in raw_text and "\n" not in cell) for cell in record
        ):
            if reader.line_num > start + 1:
                message = (
                    'a quote (") opens a cell and is not closed. '
                    "Save the file from a spreadsheet, or put quotes round the cell and double those inside it."
                )
                raise YomiatoError(message, "unclosed-quote", Location(path, line=start + 1))
            record = raw_text.removesuffix("\n").split(separator)
        if quotes_text and "NA" in record:
            record = _clear_unquoted_na(record, raw_text)
        start = reader.line_num
        yield record


def _clear_unquoted_na(record: list[str], raw_text: str) -> list[str]:
    cells, offset = [], 0
    for cell in record:
        is_quoted = raw_text.startswith('"', offset)
        offset += len(_quote_cell(cell) if is_quoted else cell) + 1
        cells.append("" if cell == "NA" and not is_quoted else cell)
    return cells


def _quote_cell(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
