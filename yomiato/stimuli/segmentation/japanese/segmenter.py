"""Segment one Japanese sentence into short units, long units and bunsetsu."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from yomiato.stimuli.segmentation.graphemes import GraphemeString
from yomiato.stimuli.segmentation.japanese.boundaries import DEPENDENT
from yomiato.stimuli.segmentation.japanese.boundary_model import predict_boundaries
from yomiato.stimuli.segmentation.japanese.expressions import find_expressions
from yomiato.stimuli.segmentation.japanese.labels import infer_long_unit_pos, join_readings, merge_spans
from yomiato.stimuli.segmentation.japanese.morphemes import (
    BUNSETSU,
    LONG,
    SENTINEL,
    SYMBOLIC,
    Category,
    Morpheme,
)
from yomiato.stimuli.segmentation.japanese.short_units import compute_ends, find_short_units
from yomiato.stimuli.text import Span


def segment_japanese(
    graphemes: GraphemeString, start: int, end: int, marks: Sequence[int], forced_ends: Sequence[int]
) -> tuple[list[Span], list[Span], list[Span]]:
    """Return the short units, long units and bunsetsu between the indices `start` and `end`.

    `marks` replace the predicted bunsetsu ends, and `forced_ends` add long-unit ends.
    """
    forced_indices = sorted({index - start for index in (*marks, *forced_ends)})
    morphemes, starts = find_short_units(graphemes.normalized[start:end], forced_indices)
    ends = compute_ends(morphemes, starts)
    string, suw = graphemes.string, _build_short_unit_spans(graphemes, start, morphemes, starts)

    padded = [SENTINEL, *morphemes, SENTINEL]
    expressions = list(find_expressions(padded))
    boundaries = predict_boundaries(padded, expressions)[1:]
    bunsetsu_boundaries = {i for i, boundary in enumerate(boundaries) if boundary is BUNSETSU}
    if starts[1:] != ends[:-1]:
        bunsetsu_boundaries.update(_find_space_boundaries(morphemes, starts, ends))
    long_boundaries = bunsetsu_boundaries | {i for i, boundary in enumerate(boundaries) if boundary is LONG}
    long_boundaries.update(bisect_left(starts, index) for index in forced_indices)
    if marks:
        bunsetsu_boundaries = {0, len(morphemes), *(bisect_left(starts, mark - start) for mark in marks)}

    expression_pos = {(first - 1, last - 1): pos for first, last, pos in expressions}
    groups: list[list[Span]] = []
    for i, j in pairwise(sorted(long_boundaries)):
        pos = expression_pos.get((i, j)) or infer_long_unit_pos(padded[i], morphemes[i:j], padded[j + 1])
        if i in bunsetsu_boundaries:
            groups.append([])
        groups[-1].append(_build_long_unit_span(string, morphemes[i:j], suw[i:j], pos))
    return suw, [span for group in groups for span in group], [merge_spans(group) for group in groups]


def find_short_unit_spans(graphemes: GraphemeString, start: int, end: int) -> list[Span]:
    """Return only the short units between the indices `start` and `end`."""
    return _build_short_unit_spans(graphemes, start, *find_short_units(graphemes.normalized[start:end], []))


def _build_short_unit_spans(
    graphemes: GraphemeString, start: int, morphemes: list[Morpheme], starts: list[int]
) -> list[Span]:
    string, offsets = graphemes.string, graphemes.offsets
    span_offsets = [
        (offsets[start + i], offsets[start + j])
        for i, j in zip(starts, compute_ends(morphemes, starts), strict=True)
    ]
    return [
        Span(i, j, morpheme.lemma or string[i:j], morpheme.pos, morpheme.reading)
        for morpheme, (i, j) in zip(morphemes, span_offsets, strict=True)
    ]


def _find_space_boundaries(
    morphemes: Sequence[Morpheme], starts: Sequence[int], ends: Sequence[int]
) -> Iterator[int]:
    """Yield the index of each morpheme that starts a bunsetsu because a space precedes it.

    The spaces in New York, 山田 太郎 and 5 km are not boundaries.
    """
    for i, (left, right) in enumerate(pairwise(morphemes), 1):
        if starts[i] <= ends[i - 1] or right.category in DEPENDENT:
            continue
        categories = {left.category, right.category}
        is_full_name = "人名" in left.pos and "人名" in right.pos
        is_alphanumeric = left.is_latin or right.is_latin or Category.NUMERAL in categories
        if not (categories & SYMBOLIC or is_full_name or is_alphanumeric):
            yield i


def _build_long_unit_span(
    string: str, morphemes: Sequence[Morpheme], parts: Sequence[Span], pos: str
) -> Span:
    first, last = parts[0], parts[-1]
    if first is last:
        return first if pos == first.pos else Span(first.start, first.end, first.lemma, pos, first.reading)
    if morphemes[-1].form and pos.startswith(("動詞", "形容詞", "助動詞")):
        lemma = string[first.start : last.start] + morphemes[-1].base
    else:
        lemma = string[first.start : last.end]
    return Span(first.start, last.end, lemma, pos, join_readings(parts))
