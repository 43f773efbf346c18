import math
import random

import numpy as np
import pytest
from hypothesis import given

from tests.support.summary_samples import (
    ALL_LENGTHS,
    compute_feature_cosine,
    count_kernel_features,
    short_strings,
)
from yomiato.summaries import score, score_matrix

KERNELS = {
    "spectrum-1": ([1], lambda _: 1, False),
    "spectrum-3": ([3], lambda _: 1, False),
    "spectrum-upto-3": ([1, 2, 3], lambda _: 1, False),
    "weighted-spectrum-upto-3": ([1, 2, 3], math.sqrt, False),
    "substrings": (ALL_LENGTHS, lambda _: 1, False),
    "weighted-substrings": (ALL_LENGTHS, math.sqrt, False),
    "pmer-2": ([2], lambda _: 1, True),
    "pmer-4": ([4], lambda _: 1, True),
    "pmer-upto-3": ([1, 2, 3], lambda _: 1, True),
    "gap-pmer-3": ([3], lambda span_length: 0.5**span_length, True),
    "gap-pmer-upto-4:decay=0.8": ([1, 2, 3, 4], lambda span_length: 0.8**span_length, True),
    "subsequences": (ALL_LENGTHS, lambda _: 1, True),
}


@pytest.mark.parametrize("name", KERNELS)
@given(short_strings, short_strings)
def test_normalized_kernels_match_brute_force(name, s, t):
    expected = compute_feature_cosine(
        count_kernel_features(s, *KERNELS[name]), count_kernel_features(t, *KERNELS[name])
    )
    assert score(s, t, name, "char").value == pytest.approx(expected)


@pytest.mark.parametrize("name", ["subsequences", "pmer-20", "gap-pmer-upto-4", "weighted-substrings"])
def test_normalized_kernels_do_not_overflow_on_long_texts(name):
    text = "".join(random.Random(0).choices("あいう", k=1500))
    matrix = score_matrix([text, text[1:], "あ" * 1500], name, "char")
    assert matrix.diagonal() == pytest.approx(1)
    assert 0.1 < matrix[0, 1] < 1
    assert np.isfinite(matrix).all()
