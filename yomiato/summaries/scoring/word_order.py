"""Order scores: rank distances between the positions of the tokens that two texts share."""

from collections.abc import Hashable, Sequence

import numpy as np

from yomiato.core.errors import YomiatoError
from yomiato.summaries.scoring.pairs import ScoreArrays, TextPairs, compile_lazily, divide_or_zero
from yomiato.summaries.scoring.substrings import score_spectrum

DISTANCE_NORMALIZERS = {
    "footrule": lambda m: m * m // 2,
    "spearman": lambda m: (m**3 - m) / 3,
    "hamming": lambda m: m,
    "kendall": lambda m: m * (m - 1) / 2,
    "cayley": lambda m: m - 1,
    "ulam": lambda m: m,
}
"""The divisor of each distance between rankings of m elements, in the order of `_compute_distances`."""


@compile_lazily
def align_tokens(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Return the position in `t` of each token of `s`, or -1, by the alignment of RIBES.

    A token is aligned by its shortest context that occurs exactly once in each text, preferring the left context.
    """
    # t and s, with a separator before, between and after them.
    joined = np.full(len(t) + len(s) + 3, -1, np.int32)
    for j in range(len(t)):
        joined[1 + j] = t[j]
    for i in range(len(s)):
        joined[len(t) + 2 + i] = s[i]
    # A chained hash table of the positions of each token.
    heads, previous = np.zeros(len(joined), np.int64), np.zeros(len(joined), np.int64)
    for j in range(len(joined)):
        previous[j], heads[joined[j] % len(joined)] = heads[joined[j] % len(joined)], j
    positions, context_lengths = np.full(len(s), -1, np.int64), np.full(len(s), len(joined), np.int64)
    # On each diagonal, the length of the match that ends at the most recently visited cell.
    run_lengths = np.zeros(len(joined) + len(s), np.int64)
    for step in (1, -1):
        for k in range(len(s)):
            i = k if step == 1 else len(s) - 1 - k
            joined_index = len(t) + 2 + i
            longest = second_longest = position = 0
            j = heads[s[i] % len(joined)]
            while j:
                if joined[j] == s[i] and j != joined_index:
                    diagonal = len(s) - i + j
                    extends_run = k > 0 and joined[j - step] == joined[joined_index - step]
                    run_length = run_lengths[diagonal] + 1 if extends_run else 1
                    run_lengths[diagonal] = run_length
                    second_longest = max(second_longest, min(run_length, longest))
                    if run_length > longest:
                        longest, position = run_length, j - 1
                j = previous[j]
            # A context of second_longest + 1 tokens has exactly one other occurrence.
            if second_longest < longest and position < len(t) and second_longest < context_lengths[i]:
                positions[i], context_lengths[i] = position, second_longest
    return positions


@compile_lazily
def _compute_distances(positions: np.ndarray) -> tuple[int, ...]:
    """Measure how far the non-negative `positions` are from ascending order.

    Return their count, their number of ascending pairs, the count m of distinct positions, and the six distances
    over the first occurrences of those m.
    """
    distinct, ranks = np.empty(len(positions), np.int64), np.zeros(len(positions), np.int64)
    aligned_count = ascending_count = m = 0
    for i in range(len(positions)):
        if positions[i] >= 0:
            duplicate_count = 0
            for j in range(i):
                ascending_count += (positions[j] >= 0) & (positions[j] < positions[i])
                duplicate_count += positions[j] == positions[i]
            distinct[m] = positions[i]
            aligned_count, m = aligned_count + 1, m + (duplicate_count == 0)
    footrule = spearman = hamming = kendall = cayley = longest = 0
    tails = np.empty(m, np.int64)
    for i in range(m):
        for j in range(m):
            ranks[i] += distinct[j] < distinct[i]
            kendall += (j > i) & (distinct[j] < distinct[i])
        shift = abs(ranks[i] - i)
        footrule, spearman, hamming = footrule + shift, spearman + shift**2, hamming + (shift > 0)
        # tails[k] is the smallest rank that ends an increasing subsequence of length k + 1.
        k = longest
        while k and tails[k - 1] > ranks[i]:
            k -= 1
        tails[k], longest = ranks[i], max(longest, k + 1)
    for i in range(m):
        while ranks[i] != i:
            target = ranks[i]
            ranks[i], ranks[target] = ranks[target], target
            cayley += 1
    return aligned_count, ascending_count, m, footrule, spearman, hamming, kendall, cayley, m - longest


def rank_distance(first: Sequence[Hashable], second: Sequence[Hashable], name: str) -> int:
    """Compute the distance between two orderings of the same elements.

    Parameters
    ----------
    first, second : sequence
        The same distinct elements, each listed from first to last.
    name : {"footrule", "spearman", "hamming", "kendall", "cayley", "ulam"}
        The distance.

    Returns
    -------
    int
        The unnormalized distance.

    Raises
    ------
    YomiatoError
        If `name` is unknown, or the sequences are not permutations of the same distinct elements.

    Examples
    --------
    >>> rank_distance([1, 4, 3, 2], [1, 2, 3, 4], "kendall")
    3
    """
    if name not in DISTANCE_NORMALIZERS:
        message = f'Unknown distance "{name}". Use one of: {", ".join(DISTANCE_NORMALIZERS)}.'
        raise YomiatoError(message, "unknown-distance")
    position_by_element = {element: position for position, element in enumerate(second)}
    if not len(first) == len(second) == len(position_by_element) or set(first) != set(second):
        raise YomiatoError(
            "`first` and `second` must contain the same elements, once each.", "not-permutations"
        )
    positions = np.array([position_by_element[element] for element in first], dtype=np.int64)
    return int(_compute_distances(positions)[3 + list(DISTANCE_NORMALIZERS).index(name)])


def _measure_alignment(s: np.ndarray, t: np.ndarray) -> tuple[int, ...]:
    return _compute_distances(align_tokens(s, t))


def compute_alignment_statistics(pairs: TextPairs) -> np.ndarray:
    """Align each pair, and return the results of `_compute_distances` on the first axis."""
    return pairs.map_pairs(_measure_alignment, result_count=3 + len(DISTANCE_NORMALIZERS))


def compute_order_similarity(pairs: TextPairs, distance: str) -> np.ndarray:
    """Return 1 minus the normalized `distance` of each pair, or 0 if no token is aligned."""
    _, _, m, *distances = compute_alignment_statistics(pairs)
    index = list(DISTANCE_NORMALIZERS).index(distance)
    return np.where(m > 0, 1 - divide_or_zero(distances[index], DISTANCE_NORMALIZERS[distance](m)), 0)


def score_order(pairs: TextPairs, distance: str) -> ScoreArrays:
    """Score by the order similarity of the aligned tokens."""
    return ScoreArrays(pairs.average_references(compute_order_similarity(pairs, distance)))


def score_spectrum_order(pairs: TextPairs, distance: str) -> ScoreArrays:
    """Score by order similarity times the 1-spectrum score, since order alone ignores how much is shared."""
    spectrum = score_spectrum(pairs.get_ungrouped_pairs(), 1).value
    return ScoreArrays(pairs.average_references(spectrum * compute_order_similarity(pairs, distance)))
