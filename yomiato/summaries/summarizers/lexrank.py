"""Continuous LexRank, for a fixed document and for a stream of dated documents (Suzuki)."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.text import Text
from yomiato.summaries.summarizers.document import Budget, Summary, SummaryDocument
from yomiato.summaries.summarizers.sentences import SourceSentence, extract_sentences, validate_texts
from yomiato.summaries.summarizers.terms import MIN_TERM_COUNT

DAMPING = 0.85
MAX_ITERATIONS = 200
TOLERANCE = 1e-5


class SentenceGraph:
    """A complete graph of sentences, with edges weighted by the cosine of their tf-idf vectors.

    With the vectors as the rows of V, the adjacency matrix is V V' without its diagonal. It is never materialized,
    so time and memory are linear in the number of terms rather than quadratic in the number of sentences.
    """

    def __init__(self, terms: Sequence[Sequence[str]]) -> None:
        vocabulary: dict[str, int] = {}
        columns = np.array(
            [vocabulary.setdefault(term, len(vocabulary)) for term in chain(*terms)], dtype=np.int64
        )
        self.size, column_count = len(terms), max(len(vocabulary), 1)
        rows = np.repeat(np.arange(self.size), list(map(len, terms)))
        cells, term_frequency = np.unique(rows * column_count + columns, return_counts=True)
        rows, columns = np.divmod(cells, column_count)
        sentence_frequency = np.bincount(columns)[columns]
        weights = term_frequency * np.log1p(self.size / sentence_frequency)
        values = weights / np.sqrt(np.bincount(rows, weights**2))[rows]
        is_shared = sentence_frequency > 1
        self.rows, self.columns, self.values = rows[is_shared], columns[is_shared], values[is_shared]

    def multiply_vector(self, vector: np.ndarray) -> np.ndarray:
        """Return the product of the adjacency matrix and `vector`."""
        products = self.values * vector[self.rows]
        off_diagonal_sums = np.bincount(self.columns, products)[self.columns] - products
        return np.bincount(self.rows, self.values * off_diagonal_sums, self.size)

    def compute_centrality(self) -> np.ndarray:
        """Return each sentence's PageRank, divided by the maximum."""
        rank = np.ones(self.size)
        degree = self.multiply_vector(rank)
        scale = DAMPING / np.where(degree > 0, degree, 1)
        for _ in range(MAX_ITERATIONS):
            rank, previous_rank = 1 - DAMPING + self.multiply_vector(scale * rank), rank
            if np.abs(rank - previous_rank).max() < TOLERANCE:
                break
        # Rounding makes equal sentences tie on every machine, regardless of the order of summation.
        return (rank / rank.max()).round(9)


def summarize_lexrank(document: SummaryDocument, *, mmr: float = 0) -> Summary:
    """Select sentences greedily by centrality minus `mmr` times the maximum cosine with a selected sentence."""
    if not 0 <= mmr < np.inf:
        message = f"`mmr` must be 0 or a finite positive weight such as 0.5, got {mmr}."
        raise YomiatoError(message, "invalid-option")
    document.require_capacity()
    graph = SentenceGraph(document.terms)
    centrality = graph.compute_centrality()
    first_indices = {
        sentence.string: index for index, sentence in reversed(list(enumerate(document.sentences)))
    }
    is_candidate, max_similarity = np.zeros(graph.size, dtype=bool), np.zeros(graph.size)
    is_candidate[list(first_indices.values())] = True
    is_fragment = np.array(list(map(len, document.terms))) < MIN_TERM_COUNT
    selected: list[int] = []
    remaining_capacity = document.capacity
    while is_candidate.any():
        best_index = int(np.where(is_candidate, centrality - mmr * max_similarity, -np.inf).argmax())
        if document.costs[best_index] > remaining_capacity:
            is_candidate &= document.costs <= remaining_capacity
            if selected:
                # A fragment may be selected for its rank, but not merely because nothing else fits.
                is_candidate &= ~is_fragment
            continue
        selected.append(best_index)
        is_candidate[best_index] = False
        remaining_capacity -= document.costs[best_index]
        if mmr:
            max_similarity = np.maximum(
                max_similarity, graph.multiply_vector(np.arange(graph.size) == best_index)
            )
    return document.build_summary(selected)


class Stream:
    """A LexRank summarizer for dated documents, with bounded memory.

    Parameters
    ----------
    graph_size : int
        The maximum number of stored sentences, at least 2. New sentences replace the lowest-ranked ones.

    Attributes
    ----------
    dates : list of datetime.datetime
        The date of each call of `add`. The text index in `Summary.spans` is an index into this list.

    Examples
    --------
    >>> stream = Stream(graph_size=500)
    >>> stream.add("Oil leaked.", "2024-09-30")
    >>> stream.add("Oil spread.", "2024-10-01")
    >>> str(stream.summary(max_words=9))
    'Oil leaked. Oil spread.'
    """

    def __init__(self, graph_size: int = 500) -> None:
        if graph_size < 2:
            raise YomiatoError(
                f"`graph_size` must be at least 2 sentences, got {graph_size}.", "invalid-option"
            )
        self.graph_size = graph_size
        self.sentences: list[SourceSentence] = []
        self.dates: list[datetime.datetime] = []

    def add(self, text: str | Text | Iterable[str | Text], date: str | datetime.date) -> None:
        """Add the documents of one date.

        Parameters
        ----------
        text : str, Text or iterable of them
            One or more documents.
        date : str or datetime.date
            A date with the year first, optionally with a time. The default time zone is UTC.

        Raises
        ------
        YomiatoError
            If `date` is invalid, or earlier than the previous date.
        """
        timestamp = parse_document_date(date)
        if self.dates and timestamp < self.dates[-1]:
            message = f"The date {date} is before {self.dates[-1]}. Add the documents in order of date."
            raise YomiatoError(message, "date-out-of-order")
        new_sentences = [
            *chain(*(extract_sentences(document, len(self.dates)) for document in validate_texts(text)))
        ]
        self.dates.append(timestamp)
        # A long document is added in batches, or it would evict all earlier sentences.
        batch_size = self.graph_size // 2
        for start in range(0, len(new_sentences), batch_size):
            batch = new_sentences[start : start + batch_size]
            self._prune_sentences(self.graph_size - len(batch))
            self.sentences += batch

    def _prune_sentences(self, max_count: int) -> None:
        if len(self.sentences) > max_count:
            terms = SummaryDocument.from_sentences(self.sentences, Budget(1, "words")).terms
            order = np.argsort(-SentenceGraph(terms).compute_centrality(), kind="stable")
            self.sentences = [self.sentences[index] for index in sorted(order[:max_count])]

    def summary(
        self, *, max_chars: int | None = None, max_words: int | None = None, mmr: float = 0
    ) -> Summary:
        """Summarize the stored sentences.

        Parameters
        ----------
        max_chars, max_words : int, optional
            The budget. Give exactly one of the two.
        mmr : float
            The weight of the penalty for similarity to a selected sentence.

        Returns
        -------
        Summary
            The summary, in order of date.

        Raises
        ------
        YomiatoError
            If the stream is empty, the budget or `mmr` is invalid, or no sentence fits the budget.
        """
        budget = Budget.from_limits(max_chars, max_words)
        return summarize_lexrank(SummaryDocument.from_sentences(self.sentences, budget), mmr=mmr)


def parse_document_date(date: str | datetime.date) -> datetime.datetime:
    """Parse a date with the year first, and an optional time. The default time zone is UTC."""
    iso_string = re.sub(
        r"^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T]+(\d\d?)(?=:))?",
        lambda match: f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}" + (f" {match[4]:0>2}" if match[4] else ""),
        unicodedata.normalize("NFKC", str(date)).strip(),
    )
    try:
        timestamp = datetime.datetime.fromisoformat(iso_string)
    except ValueError:
        message = f'"{date}" is not a date with the year first. Write it as 2024-03-09.'
        raise YomiatoError(message, "invalid-date") from None
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=datetime.UTC)
