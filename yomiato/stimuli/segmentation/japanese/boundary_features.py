"""The features of a boundary between two short units. After changing them, train the model again."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from yomiato.stimuli.segmentation.japanese.boundaries import find_glosses
from yomiato.stimuli.segmentation.japanese.expressions import MultiwordExpression
from yomiato.stimuli.segmentation.japanese.morphemes import (
    COMPOUNDING,
    SENTINEL,
    Boundary,
    Category,
    Morpheme,
)

type Feature = tuple[str, ...]

_FUNCTION_CATEGORIES = {Category.PARTICLE, Category.AUXILIARY, Category.PUNCTUATION, Category.SPACE}
_RARE_CATEGORIES = {Category.SPACE, Category.SYMBOL}
_BOUNDARY_NAMES = [boundary.name for boundary in Boundary]
_SCRIPT = regex.compile(r"(\p{Hiragana})|([ァ-ー])|(\p{Han})|(\d)|(\p{L})|()")


class _Token(NamedTuple):
    word: str
    """The lemma. All numerals share one."""
    text: str
    pos: str
    """The part of speech and the inflected form."""
    category: str
    shape: str
    """The script, the etymology and the length."""


def iter_boundary_features(
    morphemes: Sequence[Morpheme], expressions: Sequence[MultiwordExpression], proposals: Sequence[Boundary]
) -> Iterator[tuple[int, tuple[Feature, ...]]]:
    """Yield the index of the morpheme after each ambiguous boundary, and one feature per template."""
    tokens = list(map(_describe_morpheme, [*morphemes, SENTINEL]))
    expression_marks = [""] * len(morphemes)
    for start, end, pos in expressions:
        expression_marks[start : end + 1] = [pos, *["inside"] * (end - start - 1), "end"]
    gloss_indices = {i for start, end in find_glosses(morphemes) for i in range(start, end + 1)}
    proposal_names = [_BOUNDARY_NAMES[proposal] for proposal in proposals]
    compounds = _find_compounds(morphemes)
    for i in range(2, len(morphemes) - 1):
        if not _is_ambiguous(morphemes[i - 1], morphemes[i]) or i in gloss_indices:
            continue
        # Digits give the distance from the boundary: left1 and right1 are next to it.
        left2, left1, right1, right2, right3 = tokens[i - 2 : i + 3]
        left_word, left_text, left_pos, left, left_shape = left1
        right_word, right_text, right_pos, right, right_shape = right1
        expression, proposal = expression_marks[i], proposal_names[i]
        features: tuple[Feature, ...] = (
            (left, right),
            (left_pos,),
            (right_pos,),
            (left_word, left),
            (right_word, right),
            (left_word, right),
            (left, right_word),
            (left_pos, right_pos),
            (left_word, right_pos),
            (left_pos, right_word),
            (left_word, right_word),
            (left_shape, right_shape, left, right),
            (left_pos, right_shape),
            (left_shape, right_pos),
            (left_text[-1], left, right),
            (left, right, right_text[0]),
            (left, right, right_text[-1]),
            (left2.word, left, right),
            (left2.word, left_word),
            (left2.word, left_pos),
            (left2.pos, left_word),
            (left2.pos, left_pos),
            (left2.pos, left_pos, right),
            (left2.category, left, right),
            (left2.text, left_text, right_word),
            (left, right, right2.word),
            (right_text, right2.word),
            (left_pos, right2.word),
            (right_word, right2.pos),
            (left, right_pos, right2.pos),
            (left, right, right2.category),
            (left_text, right_text, right2.word),
            (right_text, right2.text, right3.word),
            (left, right2.pos, right3.category),
            (left2.category, left, right, right2.category),
            (proposal,),
            (proposal, left, right),
            (proposal, left_pos, right_pos),
            (proposal, left_word),
            (proposal, right_word),
            (proposal_names[i - 1], proposal, proposal_names[i + 1], left, right),
            (expression,),
            (expression, left, right),
            (expression, left_word, right_word),
        )
        start, end = compounds[i]
        if start < i < end:
            before, last, after = tokens[start - 1], tokens[end - 1], tokens[end]
            modifier = before.word if before.category == "PARTICLE" else before.pos
            features += (
                (modifier, left_pos, str(i - start > 1)),
                (before.pos, left_word),
                (left_pos, after.word),
                (left, last.word),
                (left_word, last.word),
                (str(min(i - start, 4)), str(min(end - i, 4))),
            )
        yield i, features


def _is_ambiguous(left: Morpheme, right: Morpheme) -> bool:
    """Return False before a function word, where the rules are almost always right, and after a rare symbol."""
    return right.category not in _FUNCTION_CATEGORIES and left.category not in _RARE_CATEGORIES


@lru_cache(maxsize=1 << 16)
def _describe_morpheme(morpheme: Morpheme) -> _Token:
    script = _SCRIPT.match(morpheme.text[-1:])
    return _Token(
        "#" if morpheme.category is Category.NUMERAL else morpheme.lemma or morpheme.text,
        morpheme.text,
        morpheme.pos + morpheme.form[:3],
        morpheme.category.name,
        f"{script and script.lastindex}{morpheme.origin}{min(len(morpheme.text), 3)}",
    )


def _find_compounds(morphemes: Sequence[Morpheme]) -> list[tuple[int, int]]:
    """Return the start and end index of the run of nominal morphemes around each morpheme."""
    runs: list[tuple[int, int]] = []
    for end, morpheme in enumerate(morphemes):
        if morpheme.category not in COMPOUNDING:
            runs += [(len(runs), end)] * (end - len(runs))
            runs.append((end, end))
    return runs
