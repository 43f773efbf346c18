"""Write BIDS files: UTF-8 with no byte-order mark, tab-separated, with n/a for missing values."""

import gzip
import json
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from yomiato.core.files import write_text
from yomiato.core.tables.write import CSV_DECIMALS, FORMULA_START

MISSING_VALUE = "n/a"
GZIP_LEVEL = 3


@cache
def _load_definitions() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("columns.toml").read_text(encoding="utf-8"))


def describe_columns(section: str, columns: Iterable[str], default: str = "") -> dict[str, dict[str, Any]]:
    """Return a sidecar entry for each of `columns`, from `section` of columns.toml or else `default`."""
    definitions = _load_definitions()["shared"] | _load_definitions().get(section, {})
    entries = {column: definitions.get(column, default) for column in columns}
    return {
        column: {"Description": entry} if isinstance(entry, str) else entry
        for column, entry in entries.items()
    }


def write_json(path: Path, fields: Mapping[str, Any]) -> None:
    """Write `fields` as JSON, omitting those that are None."""
    fields = {name: value for name, value in fields.items() if value is not None}
    write_text(path, json.dumps(fields, ensure_ascii=False, indent=2) + "\n")


def write_tsv(path: Path, table: pd.DataFrame) -> None:
    """Write `table` with a header. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    header = _format_column(pd.Series(table.columns, dtype="str"))
    cells = table.apply(_format_column).set_axis(header, axis=1)
    write_text(path, cells.to_csv(sep="\t", index=False, na_rep=MISSING_VALUE, lineterminator="\n"))


def _format_column(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column):
        return column.round(CSV_DECIMALS).astype("str").str.removesuffix(".0")
    if pd.api.types.is_bool_dtype(column):
        return column.astype("str").str.lower()
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("str")
    text = column.astype("str").str.replace(r"[\t\r\n]", " ", regex=True)
    return text.mask(text == "").str.replace(f"^({FORMULA_START})", r"'\1", regex=True)


def write_compressed_tsv(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    """Write `chunks` with gzip and no header row. Nothing is escaped, so they must not contain user text."""
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    path.parent.mkdir(parents=True, exist_ok=True)
    # mtime=0 keeps the time of writing out of the gzip header.
    with path.open("wb") as raw_file, gzip.GzipFile("", "wb", GZIP_LEVEL, raw_file, mtime=0) as file:
        for chunk in chunks:
            table = pa.Table.from_pandas(chunk.round(CSV_DECIMALS), preserve_index=False)
            cells = [pc.fill_null(column.cast(pa.string()), MISSING_VALUE) for column in table.columns]
            pyarrow.csv.write_csv(pa.table(cells, table.column_names), file, options)
