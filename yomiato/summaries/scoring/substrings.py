"""Substring scores: contiguous token sequences that occur in both texts."""

from typing import TYPE_CHECKING

import numpy as np

from yomiato.summaries.scoring.pairs import (
    ScoreArrays,
    TextPairs,
    compile_lazily,
    compute_overlap,
    normalize_kernel,
)
from yomiato.summaries.tokens import TokenCorpus

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A block of this size fits in the CPU cache.
TOKENS_PER_BLOCK = 30_000


def count_ngrams(corpus: TokenCorpus, n: int) -> np.ndarray:
    """Return the number of n-grams in each text of `corpus`."""
    return np.maximum(corpus.lengths - (n - 1), 0)


def _encode_ngrams(
    corpus: TokenCorpus, text_indices: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the texts' concatenated n-gram codes, each text's n-gram count, and an upper bound on the codes."""
    ngram_counts = np.maximum(corpus.lengths[text_indices] - (n - 1), 0)
    starts = (corpus.offsets[text_indices] + ngram_counts - ngram_counts.cumsum()).repeat(ngram_counts)
    starts += np.arange(len(starts))
    codes, code_limit = corpus.ids.take(starts).astype(np.int64), corpus.vocabulary_size
    for offset in range(1, n):
        if code_limit * corpus.vocabulary_size * len(text_indices) >= 2**62:
            # Renumber the codes, so that the sort keys built from them cannot overflow int64.
            codes, code_limit = np.unique(codes, return_inverse=True)[1], len(codes) + 1
        codes = codes * corpus.vocabulary_size + corpus.ids[offset:].take(starts)
        code_limit *= corpus.vocabulary_size
    return codes, ngram_counts, code_limit


def build_ngram_matrix(corpus: TokenCorpus, n: int, *, clipped: bool) -> "csr_array":
    """Return a sparse matrix of n-gram counts with one row per text.

    If `clipped`, the k-th occurrence of an n-gram has a separate column, so that the dot product of two rows is
    the sum of their element-wise minimum counts.
    """
    from scipy.sparse import csr_array

    codes, ngram_counts, _ = _encode_ngrams(corpus, np.arange(len(corpus.lengths)), n)
    columns, row_offsets = np.unique(codes, return_inverse=True)[1], np.append(0, ngram_counts.cumsum())
    shape, totals = (len(ngram_counts), len(codes) + 1), np.bincount(columns)
    counts = csr_array((np.ones(len(codes), dtype=np.int64), columns, row_offsets), shape, copy=True)
    counts.sum_duplicates()
    if not clipped:
        return counts
    first_columns = (totals.cumsum() - totals)[counts.indices] - (counts.data.cumsum() - counts.data)
    columns = first_columns.repeat(counts.data) + np.arange(len(codes))
    return csr_array((np.ones(len(codes), dtype=np.int32), columns, row_offsets), shape)


def count_shared_ngrams(pairs: TextPairs, n: int, *, clipped: bool) -> np.ndarray:
    """Return each pair's n-spectrum kernel or, if `clipped`, its number of one-to-one n-gram matches."""
    cache_key = (count_shared_ngrams, n, clipped)
    if cache_key in pairs.cache:
        return pairs.cache[cache_key]
    if pairs.is_grid:
        matrix = build_ngram_matrix(pairs.corpus, n, clipped=clipped)
        counts = (matrix[pairs.candidates.ravel()] @ matrix[pairs.references.ravel()].T).toarray()
    else:
        indices = np.array([pairs.candidates, pairs.references]).T
        combine = np.minimum if clipped else np.multiply
        step = TOKENS_PER_BLOCK * len(indices) // (pairs.corpus.lengths[indices].sum() + 1) + 1
        blocks = (indices[start : start + step].ravel() for start in range(0, len(indices) or 1, step))
        counts = np.concatenate([_match_ngrams(pairs.corpus, block, n, combine) for block in blocks])
    return pairs.cache.setdefault(cache_key, counts)


def _match_ngrams(corpus: TokenCorpus, text_indices: np.ndarray, n: int, combine: np.ufunc) -> np.ndarray:
    """Sum `combine` of the two counts of every shared n-gram, for each consecutive pair in `text_indices`."""
    codes, ngram_counts, code_limit = _encode_ngrams(corpus, text_indices, n)
    # Sorted by pair, n-gram and side, a shared n-gram is two runs whose keys differ only in the lowest bit.
    pair, side = np.divmod(np.arange(len(text_indices)), 2)
    prefixes = (2 * code_limit * pair + side).repeat(ngram_counts)
    keys = np.concatenate([[-1], 2 * codes + prefixes, [code_limit * len(text_indices)]])
    keys.sort()
    changed_bits = keys[1:] ^ keys[:-1]
    [run_ends] = (changed_bits != 0).nonzero()
    [shared_runs] = (changed_bits.take(run_ends) == 1).nonzero()
    start, middle, end = (run_ends.take(shared_runs + shift) for shift in (-1, 0, 1))
    pair_indices = keys.take(middle) // (2 * code_limit)
    return np.bincount(pair_indices, combine(middle - start, end - middle), len(text_indices) // 2)


@compile_lazily
def _measure_common_substrings(s: np.ndarray, t: np.ndarray) -> tuple[float, float, float]:
    # On each diagonal, the length of the match that ends at the most recently visited cell.
    run_lengths = np.zeros(len(s) + len(t), np.int64)
    max_length, match_count, total_length = 0.0, 0.0, 0.0
    for i in range(len(s)):
        for j in range(len(t)):
            if s[i] == t[j]:
                diagonal = len(s) - i + j
                run_length = run_lengths[diagonal] + 1 if i and j and s[i - 1] == t[j - 1] else 1
                run_lengths[diagonal] = run_length
                max_length = max(max_length, run_length)
                match_count += run_length
                total_length += run_length * (run_length + 1) / 2
    return max_length, match_count, total_length


def compute_substring_statistics(pairs: TextPairs) -> np.ndarray:
    """Return the maximum length, the count and the total length of each pair's matching substrings."""
    return pairs.map_pairs(_measure_common_substrings, result_count=3, symmetric=True)


def score_longest_substring(pairs: TextPairs, *, beta: float = 1) -> ScoreArrays:
    """Score by the length of the longest common substring."""
    return compute_overlap(pairs, compute_substring_statistics(pairs)[0], pairs.corpus.lengths, beta)


def score_all_substrings(pairs: TextPairs, weighted: bool) -> ScoreArrays:
    """Score by the all-substrings kernel. If `weighted`, a match is weighted by its length."""
    return normalize_kernel(pairs, lambda pairs: compute_substring_statistics(pairs)[2 if weighted else 1])


def score_spectrum(pairs: TextPairs, n: int, upto: bool = False, weighted: bool = False) -> ScoreArrays:
    """Score by the n-spectrum kernel, summed over lengths 1 to `n` if `upto`, and by length if `weighted`."""

    def compute_kernel(pairs: TextPairs) -> np.ndarray:
        lengths = range(1 if upto else n, n + 1)
        terms = [(k if weighted else 1) * count_shared_ngrams(pairs, k, clipped=False) for k in lengths]
        return np.sum(terms, axis=0)

    return normalize_kernel(pairs, compute_kernel)
