"""Batches of text pairs. Every score is a function from `TextPairs` to `ScoreArrays`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, wraps
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from yomiato.core.compilation import compile_function
from yomiato.core.errors import YomiatoError
from yomiato.core.progress import show_progress
from yomiato.summaries.tokens import TokenCorpus

MAX_TOKENS = 50_000
"""The maximum text length for scores whose running time is quadratic."""


class ScoreArrays(NamedTuple):
    """The components of a score, for all pairs. A score with no precision and recall has None for them."""

    value: np.ndarray
    precision: np.ndarray | None = None
    recall: np.ndarray | None = None

    def map_arrays(self, transform: Callable[[np.ndarray], np.ndarray]) -> "ScoreArrays":
        """Apply `transform` to each component that is not None."""
        optional_arrays = (None if array is None else transform(array) for array in self[1:])
        return ScoreArrays(transform(self.value), *optional_arrays)


@dataclass(frozen=True, eq=False)
class TextPairs:
    """Pairs of texts, as indices into a corpus.

    `candidates` and `references` are either a column and a row vector (a grid of all combinations) or two parallel
    1-D arrays. In the latter, consecutive pairs may form one candidate's group of references; the groups start at
    `group_starts`. `cache` stores intermediate results that several scores share.
    """

    corpus: TokenCorpus
    candidates: np.ndarray
    references: np.ndarray
    group_starts: np.ndarray | None = None
    cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def is_grid(self) -> bool:
        """Whether every candidate is paired with every reference."""
        return self.candidates.ndim == 2

    @property
    def is_square(self) -> bool:
        """Whether this is a grid with the same texts on both axes."""
        return self.is_grid and np.array_equal(self.candidates.T, self.references)

    @property
    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """The token counts of the candidates and of the references."""
        return self.corpus.lengths[self.candidates], self.corpus.lengths[self.references]

    def get_self_pairs(self) -> "TextPairs":
        """Return every text of the corpus paired with itself."""
        if "self_pairs" not in self.cache:
            indices = np.arange(len(self.corpus.lengths))
            self.cache["self_pairs"] = TextPairs(self.corpus, indices, indices)
        return self.cache["self_pairs"]

    def get_ungrouped_pairs(self) -> "TextPairs":
        """Return the same pairs without reference groups."""
        if self.group_starts is None:
            return self
        return self.cache.setdefault("ungrouped", TextPairs(self.corpus, self.candidates, self.references))

    def reduce_references(self, values: np.ndarray, reducer: np.ufunc = np.add) -> np.ndarray:
        """Reduce `values` over each candidate's references."""
        return values if self.group_starts is None else reducer.reduceat(values, self.group_starts)

    def average_references(self, values: np.ndarray) -> np.ndarray:
        """Average `values` over each candidate's references."""
        if self.group_starts is None:
            return values
        return self.reduce_references(values) / self.reduce_references(np.ones(len(values)))

    def map_pairs(
        self,
        compare: Callable,
        *settings: float,
        result_count: int,
        symmetric: bool = False,
        by_sentence: bool = False,
    ) -> np.ndarray:
        """Call `compare(candidate, reference, *settings)` on each pair, and cache the results.

        The `result_count` values that `compare` returns form the first axis of the result. If `symmetric`, only
        half of a square grid is computed. If `by_sentence`, each text is passed as a list of sentences.
        """
        cache_key = (compare, settings)
        if cache_key in self.cache:
            return self.cache[cache_key]
        if (max_length := self.corpus.lengths.max(initial=0)) > MAX_TOKENS:
            raise YomiatoError(
                f"A text has {max_length:,} tokens, and the limit for this score is {MAX_TOKENS:,}. "
                "Split the text, or use rouge-N, rouge-l, bleu or spectrum-N.",
                "text-too-long",
            )
        texts = self.corpus.sentences if by_sentence else self.corpus.sequences
        candidates, references = np.broadcast_arrays(self.candidates, self.references)
        is_mirrored = symmetric and self.is_square
        mask = candidates <= references if is_mirrored else np.ones(candidates.shape, dtype=bool)
        indices = show_progress(
            zip(candidates[mask], references[mask], strict=True), "Scoring", int(mask.sum())
        )
        flat_results = np.fromiter(
            chain.from_iterable(compare(texts[i], texts[j], *settings) for i, j in indices), float
        )
        results = np.empty((*candidates.shape, result_count))
        results[mask] = flat_results.reshape(-1, result_count)
        if is_mirrored:
            results.swapaxes(0, 1)[mask] = results[mask]
        self.cache[cache_key] = np.moveaxis(results, -1, 0)
        return self.cache[cache_key]


def compile_lazily[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Compile `function` with numba on its first call, so that other scores never import numba."""

    @cache
    def get_compiled() -> Callable[P, T]:
        return compile_function(function)

    @wraps(function)
    def call_compiled(*args: P.args, **kwargs: P.kwargs) -> T:
        return get_compiled()(*args, **kwargs)

    return call_compiled


def divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide element-wise, with 0 where `denominator` is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def compute_f_measure(precision: np.ndarray, recall: np.ndarray, beta: float | np.ndarray) -> ScoreArrays:
    """Return the F-measure, in which recall has `beta` times the weight of precision."""
    f_measure = divide_or_zero((1 + beta**2) * precision * recall, recall + beta**2 * precision)
    return ScoreArrays(f_measure, precision, recall)


def compute_overlap(
    pairs: TextPairs, match_counts: np.ndarray, totals: np.ndarray, beta: float
) -> ScoreArrays:
    """Return F, precision and recall from `match_counts` per pair and `totals` per text.

    Both are summed over each candidate's references.
    """
    match_counts = pairs.reduce_references(match_counts)
    precision = divide_or_zero(match_counts, pairs.reduce_references(totals[pairs.candidates]))
    recall = divide_or_zero(match_counts, pairs.reduce_references(totals[pairs.references]))
    return compute_f_measure(precision, recall, beta)


def normalize_kernel(pairs: TextPairs, kernel: Callable[[TextPairs], np.ndarray]) -> ScoreArrays:
    """Return K(s, t) / sqrt(K(s, s) K(t, t)), averaged over each candidate's references."""
    norms = np.sqrt(kernel(pairs.get_self_pairs()))
    cosines = divide_or_zero(kernel(pairs), norms[pairs.candidates] * norms[pairs.references])
    return ScoreArrays(pairs.average_references(cosines))
