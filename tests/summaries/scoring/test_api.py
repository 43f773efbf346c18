import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.support.summary_samples import JAPANESE_SUMMARIES
from yomiato.core.errors import YomiatoError
from yomiato.summaries import score, score_matrix, score_table
from yomiato.summaries.scoring.registry import SCORE_FUNCTIONS

SCORE_NAMES = [name.replace("N", "2") for name in SCORE_FUNCTIONS]


@pytest.mark.parametrize("name", SCORE_NAMES)
def test_score_matrix_score_table_and_score_agree(name):
    texts = [*JAPANESE_SUMMARIES[:3], "", "本", " "]
    matrix = score_matrix(texts, name, "char")
    assert ((matrix >= 0) & (matrix <= 1)).all()
    assert not matrix[3].any()
    assert not matrix[:, 3].any()
    if name != "rouge-w-perl":
        assert matrix.diagonal()[:3] == pytest.approx(1)
    table_scores = score_table(np.repeat(texts, len(texts)), texts * len(texts), name, "char")[name]
    assert table_scores.to_numpy() == pytest.approx(matrix.ravel())
    assert score_matrix(texts[:2], name, "char", references=texts[1:]) == pytest.approx(matrix[:2, 1:])
    assert score(texts[0], [texts[1]] * 2, name, "char").value == pytest.approx(matrix[0, 1])
    assert score(texts[0], texts[1:], name, "char", best=True).value == pytest.approx(matrix[0, 1:].max())
    assert score("", "", name).value == 0
    assert score_matrix([], name).shape == (0, 0)
    assert score_table([], [], name).empty


def test_score_matrix_has_candidates_as_rows():
    assert score_matrix(["ab", "abcd"], "rouge-1", "char", part="recall").tolist() == [[1, 0.5], [1, 1]]
    assert score("ab", "abcd", "ROUGE_1", "char", beta=2) == pytest.approx((5 / 9, 1, 0.5))


def test_score_table_preserves_candidate_index():
    texts = pd.Series(["ab", "cd"], index=[7, 3])
    assert score_table(texts, ["ab", ["cx", "xx"]], "rouge-1", "char")["rouge-1"].to_dict() == {7: 1, 3: 0.25}


def test_score_accepts_token_lists():
    assert score(["東京", "都"], ["東京", "都"], "rouge-2").value == 1
    assert score(["東京", "都"], [["東京", "都"], ["東", "京都"]], "rouge-2").value == 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score("a", "b", "rouge-x"), "rouge-l, rouge-lsum"),
        (lambda: score("a", "b", "rouge-0"), "from 1 to 20"),
        (lambda: score("a", "b", unit="letter"), "char, morpheme"),
        (lambda: score("a", "b", "rouge-w", decay=1), "beta, weight"),
        (lambda: score("a", "b", "esk:decay=much"), "from 0.001 to 1"),
        (lambda: score("a", []), "no reference"),
        (lambda: score("a", np.nan), "not a text"),
        (lambda: score_matrix("one text"), "list of texts"),
        (lambda: score_matrix(["a"], "bleu", part="recall"), "parts are: value"),
        (lambda: score_table(["a"], []), "1 candidates"),
        (lambda: score("a" * 60_000, "a", "pmer-2", "char"), "50,000"),
        (lambda: score("a" * 2000, "a" * 2000, "impact", "char"), "too often"),
        (lambda: score("a" * 6000, "a" * 6000, "impact", "char"), "Split"),
    ],
)
def test_scoring_rejects_invalid_input(call, message):
    with pytest.raises(YomiatoError, match=message):
        call()


def test_rouge_and_bleu_import_neither_numba_nor_pandas():
    code = (
        "import sys, yomiato\n"
        "for name in ['rouge-1', 'rouge-l', 'bleu']: yomiato.summaries.score_matrix(['a'], name, 'char')\n"
        "assert not {'numba', 'pandas'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_score_ignores_case_and_punctuation_by_default():
    assert score("The cat sat, at last.", "the cat sat at last", "rouge-2") == (1, 1, 1)


@pytest.mark.parametrize("name", ["rouge-2", "rouge-l", "pmer-2"])
def test_score_matrix_is_independent_of_block_size(monkeypatch, name):
    expected = score_matrix(JAPANESE_SUMMARIES, name)
    monkeypatch.setattr("yomiato.summaries.scoring.api.CELLS_PER_BLOCK", 5)
    assert score_matrix(JAPANESE_SUMMARIES, name) == pytest.approx(expected)


def test_score_ignores_a_blank_reference():
    assert score("犬が庭を走った", ["犬が庭を走った", "", " "], "rouge-1").value == 1
