"""Classify each boundary between short units as a short-unit, long-unit or bunsetsu boundary.

In the examples, / ends a long unit and | ends a bunsetsu.
"""

from collections.abc import Iterator, Sequence

from yomiato.stimuli.segmentation.japanese import lexicon
from yomiato.stimuli.segmentation.japanese.expressions import MultiwordExpression
from yomiato.stimuli.segmentation.japanese.morphemes import (
    BUNSETSU,
    COMPOUNDING,
    LONG,
    NOMINAL,
    SHORT,
    SYMBOLIC,
    Boundary,
    Category,
    Morpheme,
)
from yomiato.stimuli.segmentation.japanese.nouns import classify_noun_boundary, is_quantity

DEPENDENT = {Category.PARTICLE, Category.AUXILIARY, Category.CLOSING, Category.PUNCTUATION}
LEADING = {Category.OPENING, Category.SPACE}
MAX_GLOSS_LENGTH = 12
"""In short units. Longer text in parentheses is segmented like any other text."""


def find_boundaries(
    morphemes: Sequence[Morpheme], expressions: Sequence[MultiwordExpression]
) -> list[Boundary]:
    """Return the boundary before each of `morphemes`, which must begin and end with `SENTINEL`."""
    boundaries = [
        BUNSETSU,
        BUNSETSU,
        *(_classify_boundary(morphemes, i) for i in range(2, len(morphemes) - 1)),
        BUNSETSU,
    ]
    for start, end, pos in expressions:
        is_dependent = pos.startswith("助") and start > 1
        boundaries[start] = LONG if is_dependent or morphemes[start - 1].category in LEADING else BUNSETSU
        boundaries[start + 1 : end] = [SHORT] * (end - start - 1)
        if boundaries[end] is SHORT and morphemes[end].category is not Category.SUFFIX:
            boundaries[end] = BUNSETSU
    for i in range(2, len(morphemes) - 1):
        # The stem that takes a suffix is one long unit: 誤解されやすい.
        if boundaries[i] is LONG and boundaries[i + 1] is SHORT and _is_voice_auxiliary(morphemes[i]):
            boundaries[i] = SHORT
    for start, end in find_glosses(morphemes):
        boundaries[start : end + 1] = [min(boundary, LONG) for boundary in boundaries[start : end + 1]]
    return boundaries


def find_glosses(morphemes: Sequence[Morpheme]) -> Iterator[tuple[int, int]]:
    """Yield the indices of the parentheses around each short gloss, which joins the preceding bunsetsu."""
    start = 0
    for i, morpheme in enumerate(morphemes):
        if morpheme.text == "（":
            start = (
                i
                if morphemes[i - 1].category in NOMINAL or morphemes[i - 1].category is Category.CLOSING
                else 0
            )
        elif morpheme.text == "）" and start:
            if i - start <= MAX_GLOSS_LENGTH + 1:
                yield start, i
            start = 0


def _classify_boundary(morphemes: Sequence[Morpheme], i: int) -> Boundary:
    left, right = morphemes[i - 1], morphemes[i]
    if left.category in SYMBOLIC or right.category in SYMBOLIC:
        return _classify_symbol_boundary(morphemes, i)
    if _is_fraction(morphemes, i) or _is_fraction(morphemes, i - 1):
        return SHORT
    if right.category in DEPENDENT:
        is_noun = right.lemma == "様" and (left.text == "の" or left.pos == "連体詞" or left.text == "同じ")
        return BUNSETSU if is_noun else LONG  # 次の|よう/に
    if left.category is Category.PREFIX:
        return SHORT
    if right.category is Category.SUFFIX:
        return BUNSETSU if left.category is Category.PARTICLE or left.modifies_noun else SHORT
    if right.category is Category.VERB:
        return _classify_verb_boundary(morphemes[i - 2], left, right)
    if right.category is Category.ADJECTIVE:
        return _classify_adjective_boundary(morphemes[i - 2], left, right)
    if right.category in COMPOUNDING:
        if left.category in NOMINAL and not left.form:
            return classify_noun_boundary(morphemes, i)
        return SHORT if _starts_compound(morphemes[i - 2], left, right) else BUNSETSU
    is_degree_suffix = (
        right.lemma in ("たっぷり", "ぎりぎり") and left.category is Category.NOUN and not left.is_adverbial
    )
    return SHORT if is_degree_suffix else BUNSETSU  # 栄養たっぷり


def _classify_symbol_boundary(morphemes: Sequence[Morpheme], i: int) -> Boundary:
    before, left, right, after = morphemes[i - 2 : i + 2]
    if left.category in LEADING or (left.category is Category.PREFIX and right.category is Category.OPENING):
        return LONG
    if _is_connector(left, right, after) or _is_connector(before, left, right):
        return SHORT
    if right.category in DEPENDENT:
        return LONG
    if right.category in LEADING:
        return LONG if right.text == "（" and left.category is not Category.PUNCTUATION else BUNSETSU
    if right.text in lexicon.NUMBER_PREFIX_SYMBOLS and after.category is Category.NUMERAL:
        return LONG if left.category in NOMINAL or left.text in lexicon.RANGE_SYMBOLS else BUNSETSU
    if right.category is Category.SYMBOL:
        return LONG
    if left.category is Category.CLOSING:  # 「北斗」/シリーズ, but 「悪い」|ところ
        continues_compound = right.category is Category.SUFFIX or (
            before.category in NOMINAL and (right.category in NOMINAL or right.lemma == "為る")
        )
        is_list_number = (
            before.category is Category.NUMERAL and morphemes[i - 3].category is Category.OPENING and i == 4
        )
        return LONG if continues_compound and not is_list_number else BUNSETSU
    if right.category is Category.NUMERAL and left.text in lexicon.NUMBER_PREFIX_SYMBOLS:
        return SHORT
    return LONG if left.text in lexicon.RANGE_SYMBOLS and before.category in NOMINAL else BUNSETSU


def _is_connector(left: Morpheme, symbol: Morpheme, right: Morpheme) -> bool:
    """Return whether `symbol` is inside a name or number: ピート・サンプラス, 4.8, 1,000, but not 1月/〜/2月."""
    if symbol.text == "，":
        return (
            left.category is right.category is Category.NUMERAL
            and len(right.text) == 3
            and right.text.isdecimal()
        )
    if symbol.text == "、":  # 二、三回
        return (
            left.category is right.category is Category.NUMERAL
            and left.text + right.text in "一二三四五六七八九 １２３４５６７８９"
        )
    if (
        symbol.text not in lexicon.CONNECTORS
        or left.category not in COMPOUNDING
        or right.category not in COMPOUNDING
    ):
        return False
    starts_quantity = right.category is Category.NUMERAL or right.lemma in lexicon.DATES
    return not (symbol.text in lexicon.RANGE_SYMBOLS and starts_quantity and left.is_counter)


def _is_fraction(morphemes: Sequence[Morpheme], i: int) -> bool:
    """Return whether index `i` is the の of a fraction such as 3分の2."""
    return (
        morphemes[i].text == "の"
        and morphemes[i - 1].text == "分"
        and morphemes[i - 2].category is morphemes[i + 1].category is Category.NUMERAL
    )


def _classify_verb_boundary(before: Morpheme, left: Morpheme, right: Morpheme) -> Boundary:
    is_light_verb = right.lemma in lexicon.LIGHT_VERBS
    if left.category is Category.VERB or _is_voice_auxiliary(left):
        is_honorific = is_light_verb and before.lemma == "御"  # お伝えする
        return SHORT if is_honorific or _is_compound_verb(before, left, right) else BUNSETSU
    if right.lemma == "過ぎる" and (left.form.startswith("語幹") or "形状詞" in left.pos):
        return SHORT
    if left.category is Category.ADVERB:  # こじんまりする, but こう|する
        is_mimetic = len(left.text) > 2 and left.text[-1] not in "にとてもくどず"
        is_mimetic |= left.text.endswith("っと") and left.text[:-2] not in (
            "も",
            "ず",
            "き",
            "や",
            "そ",
            "ちょ",
        )
        return SHORT if right.lemma == "為る" and is_mimetic else BUNSETSU
    if (
        left.category not in NOMINAL
        or left.category is Category.PRONOUN
        or left.form
        or is_quantity(before, left)
    ):
        return BUNSETSU
    if is_light_verb and (
        "サ変" in left.pos or not left.lemma or before.lemma == "御" or left.lemma == "御覧"
    ):
        return SHORT
    is_adverbial = left.lemma in lexicon.FORMAL_NOUNS or (left.is_adverbial and left.origin != "和")
    return SHORT if right.lemma in ("為る", "付ける", "付く") and not is_adverbial else BUNSETSU


def _is_compound_verb(before: Morpheme, left: Morpheme, right: Morpheme) -> bool:
    """Return whether two verbs form a compound: 落下し続ける and 飲み慣れる do, but 使用し|作る is two clauses."""
    if left.form != "連用形-一般" or right.lemma in ("為る", "成る", "居る", "有る"):
        return False
    return right.pos == "動詞-非自立可能" or (
        left.category is Category.VERB and before.category not in NOMINAL
    )


def _classify_adjective_boundary(before: Morpheme, left: Morpheme, right: Morpheme) -> Boundary:
    is_compounding = right.lemma in lexicon.COMPOUNDING_ADJECTIVES
    if left.category is Category.VERB:
        return SHORT if is_compounding and left.form == "連用形-一般" else BUNSETSU
    if left.text == "とんでも":
        return LONG
    is_listed = left.lemma in lexicon.FORMAL_NOUNS or left.lemma in lexicon.ADVERBIAL_NOUNS
    if left.category is not Category.NOUN or left.is_adverbial or is_listed or is_quantity(before, left):
        return BUNSETSU
    if is_compounding or right.lemma == "無い":
        return SHORT  # 興味深い, 間違いなく
    return BUNSETSU if before.text == "の" and left.text != "数" else LONG  # 数/少ない


def _starts_compound(before: Morpheme, left: Morpheme, right: Morpheme) -> bool:
    """Return whether the verb, adjective or adverb `left` starts a compound noun: 待ち時間, ドタバタ劇."""
    if right.category is not Category.NOUN and right.category is not Category.NAME:
        return False
    if left.category is Category.ADVERB and right.text in ("感", "食感"):
        return True
    if left.category is Category.VERB:
        has_no_argument = before.text in ("の", "な", "や") or before.category in (
            Category.OPENING,
            Category.PREFIX,
            Category.PUNCTUATION,
        )
        return left.form == "連用形-一般" and (has_no_argument or right.lemma in lexicon.SUFFIX_LIKE_NOUNS)
    if left.is_katakana:
        return "サ変" not in right.pos or right.origin == "外"
    return left.form.startswith("語幹") and left.category is Category.ADJECTIVE


def _is_voice_auxiliary(morpheme: Morpheme) -> bool:
    return morpheme.lemma in ("れる", "られる", "せる", "させる")
