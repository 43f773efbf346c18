"""Validate the input texts of a summarizer, and split them into sentences."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.segmentation.sentences import find_sentences, is_japanese
from yomiato.stimuli.text import Text
from yomiato.summaries.tokens import reject_tabular_input

MAX_DOCUMENT_CHARACTERS = 5_000_000
# Searches backwards, so `match` tests the end of a string.
SENTENCE_END_PATTERN = regex.compile(r"""(?r)[。．.！？!?…][\p{Pe}\p{Pf}"' ]*\Z""")
# A line break that only wraps a line of Latin script.
_LINE_WRAP_PATTERN = regex.compile(r"\r?\n(?:(?<=[\p{Latin}0-9,;]\r?\n)(?=\p{Ll})|(?<=\p{Ll},\r?\n)(?=\w))")


class SourceSentence(NamedTuple):
    """A sentence that starts at `offset` in the input text number `text_index`."""

    string: str
    is_japanese: bool
    text_index: int
    offset: int


def validate_texts(texts: str | Text | Iterable[str | Text]) -> list[Text]:
    """Return one or more texts as a list of `Text`. Raise for another type, or an excessive total length."""
    reject_tabular_input(texts)
    text_list = [texts] if isinstance(texts, str | Text) or not isinstance(texts, Iterable) else list(texts)
    if invalid_types := [type(text).__name__ for text in text_list if not isinstance(text, str | Text)]:
        message = f"Cannot summarize a {invalid_types[0]}. Pass a string, a Text, or a list of them."
        raise YomiatoError(message, "invalid-text")
    if (character_count := sum(len(str(text)) for text in text_list)) > MAX_DOCUMENT_CHARACTERS:
        raise YomiatoError(
            f"The document has {character_count:,} characters, and the limit is {MAX_DOCUMENT_CHARACTERS:,}. "
            "Split the document.",
            "text-too-long",
        )
    return [text if isinstance(text, Text) else Text(text) for text in text_list]


def extract_sentences(text: Text, text_index: int) -> list[SourceSentence]:
    """Return the non-empty sentences of `text`. Line wraps become spaces, so that offsets are preserved."""
    unwrapped = _LINE_WRAP_PATTERN.sub(lambda match: " " * len(match[0]), text.string).replace("\r", "\n")
    spans = text.spans("sentence") if "sentence" in text.layers else find_sentences(unwrapped)
    return [
        SourceSentence(string, is_japanese(string), text_index, unwrapped.index(string, start))
        for start, end in spans
        if (string := unwrapped[start:end].strip())
    ]
