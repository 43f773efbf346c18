"""Find the mistakes in an item sheet that no single cell shows: in its ids, its other sheets and its ruby."""

import re
from collections.abc import Iterator, Mapping, Sequence

import regex

from yomiato.core.errors import Problem
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table
from yomiato.stimuli.documents import Document
from yomiato.stimuli.items.cells import SheetRow
from yomiato.stimuli.items.markup import IMPLICIT_RUBY

_ITEM_SHEET_NAME = re.compile(r"filler|practice|フィラー|練習")
_ITEM_COLUMNS = {"item", "condition", "role", "title", "question", "answer"}
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def check_other_sheets(table: Table, aliases: Mapping[str, str]) -> Iterator[Problem]:
    """Report the workbook's other sheets that seem to hold items, since they would never be presented."""
    for name, rows in table.other_sheets.items():
        headers = ({aliases.get(word, word) for word in map(normalize_keyword, row)} for row in rows[:-1])
        has_item_header = any("text" in header and header & _ITEM_COLUMNS for header in headers)
        if has_item_header or _ITEM_SHEET_NAME.search(normalize_keyword(name)):
            message = (
                f'this sheet seems to hold items, but only sheet "{table.location.sheet}" is read. '
                "Move its rows there, with filler or practice in the role column, or move the sheet to another file."
            )
            location = table.location.narrow(sheet=name)
            yield Problem("unread-sheet", location, message, "error" if has_item_header else "warning")


def check_inline_ruby(row: SheetRow, document: Document) -> Iterator[Problem]:
    """Warn of brackets 《》 that may be intended as ruby, but will be presented as ordinary text."""
    for column, cell in row.cells.items():
        if "《" not in cell or row.problems:
            continue
        if column in {"title", "text"}:
            spans = document.text.layers.get("ruby", ())
            ruby_count = sum((span.start < document.body_start) == (column == "title") for span in spans)
            is_inline = bool(_KANA.search(cell)) and cell.count("《") - cell.count("\\《") > ruby_count
            hint = "For ruby, write {base《ruby》}. Otherwise put \\ before 《."
        else:
            is_inline = column not in document.extras and bool(IMPLICIT_RUBY.search(cell))
            hint = "Ruby is drawn only in the text and the title."
        if is_inline:
            message = f"《》 will be presented as ordinary text. {hint}"
            yield Problem("inline-ruby", row.location.narrow(column=column), message, "warning")


def check_ids(documents: Sequence[Document]) -> Iterator[Problem]:
    """Yield an error for each repeated id, and for each label that differs from another only in case or zeros."""
    yield from _check_duplicate_items(documents)
    yield from _check_similar_labels(documents)


def _check_duplicate_items(documents: Sequence[Document]) -> Iterator[Problem]:
    def get_item_fields(document: Document) -> tuple[str, str, str]:
        return document.role, document.experiment, document.text_set

    first_by_name: dict[str, Document] = {}
    first_by_item: dict[str, Document] = {}
    for document in documents:
        same_name = first_by_name.setdefault(document.name, document)
        same_item = first_by_item.setdefault(document.item, document)
        if same_name is not document:
            message = (
                f'item and condition ("{document.name}") repeat those of row {same_name.location.row}. '
                "Change one, or remove a row."
            )
        elif get_item_fields(same_item) != get_item_fields(document):
            message = (
                f"item {document.item} has a different role, experiment or set in row {same_item.location.row}. "
                "Give every item, filler and practice item a unique id."
            )
        else:
            continue
        yield Problem("repeated-item", document.location.narrow(column="item"), message)


def _check_similar_labels(documents: Sequence[Document]) -> Iterator[Problem]:
    keys = {document.key for document in documents}
    first_by_label: dict[tuple[str, str, str], tuple[str, Document]] = {}
    for document in documents:
        labels = {
            "item": document.item,
            "condition": document.condition,
            "experiment": document.experiment,
            "set": document.text_set,
            "block": document.block,
        }
        for column, label in labels.items():
            scope = document.experiment if column == "condition" else ""
            folded_label = re.sub(r"(?<![\d.])0+(?=\d)", "", label.casefold())
            first_label, first = first_by_label.setdefault((column, scope, folded_label), (label, document))
            # Conditions such as aB and Ab are distinct if one item has both.
            if label != first_label and not (column == "condition" and (document.item, first_label) in keys):
                message = (
                    f'"{label}" differs from "{first_label}" in row {first.location.row} only in letter case or '
                    "leading zeros. Spell them alike if they are the same, or else rename one."
                )
                yield Problem("similar-label", document.location.narrow(column=column), message)
