"""Annotate and count the errors in summaries, and compare their source sentences with those of references."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError, raise_errors
from yomiato.core.files import PathLike
from yomiato.core.normalization import normalize_keyword
from yomiato.core.tables import require_columns
from yomiato.summaries.annotation.alignment import SourceAligner, SummaryAlignment
from yomiato.summaries.annotation.sheet_writer import write_annotation_sheet
from yomiato.summaries.annotation.tags import ERROR_SCHEMES, TagSet
from yomiato.summaries.sheets import (
    REFERENCES_LOCATION,
    SUMMARIES_LOCATION,
    drop_empty_texts,
    match_document_texts,
    read_id_columns,
    read_input_table,
    require_distinct_paths,
)
from yomiato.summaries.tokens import ensure_segmented

SUMMARY_KEY_COLUMNS = ["document", "system"]


def get_scheme_columns(scheme: str) -> Mapping[str, TagSet]:
    """Return the tag columns of an error scheme, with their tag sets."""
    if (name := normalize_keyword(scheme)) not in ERROR_SCHEMES:
        raise YomiatoError(
            f'Unknown scheme "{scheme}". Use one of: {", ".join(ERROR_SCHEMES)}.', "unknown-scheme"
        )
    return ERROR_SCHEMES[name]


def _prepare_summaries(summaries: pd.DataFrame) -> pd.DataFrame:
    """Return the non-empty summaries, with exactly the columns `document`, `system` and `text`."""
    require_columns(summaries, ["document", "text"], SUMMARIES_LOCATION)
    summaries = drop_empty_texts(summaries, SUMMARIES_LOCATION)
    return summaries.assign(system=summaries.get("system", "all"))[[*SUMMARY_KEY_COLUMNS, "text"]]


def write_error_sheet(summaries: pd.DataFrame, path: PathLike, scheme: str = "nishikawa") -> None:
    """Write a blank sheet for tagging errors.

    Each summary has a row "whole", for errors such as omissions, and one row per sentence.

    Parameters
    ----------
    summaries : pandas.DataFrame
        The columns `document`, `text` and, optionally, `system`.
    path : str or path-like
        The new file. An `.xlsx` file gets drop-down lists and a guide to the tags.
    scheme : {"nishikawa", "takamura", "morita"}
        The error scheme.

    Raises
    ------
    YomiatoError
        If `path` exists, `scheme` is unknown, or a column is missing.
    """
    rows = [
        (document, system, str(number or "whole"), string)
        for document, system, text in _prepare_summaries(summaries).itertuples(index=False)
        for number, string in enumerate([text, *ensure_segmented(text).units("sentence")])
    ]
    frame = pd.DataFrame(rows, columns=[*SUMMARY_KEY_COLUMNS, "sentence", "text"])
    write_annotation_sheet(frame, get_scheme_columns(scheme), path)


def tally_errors(paths: Iterable[PathLike], scheme: str = "nishikawa") -> pd.DataFrame:
    """Count the errors in completed sheets.

    A row with no tag has no error. If a row has only some of its tags, the others count as "untagged".

    Parameters
    ----------
    paths : iterable of str or path-like
        The sheets. Their counts are summed.
    scheme : {"nishikawa", "takamura", "morita"}
        The scheme that the sheets were written with.

    Returns
    -------
    pandas.DataFrame
        One row per system and combination of tags, with the `count` of rows that have it, the number of `documents`
        that have it, and the system's total number of documents (`of_documents`).

    Raises
    ------
    YomiatoError
        If `scheme` or any tag is unknown.
    """
    tag_columns = get_scheme_columns(scheme)
    frames, problems = [], list[Problem]()
    for path in require_distinct_paths(paths):
        table = read_input_table(path, ["document", *tag_columns], ["system"])
        frame = read_id_columns(table, SUMMARY_KEY_COLUMNS)
        frame["system"] = frame.get("system", "all")
        for column, tag_set in tag_columns.items():
            frame[column], tag_problems = tag_set.parse_column(table, column)
            problems += tag_problems
        frames.append(frame)
    raise_errors(problems)
    rows = pd.concat(frames, ignore_index=True)
    errors = rows.dropna(subset=list(tag_columns), how="all").fillna("untagged")
    levels = [
        list(dict.fromkeys([*tag_set.names, *errors[column]])) for column, tag_set in tag_columns.items()
    ]
    index = pd.MultiIndex.from_product([rows["system"].unique(), *levels], names=["system", *tag_columns])
    counts = errors.groupby(index.names)["document"].agg(count="size", documents="nunique")
    counts = counts.reindex(index, fill_value=0).reset_index()
    return counts.assign(of_documents=counts["system"].map(rows.groupby("system")["document"].nunique()))


@dataclass(frozen=True)
class SummaryComparison:
    """A system's summary and one reference, each aligned with their common source."""

    document: str
    system: str
    reference_number: int
    source: SourceAligner
    reference: SummaryAlignment
    summary: SummaryAlignment

    def to_row(self) -> dict[str, object]:
        """Return the comparison as a row of `alignment.csv`."""
        expected, actual = self.reference.sources, self.summary.sources
        return {
            "document": self.document,
            "system": self.system,
            "reference": self.reference_number,
            "precision": self.summary.compute_precision(self.reference),
            "recall": self.summary.compute_recall(self.reference),
            "missed": " ".join(str(index + 1) for index in sorted(expected - actual)),
            "extra": " ".join(str(index + 1) for index in sorted(actual - expected)),
            "unaligned": sum(not link.sources for link in self.summary.links),
            "reference_unaligned": sum(not link.sources for link in self.reference.links),
        }


def compare_summaries(
    sources: pd.DataFrame, references: pd.DataFrame, summaries: pd.DataFrame
) -> list[SummaryComparison]:
    """Compare the source sentences that each summary uses with those that each of its references uses.

    Parameters
    ----------
    sources, references, summaries : pandas.DataFrame
        Tables with the columns `document` and `text`. `summaries` may have `system`.

    Returns
    -------
    list of SummaryComparison
        One comparison per summary and reference. Its `to_row()` gives sentence precision and recall.

    Raises
    ------
    YomiatoError
        If a summary's document has no reference, or does not have exactly one source.
    """
    summaries = _prepare_summaries(summaries)
    get_aligner = cache(SourceAligner)
    align_text = cache(lambda source, text: get_aligner(source).align_sentences(text))
    return [
        SummaryComparison(
            document,
            system,
            number,
            get_aligner(source),
            align_text(source, reference),
            align_text(source, text),
        )
        for (document, system, text), [source], reference_texts in zip(
            summaries.itertuples(index=False),
            match_document_texts(summaries, sources, Location(name="sources"), require_unique=True),
            match_document_texts(summaries, references, REFERENCES_LOCATION),
            strict=True,
        )
        for number, reference in enumerate(reference_texts, 1)
    ]
