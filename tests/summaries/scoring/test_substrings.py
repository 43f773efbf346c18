from difflib import SequenceMatcher

import numpy as np
import pytest
from hypothesis import given

from tests.support.summary_samples import short_strings
from yomiato.summaries import score, score_matrix, score_table


@given(short_strings, short_strings)
def test_lcstr_matches_difflib(s, t):
    size = SequenceMatcher(None, s, t, autojunk=False).find_longest_match().size
    assert score(s, t, "lcstr", "char").value == pytest.approx(2 * size / (len(s + t) or 1))


def test_ngram_codes_do_not_collide_with_large_vocabulary():
    text = [str(number) for number in range(5000)]
    assert score(text, [[*text[:2500], "x", *text[2501:]]], "rouge-20").value == pytest.approx(1 - 20 / 4981)


@pytest.mark.parametrize("name", ["rouge-1", "rouge-3", "spectrum-2", "spectrum-20"])
def test_ngram_counts_in_blocks_match_matrix(name):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("あいうえおかきくけこ"), rng.integers(60))) * 2 for _ in range(40)]
    table = score_table([s for s in texts for _ in texts], texts * 40, name, "char")
    assert table[name].to_numpy() == pytest.approx(score_matrix(texts, name, "char").ravel())
