"""Word boundaries within a run of katakana.

The tagger splits an unknown name into any short dictionary words, and leaves some long compounds unsplit.
"""

from functools import lru_cache

from yomiato.stimuli.segmentation.japanese import lexicon
from yomiato.stimuli.segmentation.japanese.morphemes import Category, Morpheme
from yomiato.stimuli.segmentation.japanese.tagger import create_unknown_morpheme, tag_text

_NEVER_WORD_INITIAL = "ァィゥェォッャュョンーズ"


def should_merge(left: Morpheme, right: Morpheme, after: Morpheme) -> bool:
    """Return whether `left` and `right` are one word: true for ミ+ウラ and ジグ+ムンド, false for ラブ+コール."""
    if right.text in lexicon.NAME_ENDINGS:
        return True
    if _is_independent_word(left, right) and _is_independent_word(right, left):
        return left.origin == right.origin == "和"  # A species: ザトウ+クジラ.
    starts_next_word = after.is_katakana and not _is_independent_word(after, right)
    return not (starts_next_word and _is_long_loanword(left))


@lru_cache(maxsize=1 << 12)
def split_unknown_run(text: str) -> tuple[Morpheme, ...]:
    """Split the out-of-vocabulary `text` recursively at the longest loanword at either end."""
    if loanword := _look_up_loanword(text):
        return (loanword,)
    for length in range(len(text) - 4, 3, -1):
        if text[length] not in _NEVER_WORD_INITIAL and (first := _look_up_loanword(text[:length])):
            return first, *split_unknown_run(text[length:])
        if last := _look_up_loanword(text[-length:]):
            return *split_unknown_run(text[:-length]), last
    return (create_unknown_morpheme(text),)


def _look_up_loanword(text: str) -> Morpheme | None:
    morpheme = tag_text(text)[0]
    return morpheme if morpheme.text == text and morpheme.origin == "外" else None


def _is_independent_word(morpheme: Morpheme, neighbor: Morpheme) -> bool:
    """Return whether `morpheme` is too long, or too common in compounds, to occur in a name by chance."""
    length, is_loanword = len(morpheme.text), morpheme.origin == "外"
    if length == 2:
        is_listed = morpheme.text in lexicon.SHORT_LOANWORDS and neighbor.origin == "外"
        return is_listed or (is_loanword and _is_long_loanword(neighbor))
    if length == 3:
        return (
            is_loanword
            or _is_long_loanword(neighbor)
            or (morpheme.category is Category.NAME and len(neighbor.text) > 3)
        )
    return length > 3


def _is_long_loanword(morpheme: Morpheme) -> bool:
    return morpheme.origin == "外" and len(morpheme.text) > 3
