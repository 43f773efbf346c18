"""The item sheet's `distractors` column, for the maze task."""

import re

from yomiato.core.errors import YomiatoError
from yomiato.core.normalization import normalize_keyword
from yomiato.stimuli.items.cells import parse_list
from yomiato.stimuli.text import Text

_PLACEHOLDER = re.compile(r"[_+*×ー−―]*|x(_?x)+")


def parse_distractors(cell: str, text: Text) -> tuple[str, ...]:
    """Return one distractor for each bunsetsu of `text`, or none if `cell` is empty.

    The first is an empty string if `cell` omits it or has a placeholder such as `x-x-x`.
    """
    distractors, words = parse_list(cell), text.units("bunsetsu")
    if not (distractors and words):
        return ()
    if _PLACEHOLDER.fullmatch(normalize_keyword(distractors[0])):
        distractors = ("", *distractors[1:])
    elif len(distractors) < len(words):
        distractors = ("", *distractors)
    if len(distractors) != len(words):
        raise YomiatoError(
            f"the units after the first need {len(words) - 1} distractors, but have {len(distractors) - 1}. "
            f"Give one for each, separated by |. The text's units are {'|'.join(words[:30])}",
            "bad-cell",
        )
    for number, (word, distractor) in enumerate(zip(words, distractors, strict=True), 1):
        if distractor == word.strip() or (number > 1 and not distractor):
            raise YomiatoError(
                f'the distractor of unit {number} ("{word}") is "{distractor}". Give a different word.',
                "bad-cell",
            )
    return distractors
