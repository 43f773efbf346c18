import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from tests.support.scripted_forms import ITEM_FILES, write_item_bank
from yomiato.core.errors import YomiatoError
from yomiato.participants.instruments.vocabulary import (
    FamiliarityTable,
    estimate_threshold,
    read_vocabulary_items,
    score_vocabulary,
)

DICTIONARY = FamiliarityTable(np.arange(10, 71) / 10, np.ones(61))
FAMILIARITY = [6, 5, 4, 3, 2]


@pytest.mark.parametrize(
    ("familiarity", "responses", "threshold", "fit", "size"),
    [
        (FAMILIARITY, "11111", 2, "ceiling", 51),
        (FAMILIARITY, "00000", 6, "floor", 10),
        (FAMILIARITY, "11100", 3.5, "separated", 35),
        (FAMILIARITY, "00011", None, "inconsistent", None),
        (FAMILIARITY, "10101", None, "inconsistent", None),
        ([6, 4, 4, 2], "1100", 4, "separated", 30),
        ([4.2, 4.0], "10", 4.1, "separated", 29),
        # Symmetric about 4.5, so the curve crosses there.
        ([7, 6, 5, 4, 3, 2], "110100", 4.5, "logistic", 25),
        # With two values the curve passes through both proportions: logit(3/4) = -logit(1/4).
        ([5] * 4 + [3] * 4, "11101000", 4, "logistic", 30),
        ([5] * 4 + [3] * 3, "1110110", 3, "ceiling", 41),
        ([5] * 3 + [3] * 4, "1001000", 5, "floor", 20),
    ],
)
def test_score_vocabulary_gives_size_threshold_and_fit(familiarity, responses, threshold, fit, size):
    items = [{"familiarity": value} for value in familiarity]
    scores = score_vocabulary(items, [response == "1" for response in responses], DICTIONARY)
    assert scores == {"vocabulary_size": size, "vocabulary_threshold": threshold, "vocabulary_fit": fit}


@given(st.lists(st.booleans(), min_size=4, max_size=30))
def test_estimate_threshold_maximizes_the_likelihood(is_known):
    x, y = np.linspace(7, 1, len(is_known)), np.array(is_known)
    threshold, fit = estimate_threshold(x, is_known)
    assert fit == "inconsistent" or 1 <= threshold <= 7
    if fit == "logistic":
        optimum = minimize(
            lambda b: np.logaddexp(0, (1 - 2 * y) * (b[0] + b[1] * x)).sum(), [0, 0], tol=1e-9
        ).x
        assert threshold == pytest.approx(-optimum[0] / optimum[1], abs=1e-2)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"vocabulary": "word,familiarity\n甲,6\n乙,高い\n"}, "row 3, column familiarity"),
        ({"vocabulary": "word,familiarity\n甲,6\n乙,\n"}, "row 3, column familiarity"),
        ({"vocabulary": "word,familiarity\n甲,6\n甲,2\n"}, "row 3, column word.*earlier row"),
        ({"vocabulary": "word,familiarity\n甲,6\n乙,-1\n"}, "row 3.*one scale"),
        ({"vocabulary": "word,familiarity\n甲,6\n乙,6\n"}, "must differ"),
        ({"familiarity": "familiarity,number_of_words\n1,-3\n"}, "familiarity.csv, row 2"),
        ({"familiarity": "familiarity,count\n1,900\n7,50\n"}, "name.*number_of_words"),
        ({"familiarity": ITEM_FILES["vocabulary"]}, "no more words than the test"),
    ],
)
def test_read_vocabulary_items_locates_errors(tmp_path, files, message):
    with pytest.raises(YomiatoError, match=message):
        read_vocabulary_items(write_item_bank(tmp_path, **files))


def test_familiarity_table_accepts_thousands_separators(tmp_path):
    bank = write_item_bank(
        tmp_path, familiarity='familiarity,number_of_words\n1.5,"1,200"\n2.5,15.000\n6.5,30\n'
    )
    assert FamiliarityTable.read(bank).word_counts.tolist() == [1200, 15000, 30]
