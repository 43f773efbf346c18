"""Short units: the tagger's output, corrected where the dictionary lacks an entry."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise

import regex

from yomiato.stimuli.segmentation.japanese import katakana, lexicon
from yomiato.stimuli.segmentation.japanese.morphemes import COMMON_NOUN, NOMINAL, SENTINEL, Category, Morpheme
from yomiato.stimuli.segmentation.japanese.numbers import get_number_reading
from yomiato.stimuli.segmentation.japanese.tagger import create_unknown_morpheme, tag_text

# The dictionary has ASCII only as full width. MeCab discards Ð as whitespace.
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)} | {ord("Ð"): ord("Ｄ")}

# The dictionary has entries for a few numbers, which would split longer ones: 19 in 1900, 1日 in 11日.
_NUMBER = regex.compile(r"(?<![０-９])(?![１２]人(?!前))[０-９]+")
_MASK_DIGIT = "７"
_COUNTER_POS = "名詞-普通名詞-助数詞可能"
_TEMPORAL_POS = "名詞-普通名詞-副詞可能"
_DAY = Morpheme("日", _TEMPORAL_POS, "日", "ビ")

_SCRIPTS = {
    "katakana": regex.compile(r"[ァ-ヺー]+"),
    "alphabet": regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}]+"),
    "digits": regex.compile(r"[０-９]+"),
    "one kanji": regex.compile(r"\p{Han}"),
}

_SPLITS = {
    "とも": (Morpheme("と", "助詞-格助詞", "と", "ト"), Morpheme("も", "助詞-係助詞", "も", "モ")),
    "年代": (Morpheme("年", _COUNTER_POS, "年", "ネン"), Morpheme("代", _COUNTER_POS, "代", "ダイ")),
    "勝目": (Morpheme("勝", _COUNTER_POS, "勝", "ショウ"), Morpheme("目", "接尾辞-名詞的-一般", "目", "メ")),
    "日朝": (_DAY, Morpheme("朝", _TEMPORAL_POS, "朝", "アサ", origin="和")),
    "日夜": (_DAY, Morpheme("夜", _TEMPORAL_POS, "夜", "ヨル", origin="和")),
}

_QUOTES = (Morpheme("＂", "補助記号-括弧開"), Morpheme("＂", "補助記号-括弧閉"))


def find_short_units(sentence: str, forced_ends: Sequence[int]) -> tuple[list[Morpheme], list[int]]:
    """Return the short units of `sentence` and their start indices. No unit crosses any of `forced_ends`."""
    sentence = sentence.translate(_FULL_WIDTH)
    morphemes, starts = _tokenize_sentence(sentence, ())
    # Retag only if a forced end splits a morpheme: boundaries that already exist must not change the result.
    if forced_ends and not {*starts, *compute_ends(morphemes, starts)}.issuperset(
        index for index in forced_ends if sentence[index - 1] != " "
    ):
        return _tokenize_sentence(sentence, forced_ends)
    return morphemes, starts


def compute_ends(morphemes: Sequence[Morpheme], starts: Sequence[int]) -> list[int]:
    """Return the end index of each morpheme."""
    return [start + len(morpheme.text) for morpheme, start in zip(morphemes, starts, strict=True)]


def _tokenize_sentence(sentence: str, forced_ends: Sequence[int]) -> tuple[list[Morpheme], list[int]]:
    masked = _NUMBER.sub(lambda number: _MASK_DIGIT * len(number[0]), sentence)
    segments = (masked[start:end] for start, end in pairwise([0, *forced_ends, len(masked)]))
    tagged = tag_text(" ".join(segments).replace("\u3000", " \u3000 "))
    return _correct_tokenization(_split_unknown_katakana(tagged), sentence, masked, set(forced_ends))


def _split_unknown_katakana(tagged: list[Morpheme]) -> list[Morpheme]:
    morphemes: list[Morpheme] = []
    for morpheme in tagged:
        if not morpheme.lemma and 8 <= len(morpheme.text) <= 30 and morpheme.is_katakana:
            morphemes += katakana.split_unknown_run(morpheme.text)
        else:
            morphemes.append(morpheme)
    return morphemes


def _correct_tokenization(
    tagged: list[Morpheme], sentence: str, masked: str, forced_ends: Collection[int]
) -> tuple[list[Morpheme], list[int]]:
    morphemes = [SENTINEL, SENTINEL]
    starts: list[int] = []
    end = quote_count = 0
    for morpheme, after in pairwise([*tagged, SENTINEL]):
        start = masked.index(morpheme.text, end)
        is_adjacent = start == end and start not in forced_ends
        end = start + len(morpheme.text)
        if morpheme.text == "＂":
            morpheme, quote_count = _QUOTES[quote_count % 2], quote_count + 1
        elif _MASK_DIGIT in morpheme.text:
            morpheme = _restore_digits(morpheme, sentence[start:end])
        elif (
            morpheme.text in lexicon.NOUNS_TAGGED_AS_SUFFIXES
            and morpheme.category is Category.SUFFIX
            and _ends_adverb(*morphemes[-2:])
        ):
            morpheme = tag_text(f"その{morpheme.text}")[-1]
        if is_adjacent and _should_merge(morphemes[-2], morphemes[-1], morpheme, after):
            morphemes[-1] = _merge_morphemes(morphemes[-1], morpheme)
        elif morpheme.text in _SPLITS and _should_split(morphemes[-2], morphemes[-1], morpheme):
            morphemes += _SPLITS[morpheme.text]
            starts += start, start + 1
        else:
            morphemes.append(morpheme)
            starts.append(start)
    return morphemes[2:], starts


def _ends_adverb(before: Morpheme, morpheme: Morpheme) -> bool:
    return morpheme.text.endswith("後") or (
        morpheme.lemma in lexicon.ADVERBIAL_NOUNS and before.category not in NOMINAL
    )


def _should_merge(before: Morpheme, left: Morpheme, right: Morpheme, after: Morpheme) -> bool:
    script = _detect_script(right.text)
    if not script:
        return False
    if right.text == "ー":
        return left.text[-1:].isalpha()
    if script != _detect_script(left.text) or len(left.text) > 50:
        return False
    if script == "katakana":
        return katakana.should_merge(left, right, after)
    return script != "one kanji" or _should_merge_kanji(before, left, right)


def _should_merge_kanji(before: Morpheme, left: Morpheme, right: Morpheme) -> bool:
    """Return whether two single kanji form one short unit.

    A short unit has two minimal units where possible, so they do unless one is an affix.
    """
    if before.category in (Category.NUMERAL, Category.PREFIX) or left.lemma == "御":
        return False
    if before.pos.endswith("人名-姓") and {left.category, right.category} <= {
        Category.NOUN,
        Category.NAME,
        Category.PRONOUN,
    }:
        return left.text not in lexicon.HONORIFICS  # A given name.
    if left.is_adverbial and (left.origin == "和" or before.modifies_noun or before.text == "の"):
        return False
    starts_word = left.category is Category.PREFIX or (
        left.category is Category.NOUN and before.category not in NOMINAL
    )
    if right.category is Category.SUFFIX:
        return starts_word and left.origin == right.origin == "漢"
    return (
        starts_word
        and right.category is Category.NOUN
        and (left.category is Category.NOUN or left.origin == right.origin)
    )


def _merge_morphemes(left: Morpheme, right: Morpheme) -> Morpheme:
    text = left.text + right.text
    if right.text == "ー" and _detect_script(left.text) != "katakana":
        return Morpheme(
            text, left.pos, left.lemma, left.reading and left.reading + "ー", left.form, left.base
        )
    if _detect_script(text) == "digits":
        return _restore_digits(left, text)
    if _detect_script(right.text) == "one kanji":
        pos = right.pos if right.category is Category.NOUN and right.pos.startswith("名詞") else COMMON_NOUN
        return Morpheme(text, pos, reading=left.reading and right.reading and left.reading + right.reading)
    return create_unknown_morpheme(
        text,
        next((morpheme.pos for morpheme in (left, right) if morpheme.category is Category.NAME), COMMON_NOUN),
    )


def _should_split(before: Morpheme, left: Morpheme, morpheme: Morpheme) -> bool:
    if morpheme.text != "とも":
        return left.category is Category.NUMERAL or left.text.endswith("曜")
    # とも is one suffix, "all of", only after a number, 両 or a pair.
    return (
        left.category in (Category.NOUN, Category.NAME)
        and before.category not in (Category.NUMERAL, Category.PREFIX)
        and left.text[0] not in "両男一二"
    )


@lru_cache(maxsize=1 << 16)
def _detect_script(text: str) -> str:
    return next((name for name, pattern in _SCRIPTS.items() if pattern.fullmatch(text)), "")


def _restore_digits(morpheme: Morpheme, text: str) -> Morpheme:
    if text.isdecimal():
        return Morpheme(text, "名詞-数詞", reading=get_number_reading(text))
    return morpheme if morpheme.text == text else Morpheme(text, morpheme.pos)
