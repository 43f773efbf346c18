import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.hardware.forms.romaji import to_kana

SPELLINGS = """
tsutsuji つつじ tutuzi つつじ gakkou がっこう matcha まっちゃ maccha まっちゃ konnnyaku こんにゃく kon'ya こんや
shimbun しんぶん sinbunn しんぶん kanji かんじ ra-men らーめん SYOUYU しょうゆ jouzu じょうず tidimu ちぢむ
tuduku つづく fuhu ふふ xtu っ kilya きゃ wo を ryokan りょかん happyou はっぴょう kinnen きんえん
"""


@pytest.mark.parametrize(
    ("romaji", "kana"), list(zip(SPELLINGS.split()[::2], SPELLINGS.split()[1::2], strict=True))
)
def test_to_kana_converts_incrementally_and_at_once(romaji, kana):
    text = ""
    for letter in romaji:
        text = to_kana(text + letter)
    assert to_kana(text, is_final=True) == to_kana(romaji, is_final=True) == kana


def test_to_kana_keeps_an_incomplete_syllable():
    assert [to_kana(romaji) for romaji in ["kan", "kany", "sh", "kk"]] == ["かn", "かny", "sh", "っk"]


@given(st.text("aiueokstnhmyrwgzdbpcjfx-'", max_size=12))
def test_to_kana_converts_every_vowel(romaji):
    assert not set(to_kana(romaji)) & set("aiueo")
