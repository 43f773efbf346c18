import pandas as pd
import pytest

from tests.support.summary_samples import JAPANESE_SUMMARIES
from yomiato import segment
from yomiato.core.errors import YomiatoError
from yomiato.summaries import score, score_matrix, summarize, tokenize
from yomiato.summaries.tokens import ensure_segmented


def test_tokenize_supports_each_unit():
    assert tokenize("本を　読んだ。", "char") == list("本を読んだ。")
    assert tokenize("本を　読んだ。", "morpheme") == ["本", "を", "読ん", "だ", "。"]
    assert tokenize("本を読んだ。", "lemma") == ["本", "を", "読む", "た"]
    assert tokenize("The Cat, the ＤＯＧ.", "word") == ["the", "cat", "the", "dog"]
    assert tokenize("か\u3099き", "char") == ["が", "き"]


@pytest.mark.parametrize(
    "table", [pd.DataFrame({"text": JAPANESE_SUMMARIES}), dict(enumerate(JAPANESE_SUMMARIES))]
)
def test_reject_tabular_input_guards_scoring_and_summarizing(table):
    for call in [
        lambda: score_matrix(table),
        lambda: score("本", table),
        lambda: summarize(table, max_chars=50),
    ]:
        with pytest.raises(YomiatoError, match="one column"):
            call()


@pytest.mark.parametrize("sentence", ["雨がやんだ。", "It rained.", "the rain has stopped"])
def test_token_list_must_not_contain_sentences(sentence):
    with pytest.raises(YomiatoError, match="score_table"):
        score([sentence], [sentence])
    assert score(["New York", "U.S.", "。"], ["New York", "U.S.", "。"]).value == 1


@pytest.mark.parametrize(
    "text", [*JAPANESE_SUMMARIES, "", " ｶﾞｽが　３カ月ぶりに止まった。\nIt's over, isn't it? はい。"]
)
def test_ensure_segmented_matches_full_segmentation(text):
    expected = segment(text)
    assert ensure_segmented(text).layers == {name: expected.layer(name) for name in ["suw", "sentence"]}


def test_tokenize_rejects_thai_unless_spaces_separate_its_words():
    with pytest.raises(YomiatoError, match="cannot be cut into words"):
        tokenize("ฉันอ่านหนังสือ")
    assert tokenize("ฉัน อ่าน หนังสือ") == ["ฉัน", "อ่าน", "หนังสือ"]
    assert len(tokenize("ฉันอ่านหนังสือ", "char")) == 14
