"""Render an HTML page with each source sentence beside the aligned reference and system sentences."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import pairwise

from jinja2 import Environment

from yomiato.stimuli.text import Span, Text
from yomiato.summaries.annotation.alignment import SummaryAlignment
from yomiato.summaries.annotation.error_analysis import SummaryComparison

type MarkedSentence = list[tuple[str, bool]]
"""Consecutive substrings of a sentence, each with whether it is an aligned word."""

# Keyed by whether the reference and the system use the source sentence.
ROW_CATEGORIES = {(True, True): "kept", (True, False): "missed", (False, True): "extra", (False, False): ""}


def render_alignment_page(comparisons: Iterable[SummaryComparison]) -> str:
    """Return an HTML page with one table per comparison."""
    template = files(__package__).joinpath("alignment.html.jinja").read_text(encoding="utf-8")
    sections = [{**comparison.to_row(), "rows": list(_iter_rows(comparison))} for comparison in comparisons]
    return Environment(autoescape=True, trim_blocks=True).from_string(template).render(sections=sections)


def _iter_rows(comparison: SummaryComparison) -> Iterator[tuple]:
    text, alignments = comparison.source.text, (comparison.reference, comparison.summary)
    reference_words = comparison.reference.source_words
    for index, sentence in enumerate(text.layer("sentence")):
        reference, summary = (_find_aligned_sentences(alignment, index) for alignment in alignments)
        words = reference_words.intersection(comparison.source.sentences[index])
        category = ROW_CATEGORIES[bool(reference), bool(summary)]
        yield index + 1, category, _mark_words(text, sentence, words), reference, summary
    if any(unaligned := [_find_aligned_sentences(alignment, None) for alignment in alignments]):
        yield "", "unaligned", [], *unaligned


def _find_aligned_sentences(
    alignment: SummaryAlignment, source_index: int | None
) -> list[tuple[int, MarkedSentence]]:
    """Return the numbered summary sentences aligned with `source_index`, or the unaligned ones for None."""
    sentences = alignment.summary.layer("sentence")
    return [
        (index + 1, _mark_words(alignment.summary, sentences[index], link.words))
        for index, link in enumerate(alignment.links)
        if source_index in (link.sources or [None])
    ]


def _mark_words(text: Text, sentence: Span, words: Iterable[Span]) -> MarkedSentence:
    offsets = [sentence.start, *(offset for word in sorted(words) for offset in word[:2]), sentence.end]
    return [(text.string[start:end], index % 2 == 1) for index, (start, end) in enumerate(pairwise(offsets))]
