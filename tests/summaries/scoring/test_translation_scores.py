import math
from itertools import combinations, pairwise

import pytest
from hypothesis import given

from tests.support.summary_samples import short_strings
from yomiato.summaries import score


def enumerate_impact_totals(s, t):
    """Return the IMPACT total for every way of breaking ties between paths."""
    paths = [
        list(zip(left, right, strict=True))
        for size in range(1, len(s) + 1)
        for left in combinations(range(len(s)), size)
        for right in combinations(range(len(t)), size)
        if all(s[i] == t[j] for i, j in zip(left, right, strict=True))
    ]

    def split_chunks(path):
        starts = [k for k, (i, j) in enumerate(path) if (i - 1, j - 1) not in path]
        return [(*path[start], end - start) for start, end in pairwise([*starts, len(path)])]

    def rank_path(path):
        chunk_weight = sum(
            n**1.2 * (1 - abs((i + 1) / len(s) - (j + 1) / len(t))) for i, j, n in split_chunks(path)
        )
        return len(path), round(chunk_weight, 9)

    best = max(map(rank_path, paths), default=None)
    return [
        sum(n**1.2 for *_, n in split_chunks(path)) + 0.1 * remainder
        for path in paths
        if rank_path(path) == best
        for remainder in enumerate_impact_totals(
            ["<" if i in dict(path) else token for i, token in enumerate(s)],
            [">" if j in dict(path).values() else token for j, token in enumerate(t)],
        )
    ] or [0]


@given(short_strings.filter(bool), short_strings.filter(bool))
def test_impact_matches_brute_force(s, t):
    value, precision, recall = score(s, t, "impact", "char")
    assert (recall * len(t)) ** 1.2 in map(pytest.approx, enumerate_impact_totals(s, t))
    assert precision * len(s) == pytest.approx(recall * len(t))
    cubes = precision**3 + recall**3
    assert value == pytest.approx(precision * recall * (precision**2 + recall**2) / (cubes or 1))


def test_lrscore_matches_worked_example():
    penalty, bleu = math.exp(1 - 7 / 6), score("abcdfe", "abcdefg", "bleu", "char").value
    assert bleu > 0
    kendall = score("abcdfe", "abcdefg", "lrscore", "char", alpha=0.25).value
    assert kendall == pytest.approx(0.25 * penalty * (1 - math.sqrt(1 / 15)) + 0.75 * bleu)
    hamming = score("abcdfe", "abcdefg", "lrscore-hamming", "char").value
    assert hamming == pytest.approx(0.5 * penalty * 4 / 6 + 0.5 * bleu)
