"""Read the tables in a study's `covariates` directory, and aggregate their values by unit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from yomiato.core.arrays import expand_ranges
from yomiato.core.errors import YomiatoError
from yomiato.core.tables import Table, read_table
from yomiato.stimuli.covariates.normalization import normalize_word
from yomiato.stimuli.documents import Document, DocumentKey
from yomiato.stimuli.revisions import DocumentRevision, get_plain_text
from yomiato.stimuli.units import pack_offsets
from yomiato.study.study import Study

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".parquet"}
_OPTIONAL_KEY_COLUMNS = ["condition", "start", "end", "layer", "unit", "text"]
_STALE_TABLE_HINT = "If the text or its units have changed, recreate the table from preview/units.csv."


def read_covariate_tables(study: Study) -> list[Table]:
    """Read the study's covariate tables in order of file name, skipping hidden files and Office lock files."""
    paths = sorted((study.directory / "covariates").glob("[!.~]*"))
    return [
        read_table(path, ["item"], _OPTIONAL_KEY_COLUMNS)
        for path in paths
        if path.suffix.lower() in TABLE_SUFFIXES
    ]


def aggregate_by_unit(
    table: Table,
    revisions: Sequence[DocumentRevision],
    units: pd.DataFrame,
    current_documents: Mapping[DocumentKey, Document],
) -> pd.DataFrame:
    """Return the covariates of each of `units`, from the rows of `table` that overlap it.

    Numbers are summed, as surprisal is. For other columns the first value is used. The rows of `table` refer to
    `current_documents`, and `revisions` relate those to the documents of the build that has `units`.
    """
    spans = _map_to_build(_resolve_spans(table, current_documents), revisions)
    columns = [column for column in table.rows if column not in {"item", *_OPTIONAL_KEY_COLUMNS}]
    values = pd.DataFrame({column: table.infer_column(column) for column in columns}, table.rows.index)
    unit_starts, unit_ends = (pack_offsets(units["document"], units[edge]) for edge in ("start", "end"))
    first_unit = np.searchsorted(unit_ends, pack_offsets(spans["document"], spans["start"]), side="right")
    stop_unit = np.searchsorted(unit_starts, pack_offsets(spans["document"], spans["end"]))
    span_indices, unit_indices = expand_ranges(first_unit, np.maximum(stop_unit - first_unit, 0))
    spans = spans.take(span_indices)
    by_unit = values.loc[spans.index].groupby(unit_indices)
    aggregates = {
        column: by_unit[column].sum(min_count=1) if values[column].dtype == float else by_unit[column].first()
        for column in columns
    }
    # A value computed for the corrected text does not apply to the misspelled text that was presented.
    edited_units = unit_indices[spans["is_edited"].to_numpy(bool)]
    return pd.DataFrame(aggregates).drop(index=edited_units).reindex(units.index)


def reject_ambiguous_rows(
    table: Table, current_documents: Mapping[DocumentKey, Document], earlier_documents: Iterable[Document]
) -> None:
    """Raise `YomiatoError` if rows of `table` fit an earlier version of a document too, where they mean other text."""
    cells_by_row = _parse_key_columns(table).to_dict("index")
    rows_by_key = defaultdict(list)
    for row, key in _resolve_spans(table, current_documents)["key"].items():
        rows_by_key[key].append(row)
    documents_by_text = {get_plain_text(document): document for document in current_documents.values()}
    for earlier in earlier_documents:
        if not (rows := rows_by_key.get(earlier.key)):
            continue
        try:
            earlier_offsets = [_resolve_offsets(earlier, cells_by_row[row], table, row) for row in rows]
        except YomiatoError:
            continue  # The rows were not made for this version.
        current, text = current_documents[earlier.key], get_plain_text(earlier)
        moved = documents_by_text.get(text) if text != get_plain_text(current) else None
        if moved and moved.item == earlier.item and not any(cells_by_row[row]["condition"] for row in rows):
            current = moved  # The rows apply to every condition, so it does not matter which has the text.
        if text == get_plain_text(current):
            ambiguous_rows = [
                row
                for row, offsets in zip(rows, earlier_offsets, strict=True)
                if offsets != _resolve_offsets(current, cells_by_row[row], table, row)
            ]
        else:
            ambiguous_rows = [row for row in rows if moved or not cells_by_row[row]["text"].strip()]
        if ambiguous_rows:
            raise YomiatoError(
                f"the text or the units of item {earlier.name} have changed, and this row fits both versions. "
                "Run `yomiato check`, then recreate the table from preview/units.csv, with its text column and "
                "every unit of the item.",
                "ambiguous-covariate",
                table.get_location(ambiguous_rows[0]),
            )


def _resolve_spans(table: Table, documents: Mapping[DocumentKey, Document]) -> pd.DataFrame:
    """Return the document key and the offsets of each row. A row without a condition applies to all conditions."""
    versions_by_item: dict[str, list[Document]] = {}
    for document in documents.values():
        versions_by_item.setdefault(document.item, []).append(document)
    row_by_span: dict[tuple[DocumentKey, int, int], int] = {}
    for row, cells in _parse_key_columns(table).to_dict("index").items():
        versions = versions_by_item.get(cells["item"], [])
        matches = [document for document in versions if cells["condition"] in {"", document.condition}]
        if not matches:
            message = (
                f'the item sheet has no row with item "{cells["item"]}" and condition "{cells["condition"]}". '
                "Correct them."
            )
            raise YomiatoError(message, "unknown-item", table.get_location(row))
        for document in matches:
            span = document.key, *_resolve_offsets(document, cells, table, row)
            if row_by_span.setdefault(span, row) != row:
                message = f"this row refers to the same text as row {row_by_span[span]}. Remove one."
                raise YomiatoError(message, "duplicate-row", table.get_location(row))
    return pd.DataFrame(list(row_by_span), list(row_by_span.values()), ["key", "start", "end"])


def _parse_key_columns(table: Table) -> pd.DataFrame:
    keys = table.rows.reindex(columns=["condition", "layer", "text"], fill_value="")
    if "condition" in table.rows:
        keys["condition"] = table.parse_labels("condition").replace("NA", "")
    if {"start", "end"} <= set(table.rows):
        keys["start"], keys["end"] = table.parse_numbers("start"), table.parse_numbers("end")
    elif "unit" in table.rows:
        keys["unit"] = table.parse_numbers("unit")
    else:
        message = "no column identifies the text that a row refers to. Add unit, or start and end."
        raise YomiatoError(message, "missing-column", table.location)
    return keys.assign(item=table.parse_labels("item"))


def _resolve_offsets(document: Document, cells: Mapping[str, Any], table: Table, row: int) -> tuple[int, int]:
    text = document.text
    if "unit" in cells:
        layer = cells["layer"].strip().lower() or "bunsetsu"
        spans = text.layers.get(layer, ())
        start, end = spans[int(cells["unit"]) - 1][:2] if 1 <= cells["unit"] <= len(spans) else (0, 0)
        description = f"unit {cells['unit']:g} in layer {layer}"
    else:
        start, end = (cells[edge] + document.body_start for edge in ("start", "end"))
        description = f"text from offset {cells['start']:g} to {cells['end']:g}"
    if not 0 <= start < end <= len(text.string):
        message = f"item {document.name} has no {description}. {_STALE_TABLE_HINT}"
        raise YomiatoError(message, "unknown-unit", table.get_location(row))
    actual_text = text.string[int(start) : int(end)]
    if normalize_word(cells["text"]) not in {"", normalize_word(actual_text)}:
        message = (
            f'item {document.name} has "{actual_text}" there, not "{cells["text"]}". {_STALE_TABLE_HINT}'
        )
        raise YomiatoError(message, "text-mismatch", table.get_location(row))
    return int(start), int(end)


def _map_to_build(spans: pd.DataFrame, revisions: Sequence[DocumentRevision]) -> pd.DataFrame:
    """Convert `spans` to indices in `revisions` and presented body offsets, dropping those of other texts."""
    indices = {
        revision.current.key: index for index, revision in enumerate(revisions) if revision.kind != "none"
    }
    rows, mapped_spans = [], []
    for row, key, current_start, current_end in spans.itertuples():
        if key in indices:
            revision = revisions[indices[key]]
            start, end = revision.map_offsets(current_start, current_end)
            presented, current = revision.presented, revision.current
            is_edited = presented.text.string[start:end] != current.text.string[current_start:current_end]
            rows.append(row)
            mapped_spans.append(
                (indices[key], start - presented.body_start, end - presented.body_start, is_edited)
            )
    return pd.DataFrame(mapped_spans, rows, ["document", "start", "end", "is_edited"], dtype=np.int64)
