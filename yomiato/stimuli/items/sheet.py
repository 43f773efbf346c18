"""Read a study's item sheet into documents. docs/reference/items.md describes the sheet."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from yomiato.core.errors import NO_LOCATION, Location, Problem, YomiatoError
from yomiato.core.files import read_text
from yomiato.core.normalization import normalize_keyword
from yomiato.core.paths import find_sheet
from yomiato.core.tables import Table, read_table
from yomiato.stimuli.annotation import read_annotated
from yomiato.stimuli.documents import Document, Role, prepend_title
from yomiato.stimuli.items.cells import SheetRow, parse_yes_no, require_value, strip_cell
from yomiato.stimuli.items.distractors import parse_distractors
from yomiato.stimuli.items.markup import convert_plain_text, parse_markup, segment_markup, tile_regions
from yomiato.stimuli.items.questions import (
    QUESTION_ALIASES,
    QUESTION_COLUMNS,
    check_question_numbers,
    list_question_numbers,
    parse_questions,
)
from yomiato.stimuli.items.validation import check_inline_ruby, check_other_sheets
from yomiato.stimuli.text import Text
from yomiato.study.study import Study

type Cells = Mapping[str, str]
type Body = tuple[Text, tuple[int, ...]]
"""A document's text without its title, and the offsets of its screen breaks."""

MAX_CHARACTERS = 1_000_000

_EMPTY_TEXT = Text("", dict.fromkeys(["suw", "luw", "bunsetsu", "sentence"], ()))
_EMPTY_BODY: Body = _EMPTY_TEXT, ()
_REQUIRED_COLUMNS = ["item", "text"]
_OPTIONAL_COLUMNS = [
    *["condition", "role", "experiment", "set", "block", "title", "file", "spacing", "distractors"],
    *QUESTION_COLUMNS,
]
_LABEL_COLUMNS = ["item", "condition", "experiment", "set", "block"]
_ROLE_HINT_COLUMNS = {"condition", "experiment", "type", "item_type"}
_ALIASES = {
    "項目": "item",
    "条件": "condition",
    "本文": "text",
    "見出し": "title",
    "種別": "role",
    **QUESTION_ALIASES,
}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(["item", "target", "experimental", "ターゲット"], "item"),
    **dict.fromkeys(["filler", "fillers", "フィラー"], "filler"),
    **dict.fromkeys(["practice", "練習"], "practice"),
}


def find_item_sheet(study: Study) -> Path:
    """Return the path of the study's item sheet. Raise `YomiatoError` unless there is exactly one."""
    if path := find_sheet(study.directory, "items"):
        return path
    message = "no items.xlsx or items.csv here. Save the item sheet with that name."
    raise YomiatoError(message, "missing-sheet", Location(study.directory))


def read_item_sheet(path: Path) -> Table:
    """Read the sheet's cells as text. Raise `YomiatoError` if it is empty or too large."""
    table = read_table(path, _REQUIRED_COLUMNS, _OPTIONAL_COLUMNS, _ALIASES)
    if table.rows.empty:
        message = "there are no items under the header. Add a row for each item and condition."
        raise YomiatoError(message, "no-items", table.location)
    _validate_size(table.rows["text"].str.len().sum(), table.location)
    return table


def _validate_size(character_count: int, location: Location) -> None:
    if character_count > MAX_CHARACTERS:
        message = f"the texts are over the limit of {MAX_CHARACTERS:,} characters. Split the study."
        raise YomiatoError(message, "too-large", location)


def read_documents(study: Study) -> tuple[list[Document], list[Problem]]:
    """Return a document for each row that has an item id, and the problems in all the cells."""
    table = read_item_sheet(find_item_sheet(study))
    labels = {column: table.parse_labels(column) for column in _LABEL_COLUMNS if column in table.rows}
    user_columns = sorted(set(table.rows) - {*_REQUIRED_COLUMNS, *_OPTIONAL_COLUMNS})
    extra_columns = [*user_columns, *table.rows.filter(["block"])]
    extras = pd.DataFrame({column: table.infer_column(column) for column in extra_columns}, table.rows.index)
    extras_by_row = extras.convert_dtypes().to_dict("index")
    problems = [
        *check_question_numbers(user_columns, table.location),
        *_check_column_spelling(table, user_columns),
        *check_other_sheets(table, _ALIASES),
    ]
    parser = _RowParser(study, table)
    documents, character_count = [], 0
    for row_number, cells in table.rows.assign(**labels).to_dict("index").items():
        row = SheetRow(cells, table.get_location(row_number))
        if _is_header(row):
            message = "this row repeats the header. Remove it."
            problems.append(Problem("repeated-header", row.location, message))
            continue
        documents.append(parser.parse_row(row, extras_by_row.get(row_number, {})))
        problems += [*row.problems, *check_inline_ruby(row, documents[-1])]
        # The length of a text in a file is known only after the file is read.
        character_count += len(documents[-1].text.string)
        _validate_size(character_count, table.location)
    return [document for document in documents if document.item], problems


def _is_header(row: SheetRow) -> bool:
    return all(
        _ALIASES.get(word := normalize_keyword(row.cells[column]), word) == column
        for column in _REQUIRED_COLUMNS
    )


def _check_column_spelling(table: Table, user_columns: Sequence[str]) -> Iterator[Problem]:
    absent_columns = [name for name in _OPTIONAL_COLUMNS if name not in table.rows and not name[-1].isdigit()]
    for column in user_columns:
        for suggestion in difflib.get_close_matches(
            normalize_keyword(column), absent_columns, 1, cutoff=0.85
        ):
            message = (
                f'this is read as a user-defined column. If you meant "{suggestion}", correct its spelling.'
            )
            yield Problem("odd-column", table.location.narrow(column=column), message, "warning")


class _RowParser:
    """Converts the rows of one sheet to documents."""

    def __init__(self, study: Study, table: Table) -> None:
        self.study = study
        self._question_numbers = list_question_numbers(table.rows)
        self._read_annotated = cache(read_annotated)

    def parse_row(self, row: SheetRow, extras: Mapping[str, object]) -> Document:
        layout, cells, parse_cell = self.study.settings.layout, row.cells, row.parse_cell
        if row.has_value("file"):
            text, screen_breaks = parse_cell("file", lambda cell: self._read_body(cell, cells), _EMPTY_BODY)
        else:
            text, screen_breaks = parse_cell("text", _parse_body, _EMPTY_BODY)
        body_length = len(text.string)
        if row.has_value("title"):
            text = prepend_title(parse_cell("title", segment_markup, _EMPTY_TEXT), text)
        body_start = len(text.string) - body_length
        questions = parse_questions(row, self._question_numbers)
        return Document(
            item=parse_cell("item", require_value, ""),
            condition=cells["condition"],
            text=tile_regions(text, layout.spillover),
            body_start=body_start,
            screen_breaks=tuple(body_start + offset for offset in screen_breaks),
            spacing=parse_cell("spacing", lambda cell: parse_yes_no(cell) if cell else layout.spacing, False),
            questions=tuple(questions.values()),
            role=parse_cell("role", lambda cell: _parse_role(cell) if cell else _infer_role(cells), "item"),
            experiment=cells["experiment"],
            text_set=cells["set"],
            extras=extras,
            block=cells["block"],
            distractors=parse_cell("distractors", lambda cell: parse_distractors(cell, text), ()),
            location=row.location,
            question_columns=tuple(questions),
        )

    def _read_body(self, file_cell: str, cells: Cells) -> Body:
        if cells["text"].strip():
            raise YomiatoError("the row has both a text and a file. Clear one of them.", "bad-cell")
        file_name, _, document_id = file_cell.partition("#")
        path = self.study.resolve_file(file_name.strip(), NO_LOCATION)
        if path.suffix.lower() == ".txt":
            return _parse_body(convert_plain_text(strip_cell(read_text(path, 4 * MAX_CHARACTERS))))
        texts = self._read_annotated(path)
        first_id = next(iter(texts))
        document_id = document_id or (first_id if len(texts) == 1 else cells["item"])
        if document_id not in texts:
            raise YomiatoError(
                f'{file_name} has no document "{document_id}". Append one of its ids, as in {file_name}#{first_id}.',
                "bad-cell",
            )
        return texts[document_id], ()


def _parse_body(cell: str) -> Body:
    markup = parse_markup(cell)
    require_value(markup.string)
    return markup.to_text(), markup.screen_breaks


def _parse_role(cell: str) -> Role:
    if normalize_keyword(cell) not in _ROLES:
        raise YomiatoError(f'"{cell}" is not a role. Write item, filler or practice.', "bad-cell")
    return _ROLES[normalize_keyword(cell)]


def _infer_role(cells: Cells) -> Role:
    """Return the role in the condition, experiment or type column, where other programs' sheets specify it."""
    hints = (cell for column, cell in cells.items() if normalize_keyword(column) in _ROLE_HINT_COLUMNS)
    roles = (_ROLES.get(normalize_keyword(hint), "item") for hint in hints)
    return next((role for role in roles if role != "item"), "item")
