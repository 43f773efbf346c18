"""Derive the part of speech and reading of a long unit or bunsetsu from its parts."""

from collections.abc import Sequence

from yomiato.stimuli.segmentation.japanese import lexicon
from yomiato.stimuli.segmentation.japanese.morphemes import COMMON_NOUN, SYMBOLIC, Category, Morpheme
from yomiato.stimuli.text import Span

UNPRONOUNCED_POS = ("補助記号", "空白")
FUNCTION_POS = (*UNPRONOUNCED_POS, "助詞", "助動詞", "形状詞-助動詞語幹", "名詞-助動詞語幹")

_LONG_POS_BY_LAST_POS = {
    "動詞-非自立可能": "動詞-一般",
    "接尾辞-動詞的": "動詞-一般",
    "形容詞-非自立可能": "形容詞-一般",
    "接尾辞-形容詞的": "形容詞-一般",
    "接尾辞-形状詞的": "形状詞-一般",
}


def infer_long_unit_pos(before: Morpheme, morphemes: Sequence[Morpheme], after: Morpheme) -> str:
    """Return the part of speech of the long unit that consists of `morphemes`.

    A short unit's tag lists its possible functions. A long unit's tag is its function in this context.
    """
    last = morphemes[-1]
    if last.pos in _LONG_POS_BY_LAST_POS:
        return _LONG_POS_BY_LAST_POS[last.pos]
    if last.category not in (Category.NOUN, Category.NAME, Category.SUFFIX):
        return (
            COMMON_NOUN
            if last.category is Category.NUMERAL and morphemes[0].category is Category.NOUN
            else last.pos
        )
    if len(morphemes) > 1 and (pos := _infer_compound_pos(morphemes)):
        return pos
    if last.category is Category.NAME:
        return last.pos
    if after.lemma in ("だ", "です") and "形状詞可能" in last.pos:
        return "形状詞-一般"
    is_unmodified = not (before.modifies_noun or before.text == "の")
    is_bare = after.category not in (
        Category.PARTICLE,
        Category.AUXILIARY,
        Category.CLOSING,
        Category.NUMERAL,
    )
    return (
        "副詞"
        if last.is_adverbial and is_unmodified and is_bare and after.pos != "補助記号-句点"
        else COMMON_NOUN
    )


def _infer_compound_pos(morphemes: Sequence[Morpheme]) -> str:
    *leading, last = morphemes
    has_personal_name = any("人名" in morpheme.pos for morpheme in morphemes)
    if has_personal_name and (
        "人名" in last.pos or last.text in lexicon.HONORIFICS or leading[-1].text == "・"
    ):
        return "名詞-固有名詞-人名-一般"
    if "地名" in leading[-1].pos and last.text in lexicon.TOPONYM_SUFFIXES:
        return "名詞-固有名詞-地名-一般"
    if leading[0].category is Category.PRONOUN and last.category is Category.SUFFIX:
        return "代名詞"
    is_numeric = all(
        morpheme.category in (Category.NUMERAL, Category.PREFIX) or morpheme.category in SYMBOLIC
        for morpheme in leading
    )
    return "名詞-数詞" if is_numeric and leading[-1].category is Category.NUMERAL and last.is_counter else ""


def merge_spans(parts: Sequence[Span]) -> Span:
    """Merge `parts` into one span, with the lemma and part of speech of the last content word."""
    head = next((part for part in reversed(parts) if not part.pos.startswith(FUNCTION_POS)), None)
    head = head or next((part for part in parts if not part.pos.startswith(UNPRONOUNCED_POS)), parts[0])
    return Span(parts[0].start, parts[-1].end, head.lemma, head.pos, join_readings(parts))


def join_readings(parts: Sequence[Span]) -> str:
    """Concatenate the readings of `parts`. Return an empty string, not a partial reading, if one is unknown."""
    readings = [part.reading for part in parts if part.reading or not part.pos.startswith(UNPRONOUNCED_POS)]
    return "".join(readings) if all(readings) else ""
