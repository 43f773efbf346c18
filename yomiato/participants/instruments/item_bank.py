"""Read the tests' item files, and normalize typed words for comparison."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.paths import find_sheet
from yomiato.core.tables import Table, read_table, write_table
from yomiato.study.study import Study

type InstrumentItem = dict[str, Any]
"""A test item as JSON values, so that the journal stores it as presented. `prompt` is the tested word."""

DEMO_ITEMS_DIRECTORY = Path(__file__).parent / "demo_items"
MAX_ITEMS = 1000

_COLUMN_ALIASES = {
    "word": ["単語", "語", "表記", "漢字"],
    "familiarity": ["親密度", "単語親密度"],
    "readings": ["reading", "読み", "よみ"],
    "set": ["セット"],
    "sentence": ["文", "刺激文"],
    "target": ["ターゲット", "ターゲット語"],
    "practice": ["練習"],
}
_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


@dataclass(frozen=True)
class ItemBank:
    """A directory of item files: a study's private/, or the bundled demo items."""

    directory: Path

    @classmethod
    def from_study(cls, study: Study, is_demo: bool) -> Self:
        """Return the demo bank if `is_demo`, or else the study's."""
        return cls(DEMO_ITEMS_DIRECTORY if is_demo else study.private_directory)

    def find_file(self, stem: str) -> Path | None:
        """Return the item file named `stem`, if there is one."""
        return find_sheet(self.directory, stem)

    def read_file(
        self,
        stem: str,
        required: Sequence[str],
        optional: Sequence[str] = (),
        max_row_count: int | None = MAX_ITEMS,
    ) -> Table:
        """Read the item file `stem`, which must have the `required` columns and 1 to `max_row_count` rows."""
        if not (path := self.find_file(stem)):
            message = f"no {stem}.xlsx or {stem}.csv here. Save one with the columns {', '.join(required)}."
            raise YomiatoError(message, "missing-test-items", Location(self.directory))
        aliases = {
            alias: column for column in [*required, *optional] for alias in _COLUMN_ALIASES.get(column, [])
        }
        table = read_table(path, required, optional, aliases)
        if table.rows.empty:
            message = "there are no rows under the header. Add a row for each item."
            raise YomiatoError(message, "no-test-items", table.location)
        if max_row_count and len(table.rows) > max_row_count:
            message = f"{len(table.rows):,} rows are over the limit of {max_row_count:,}. Keep only the test's items."
            raise YomiatoError(message, "too-many-test-items", table.location)
        return table


def write_item_templates(study: Study) -> Path:
    """Write the demo items as workbooks in private/templates/, and return that directory."""
    directory = study.private_directory / "templates"
    if any(directory.glob("*")):
        message = "exists already, and may hold your items. Move its files elsewhere first."
        raise YomiatoError(message, "directory-not-empty", Location(directory))
    for path in DEMO_ITEMS_DIRECTORY.glob("*.csv"):
        write_table(read_table(path, []).rows, directory / f"{path.stem}.xlsx")
    return directory


def parse_word_column(table: Table, column: str = "word", *, unique: bool = True) -> list[str]:
    """Return the stripped cells of `column`. Reject an empty cell and, if `unique`, a repeated one."""
    cells = table.rows[column].str.strip()
    table.reject_invalid_rows(column, cells == "", "is empty. Fill it in, or remove the row")
    if unique:
        table.reject_invalid_rows(column, cells.duplicated(), "is in an earlier row too. Keep one")
    return cells.tolist()


def parse_count_column(table: Table, column: str) -> pd.Series:
    """Return `column` as numbers. A count has no decimals, so both 1,200 and 1.200 mean 1200."""
    cells = table.parse_labels(column)
    is_grouped = cells.str.fullmatch(r"\d{1,3}([,. ]\d{3})+")
    ungrouped = cells.mask(is_grouped, cells.str.replace(r"\D", "", regex=True))
    return Table(table.rows.assign(**{column: ungrouped}), table.location).parse_numbers(column)


def normalize_response(response: str) -> str:
    """Remove the differences that do not change a reading: katakana, character width, case and spaces."""
    return "".join(
        unicodedata.normalize("NFKC", response).casefold().translate(_KATAKANA_TO_HIRAGANA).split()
    )


def split_word_list(text: str) -> list[str]:
    """Split `text` at spaces and list punctuation, and normalize each word."""
    words = re.findall(r"[^\s,、。;/|・]+", unicodedata.normalize("NFKC", text))
    return list(map(normalize_response, words))


def order_by_item(items: Sequence[InstrumentItem], values: Mapping[str, Any]) -> list[Any]:
    """Return a value or None for each item. The keys of `values` are item numbers, counted from 1."""
    return [values.get(str(number)) for number in range(1, len(items) + 1)]
