"""Tables of a build's units in any layer: their spans, interest areas and attributes.

The span and area tables are cached, so callers must not mutate them.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

from yomiato.stimuli.build import Build
from yomiato.stimuli.text import Span, count_characters

LAYERS = ["bunsetsu", "suw", "luw", "region", "sentence"]


def list_layers(build: Build) -> list[str]:
    """Return the layers that at least one document of `build` has."""
    return [layer for layer in LAYERS if any(layer in document.text.layers for document in build.documents)]


@lru_cache(maxsize=2 * len(LAYERS))
def get_span_table(build: Build, layer: str) -> pd.DataFrame:
    """Return one row per span, with its index in `build.documents` and its 1-based `unit` in that document."""
    spans_by_document = [document.text.layers.get(layer, ()) for document in build.documents]
    table = pd.DataFrame([span for spans in spans_by_document for span in spans], columns=Span._fields)
    table["document"] = np.repeat(np.arange(len(spans_by_document)), list(map(len, spans_by_document)))
    table["unit"] = table.groupby("document").cumcount() + 1
    table = table.astype({"start": int, "end": int, "head": float})
    head_rows = (table.index - table["unit"] + 1 + table["head"])[table["head"] >= 0].astype(int)
    dependent_counts = pd.Series(np.bincount(head_rows, minlength=len(table)), dtype="Int64")
    return table.assign(dependents=dependent_counts.where(table["head"].notna()))


def pack_offsets(document_indices: pd.Series, offsets: pd.Series) -> np.ndarray:
    """Combine each document index and offset into one integer that sorts in the same order as the pair."""
    return document_indices.to_numpy(np.int64) * 2**32 + offsets.to_numpy(np.int64)


def find_containing_spans(spans: pd.DataFrame, document_indices: pd.Series, offsets: pd.Series) -> np.ndarray:
    """Return the row index of the span that contains each offset, or -1. `spans` must be sorted and disjoint."""
    keys = pack_offsets(document_indices, offsets)
    rows = np.searchsorted(pack_offsets(spans["document"], spans["start"]), keys, side="right") - 1
    return np.where(keys < np.append(pack_offsets(spans["document"], spans["end"]), -1)[rows], rows, -1)


def get_body_starts(build: Build, document_indices: pd.Series) -> np.ndarray:
    """Return the `body_start` of each document in `document_indices`."""
    return np.array([document.body_start for document in build.documents])[document_indices]


@lru_cache(maxsize=2 * len(LAYERS))
def get_area_table(build: Build, layer: str) -> pd.DataFrame:
    """Return one interest area per unit and line, in pixels.

    An area includes the space before its unit and, at either end of a line, the adjacent margin cell. `text_left`
    and `text_right` exclude both. `start` and `end` are offsets in the document.
    """
    spans = get_span_table(build, layer)
    characters = build.characters
    span_rows = find_containing_spans(spans, characters["document"], characters["offset"])
    boxes = (
        characters.assign(
            span=span_rows,
            row=characters.index,
            end_cell=characters["cell"] + characters["width"],
            text_cell=characters["cell"].where(characters["text"] != " "),
            end=characters["offset"] + characters["text"].str.len(),
        )[span_rows >= 0]
        .groupby(["span", "page", "line"], as_index=False)
        .agg(
            document=("document", "first"),
            row=("row", "first"),
            start_cell=("cell", "min"),
            text_cell=("text_cell", "min"),
            end_cell=("end_cell", "max"),
            start=("offset", "min"),
            end=("end", "max"),
        )
    )
    boxes["screen"] = characters["screen"].array.take(boxes["row"])
    by_line = boxes.groupby(["document", "page", "line"])["span"]
    grid = build.grid
    return pd.DataFrame(
        {
            "screen": boxes["screen"],
            "unit": spans["unit"].to_numpy()[boxes["span"]],
            "line": boxes["line"],
            "text": _extract_texts(build, boxes),
            "left": grid.get_cell_left(boxes["start_cell"] - (by_line.cumcount() == 0)),
            "top": grid.get_line_top(boxes["line"]),
            "right": grid.get_cell_left(boxes["end_cell"] + (by_line.cumcount(ascending=False) == 0)),
            "bottom": grid.get_line_top(boxes["line"] + 1),
            "text_left": grid.get_cell_left(boxes["text_cell"].astype(int)),
            "text_right": grid.get_cell_left(boxes["end_cell"]),
            **boxes[["document", "page", "start", "end"]],
        }
    )


def build_unit_table(build: Build, layer: str, areas: pd.DataFrame) -> pd.DataFrame:
    """Return one row per screen and unit of `areas`, with its lexical attributes and its position.

    `start` and `end` are offsets in the document's body, so they are negative in a title.
    """
    by_line = areas.groupby(["screen", "line"])
    index_from_end = by_line.cumcount(ascending=False)
    units = (
        areas.assign(
            position_in_line=by_line.cumcount() + 1,
            is_last=index_from_end == 0,
            is_second_last=index_from_end == 1,
        )
        .groupby(["screen", "unit"], as_index=False, sort=False)
        .agg(
            **{name: (name, "first") for name in ["document", "page", "line", "start", "position_in_line"]},
            end=("end", "last"),
            is_last=("is_last", "any"),
            is_second_last=("is_second_last", "any"),
        )
    )

    def find_start_spans(span_layer: str) -> pd.DataFrame:
        """Return, for each unit, the span of `span_layer` in which it starts."""
        spans = get_span_table(build, span_layer)
        rows = find_containing_spans(spans, units["document"], units["start"])
        return spans.reindex(rows).set_axis(units.index)

    unit_spans = find_start_spans(layer)
    texts = _extract_texts(build, units)
    body_starts = get_body_starts(build, units["document"])
    return pd.DataFrame(
        {
            **units[["screen", "unit"]],
            "text": texts,
            "length": list(map(count_characters, texts)),
            "region": find_start_spans("region")["label"].astype("str"),
            **{
                name: unit_spans[name].astype("str").where(unit_spans[name] != "")
                for name in ["lemma", "pos", "reading"]
            },
            "dependents": unit_spans["dependents"],
            **units[["page", "line", "position_in_line"]],
            "position_in_screen": units.groupby("screen").cumcount() + 1,
            "position_in_document": units["unit"],
            "sentence": find_start_spans("sentence")["unit"],
            "is_first": units["position_in_line"] == 1,
            **units[["is_last", "is_second_last"]],
            "is_title": units["start"] < body_starts,
            "start": units["start"] - body_starts,
            "end": units["end"] - body_starts,
            "document": units["document"],
        }
    )


def _extract_texts(build: Build, table: pd.DataFrame) -> list[str]:
    rows = zip(*(table[column].tolist() for column in ["document", "start", "end"]), strict=True)
    return [
        build.documents[document].text.string[start:end].replace("\n", "") for document, start, end in rows
    ]
