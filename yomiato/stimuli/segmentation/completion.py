"""Add the layers that an annotated sentence lacks, respecting its annotated boundaries."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

from yomiato.stimuli.segmentation import segment_sentence
from yomiato.stimuli.segmentation.graphemes import GraphemeString
from yomiato.stimuli.segmentation.japanese.labels import merge_spans
from yomiato.stimuli.text import Span

type Layers = dict[str, Sequence[Span]]


def complete_layers(sentence: str, annotated: Mapping[str, Sequence[Span]]) -> Layers:
    """Return the nested layers suw, luw and bunsetsu of `sentence`.

    The spans in `annotated` keep their offsets and their non-empty attributes.
    """
    graphemes = GraphemeString(_blank_gaps(sentence, next(iter(annotated.values()))))
    marks, forced_ends = (
        [graphemes.get_index(span.end) for span in annotated.get(name, ())] for name in ("bunsetsu", "luw")
    )
    predicted_layers = segment_sentence(graphemes, 0, len(graphemes.normalized), marks, forced_ends)
    layers: Layers = {}
    finer_spans: Sequence[Span] = ()
    for name, spans in zip(("suw", "luw", "bunsetsu"), predicted_layers, strict=True):
        if name not in annotated:
            finer_spans = _merge_at_finer_boundaries(spans, finer_spans) if finer_spans else spans
        else:
            predicted_by_offsets = {span[:2]: span for span in spans}
            members = [finer_spans[parts] for parts in find_part_slices(annotated[name], finer_spans)]
            finer_spans = [
                _fill_attributes(
                    span, merge_spans(parts) if parts else span, predicted_by_offsets.get(span[:2], span)
                )
                for span, parts in zip(annotated[name], members, strict=True)
            ]
        layers[name] = finer_spans
    return layers


def find_part_slices(spans: Sequence[Span], finer_spans: Sequence[Span]) -> list[slice]:
    """Return, for each of `spans`, the slice of `finer_spans` that starts inside it."""
    starts = [part.start for part in finer_spans]
    return [slice(bisect_left(starts, span.start), bisect_left(starts, span.end)) for span in spans]


def _blank_gaps(sentence: str, spans: Sequence[Span]) -> str:
    """Replace each character outside `spans`, such as a full-width space, with an ASCII space."""
    letters = [" "] * len(sentence)
    for span in spans:
        letters[span.start : span.end] = sentence[span.start : span.end]
    return "".join(letters)


def _fill_attributes(*sources: Span) -> Span:
    """Return the first span, with the first non-empty `lemma`, `pos` and `reading` among `sources`."""
    lemma, pos, reading = (
        next(filter(None, values), "") for values in zip(*(span[2:5] for span in sources), strict=True)
    )
    return sources[0]._replace(lemma=lemma, pos=pos, reading=reading)


def _merge_at_finer_boundaries(spans: Sequence[Span], finer_spans: Sequence[Span]) -> list[Span]:
    """Merge adjacent `spans` whose boundary falls inside one of `finer_spans`."""
    starts = {part.start for part in finer_spans}
    groups: list[list[Span]] = []
    for span in spans:
        if span.start in starts or not groups:
            groups.append([])
        groups[-1].append(span)
    return [group[0] if len(group) == 1 else merge_spans(group) for group in groups]
