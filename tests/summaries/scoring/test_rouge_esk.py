from collections import Counter
from functools import cache
from itertools import combinations, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.summary_samples import build_sentence_text, compute_feature_cosine, short_strings
from yomiato.summaries import score


def test_rouge_w_rewards_consecutive_matches():
    assert score("ABCDHIK", "ABCDEFG", "rouge-w", "char", weight=2).value == pytest.approx(4 / 7)
    assert score("AHBKCID", "ABCDEFG", "rouge-w", "char", weight=2).value == pytest.approx(2 / 7)


@given(short_strings, short_strings)
def test_rouge_w_matches_published_recurrence(s, t):
    @cache
    def compute_cell(i, j):
        if not i or not j:
            return 0, 0
        if s[i - 1] != t[j - 1]:
            return max(compute_cell(i - 1, j)[0], compute_cell(i, j - 1)[0]), 0
        total, run = compute_cell(i - 1, j - 1)
        return total + (run + 1) ** 1.2 - run**1.2, run + 1

    expected = compute_cell(len(s), len(t))[0] ** (1 / 1.2) / (len(t) or 1)
    assert score(s, t, "rouge-w", "char").recall == pytest.approx(expected)


@given(short_strings, short_strings)
def test_rouge_su_equals_rouge_s_with_start_marker(s, t):
    assert score(s, t, "rouge-su", "char") == pytest.approx(score("^" + s, "^" + t, "rouge-s", "char"))


@given(
    st.lists(st.lists(st.text("abc", min_size=1, max_size=6), min_size=1, max_size=3), min_size=2, max_size=2)
)
def test_esk_matches_brute_force(texts):
    def count_features(sentence):
        counts = Counter(sentence)
        for i, j in combinations(range(len(sentence)), 2):
            counts[sentence[i] + sentence[j]] += 0.5 ** (j - i - 1)
        return counts

    precision, recall = (
        sum(
            max(compute_feature_cosine(count_features(s), count_features(t)) for t in other_sentences)
            for s in sentences
        )
        / len(sentences)
        for sentences, other_sentences in permutations(texts)
    )
    actual = score(*(build_sentence_text(text, "") for text in texts), "esk", "char")
    assert actual == pytest.approx((2 * precision * recall / (precision + recall or 1), precision, recall))
