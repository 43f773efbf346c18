from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Hamming, LCSseq
from scipy import stats
from scipy.spatial.distance import cityblock, sqeuclidean

from tests.support.summary_samples import align_by_brute_force, import_reference_library
from yomiato.core.errors import YomiatoError
from yomiato.summaries import rank_distance, score
from yomiato.summaries.scoring.word_order import DISTANCE_NORMALIZERS, align_tokens

permutation_pairs = st.integers(3, 12).flatmap(lambda m: st.tuples(*[st.permutations(range(m))] * 2))


@pytest.mark.parametrize(
    ("order", "kendall", "cayley", "ulam"), [((1, 4, 3, 2), 3, 1, 2), ((2, 3, 1, 4), 2, 2, 1)]
)
def test_rank_distance_matches_asahara_figure_1(order, kendall, cayley, ulam):
    actual = [rank_distance(order, (1, 2, 3, 4), name) for name in ["kendall", "cayley", "ulam"]]
    assert actual == [kendall, cayley, ulam]


@given(permutation_pairs)
def test_rank_distance_satisfies_published_inequalities(pair):
    m = len(pair[0])
    footrule, spearman, _, kendall, cayley, _ = (rank_distance(*pair, name) for name in DISTANCE_NORMALIZERS)
    tau, rho = 1 - 4 * kendall / (m**2 - m), 1 - 6 * spearman / (m**3 - m)
    # Asahara et al. print 3(m + 2) for Daniels' 3m, which two equal orders would violate.
    assert abs(3 * m / (m - 2) * tau - 2 * (m + 1) / (m - 2) * rho) <= 1 + 1e-9
    assert cayley <= kendall
    assert kendall + cayley <= footrule <= 2 * kendall
    assert 4 / 3 * kendall * (1 + kendall / m) <= spearman + 1e-9


@given(permutation_pairs)
def test_rank_distance_matches_scipy_sympy_and_rapidfuzz(pair):
    permutation = import_reference_library("sympy.combinatorics").Permutation
    m, ranks = len(pair[0]), np.argsort(pair)
    assert [rank_distance(*pair, name) for name in DISTANCE_NORMALIZERS] == [
        cityblock(*ranks),
        sqeuclidean(*ranks),
        Hamming.distance(*pair),
        round((1 - stats.kendalltau(*ranks).statistic) * m * (m - 1) / 4),
        m - (permutation(pair[0]) * ~permutation(pair[1])).cycles,
        m - LCSseq.similarity(*pair),
    ]
    s, t = ([str(element) for element in order] for order in pair)
    assert score(s, [t], "spearman").value == pytest.approx((1 + stats.spearmanr(*ranks).statistic) / 2)


@pytest.mark.parametrize("name", DISTANCE_NORMALIZERS)
def test_order_scores_cover_full_range(name):
    values = [score("".join(order), "abcde", name, "char").value for order in permutations("abcde")]
    assert (min(values), values[0]) == (pytest.approx(0.2 if name == "ulam" else 0), 1)
    assert max(values[1:]) < 1


@given(st.text("abcd", max_size=12), st.text("abcd", max_size=12))
def test_align_tokens_matches_brute_force(s, t):
    ids = [np.array(list(map(ord, text)), dtype=np.int32) for text in (s, t)]
    positions = align_by_brute_force(s, t)
    assert align_tokens(*ids).tolist() == positions
    distinct_positions = list(dict.fromkeys(position for position in positions if position >= 0))
    expected = (
        1 - rank_distance(distinct_positions, sorted(distinct_positions), "ulam") / len(distinct_positions)
        if distinct_positions
        else 0
    )
    assert score(s, t, "ulam", "char").value == pytest.approx(expected)


def test_spectrum_order_multiplies_spectrum_and_order():
    assert score("bacx", "abcy", "spectrum-kendall", "char").value == pytest.approx(3 / 4 * 2 / 3)


def test_rank_distance_rejects_duplicate_elements():
    with pytest.raises(YomiatoError, match="same elements"):
        rank_distance("aab", "aba", "kendall")
