"""Translation evaluation scores: BLEU, IMPACT, RIBES and LRscore."""

import numpy as np

from yomiato.core.errors import YomiatoError
from yomiato.summaries.scoring.pairs import (
    ScoreArrays,
    TextPairs,
    compile_lazily,
    compute_f_measure,
    divide_or_zero,
)
from yomiato.summaries.scoring.substrings import (
    build_ngram_matrix,
    compute_substring_statistics,
    count_ngrams,
    count_shared_ngrams,
)
from yomiato.summaries.scoring.word_order import compute_alignment_statistics, compute_order_similarity

MAX_IMPACT_CELLS = 25_000_000
MAX_IMPACT_SUBSTRINGS = 2_000_000_000


def _compute_brevity_penalty(candidate_length: np.ndarray, reference_length: np.ndarray) -> np.ndarray:
    penalty = np.exp(np.minimum(1 - divide_or_zero(reference_length, candidate_length), 0))
    return np.where(candidate_length > 0, penalty, 0)


def _count_bleu_matches(pairs: TextPairs, n: int) -> np.ndarray:
    """Count each candidate's n-grams, each clipped to its maximum count in any one reference."""
    if pairs.group_starts is None:
        return count_shared_ngrams(pairs, n, clipped=True)
    from scipy.sparse import csr_array

    ngrams = build_ngram_matrix(pairs.corpus, n, clipped=True)
    pair_count = len(pairs.references)
    membership = csr_array(
        (np.ones(pair_count), pairs.references, np.append(pairs.group_starts, pair_count)),
        shape=(len(pairs.group_starts), ngrams.shape[0]),
    )
    return (ngrams[pairs.candidates[pairs.group_starts]] * (membership @ ngrams)).sign().sum(axis=1)


def score_bleu(pairs: TextPairs, n: int = 4, smooth: bool = False) -> ScoreArrays:
    """Score by sentence-level BLEU over n-grams of orders 1 to `n`.

    If `smooth`, the k-th order with no match counts 1 / 2 ** k matches, and orders longer than the candidate are
    omitted.
    """
    candidate_length, reference_length = pairs.lengths
    candidates = pairs.reduce_references(pairs.candidates, np.maximum)
    # Use the closest reference length. Ties go to the shorter reference.
    scale = reference_length.max(initial=0) + 1
    sort_keys = abs(reference_length - candidate_length) * scale + reference_length
    closest_length = pairs.reduce_references(sort_keys, np.minimum) % scale
    matches = np.array([_count_bleu_matches(pairs, k) for k in range(1, n + 1)])
    totals = np.array([count_ngrams(pairs.corpus, k)[candidates] for k in range(1, n + 1)])
    if smooth:
        precisions = divide_or_zero(
            np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(axis=0)), totals
        )
        order_count = (totals > 0).sum(axis=0).clip(1)
        mean = np.where(totals > 0, precisions, 1).prod(axis=0) ** (1 / order_count)
        mean = np.where(matches[0] > 0, mean, 0)
    else:
        mean = divide_or_zero(matches, totals).prod(axis=0) ** (1 / n)
    return ScoreArrays(_compute_brevity_penalty(pairs.corpus.lengths[candidates], closest_length) * mean)


@compile_lazily
def _sum_impact_chunks(s: np.ndarray, t: np.ndarray, decay: float, weight: float) -> tuple[float]:
    """Return IMPACT's total. Each iteration removes one LCS and adds the weights of its contiguous chunks.

    Of several LCS, it selects the one whose chunks are longest and closest in relative position.
    """
    n, m = len(s), len(t)
    s, t = s.copy(), t.copy()
    chunk_weights = np.empty(min(n, m) + 1)
    for k in range(len(chunk_weights)):
        chunk_weights[k] = k**weight
    # One more matched token outweighs any difference in chunk weights.
    token_bonus = chunk_weights[-1] + 1
    # For s[:i] and t[:j]: the best path value, the best that does not match the last tokens, and the length of the
    # last chunk of the best that does.
    best, best_unmatched = np.zeros(m + 1), np.zeros((n + 1, m + 1))
    chunk_lengths, from_above = np.zeros((n + 1, m + 1), np.int16), np.zeros((n + 1, m + 1), np.int8)
    total, discount = 0.0, 1.0
    while discount > 1e-12:
        for j in range(m + 1):
            best[j] = 0.0
        for i in range(1, n + 1):
            for j in range(1, m + 1):
                from_above[i, j] = best[j] > best[j - 1]
                best[j] = best_unmatched[i, j] = max(best[j], best[j - 1])
                best_matched, k = 0.0, 1
                while k <= min(i, j) and s[i - k] == t[j - k]:
                    proximity = 1 - abs((i - k + 1) / n - (j - k + 1) / m)
                    path_value = best_unmatched[i - k, j - k] + k * token_bonus + chunk_weights[k] * proximity
                    if path_value > best_matched:
                        best_matched, chunk_lengths[i, j] = path_value, k
                    k += 1
                if best_matched > best[j]:
                    best[j] = best_matched
                else:
                    chunk_lengths[i, j] = 0
        if best[m] == 0:
            break
        i, j, can_match = n, m, True
        while i and j:
            k = chunk_lengths[i, j] if can_match else 0
            total += discount * chunk_weights[k]
            for offset in range(1, k + 1):
                s[i - offset], t[j - offset] = -1, -2
            can_match = k == 0
            i, j = (i - from_above[i, j], j - 1 + from_above[i, j]) if can_match else (i - k, j - k)
        discount *= decay
    return (total,)


def score_impact(pairs: TextPairs, *, decay: float = 0.1, weight: float = 1.2) -> ScoreArrays:
    """Score by IMPACT, with the maximum precision and the maximum recall over references."""
    if (cell_count := np.multiply(*pairs.lengths).max(initial=0)) > MAX_IMPACT_CELLS:
        raise YomiatoError(
            f"The token counts of two texts multiply to {cell_count:,}, and the limit for IMPACT is "
            f"{MAX_IMPACT_CELLS:,}. Split the texts.",
            "text-too-long",
        )
    if (substring_count := compute_substring_statistics(pairs)[1].max(initial=0)) > MAX_IMPACT_SUBSTRINGS:
        raise YomiatoError(
            f"Two texts repeat tokens too often for IMPACT: they have {substring_count:,.0f} matching substrings, "
            f"and the limit is {MAX_IMPACT_SUBSTRINGS:,}. Use another score.",
            "text-too-repetitive",
        )
    [totals] = pairs.map_pairs(_sum_impact_chunks, float(decay), float(weight), result_count=1)
    match_length = totals ** (1 / weight)
    precision, recall = (
        pairs.reduce_references(divide_or_zero(match_length, length), np.maximum) for length in pairs.lengths
    )
    return compute_f_measure(precision, recall, divide_or_zero(precision, recall))


def score_ribes(pairs: TextPairs, *, alpha: float = 0.25, beta: float = 0.1) -> ScoreArrays:
    """Score by RIBES. `alpha` is the exponent of precision, and `beta` that of the brevity penalty."""
    aligned_count, ascending_count = compute_alignment_statistics(pairs)[:2]
    candidate_length, reference_length = pairs.lengths
    kendall = np.where(
        (aligned_count == 1) & (reference_length == 1),
        1,
        divide_or_zero(ascending_count, aligned_count * (aligned_count - 1) / 2),
    )
    precision = divide_or_zero(aligned_count, candidate_length)
    value = kendall * precision**alpha * _compute_brevity_penalty(candidate_length, reference_length) ** beta
    return ScoreArrays(pairs.reduce_references(value, np.maximum))


def score_lrscore(pairs: TextPairs, distance: str = "kendall", *, alpha: float = 0.5) -> ScoreArrays:
    """Score by LRscore: `alpha` times the reordering score, plus 1 - `alpha` times BLEU."""
    reordering = compute_order_similarity(pairs, distance)
    if distance == "kendall":
        reordering = 1 - np.sqrt(1 - reordering)
    reordering = pairs.reduce_references(reordering * _compute_brevity_penalty(*pairs.lengths), np.maximum)
    return ScoreArrays(alpha * reordering + (1 - alpha) * score_bleu(pairs).value)
