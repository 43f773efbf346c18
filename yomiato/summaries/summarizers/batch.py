"""Summarize many documents by many methods."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from yomiato.core.errors import Location, YomiatoError, YomiatoWarning, emit_warning
from yomiato.core.progress import show_progress
from yomiato.summaries.error_context import add_error_location
from yomiato.summaries.summarizers.document import Summary
from yomiato.summaries.summarizers.registry import (
    get_summarizer_options,
    normalize_summarizer_name,
    summarize,
)
from yomiato.summaries.summarizers.sources import SourceDocument

COMMON_OPTIONS = {"max_chars", "max_words", "seed"}


class GeneratedSummary(NamedTuple):
    """A summary, with the ID of its document and the name of its method."""

    document: str
    system: str
    summary: Summary


@contextmanager
def _deduplicate_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always", category=YomiatoWarning) as records:
        yield
    for message in dict.fromkeys(str(record.message) for record in records):
        emit_warning(message)


@_deduplicate_warnings()
def summarize_documents(
    sources: Sequence[SourceDocument],
    methods: Sequence[str],
    options: Mapping[str, Any],
    references: Mapping[str, list[str]] | None = None,
    *,
    together: bool = False,
) -> list[GeneratedSummary]:
    """Summarize each document by each method, or all documents as one if `together`.

    Each method receives those of `options` that it accepts.
    """
    methods = list(dict.fromkeys(map(normalize_summarizer_name, methods)))
    if unused_options := set(options).difference(COMMON_OPTIONS, *map(get_summarizer_options, methods)):
        raise YomiatoError(
            f"None of the methods has the option {min(unused_options)}. Omit it.", "unknown-option"
        )
    summaries, references = [], references or {}
    for group in show_progress([sources] if together else [[source] for source in sources], "Summarizing"):
        document_id = "all" if together else group[0].id
        reference_texts = [*chain(*references.values())] if together else references.get(document_id)
        available_options = {
            "item": group[0].name,
            "condition": group[0].condition,
            "references": reference_texts or None,
            **options,
        }
        for method in methods:
            accepted_names = COMMON_OPTIONS.union(get_summarizer_options(method))
            method_options = {
                name: value for name, value in available_options.items() if name in accepted_names
            }
            with add_error_location(Location(name=f'document "{document_id}", method {method}')):
                summary = summarize([source.text for source in group], method, **method_options)
            summaries.append(GeneratedSummary(document_id, method, summary))
    return summaries


def summarize_stream(
    sources: Sequence[SourceDocument], graph_size: int, **options: Any
) -> list[GeneratedSummary]:
    """Return one LexRank summary per date, of all the documents up to that date."""
    from yomiato.summaries.summarizers.lexrank import Stream, parse_document_date

    sources_by_date: dict[Any, list[SourceDocument]] = {}
    for source in sources:
        with add_error_location(Location(name=f'document "{source.name}"')):
            sources_by_date.setdefault(parse_document_date(source.date or source.name[:10]), []).append(
                source
            )
    stream, summaries = Stream(graph_size), []
    for date in sorted(sources_by_date):
        label = date.isoformat(" ").removesuffix("+00:00").removesuffix(" 00:00:00")
        stream.add([source.text for source in sources_by_date[date]], date)
        with add_error_location(Location(name=f"date {label}")):
            summaries.append(GeneratedSummary(label, "lexrank", stream.summary(**options)))
    return summaries
