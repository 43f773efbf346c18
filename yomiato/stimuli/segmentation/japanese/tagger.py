"""Morphological analysis with MeCab and UniDic, including out-of-vocabulary words."""

import unicodedata
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import fugashi
import regex
import unidic_lite

from yomiato.stimuli.segmentation.japanese.morphemes import COMMON_NOUN, Morpheme

# MeCab takes quadratic time on a run of characters of one class, and fails on a very long sentence.
_CHUNK = regex.compile(r".{1,300}\Z|.{1,300}[、。，を ]|.{1,300}")
_LETTERS = regex.compile(r"[\p{L}\p{N}]+")
_LETTERS_OR_SYMBOL = regex.compile(rf"{_LETTERS.pattern}|.")
_KANA = regex.compile(r"[ぁ-ゖァ-ヺー]+")
_HIRAGANA_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}

POS_BY_UNICODE_CATEGORY = {
    "Ps": "補助記号-括弧開",
    "Pi": "補助記号-括弧開",
    "Pe": "補助記号-括弧閉",
    "Pf": "補助記号-括弧閉",
}
POS_OVERRIDES = {
    "，": "補助記号-読点",
    "．": "補助記号-句点",
    "＜": "補助記号-括弧開",
    "＞": "補助記号-括弧閉",
    "\u3000": "空白",
}


def tag_text(text: str) -> list[Morpheme]:
    """Return the morphemes of one line. A space ends a morpheme but does not reset the tagger's context."""
    parse = _load_tagger().parse
    lines = (line for chunk in _CHUNK.findall(text) for line in parse(chunk).split("\n")[:-1])
    return list(chain.from_iterable(map(_parse_output_line, lines)))


def create_unknown_morpheme(text: str, pos: str = COMMON_NOUN) -> Morpheme:
    """Create a morpheme for `text` that is not in the dictionary."""
    return Morpheme(text, pos, reading=get_kana_reading(text))


def get_kana_reading(text: str) -> str:
    """Return `text` in katakana, or an empty string if it is not all kana."""
    return text.translate(_HIRAGANA_TO_KATAKANA) if _KANA.fullmatch(text) else ""


@cache
def _load_tagger() -> fugashi.GenericTagger:
    dictionary_directory = Path(unidic_lite.DICDIR).as_posix()
    node_format = r"%m\t%F-[0,1,2,3]\t%f[7]\t%f[17]\t%f[5]\t%f[10]\t%f[12]\n"
    unknown_format = r"%m\t%F-[0,1,2,3]\n"
    dictionary_options = f'-r "{dictionary_directory}/mecabrc" -d "{dictionary_directory}"'
    output_options = f"""-O "" -F '{node_format}' -U '{unknown_format}' -E EOS"""
    return fugashi.GenericTagger(f"{dictionary_options} {output_options}")


@lru_cache(maxsize=1 << 16)
def _parse_output_line(line: str) -> tuple[Morpheme, ...]:
    text, pos, *entry = line.split("\t")
    if not entry:
        return tuple(_guess_morpheme(token, pos) for token in _LETTERS_OR_SYMBOL.findall(text))
    lemma, reading, form, base, origin = entry
    # UniDic gives a name's lemma in katakana, and follows a loanword's with its source: ソング-song.
    lemma = base if pos.startswith("名詞-固有名詞") else lemma.partition("-")[0]
    return (Morpheme(text, POS_OVERRIDES.get(text, pos), lemma, reading, form, base, origin),)


def _guess_morpheme(text: str, pos: str) -> Morpheme:
    if text.isdecimal():
        return Morpheme(text, "名詞-数詞")
    if _LETTERS.match(text):
        return create_unknown_morpheme(text, pos if pos.startswith("名詞") else COMMON_NOUN)
    return Morpheme(
        text,
        POS_OVERRIDES.get(text) or POS_BY_UNICODE_CATEGORY.get(unicodedata.category(text), "補助記号-一般"),
    )
