"""Match presented documents to the current item sheet by their text, and apply the edits that cannot be wrong.

docs/reference/revisions.md states the rules.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

from rapidfuzz.distance import Indel, Opcode

from yomiato.stimuli.documents import Document, Question
from yomiato.stimuli.items.markup import list_named_regions, tile_regions
from yomiato.stimuli.text import Text

type MatchKind = Literal["same", "corrected", "same-text", "none"]
"""How a row relates to a presented document.

- "same": the row would be presented identically.
- "corrected": it differs, and the user has declared the difference a correction.
- "same-text": it has the same text, but other questions, spacing, ruby or the like.
- "none": no row has the text.
"""

# Any other field of `Document`, including one that is added later, counts as visible to the participant.
_DESCRIPTIVE_FIELDS = {"item", "condition", "role", "experiment", "text_set", "block", "extras"}
_PRESENTED_FIELDS = [
    field.name
    for field in fields(Document)
    if field.compare and field.name not in {*_DESCRIPTIVE_FIELDS, "text", "questions"}
]


@dataclass(frozen=True)
class DocumentRevision:
    """One document as it was presented, and the row that has it now. With no match, `current` is `presented`."""

    presented: Document
    current: Document
    kind: MatchKind

    @cached_property
    def _matching_blocks(self) -> list[Opcode]:
        opcodes = Indel.opcodes(self.current.text.string, self.presented.text.string)
        return [opcode for opcode in opcodes if opcode.tag == "equal"]

    def map_offsets(self, start: int, end: int) -> tuple[int, int]:
        """Map a range of the current text to the presented text. An offset inside an edit extends to cover it."""
        presented_start, presented_end = 0, len(self.presented.text.string)
        for block in self._matching_blocks:
            if block.src_start <= start:
                presented_start = min(start + block.dest_start - block.src_start, block.dest_end)
            if block.src_end >= end:
                presented_end = max(end + block.dest_start - block.src_start, block.dest_start)
                break
        return presented_start, presented_end

    def update_document(self, spillover: int, *, update_regions: bool, keep_values: bool = False) -> Document:
        """Return the presented document, under its presented name, with what the current row may add or correct.

        With `keep_values`, no answer key, experiment or existing user column changes.
        """
        presented, current = self.presented, self.current
        if self.kind == "none":
            return presented
        text = self._map_regions(spillover) if update_regions else presented.text
        document = replace(
            presented, text=text, role=current.role, extras={**current.extras, **presented.extras}
        )
        if keep_values:
            return document
        document = replace(document, questions=self._update_answers())
        if self.kind == "same-text":  # A column may describe the very feature that has changed.
            return document
        # The block determined when the text was presented, which no edit can change.
        block = {"block": presented.extras["block"]} if presented.block else {}
        return replace(
            document, experiment=current.experiment, extras={**presented.extras, **current.extras, **block}
        )

    def _update_answers(self) -> tuple[Question, ...]:
        """Return the presented questions, each with the current key if the row still has that very question."""
        answers = defaultdict(list)
        for question in self.current.questions:
            answers[_remove_answer(question)].append(question.answer)
        return tuple(
            question._replace(answer=matches.pop(0))
            if (matches := answers[_remove_answer(question)])
            else question
            for question in self.presented.questions
        )

    def _map_regions(self, spillover: int) -> Text:
        """Return the presented text with the current regions."""
        other_layers = {name: spans for name, spans in self.presented.text.layers.items() if name != "region"}
        text = Text(self.presented.text.string, other_layers)
        named_regions = list_named_regions(self.current.text)
        regions, previous_end = [], 0
        for region in self.current.text.layers.get("region", ()):
            start, end = self.map_offsets(region.start, region.end)
            start = max(start, previous_end)
            if region.label in named_regions and start < end:
                regions.append(region._replace(start=start, end=end))
                previous_end = end
        return tile_regions(text.replace_layer("region", regions), spillover) if regions else text


def match_documents(
    presented_documents: Sequence[Document],
    current_documents: Iterable[Document],
    corrected_names: Collection[str],
) -> list[DocumentRevision]:
    """Return a revision for each of `presented_documents`. No row is matched twice.

    A name only selects among rows with the same text, unless the row or its item is in `corrected_names`.
    """
    unmatched, unused = dict(enumerate(presented_documents)), dict(enumerate(current_documents))
    revisions = [DocumentRevision(document, document, "none") for document in presented_documents]

    def is_corrected(document: Document) -> bool:
        return document.name in corrected_names or document.item in corrected_names

    def match_unique_pairs(kind: MatchKind, *getters: Callable[[Document], Hashable]) -> None:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, documents in enumerate([unmatched, unused]):
            for index, document in documents.items():
                groups[tuple(get(document) for get in getters)][side].append(index)
        for presented_indices, current_indices in groups.values():
            if len(presented_indices) == len(current_indices) == 1:
                [index], [current_index] = presented_indices, current_indices
                is_declared = kind != "same" and is_corrected(unused[current_index])
                if is_declared or kind != "corrected":
                    revisions[index] = DocumentRevision(
                        unmatched.pop(index), unused.pop(current_index), "corrected" if is_declared else kind
                    )

    # Conditions can differ in their windows alone, so equal segmentation takes precedence over an equal name.
    tiers: list[tuple[MatchKind, list[Callable[[Document], Hashable]]]] = [
        ("same", [_describe_presentation, _get_segmentation]),
        ("same", [_describe_presentation]),
        ("same-text", [get_plain_text, lambda document: document.spacing]),
        ("same-text", [get_plain_text]),
    ]
    for kind, getters in tiers:
        match_unique_pairs(kind, *getters, lambda document: document.key)
        match_unique_pairs(kind, *getters)
    match_unique_pairs("corrected", lambda document: document.key)
    return revisions


def get_plain_text(document: Document) -> str:
    """Return the text by which `document` is identified. Spaces at its ends are invisible."""
    return document.text.string.strip()


def _describe_presentation(document: Document) -> Hashable:
    questions = tuple(map(_remove_answer, document.questions))
    other_values = [getattr(document, name) for name in _PRESENTED_FIELDS]
    return get_plain_text(document), questions, document.text.layers.get("ruby", ()), *other_values


def _get_segmentation(document: Document) -> Hashable:
    return tuple(span.start for span in document.text.layers.get("bunsetsu", ()))


def _remove_answer(question: Question) -> Question:
    return question._replace(answer=False)
