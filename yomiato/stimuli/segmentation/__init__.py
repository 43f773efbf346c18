"""Segment a text into sentences, bunsetsu, long units and short units."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.segmentation.graphemes import GraphemeString
from yomiato.stimuli.segmentation.japanese.segmenter import find_short_unit_spans, segment_japanese
from yomiato.stimuli.segmentation.sentences import find_sentences, is_japanese
from yomiato.stimuli.segmentation.space_delimited import segment_space_delimited
from yomiato.stimuli.text import Span, Text

LAYERS = ("suw", "luw", "bunsetsu", "sentence")


def segment(string: str, marks: Iterable[int] = ()) -> Text:
    """Segment a text into short units, long units, bunsetsu and sentences.

    Text in a script that separates words with spaces is segmented into words.

    Parameters
    ----------
    string
        The text, of any length. It is not normalized.
    marks
        Offsets at which a bunsetsu must end. A sentence that contains a mark, or ends at one, has bunsetsu
        boundaries only at its marks.

    Returns
    -------
    Text
        The nested layers ``suw``, ``luw``, ``bunsetsu`` and ``sentence``, whose offsets index `string`.

    Raises
    ------
    YomiatoError
        If `string` is not a string, or a mark is outside it.

    Examples
    --------
    >>> segment("財務省が発表した。").units("bunsetsu")
    ['財務省が', '発表した。']
    >>> segment("The old man left early.", marks=[11]).units("bunsetsu")
    ['The old man', 'left early.']
    """
    if not isinstance(string, str):
        message = f"The text to segment must be a string, not {type(string).__name__}."
        raise YomiatoError(message, "invalid-argument")
    marks = list(marks)
    if invalid_marks := [mark for mark in marks if not 0 <= mark <= len(string)]:
        message = f"The mark at {invalid_marks[0]} is outside the text. Use offsets from 0 to {len(string)}."
        raise YomiatoError(message, "invalid-argument")
    graphemes = GraphemeString(string)
    mark_indices = sorted({graphemes.get_index(mark) for mark in marks})
    layers: dict[str, list[Span]] = {name: [] for name in LAYERS}
    for start, end in find_sentences(graphemes.normalized):
        sentence_marks = mark_indices[bisect_right(mark_indices, start) : bisect_right(mark_indices, end)]
        suw, luw, bunsetsu = segment_sentence(graphemes, start, end, sentence_marks)
        layers["suw"] += suw
        layers["luw"] += luw
        layers["bunsetsu"] += bunsetsu
        layers["sentence"].append(Span(graphemes.offsets[start], graphemes.offsets[end]))
    return Text(string, {name: tuple(spans) for name, spans in layers.items()})


def segment_short_units(string: str) -> Text:
    """Return only the layers suw and sentence, in a third of the time that `segment` takes."""
    graphemes = GraphemeString(string)
    short_units: list[Span] = []
    sentences = []
    for start, end in find_sentences(graphemes.normalized):
        if is_japanese(graphemes.normalized[start:end]):
            short_units += find_short_unit_spans(graphemes, start, end)
        else:
            short_units += segment_space_delimited(graphemes, start, end, (), ())[0]
        sentences.append(Span(graphemes.offsets[start], graphemes.offsets[end]))
    return Text(string, {"suw": tuple(short_units), "sentence": tuple(sentences)})


def segment_sentence(
    graphemes: GraphemeString, start: int, end: int, marks: Sequence[int], forced_ends: Sequence[int] = ()
) -> tuple[list[Span], list[Span], list[Span]]:
    """Return the short units, long units and bunsetsu of the sentence between the indices `start` and `end`.

    `marks` replace the predicted bunsetsu ends, and `forced_ends` add long-unit ends.
    """
    segmenter = segment_japanese if is_japanese(graphemes.normalized[start:end]) else segment_space_delimited
    return segmenter(graphemes, start, end, marks, forced_ends)
