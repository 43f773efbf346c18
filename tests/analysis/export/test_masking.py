import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.analysis.export.masking import is_quoting_texts, mask_characters
from yomiato.stimuli.text import count_characters


@given(st.text("読あaé \u0301ｶ𠮷。"))
def test_mask_characters_preserves_only_the_length(text):
    assert set(mask_characters(text)) <= set("xＸ ")
    assert count_characters(mask_characters(f"a{text}a")) == count_characters(f"a{text}a")


@pytest.mark.parametrize(
    ("label", "texts", "expected"),
    [
        ("01_Giraffe", ["the giraffe slept"], True),
        ("subject", ["a subject", "a cat", "a dog"], False),
        ("head", ["go ahead"], False),
        ("財務省が発表した件", ["昨日財務省が発表した。"], True),
        ("議員の話", ["議員は辞めた。"], True),
        ("主語関係節", ["関係が良い。", "雨だ。", "雪だ。"], False),
        ("ＧＤＰ", ["今年のgdpは"], True),
        ("f12", ["f12"], False),
    ],
)
def test_is_quoting_texts_requires_a_word_in_half_the_texts(label, texts, expected):
    assert is_quoting_texts(label, texts) == expected
