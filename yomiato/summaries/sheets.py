"""Read and validate the tables of texts that the summary commands take as input."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.core.files import PathLike
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import Table, read_table

# Locations of the DataFrame arguments with these names.
SUMMARIES_LOCATION = Location(name="summaries")
REFERENCES_LOCATION = Location(name="references")

# In these columns, two values that differ only in case or separators are an error.
LABEL_COLUMNS = {"task", "document", "participant", "system", "annotator"}
COLUMN_ALIASES = {
    "document": ["item", "文書"],
    "item": ["document", "文書", "項目"],
    "condition": ["条件"],
    "text": ["本文", "テキスト"],
    "system": ["method", "システム", "手法"],
    "participant": ["subject", "被験者", "参加者"],
    "task": ["課題"],
    "round": ["回"],
    "annotator": ["作業者"],
    "tag": ["タグ"],
}


def read_input_table(path: PathLike, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read a non-empty table, accepting `COLUMN_ALIASES` and dropping rows flagged as excluded."""
    aliases = {alias: name for name in [*required, *optional] for alias in COLUMN_ALIASES.get(name, [])}
    table = read_table(path, required, [*optional, "flags"], aliases)
    # A study's writings table retains the texts of excluded participants, with a flag.
    if "flags" in table.rows and (is_excluded := table.rows["flags"].str.contains(r"\bexcluded\b")).any():
        emit_warning(f"{is_excluded.sum()} row(s) flagged as excluded were dropped.", table.location)
        table = Table(table.rows[~is_excluded], table.location)
    if table.rows.empty:
        raise YomiatoError(
            "no rows below the header. Add rows, or use another file.", "empty-table", table.location
        )
    return table


def require_distinct_paths(paths: Iterable[PathLike]) -> list[Path]:
    """Return `paths` as a list. Raise if it is empty or names a file twice."""
    files = list(map(Path, paths))
    if not files:
        raise YomiatoError("No sheets were given. Give at least one.", "no-sheets")
    resolved_paths = [path.resolve() for path in files]
    for path, resolved_path in zip(files, resolved_paths, strict=True):
        if resolved_paths.count(resolved_path) > 1:
            raise YomiatoError("the sheet is given twice. Give it once.", "duplicate-sheet", Location(path))
    return files


def read_id_columns(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Return those of `columns` that `table` has, as validated identifiers."""
    ids = pd.DataFrame(
        {name: table.parse_labels(name) for name in columns if name in table.rows}, table.rows.index
    )
    for name in ids:
        # Fillers have an empty condition.
        if name != "condition":
            table.reject_invalid_rows(name, ids[name] == "", f"is empty. Enter the row's {name}")
        if name in LABEL_COLUMNS:
            is_variant = ids[name].drop_duplicates().map(normalize_keyword).duplicated()
            table.reject_invalid_rows(name, is_variant, "is spelled differently above. Use one spelling")
    return ids


def read_text_table(
    path: PathLike, required: Sequence[str], optional: Sequence[str] = (), numbers: Sequence[str] = ()
) -> pd.DataFrame:
    """Read `text` and the `required` and `optional` columns. Those in `numbers` are numeric, the others IDs."""
    table = read_input_table(path, [*required, "text"], optional)
    texts = read_id_columns(table, [name for name in [*required, *optional] if name not in numbers])
    texts = texts.assign(**{name: table.parse_numbers(name) for name in numbers if name in table.rows})
    return texts.assign(text=table.rows["text"].str.strip(" \t\n"))


def drop_empty_texts(frame: pd.DataFrame, location: Location) -> pd.DataFrame:
    """Drop the rows with no text, with a warning. A missing text must not be scored as 0."""
    is_empty = frame["text"].fillna("").astype(str).str.strip() == ""
    if is_empty.any():
        message = f"{is_empty.sum()} row(s) with no text were dropped. The first is row {is_empty.idxmax()}."
        emit_warning(message, location)
    return frame[~is_empty]


def group_texts_by_document(texts: pd.DataFrame, location: Location) -> dict[str, list[str]]:
    """Map each value of the `document` column to its non-empty texts."""
    return drop_empty_texts(texts, location).groupby("document")["text"].agg(list).to_dict()


def match_document_texts(
    summaries: pd.DataFrame, texts: pd.DataFrame, location: Location, *, require_unique: bool = False
) -> list[list[str]]:
    """Return, for each summary, the `texts` of the same document. `location` identifies `texts` in errors."""
    texts_by_document = group_texts_by_document(texts, location)
    for row, document in summaries["document"].items():
        if document not in texts_by_document:
            message = f'document "{document}" is not in the {location}. Add it there.'
            raise YomiatoError(message, "unknown-document", SUMMARIES_LOCATION.narrow(row=row))
        if require_unique and (row_count := len(texts_by_document[document])) > 1:
            message = f'document "{document}" has {row_count} rows. Keep one.'
            raise YomiatoError(message, "duplicate-document", location)
    return [texts_by_document[document] for document in summaries["document"]]
