"""Add bunsetsu dependencies to plain Japanese text with GiNZA, if it is installed."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from yomiato.stimuli.segmentation import segment
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.stimuli.text import Span, Text, group_spans_by_sentence

MAX_SENTENCE_CHARACTERS = 2000


@cache
def _load_parser() -> Any:
    import spacy

    return spacy.load("ja_ginza", exclude=["ner", "compound_splitter", "bunsetu_recognizer"])


def has_dependencies(text: Text) -> bool:
    """Return whether any bunsetsu of `text` has a head."""
    return any(span.head is not None for span in text.layers.get("bunsetsu", ()))


def add_dependencies(text: Text) -> Text:
    """Return `text` with heads on its bunsetsu.

    `text` is returned unchanged if it already has dependencies, is not Japanese, or GiNZA is not installed.
    """
    if has_dependencies(text) or not is_japanese(text.string) or not find_spec("ja_ginza"):
        return text
    text = text if {"bunsetsu", "sentence"} <= text.layers.keys() else segment(text.string)
    strings = [string if len(string) <= MAX_SENTENCE_CHARACTERS else "" for string in text.units("sentence")]
    layer: list[Span] = []
    for sentence, phrases, tokens in zip(
        text.layer("sentence"),
        group_spans_by_sentence(text, "bunsetsu"),
        _load_parser().pipe(strings),
        strict=True,
    ):
        heads = _find_phrase_heads([phrase.start - sentence.start for phrase in phrases], tokens)
        layer += [
            phrase._replace(head=heads[index] + len(layer) if index in heads else -1)
            for index, phrase in enumerate(phrases)
        ]
    return text.replace_layer("bunsetsu", layer)


def _find_phrase_heads(phrase_starts: Sequence[int], tokens: Any) -> dict[int, int]:
    """Map each bunsetsu to the bunsetsu that contains the head of its shallowest GiNZA token."""
    phrase_indices = [bisect_right(phrase_starts, token.idx) - 1 for token in tokens]
    heads: dict[int, int] = {}
    for token in sorted(tokens, key=lambda token: len(list(token.ancestors))):
        heads.setdefault(phrase_indices[token.i], phrase_indices[token.head.i])
    return {phrase: head for phrase, head in heads.items() if head != phrase}
