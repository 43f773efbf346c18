"""Summary evaluation scores: ROUGE and ESK. ROUGE-L is `subsequences.score_lcs`."""

from collections import Counter
from statistics import fmean

import numpy as np

from yomiato.summaries.scoring.pairs import (
    MAX_TOKENS,
    ScoreArrays,
    TextPairs,
    compile_lazily,
    compute_f_measure,
    compute_overlap,
    divide_or_zero,
)
from yomiato.summaries.scoring.subsequences import count_common_pmers
from yomiato.summaries.scoring.substrings import count_ngrams, count_shared_ngrams


def score_rouge_n(pairs: TextPairs, n: int, *, beta: float = 1) -> ScoreArrays:
    """Score by ROUGE-N: clipped n-gram matches."""
    match_counts = count_shared_ngrams(pairs, n, clipped=True)
    return compute_overlap(pairs, match_counts, count_ngrams(pairs.corpus, n), beta)


@compile_lazily
def _mark_lcs(s: np.ndarray, t: np.ndarray, is_matched: np.ndarray) -> None:
    """Set `is_matched` for the tokens of `t` in one LCS, breaking ties as Lin's Perl script does."""
    lengths = np.zeros(len(t) + 1, np.int64)
    # One bit per cell: whether backtracking skips the token of t rather than that of s.
    skip_t = np.zeros((len(s), len(t) // 8 + 1), np.uint8)
    for i in range(len(s)):
        diagonal = 0
        for j in range(len(t)):
            above = lengths[j + 1]
            skip_t[i, j >> 3] |= (lengths[j] >= above) << (j & 7)
            lengths[j + 1] = diagonal + 1 if s[i] == t[j] else max(above, lengths[j])
            diagonal = above
    i, j = len(s) - 1, len(t) - 1
    while i >= 0 and j >= 0:
        if s[i] == t[j]:
            is_matched[j] = True
            i, j = i - 1, j - 1
        elif skip_t[i, j >> 3] >> (j & 7) & 1:
            j -= 1
        else:
            i -= 1


def _count_union_lcs(candidate: list[np.ndarray], reference: list[np.ndarray]) -> tuple[int]:
    matched_tokens: Counter[int] = Counter()
    for reference_sentence in reference:
        is_matched = np.zeros(len(reference_sentence), dtype=bool)
        for candidate_sentence in candidate:
            _mark_lcs(candidate_sentence, reference_sentence, is_matched)
        matched_tokens.update(reference_sentence[is_matched].tolist())
    candidate_tokens = Counter(token for sentence in candidate for token in sentence.tolist())
    return ((matched_tokens & candidate_tokens).total(),)


def score_rouge_lsum(pairs: TextPairs, *, beta: float = 1) -> ScoreArrays:
    """Score by ROUGE-Lsum: the union of each reference sentence's LCS with every candidate sentence."""
    [match_counts] = pairs.map_pairs(_count_union_lcs, result_count=1, by_sentence=True)
    return compute_overlap(pairs, match_counts, pairs.corpus.lengths, beta)


@compile_lazily
def _compute_weighted_lcs(s: np.ndarray, t: np.ndarray, weight: float) -> tuple[float, float]:
    """Return Lin's weighted LCS as published, and as his Perl script computes it.

    A run of k consecutive matches counts k ** weight. In the script, a run need be consecutive only in `t`.
    """
    run_weights = np.empty(min(len(s), len(t)) + 1)
    for k in range(len(run_weights)):
        run_weights[k] = k**weight
    # For each prefix of t: the two totals, and the lengths of the runs that end there.
    totals, perl_totals = np.zeros(len(t) + 1), np.zeros(len(t) + 1)
    runs, perl_runs = np.zeros(len(t) + 1, np.int64), np.zeros(len(t) + 1, np.int64)
    for token in s:
        total, run, perl_total, perl_run = 0.0, 0, 0.0, 0
        for j in range(1, len(t) + 1):
            above = totals[j], runs[j], perl_totals[j], perl_runs[j]
            if token == t[j - 1]:
                totals[j], runs[j] = total + run_weights[run + 1] - run_weights[run], run + 1
                perl_totals[j] = perl_total + run_weights[perl_run + 1] - run_weights[perl_run]
                perl_runs[j] = perl_run + 1
            else:
                runs[j] = 0
                if totals[j - 1] >= totals[j]:
                    totals[j], perl_totals[j], perl_runs[j] = totals[j - 1], perl_totals[j - 1], 0
            total, run, perl_total, perl_run = above
    return totals[-1], perl_totals[-1]


def score_rouge_w(
    pairs: TextPairs, perl: bool = False, *, weight: float = 1.2, beta: float = 1
) -> ScoreArrays:
    """Score by ROUGE-W, as published or, if `perl`, as Lin's script computes it."""
    published_lcs, perl_lcs = pairs.map_pairs(_compute_weighted_lcs, float(weight), result_count=2)
    weighted_lcs = pairs.reduce_references(perl_lcs if perl else published_lcs)
    candidate_size, reference_size = (length ** float(weight) for length in pairs.lengths)
    if perl:
        # The script applies the weight to the reference length twice.
        reference_size = reference_size**weight
    precision, recall = (
        divide_or_zero(weighted_lcs, pairs.reduce_references(size)) ** (1 / weight)
        for size in (candidate_size, reference_size)
    )
    return compute_f_measure(precision, recall, beta)


@compile_lazily
def _count_shared_skip_bigrams(s: np.ndarray, t: np.ndarray, max_gap: int) -> tuple[int, int, int]:
    """Count clipped matches of skip-bigrams, of unigrams, and of unigrams without each text's last token."""
    # A shared token is coded by its first index in s. All unshared tokens have the same code.
    unshared_code = len(s)
    codes = np.full((2, max(len(s), len(t))), unshared_code, np.int64)
    for i in range(len(s)):
        for j in range(len(t)):
            if s[i] == t[j]:
                codes[0, i] = codes[1, j] = min(i, codes[1, j])
    counts = np.zeros((2, unshared_code + 1), np.int64)
    bigrams = unigrams = nonfinal_unigrams = 0
    for first in range(len(s)):
        if codes[0, first] != first:
            continue
        s_count = t_count = 0
        for side in range(2):
            window_count = occurrence_count = 0
            for i in range(len(t) if side else len(s)):
                counts[side, codes[side, i]] += window_count
                occurrence_count += codes[side, i] == first
                leaves_window = i > max_gap and codes[side, i - max_gap - 1] == first
                window_count += int(codes[side, i] == first) - int(leaves_window)
            s_count, t_count = t_count, occurrence_count
        for second in range(unshared_code):
            bigrams += min(counts[0, second], counts[1, second])
            counts[0, second] = counts[1, second] = 0
        unigrams += min(s_count, t_count)
        nonfinal_unigrams += min(s_count - (s[-1] == s[first]), t_count - (t[-1] == s[first]))
    return bigrams, unigrams, nonfinal_unigrams


def score_rouge_s(
    pairs: TextPairs,
    max_gap: int = MAX_TOKENS,
    unigrams: bool = False,
    perl: bool = False,
    *,
    beta: float = 1,
) -> ScoreArrays:
    """Score by ROUGE-S: ordered token pairs with at most `max_gap` tokens between them.

    `unigrams` gives ROUGE-SU. With `perl`, the last unigram of each text is ignored, as in Lin's script.
    """
    match_counts, unigram_counts, nonfinal_counts = pairs.map_pairs(
        _count_shared_skip_bigrams, max_gap, result_count=3, symmetric=True
    )
    lengths = pairs.corpus.lengths
    window = np.minimum(max_gap + 1, lengths)
    totals = window * lengths - window * (window + 1) // 2
    if unigrams:
        match_counts = match_counts + (nonfinal_counts if perl else unigram_counts)
        totals = totals + ((lengths - 1).clip(0) if perl else lengths)
    return compute_overlap(pairs, match_counts, totals, beta)


def score_esk(pairs: TextPairs, p: int = 2, *, decay: float = 0.5, beta: float = 1) -> ScoreArrays:
    """Score by ESK: each sentence's maximum similarity to a sentence of the other text.

    The similarity is the normalized gap-weighted kernel over subsequences of 1 to `p` tokens.
    """

    def compute_kernel(s: np.ndarray, t: np.ndarray) -> float:
        return sum(count_common_pmers(s, t, p, float(decay)).tolist())

    norms = {id(s): compute_kernel(s, s) ** 0.5 for text in pairs.corpus.sentences for s in text}

    def compare_sentences(candidate: list[np.ndarray], reference: list[np.ndarray]) -> tuple[float, float]:
        if not candidate or not reference:
            return 0, 0
        similarities = [
            [compute_kernel(s, t) / (norms[id(s)] * norms[id(t)]) for t in reference] for s in candidate
        ]
        return fmean(map(max, similarities)), fmean(map(max, zip(*similarities, strict=True)))

    precision, recall = pairs.map_pairs(compare_sentences, result_count=2, by_sentence=True)
    return compute_f_measure(precision, recall, beta).map_arrays(pairs.average_references)
