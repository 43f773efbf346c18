"""Write information-status sheets for the texts of a study, and read the completed sheets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Problem, YomiatoError, raise_errors
from yomiato.core.files import PathLike
from yomiato.core.tables import Table
from yomiato.stimuli.items.markup import segment_markup
from yomiato.stimuli.text import Text, group_spans_by_sentence
from yomiato.summaries.annotation.sheet_writer import write_annotation_sheet
from yomiato.summaries.annotation.tags import STATUS_TAGS
from yomiato.summaries.error_context import add_error_location
from yomiato.summaries.sheets import read_id_columns, read_input_table, require_distinct_paths
from yomiato.summaries.study_documents import is_study_directory, read_study_documents

type ItemTexts = Mapping[tuple[str, str], Text]
"""Texts by item and condition. The condition is "" if there is none."""

ITEM_KEY_COLUMNS = ["item", "condition"]
SPAN_KEY_COLUMNS = [*ITEM_KEY_COLUMNS, "start", "end"]
MAX_OFFSET = 1e9
# Matches the labels that a study generates for the text between marked regions.
_GENERATED_REGION_PATTERN = re.compile(r"^start$|\+")


def read_items(path: PathLike) -> ItemTexts:
    """Read the texts to annotate. Titles are omitted, because a study counts offsets from the body.

    Parameters
    ----------
    path : str or path-like
        A study directory, or a table with the columns `item`, `text` and, optionally, `condition`.

    Returns
    -------
    mapping
        The segmented texts, keyed by (item, condition). The condition is "" if there is none.

    Raises
    ------
    YomiatoError
        If an item is duplicated, empty or has invalid markup.
    """
    path = Path(path)
    if path.is_dir():
        return _read_study_bodies(path)
    if path.stem.lower() == "items" and is_study_directory(path.parent):
        return _read_study_bodies(path.parent)
    table = read_input_table(path, ["item", "text"], ["condition"])
    keys = read_id_columns(table, ITEM_KEY_COLUMNS).reindex(columns=ITEM_KEY_COLUMNS, fill_value="")
    table.reject_invalid_rows("item", keys.duplicated(), "is duplicated. Keep one row per item and condition")
    cells = table.rows["text"].str.strip(" \t\n")
    table.reject_invalid_rows(
        "text", cells == "", "is empty. If the text is in a file, give the study directory"
    )
    items = {}
    for row, item, condition in keys.itertuples():
        with add_error_location(table.get_location(row)):
            items[item, condition] = segment_markup(cells[row])
    return items


def _read_study_bodies(study_directory: Path) -> ItemTexts:
    documents = read_study_documents(study_directory)
    return {document.key: _slice_text(document.text, document.body_start) for document in documents}


def _slice_text(text: Text, offset: int) -> Text:
    """Return `text` from `offset` on, without dependency heads."""
    layers = {
        name: tuple(
            span._replace(start=span.start - offset, end=span.end - offset, head=None)
            for span in spans
            if span.start >= offset
        )
        for name, spans in text.layers.items()
    }
    return Text(text.string[offset:], layers)


def write_status_sheet(items: ItemTexts, path: PathLike, unit: str = "bunsetsu") -> None:
    """Write a blank information-status sheet, with one row per unit.

    Parameters
    ----------
    items : mapping
        The texts, from `read_items`.
    path : str or path-like
        The new file. An `.xlsx` file gets drop-down lists and a guide to the tags.
    unit : {"bunsetsu", "luw", "region"}
        The layer whose spans are annotated. Each sentence is shown beside its first unit.

    Raises
    ------
    YomiatoError
        If `path` exists, or no text has such a unit.
    """
    rows = []
    for key, text in items.items():
        if unit not in text.layers:
            continue
        for sentence, spans in zip(text.units("sentence"), group_spans_by_sentence(text, unit), strict=True):
            phrases = (span for span in spans if not _GENERATED_REGION_PATTERN.search(span.label))
            rows += [
                (*key, span.start, span.end, "" if index else sentence, text.string[span.start : span.end])
                for index, span in enumerate(phrases)
            ]
    if not rows:
        message = f"No text has a {unit}. Mark phrases as {{name:text}}, or choose another unit."
        raise YomiatoError(message, "no-units")
    frame = pd.DataFrame(rows, columns=[*SPAN_KEY_COLUMNS, "sentence", "phrase"])
    write_annotation_sheet(frame, {"tag": STATUS_TAGS}, path)


def read_status(paths: Iterable[PathLike], items: ItemTexts | None = None) -> pd.DataFrame:
    """Read the tags in completed information-status sheets.

    Parameters
    ----------
    paths : iterable of str or path-like
        The sheets. The annotator is a sheet's `annotator` column or, without one, its file name.
    items : mapping, optional
        The texts, from `read_items`. If given, each phrase is checked against its text.

    Returns
    -------
    pandas.DataFrame
        One row per annotator and tagged phrase: `annotator`, `item`, `condition`, `start`, `end`, `phrase`, `tag`.

    Raises
    ------
    YomiatoError
        Listing every unknown tag and untagged sheet, or else every overlapping or mismatched phrase.
    """
    files = require_distinct_paths(paths)
    has_unique_stems = len({path.stem for path in files}) == len(files)
    frames, problems = [], []
    for path in files:
        table = read_input_table(path, ["item", "start", "end", "tag"], ["condition", "phrase", "annotator"])
        tags, tag_problems = STATUS_TAGS.parse_column(table, "tag")
        frame = _parse_phrases(table).assign(tag=tags)
        if "annotator" not in frame:
            frame["annotator"] = path.stem if has_unique_stems else str(path)
        frames.append(frame)
        problems += tag_problems
        if tags.isna().all() and not tag_problems:
            problems.append(
                Problem("no-tags", table.location, "no row has a tag. Fill in the sheet, or omit it.")
            )
    annotations = pd.concat(frames, ignore_index=True).dropna(subset="tag")
    raise_errors(problems or [*_find_overlaps(annotations), *_find_text_mismatches(annotations, items)])
    return annotations[["annotator", *SPAN_KEY_COLUMNS, "phrase", "tag"]].reset_index(drop=True)


def _parse_phrases(table: Table) -> pd.DataFrame:
    start, end = table.parse_numbers("start"), table.parse_numbers("end")
    is_valid_start = (start >= 0) & (start % 1 == 0) & (start < MAX_OFFSET)
    is_valid_end = (end > start) & (end % 1 == 0) & (end < MAX_OFFSET)
    table.reject_invalid_rows("start", ~is_valid_start, "is not an offset. Restore the original value")
    table.reject_invalid_rows(
        "end", ~is_valid_end, "is not an offset after start. Restore the original value"
    )
    return read_id_columns(table, [*ITEM_KEY_COLUMNS, "annotator"]).assign(
        condition=lambda frame: frame.get("condition", ""),
        start=start.astype(int),
        end=end.astype(int),
        phrase=table.rows.get("phrase", ""),
        location=[table.get_location(row) for row in table.rows.index],
    )


def _find_overlaps(annotations: pd.DataFrame) -> Iterator[Problem]:
    annotations = annotations.sort_values(["start", "end"])
    previous_end = annotations.groupby(["annotator", *ITEM_KEY_COLUMNS])["end"].shift()
    for location in annotations.loc[annotations["start"] < previous_end, "location"]:
        yield Problem(
            "overlap", location, "the phrase overlaps another that this annotator tagged. Keep one."
        )


def _find_text_mismatches(annotations: pd.DataFrame, items: ItemTexts | None) -> Iterator[Problem]:
    """Compare each phrase with its text in `items` or, without `items`, with the first row for the same span."""
    first_phrases: dict[tuple, str] = {}
    rows = annotations[[*SPAN_KEY_COLUMNS, "phrase", "location"]].itertuples(index=False)
    for item, condition, start, end, phrase, location in rows:
        text = None if items is None else items.get((item, condition))
        if items is not None and (text is None or end > len(text.string)):
            message = f'item "{item}" has no text at offsets {start} to {end}. Regenerate the sheet.'
            yield Problem("no-such-text", location, message)
        elif phrase:
            span_key = (item, condition, start, end)
            expected = text.string[start:end] if text else first_phrases.setdefault(span_key, phrase)
            # A phrase with no letters is exempt, since a spreadsheet may reformat numbers and dates.
            if phrase.split() != expected.split() and any(map(str.isalpha, expected)):
                message = f'"{phrase}" should be "{expected}". If the text has changed, regenerate the sheet.'
                yield Problem("other-text", location, message)
