"""Subsequence scores: tokens that occur in both texts in the same order, with gaps allowed."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from yomiato.summaries.scoring.pairs import (
    ScoreArrays,
    TextPairs,
    compile_lazily,
    compute_f_measure,
    compute_overlap,
    divide_or_zero,
    normalize_kernel,
)


def _compute_lcs_lengths(pairs: TextPairs) -> np.ndarray:
    strings = pairs.corpus.strings
    candidates = [strings[i] for i in pairs.candidates.ravel()]
    # If both arguments are the same list object, rapidfuzz computes only half of the matrix.
    references = candidates if pairs.is_square else [strings[j] for j in pairs.references.ravel()]
    compare = process.cdist if pairs.is_grid else process.cpdist
    return compare(candidates, references, scorer=LCSseq.similarity, dtype=np.int32)


def score_lcs(pairs: TextPairs, *, beta: float = 1) -> ScoreArrays:
    """Score by the length of the longest common subsequence (LCS). This is also ROUGE-L."""
    return compute_overlap(pairs, _compute_lcs_lengths(pairs), pairs.corpus.lengths, beta)


@compile_lazily
def _find_min_gap_lcs(s: np.ndarray, t: np.ndarray) -> tuple[int, int]:
    """Return the LCS length, and the minimum number of tokens of `t` that any LCS skips."""
    # For each prefix of t, length * scale + start. The maximum is the longest subsequence with the latest start.
    scale = len(t) + 1
    cells = np.zeros(scale, np.int64)
    max_length = min_gap = 0
    for token in s:
        diagonal = 0
        for j in range(len(t)):
            above = cells[j + 1]
            cells[j + 1] = max(above, cells[j])
            if token == t[j]:
                extended = scale + (diagonal if diagonal else j)
                cells[j + 1] = max(cells[j + 1], extended)
                length, start = divmod(extended, scale)
                gap = j + 1 - start - length
                if length > max_length or (length == max_length and gap < min_gap):
                    max_length, min_gap = length, gap
            diagonal = above
    return max_length, min_gap


def _measure_lcs_gaps(s: np.ndarray, t: np.ndarray) -> tuple[int, ...]:
    return *_find_min_gap_lcs(t, s), _find_min_gap_lcs(s, t)[1]


def score_gap_lcs(pairs: TextPairs, *, decay: float = 0.99, beta: float = 1) -> ScoreArrays:
    """Score by the LCS length, multiplied by `decay` for each skipped token."""
    lcs_length, *gaps = pairs.map_pairs(_measure_lcs_gaps, result_count=3)
    precision, recall = (
        divide_or_zero(pairs.reduce_references(lcs_length * decay**gap), pairs.reduce_references(text_length))
        for gap, text_length in zip(gaps, pairs.lengths, strict=True)
    )
    return compute_f_measure(precision, recall, beta)


@compile_lazily
def count_common_pmers(s: np.ndarray, t: np.ndarray, max_length: int, decay: float) -> np.ndarray:
    """Count matching p-mers for p from 1 to `max_length`, each weighted by `decay` per skipped token."""
    totals = np.zeros(max_length)
    # prefixes[p, j] is the weight of the matching p-mers that a match of the current token with t[j] would extend.
    prefixes = np.zeros((max_length, len(t) + 1))
    for j in range(len(t)):
        prefixes[0, j] = 1.0
    matches = np.empty(len(t), np.int64)
    pending_decay = 1.0
    for token in s:
        match_count = 0
        for j in range(len(t)):
            matches[match_count] = j
            match_count += token == t[j]
        if not match_count:
            # Defer the decay for unmatched tokens until the next matched token.
            pending_decay *= decay
            continue
        for p in range(max_length - 1, -1, -1):
            factor = pending_decay if p else 1.0
            for k in range(match_count):
                totals[p] += factor * prefixes[p, matches[k]]
            if p + 1 == max_length:
                continue
            shorter, longer = prefixes[p], prefixes[p + 1]
            if decay != 1:
                for j in range(len(t)):
                    longer[j] *= pending_decay * decay
            running_sum = 0.0
            for k in range(match_count):
                running_sum += factor * shorter[matches[k]]
                segment = longer[matches[k] + 1 : (matches[k + 1] if k + 1 < match_count else len(t)) + 1]
                if decay == 1:
                    for j in range(len(segment)):
                        segment[j] += running_sum
                else:
                    for j in range(len(segment)):
                        segment[j] += running_sum
                        running_sum *= decay
        pending_decay = 1.0
    return totals


def score_gap_pmer(pairs: TextPairs, p: int, upto: bool = False, *, decay: float = 0.5) -> ScoreArrays:
    """Score by the gap-weighted p-mer kernel, summed over lengths 1 to `p` if `upto`.

    An occurrence is weighted by `decay` to the power of the length that it spans, matched tokens included.
    """
    weights = decay ** (2.0 * np.arange(p)) if upto else np.arange(p) == p - 1

    def compute_kernel(pairs: TextPairs) -> np.ndarray:
        # Reuse counts that are cached for a greater p, since they include the shorter lengths.
        max_length = pairs.cache[score_gap_pmer, decay] = max(p, pairs.cache.get((score_gap_pmer, decay), 0))
        counts = pairs.map_pairs(
            count_common_pmers, max_length, float(decay), result_count=max_length, symmetric=True
        )
        return np.tensordot(weights, counts[:p], 1)

    return normalize_kernel(pairs, compute_kernel)


def score_pmer(pairs: TextPairs, p: int, upto: bool = False) -> ScoreArrays:
    """Score by the unweighted p-mer kernel, summed over lengths 1 to `p` if `upto`."""
    return score_gap_pmer(pairs, p, upto, decay=1)


@compile_lazily
def _compute_log_subsequence_count(s: np.ndarray, t: np.ndarray) -> tuple[float]:
    """Return the log of the number of matching subsequences. The number overflows at about 1,000 tokens."""
    log_counts = np.full(len(t) + 1, -np.inf)
    for token in s:
        log_new_count = diagonal = -np.inf
        for j in range(len(t)):
            if token == t[j]:
                log_new_count = np.logaddexp(log_new_count, np.logaddexp(diagonal, 0.0))
            diagonal = log_counts[j + 1]
            if log_new_count > -np.inf:
                log_counts[j + 1] = np.logaddexp(diagonal, log_new_count)
    return (log_counts[-1],)


def score_all_subsequences(pairs: TextPairs) -> ScoreArrays:
    """Score by the all-subsequences kernel, without the empty subsequence."""
    [log_kernel] = pairs.map_pairs(_compute_log_subsequence_count, result_count=1, symmetric=True)
    log_self = pairs.get_self_pairs().map_pairs(_compute_log_subsequence_count, result_count=1)[0].clip(0)
    log_norm = (log_self[pairs.candidates] + log_self[pairs.references]) / 2
    return ScoreArrays(pairs.average_references(np.exp(log_kernel - log_norm)))
