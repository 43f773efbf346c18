"""A string with named layers of spans."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import regex

from yomiato.core.errors import YomiatoError

_JOINING = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\n]")


class Span(NamedTuple):
    """One unit of a text, with its annotation. A string attribute is empty if its value is unknown.

    Attributes
    ----------
    start, end
        The offsets in the text's string, in code points. `end` is exclusive.
    lemma
        The dictionary form.
    pos
        The part of speech.
    reading
        The reading in katakana or, in the layer ``ruby``, the ruby as it is displayed.
    label
        A region's name, or the dependency relation to the head.
    head
        The index of the head in the same layer: -1 for a root, None if unknown.
    """

    start: int
    end: int
    lemma: str = ""
    pos: str = ""
    reading: str = ""
    label: str = ""
    head: int | None = None


@dataclass(frozen=True)
class Text:
    """A string and its segmentation.

    Attributes
    ----------
    string
        The text as it was input.
    layers
        The spans of each layer, sorted and without overlap. The usual layers are ``suw`` (short units), ``luw``
        (long units), ``bunsetsu``, ``sentence``, ``region`` and ``ruby``. Spaces between units belong to no span.
    """

    string: str
    layers: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.string

    def layer(self, name: str) -> tuple[Span, ...]:
        """Return the spans of a layer.

        Parameters
        ----------
        name
            The layer's name.

        Returns
        -------
        tuple of Span

        Raises
        ------
        YomiatoError
            If the text has no such layer.
        """
        if name not in self.layers:
            message = f'The text has no layer "{name}". Its layers are: {", ".join(self.layers)}.'
            raise YomiatoError(message, "unknown-layer")
        return self.layers[name]

    def spans(self, layer: str) -> list[tuple[int, int]]:
        """Return the offsets of each unit of a layer.

        Parameters
        ----------
        layer
            The layer's name.

        Returns
        -------
        list of tuple
            The start and the exclusive end of each unit.
        """
        return [(span.start, span.end) for span in self.layer(layer)]

    def units(self, layer: str) -> list[str]:
        """Return the substring of each unit of a layer.

        Parameters
        ----------
        layer
            The layer's name.

        Returns
        -------
        list of str
        """
        return [self.string[span.start : span.end] for span in self.layer(layer)]

    def replace_layer(self, name: str, spans: Iterable[Span]) -> "Text":
        """Return a copy in which the layer `name`, new or existing, consists of `spans`."""
        return Text(self.string, {**self.layers, name: tuple(spans)})


def shift_span(span: Span, offset: int, preceding_span_count: int) -> Span:
    """Return `span` as it is after `offset` characters and `preceding_span_count` spans are prepended."""
    head = span.head if span.head is None or span.head < 0 else span.head + preceding_span_count
    return span._replace(start=span.start + offset, end=span.end + offset, head=head)


def split_graphemes(string: str) -> list[str]:
    """Split `string` into grapheme clusters: a letter and its combining marks are one character."""
    return regex.findall(r"\X", string) if _JOINING.search(string) else list(string)


def count_characters(string: str) -> int:
    """Count the grapheme clusters of `string`, without surrounding whitespace other than a full-width indent."""
    string = (string.rstrip() or string).strip(" \t\n")
    return len(split_graphemes(string)) if _JOINING.search(string) else len(string)


def group_spans_by_sentence(text: Text, layer: str) -> list[tuple[Span, ...]]:
    """Return the spans of `layer`, as one tuple per sentence."""
    spans = text.layer(layer)
    offsets = [bisect_left(spans, start, key=lambda span: span.start) for start, _ in text.spans("sentence")]
    return [spans[start:end] for start, end in pairwise([*offsets, len(spans)])]
