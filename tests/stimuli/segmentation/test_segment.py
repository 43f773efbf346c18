from itertools import pairwise

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import yomiato
from tests.support.layer_assertions import assert_valid_layers
from yomiato.core.errors import YomiatoError
from yomiato.stimuli.segmentation import segment

JAPANESE_FRAGMENTS = (
    "財務省が 発表した て いる について こと ができる 記者 とも 年代 の 分 お 第 スーパー ー ｶﾞ ﾞ 𠮷"
)
OTHER_FRAGMENTS = "1 1人 20 000 ７ , . 。 ！ ? 「 」 ( ) \" ・ - ¥ … New Mr. don't é Ð हिन्दी । 한국어 EOS"
FRAGMENTS = [
    *JAPANESE_FRAGMENTS.split(),
    *OTHER_FRAGMENTS.split(),
    *[" ", "  ", "\t", "\n", "\r\n", "\u3000", "\u00a0", "\0", "\x0b", "\u2028", "\ud800", "\u0600"],
    *["\u3099", "\U000e0100", "\U00031350", "\u200d", "👨‍👩‍👧", "🇯🇵", "1️⃣"],
]
strings = st.lists(st.sampled_from(FRAGMENTS) | st.characters(), max_size=14).map("".join)


@st.composite
def draw_marked_string(draw):
    string = draw(strings)
    return string, draw(st.lists(st.integers(0, len(string)), max_size=4))


def test_segment_is_exported():
    assert yomiato.segment("財務省が発表した。").spans("bunsetsu") == [(0, 4), (4, 9)]


def test_segment_applies_marks_only_to_their_sentence():
    text = segment("赤い車が走った。白い犬が吠えた。", marks=[4])
    assert text.units("bunsetsu") == ["赤い車が", "走った。", "白い", "犬が", "吠えた。"]
    assert segment("赤い車が走った。", marks=[8]).units("bunsetsu") == ["赤い車が走った。"]


def test_segment_splits_short_and_long_units_at_marks():
    text = segment("財務省が発表した。", marks=[1, 6])
    assert text.units("bunsetsu") == ["財", "務省が発表", "した。"]
    assert text.units("luw") == ["財", "務省", "が", "発表", "し", "た", "。"]


def test_segment_rejects_invalid_arguments():
    with pytest.raises(YomiatoError, match="mark at 9 is outside"):
        segment("雨だ。", [9])
    with pytest.raises(YomiatoError, match="must be a string, not float"):
        segment(float("nan"))


@settings(max_examples=500)
@given(draw_marked_string())
def test_segment_returns_nested_layers_that_cover_the_text(case):
    text = segment(*case)
    assert text.string == case[0]
    assert_valid_layers(text)


@settings(max_examples=300)
@given(strings)
def test_segment_is_unchanged_by_marking_its_own_boundaries(string):
    text = segment(string)
    assert segment(string, [end for _, end in text.spans("bunsetsu")]) == text


@given(st.text("記者がを見たアー1a ", max_size=20), st.sets(st.integers(1, 20), min_size=1))
def test_segment_uses_exactly_the_marked_boundaries(string, marks):
    string = f"雨{string}だ"
    marks = sorted({min(mark, len(string)) for mark in marks})
    substrings = [string[start:end].strip() for start, end in pairwise([0, *marks, len(string)])]
    assert segment(string, marks).units("bunsetsu") == [substring for substring in substrings if substring]


@pytest.mark.parametrize("unit", ["ア", "a", "1", "猫が", "「", "。", "a. ", " ", "🇯🇵"])
def test_segment_handles_very_long_lines(unit):
    assert_valid_layers(segment("あ" + unit * 5000))


@pytest.mark.parametrize("layer", ["suw", "bunsetsu"])
def test_segment_reproduces_the_published_example(data, layer):
    text = segment(
        "".join(pd.read_csv(data / "paper/bunsetsu.tsv", sep="\t", skip_blank_lines=False).text).replace(
            "\u3000", "\n\u3000"
        )
    )
    expected_units = list(pd.read_csv(data / f"paper/{layer}.tsv", sep="\t").text)
    assert text.units(layer)[: len(expected_units)] == expected_units
