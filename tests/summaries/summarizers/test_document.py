import pytest

from yomiato.summaries import summarize


@pytest.mark.parametrize("text", ["Fish sold well. Rain fell.", "魚が売れた。雨が降った。"])
def test_character_budget_can_be_filled_exactly(text):
    assert str(summarize(text, "lead", max_chars=len(text))) == text
    assert summarize(text, "lead", max_chars=len(text) - 1).units == (0,)


def test_word_budget_counts_japanese_short_units():
    assert [len(summarize("魚が売れた。雨が降った。", "lead", max_words=n).units) for n in (4, 7, 8)] == [
        1,
        1,
        2,
    ]
