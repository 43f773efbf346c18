"""Classify the boundary between two adjacent nouns.

In the examples, / ends a long unit and | ends a bunsetsu.
"""

from collections.abc import Sequence
from itertools import takewhile

from yomiato.stimuli.segmentation.japanese import lexicon
from yomiato.stimuli.segmentation.japanese.morphemes import (
    BUNSETSU,
    COMMON_NOUN,
    COMPOUNDING,
    LONG,
    NOMINAL,
    SHORT,
    Boundary,
    Category,
    Morpheme,
)

MAX_COMPOUND_LENGTH = 8
"""The maximum lookbehind and lookahead of the rules, in short units."""


def classify_noun_boundary(morphemes: Sequence[Morpheme], i: int) -> Boundary:
    """Return the boundary before the noun at index `i`. Adjacent nouns are one compound by default."""
    before, left, right, after = morphemes[i - 2 : i + 2]
    if left.category is Category.NUMERAL:
        return SHORT
    starts_number = right.is_number or (right.text == "約" and after.category is Category.NUMERAL)
    is_date = left.lemma in lexicon.DATES or is_quantity(before, left)
    if (is_date or before.text.endswith("曜")) and (
        right.lemma in lexicon.TIMES_OF_DAY or (starts_number and after.is_counter)
    ):
        return LONG  # 今年/7月, 6日/午前
    if right.lemma in lexicon.SUFFIX_LIKE_NOUNS or right.text in lexicon.ADVERBIAL_ENDINGS:
        return SHORT  # それ以外, 終了直後
    if left.lemma == "何" or (left.lemma == "此処" and starts_number):
        return LONG if starts_number else SHORT  # ここ/数年
    if Category.PRONOUN in (left.category, before.category if left.category is Category.SUFFIX else None):
        return BUNSETSU
    if right.category is Category.PRONOUN and right.origin == "和" and right.lemma != "何":
        return BUNSETSU
    if before.category not in COMPOUNDING and _is_standalone_noun(before, left, right):
        return BUNSETSU
    if starts_number and left.text in ("以来", "以降", "現在", "通り", "どおり", "とも"):
        return BUNSETSU  # 予定通り|7月に
    if starts_number:  # 身長/172cm, but B29
        return SHORT if left.is_latin or left.text in ("第", "数") else LONG
    if before.category in NOMINAL and _ends_adverbial(before, left, right):
        return BUNSETSU
    expresses_extent = (
        left.is_adverbial or left.is_number or left.text.endswith("期間") or is_quantity(before, left)
    )
    if expresses_extent and _starts_predicate(right, after):
        return BUNSETSU  # 6回|プレーする
    if is_quantity(before, left):
        return BUNSETSU if _ends_quantity(morphemes, i) else SHORT
    if _is_next_level(morphemes, i):
        return BUNSETSU
    return SHORT


def _is_standalone_noun(before: Morpheme, noun: Morpheme, after: Morpheme) -> bool:
    """Return whether `noun` is adverbial or ends a clause, and so does not start a compound."""
    if after.text in ("中", "時点") or noun.text + after.text in lexicon.NON_ADVERBIAL_COMPOUNDS:
        return False
    is_formal = noun.lemma in lexicon.FORMAL_NOUNS
    is_temporal = noun.is_adverbial and noun.lemma not in ("一部", "現代")
    if before.modifies_noun and (is_formal or is_temporal or noun.lemma in ("分", "間")):
        return True  # 抱えていた|ため|生産数は
    if before.text == "の" and (is_formal or noun.lemma.endswith(("後", "場合"))):
        return True
    # A native temporal noun starts a compound only with a native word: 朝|会議に, but 朝霧.
    is_native_temporal = (
        noun.is_adverbial and noun.origin == "和" and (after.origin != "和" or before.text == "の")
    )
    return (
        is_native_temporal and after.category is not Category.NUMERAL
    ) or noun.lemma in lexicon.ADVERBIAL_NOUNS


def _ends_adverbial(before: Morpheme, left: Morpheme, right: Morpheme) -> bool:
    """Return whether `left` ends a compound of time or manner: 終了後|社長は, 事実上|不可能だ."""
    if left.lemma in lexicon.TIMES_OF_DAY:
        return right.text != "日" and (before.lemma in lexicon.DATES or before.text == "日")
    if before.text + left.text in ("比較的", "事実上", "実質上"):
        return True
    if left.text == "間":  # 3か月間|入院, but 都市間バス
        return before.category is Category.NUMERAL or "助数詞" in before.pos
    starts_phrase = right.category in (Category.NAME, Category.PREFIX, Category.ADJECTIVAL_NOUN)
    return left.text in lexicon.ADVERBIAL_ENDINGS or (left.is_adverbial and starts_phrase)


def _starts_predicate(morpheme: Morpheme, after: Morpheme) -> bool:
    is_adjectival = morpheme.category is Category.ADJECTIVAL_NOUN and after.lemma == "だ"
    return is_adjectival or morpheme.lemma == "御" or after.lemma in ("為る", "出来る")


def _ends_quantity(morphemes: Sequence[Morpheme], i: int) -> bool:
    """Return whether a quantity ends before index `i`.

    True for 19日|都内で and 一度|足を; false for 19日発売, 3人家族 and 1964年東京大会.
    """
    counter, morpheme = morphemes[i - 1], morphemes[i]
    if morphemes[i - 3].text == "第":
        return False
    if morpheme.category is Category.NAME:
        return counter.text != "年" or lexicon.EVENTS.isdisjoint(_get_compound_tail(morphemes, i))
    if counter.text == "日":
        return morpheme.pos == COMMON_NOUN and len(morpheme.text) > 1 and morpheme.origin != "和"
    return counter.text == "度" and morphemes[i - 2].text == "一"


def _is_next_level(morphemes: Sequence[Morpheme], i: int) -> bool:
    """Return whether index `i` starts a subdivision in an address or organization: 神奈川県|藤沢市, 京都大学|法学部."""
    before, left, right, after = morphemes[i - 2 : i + 2]
    if left.text in lexicon.INSTITUTIONS and before.category in NOMINAL and right.text != "大学":
        return not lexicon.DEPARTMENTS.isdisjoint(_get_compound_tail(morphemes, i))
    if right.category is not Category.NAME:
        return False
    if left.text in lexicon.ADMINISTRATIVE_DIVISIONS:
        return before.category is Category.NAME and ("地名" in right.pos or after.category not in NOMINAL)
    return after.text[:1] in lexicon.ADMINISTRATIVE_DIVISIONS and (
        "地名" in left.pos or left.text == "国"
    )  # 北海道|札幌市


def _get_compound_tail(morphemes: Sequence[Morpheme], i: int) -> list[str]:
    following = takewhile(
        lambda morpheme: morpheme.category in COMPOUNDING, morphemes[i + 1 : i + MAX_COMPOUND_LENGTH]
    )
    return [morpheme.text for morpheme in following]


def is_quantity(before: Morpheme, morpheme: Morpheme) -> bool:
    """Return whether `before` is a numeral and `morpheme` is its counter."""
    return before.category is Category.NUMERAL and morpheme.is_counter
