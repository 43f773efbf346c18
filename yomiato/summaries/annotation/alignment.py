"""Align each sentence of a summary with the source sentences and words that it derives from."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from yomiato.stimuli.text import Span, Text, group_spans_by_sentence
from yomiato.summaries.tokens import ensure_segmented, normalize_token

# A source sentence is aligned if the words that it supplies reach either fraction of a sentence's weight.
MIN_SUMMARY_FRACTION = 0.1
MIN_SOURCE_FRACTION = 0.5
FUNCTION_WORD_TAGS = ("助詞", "助動詞", "動詞-非自立可能")


@dataclass(frozen=True)
class SentenceLink:
    """The alignment of one summary sentence.

    Attributes
    ----------
    sources : tuple of int
        Zero-based indices of the aligned source sentences.
    source_words : tuple of Span
        The shared content words, as spans of the source.
    words : tuple of Span
        The shared content words, as spans of the summary.
    """

    sources: tuple[int, ...]
    source_words: tuple[Span, ...]
    words: tuple[Span, ...]


@dataclass(frozen=True)
class SummaryAlignment:
    """The alignment of a summary with its source.

    Attributes
    ----------
    summary : Text
        The segmented summary.
    links : tuple of SentenceLink
        One link per summary sentence.
    """

    summary: Text
    links: tuple[SentenceLink, ...]

    @property
    def sources(self) -> set[int]:
        """The indices of all aligned source sentences."""
        return {source for link in self.links for source in link.sources}

    @property
    def source_words(self) -> set[Span]:
        """The spans of all aligned source words."""
        return {span for link in self.links for span in link.source_words}

    def compute_precision(self, reference: "SummaryAlignment") -> float:
        """Return the fraction of sentences that derive from a source sentence which `reference` also uses."""
        reference_sources = reference.sources
        match_count = sum(not reference_sources.isdisjoint(link.sources) for link in self.links)
        return _divide_or_nan(match_count, len(self.links))

    def compute_recall(self, reference: "SummaryAlignment") -> float:
        """Return the fraction of the source sentences of `reference` that this summary uses."""
        return _divide_or_nan(len(self.sources & reference.sources), len(reference.sources))


class SourceAligner:
    """A source document, indexed for alignment with any number of summaries."""

    def __init__(self, text: str | Text) -> None:
        self.text = ensure_segmented(text)
        self.sentences = _extract_content_words(self.text)
        self.words = {span: lemma for sentence in self.sentences for span, lemma in sentence.items()}
        self._sentence_lemmas = [set(sentence.values()) for sentence in self.sentences]
        self._sentence_counts = Counter(lemma for lemmas in self._sentence_lemmas for lemma in lemmas)
        self._sentence_weights = list(map(self.sum_weights, self._sentence_lemmas))

    def sum_weights(self, lemmas: Iterable[str]) -> float:
        """Sum the inverse sentence frequencies of `lemmas`."""
        return math.fsum(
            math.log(1 + len(self.sentences) / self._sentence_counts.get(lemma, 1)) for lemma in lemmas
        )

    def align_sentences(self, summary: str | Text) -> SummaryAlignment:
        """Align each sentence of `summary` with this source."""
        summary = ensure_segmented(summary)
        return SummaryAlignment(summary, tuple(map(self._align_sentence, _extract_content_words(summary))))

    def _align_sentence(self, sentence: dict[Span, str]) -> SentenceLink:
        """Greedily add the source sentence that matches the most unmatched weight, while any is eligible."""
        lemmas = set(sentence.values())
        unmatched, min_gain = set(lemmas), MIN_SUMMARY_FRACTION * self.sum_weights(lemmas)
        matches: dict[int, set[str]] = {}
        while True:
            # Ties go to the lighter source sentence, then to the earlier one.
            candidates = [
                (gain, -weight, -index)
                for index, weight in enumerate(self._sentence_weights)
                if len(shared := self._sentence_lemmas[index] & unmatched) >= min(2, len(lemmas))
                and (gain := self.sum_weights(shared)) >= min(min_gain, MIN_SOURCE_FRACTION * weight)
                and gain > 0
            ]
            if not candidates:
                break
            best_index = -max(candidates)[2]
            matches[best_index] = self._sentence_lemmas[best_index] & unmatched
            unmatched -= matches[best_index]
        sources = tuple(sorted(matches))
        return SentenceLink(
            sources,
            tuple(span for i in sources for span, lemma in self.sentences[i].items() if lemma in matches[i]),
            tuple(span for span, lemma in sentence.items() if lemma not in unmatched),
        )


def align_summary(source: str | Text, summary: str | Text) -> SummaryAlignment:
    """Align the sentences of a summary with those of its source, by shared content words.

    Parameters
    ----------
    source : str or Text
        The document that was summarized.
    summary : str or Text
        The summary.

    Returns
    -------
    SummaryAlignment
        For each summary sentence, the source sentences and words that it derives from.

    Examples
    --------
    >>> align_summary("The ship left. Nobody waved.", "Nobody waved.").sources
    {1}
    """
    return SourceAligner(source).align_sentences(summary)


def _extract_content_words(text: Text) -> list[dict[Span, str]]:
    """Return each sentence's content words, as a mapping from span to normalized lemma."""
    return [
        {
            span: lemma
            for span in spans
            if not span.pos.startswith(FUNCTION_WORD_TAGS)
            and (lemma := normalize_token(span.lemma or text.string[span.start : span.end]))
        }
        for spans in group_spans_by_sentence(text, "suw")
    ]


def _divide_or_nan(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else math.nan
