"""Segmentation of scripts that separate words with spaces."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from yomiato.stimuli.segmentation.graphemes import GraphemeString
from yomiato.stimuli.text import Span

_LETTER = r"[^\p{P}\p{S}\s]"
# A token includes a hyphen, apostrophe or period between letters (don't, 3.5), and a comma between digits.
_TOKEN = regex.compile(rf"{_LETTER}+(?:(?:[-‐'’._·&]|(?<=\d)[,:](?=\d)){_LETTER}+)*|\.+|[^ \t]")
_WORD = regex.compile(r"\u3000*+[^ \t\u3000]+(?:\u3000++(?![^ \t]))?|\u3000+")
_GROUP = regex.compile(r"[^ \t](?:.*[^ \t])?")


def segment_space_delimited(
    graphemes: GraphemeString, start: int, end: int, marks: Sequence[int], forced_ends: Sequence[int]
) -> tuple[list[Span], list[Span], list[Span]]:
    """Return the tokens, words and word groups of one sentence. Without `marks`, each word is a group."""

    def find_spans(pattern: regex.Pattern, boundaries: Sequence[int]) -> list[Span]:
        return [
            Span(graphemes.offsets[match.start()], graphemes.offsets[match.end()])
            for interval in pairwise([start, *boundaries, end])
            for match in pattern.finditer(graphemes.normalized, *interval)
        ]

    boundaries = sorted({*marks, *forced_ends})
    words = find_spans(_WORD, boundaries)
    return find_spans(_TOKEN, boundaries), words, find_spans(_GROUP, marks) if marks else words
