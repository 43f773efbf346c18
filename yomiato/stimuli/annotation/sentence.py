"""The annotated sentence, and the functions that the CoNLL-U and CaboCha parsers share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from yomiato.core.errors import Location, YomiatoError
from yomiato.stimuli.segmentation.completion import Layers, complete_layers
from yomiato.stimuli.segmentation.japanese.tagger import get_kana_reading
from yomiato.stimuli.text import Span

type NumberedLine = tuple[int, str]
"""A line number and the text of that line."""


def make_syntax_error(line: int, message: str) -> YomiatoError:
    """Return an error at `line`. `read_annotated` adds the path to its location."""
    return YomiatoError(message, "malformed-annotation", Location(line=line))


@dataclass
class AnnotatedSentence:
    """A sentence with its layers, and the line at which it starts in the file."""

    line: int
    string: str
    layers: Layers
    name: str = ""
    document: str | None = None
    """The id of the document that this sentence starts: empty if it has no id, None if it starts no document."""
    starts_paragraph: bool = False
    space_after: str = ""


def complete_sentence_layers(string: str, annotated: Layers, line: int) -> Layers:
    """Add the layers that `annotated` lacks. Raise `YomiatoError` if a bunsetsu starts inside a long unit."""
    if "luw" in annotated and "bunsetsu" in annotated:
        starts = {span.start for span in annotated["luw"]}
        if crossing := [span for span in annotated["bunsetsu"] if span.start not in starts]:
            text = string[crossing[0].start : crossing[0].end]
            raise make_syntax_error(
                line, f'the bunsetsu "{text}" starts inside a long unit. Move one of the two boundaries.'
            )
    return complete_layers(string, annotated)


def group_tokens(tokens: Sequence[Span], group_starts: Iterable[Span | None]) -> list[Span]:
    """Merge `tokens` into spans. `group_starts` has a span's attributes for its first token, and otherwise None."""
    spans: list[Span] = []
    for token, group_start in zip(tokens, group_starts, strict=True):
        if group_start or not spans:
            spans.append((group_start or token)._replace(start=token.start))
        spans[-1] = spans[-1]._replace(end=token.end)
    return spans


def compute_tree_depths(heads: Sequence[int | None], lines: Sequence[int]) -> list[int]:
    """Return each unit's depth in the dependency tree. Raise `YomiatoError` if `heads` do not form a tree."""
    dependents: dict[int, list[int]] = {}
    for unit, head in enumerate(heads):
        if head is not None and head >= len(heads):
            raise make_syntax_error(lines[unit], "the head is not in this sentence. Correct its number.")
        dependents.setdefault(-1 if head is None else head, []).append(unit)
    depths, queue = {-1: 0}, [-1]
    for head in queue:
        depths.update((unit, depths[head] + 1) for unit in dependents.get(head, ()))
        queue += dependents.get(head, ())
    if unreachable_lines := [line for unit, line in enumerate(lines) if unit not in depths]:
        raise make_syntax_error(
            unreachable_lines[0], "the heads from this line form a cycle. Correct one of them."
        )
    return [depths[unit] for unit in range(len(heads))]


def select_unidic_reading(text: str, base: str, lemma_reading: str, pronunciation: str) -> str:
    """Return the reading of `text`: its own kana, `lemma_reading` if it is uninflected, or else `pronunciation`."""
    return get_kana_reading(text) or (lemma_reading if text == base else pronunciation)
