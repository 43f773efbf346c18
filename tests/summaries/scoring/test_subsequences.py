import math
from itertools import combinations

import pytest
from hypothesis import given

from tests.support.summary_samples import ALL_LENGTHS, count_kernel_features, short_strings
from yomiato.summaries import score


@given(short_strings, short_strings)
def test_gap_lcs_uses_minimum_gap_in_each_text(s, t):
    def compute_weighted_fraction(text, other_text):
        common = count_kernel_features(other_text, ALL_LENGTHS, lambda _: 1, True)
        size, negative_span = max(
            (
                (size, indices[0] - indices[-1] - 1)
                for size in ALL_LENGTHS
                for indices in combinations(range(len(text)), size)
                if "".join(text[i] for i in indices) in common
            ),
            default=(0, 0),
        )
        return size * 0.8 ** (-negative_span - size) / (len(text) or 1)

    assert score(s, t, "gap-lcs", "char", decay=0.8)[1:] == pytest.approx(
        (compute_weighted_fraction(s, t), compute_weighted_fraction(t, s))
    )


def test_all_subsequences_matches_exact_count_on_long_texts():
    def count_matches(n, m):
        return math.comb(n + m, n) - 1

    expected = math.exp(
        math.log(count_matches(900, 1000)) - math.log(count_matches(900, 900) * count_matches(1000, 1000)) / 2
    )
    assert score("a" * 900, "a" * 1000, "subsequences", "char").value == pytest.approx(expected)
