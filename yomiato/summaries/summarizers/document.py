"""The document model of all summarizers: selectable units with terms and costs, a tree over them, and a budget."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
import regex

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.text import Span, Text, count_characters
from yomiato.summaries.summarizers.sentences import (
    SENTENCE_END_PATTERN,
    SourceSentence,
    extract_sentences,
    validate_texts,
)
from yomiato.summaries.summarizers.terms import extract_japanese_words, extract_stems

# Punctuation that is written with no space after the preceding word.
_ATTACHED_PUNCTUATION_PATTERN = regex.compile(r"""(?<=\S)[,.;:!?][\p{Pe}\p{Pf}"']*(?= |\Z)""")


class SentenceSlice(NamedTuple):
    """The characters from `start` to `end` of one sentence."""

    sentence_index: int
    start: int
    end: int


type SelectionUnit = tuple[SentenceSlice, ...]
"""The slices that are selected or dropped together."""


@dataclass(frozen=True)
class Budget:
    """The maximum length of a summary. `measure` is "characters" or "words"."""

    limit: int
    measure: str

    @classmethod
    def from_limits(cls, max_chars: int | None, max_words: int | None) -> Self:
        """Create a budget from exactly one of the two limits."""
        if (max_chars is None) == (max_words is None):
            raise YomiatoError("Give exactly one budget: either max_chars or max_words.", "invalid-budget")
        limit, measure = (max_chars, "characters") if max_words is None else (max_words, "words")
        if not isinstance(limit, Integral) or limit < 1:
            raise YomiatoError(
                f"The budget must be a positive integer, got {limit!r} {measure}.", "invalid-budget"
            )
        return cls(int(limit), measure)


@dataclass(frozen=True)
class Summary:
    """A generated summary. `str()` returns its text.

    Attributes
    ----------
    text : str
        The summary.
    units : tuple of int
        Zero-based indices of the source sentences or, if a tree method had discourse units, of those.
    spans : tuple of (int, int, int)
        Each extracted range, as the index of the source text, a start offset and an end offset.
    objectives : dict of str to float
        The objective values, for "nsga2" and the knapsack methods.
    front : tuple of Summary
        The Pareto front, for "nsga2".
    """

    text: str
    units: tuple[int, ...]
    spans: tuple[tuple[int, int, int], ...]
    objectives: dict[str, float] = field(default_factory=dict)
    front: tuple["Summary", ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class SummaryDocument:
    """The input of a summarizer."""

    texts: tuple[Text, ...]
    sentences: tuple[SourceSentence, ...]
    budget: Budget
    units: tuple[SelectionUnit, ...]
    parents: tuple[int, ...] = ()
    """The index of each unit's parent, or -1 for a root. Empty if there is no tree."""
    edu_indices: tuple[tuple[int, ...], ...] = ()
    """The elementary discourse units of each unit. Empty if the units are sentences or phrases."""

    @classmethod
    def from_texts(cls, texts: str | Text | Iterable[str | Text], budget: Budget) -> Self:
        """Create a document from one or more texts, with one unit per sentence."""
        text_list = validate_texts(texts)
        sentences = [*chain(*(extract_sentences(text, index) for index, text in enumerate(text_list)))]
        return cls.from_sentences(sentences, budget, text_list)

    @classmethod
    def from_sentences(
        cls, sentences: Sequence[SourceSentence], budget: Budget, texts: Iterable[Text] = ()
    ) -> Self:
        """Create a document with one unit per sentence."""
        if not sentences:
            raise YomiatoError(
                "The document is empty. Give a text with at least one sentence.", "empty-document"
            )
        units = tuple(
            (SentenceSlice(index, 0, len(sentence.string)),) for index, sentence in enumerate(sentences)
        )
        return cls(tuple(texts), tuple(sentences), budget, units)

    def replace_tree(self, units: Iterable[SelectionUnit], parents: Iterable[int]) -> Self:
        """Return a copy with other `units` and `parents`."""
        return replace(self, units=tuple(units), parents=tuple(parents), edu_indices=())

    def split_range(self, text_index: int, start: int, end: int) -> list[SentenceSlice]:
        """Split a character range of one input text at sentence boundaries."""
        first_index = max(bisect_right(self._sentence_starts, (text_index, start)) - 1, 0)
        slices = (
            SentenceSlice(
                index, max(start - sentence.offset, 0), min(end - sentence.offset, len(sentence.string))
            )
            for index in range(first_index, bisect_left(self._sentence_starts, (text_index, end)))
            if (sentence := self.sentences[index]).text_index == text_index
        )
        return [slice_ for slice_ in slices if slice_.start < slice_.end]

    @cached_property
    def _sentence_starts(self) -> list[tuple[int, int]]:
        return [(sentence.text_index, sentence.offset) for sentence in self.sentences]

    def get_string(self, slice_: SentenceSlice) -> str:
        """Return the characters of a slice."""
        return self.sentences[slice_.sentence_index].string[slice_.start : slice_.end]

    def extract_terms(self, slice_: SentenceSlice) -> list[str]:
        """Return the normalized content words of a slice."""
        if self.sentences[slice_.sentence_index].is_japanese:
            return [word.lemma for word in self._get_japanese_words(slice_) if word.lemma]
        return extract_stems(self.get_string(slice_))

    @cached_property
    def terms(self) -> list[list[str]]:
        """The terms of each unit."""
        return [[*chain(*map(self.extract_terms, unit))] for unit in self.units]

    @cached_property
    def frequencies(self) -> Counter[str]:
        """The count of each term in the document."""
        return Counter(chain(*self.terms))

    @cached_property
    def costs(self) -> np.ndarray:
        """The length of each unit, including any space or line feed that must follow it."""
        return np.array([sum(map(self._compute_cost, unit)) or 1 for unit in self.units], dtype=np.int64)

    @cached_property
    def capacity(self) -> int:
        """The maximum total cost of a summary."""
        return min(self.budget.limit + self._final_separator_cost, int(self.costs.sum()))

    @cached_property
    def _final_separator_cost(self) -> int:
        """1 if every unit's cost includes a trailing separator, which the last unit of a summary omits; else 0."""
        counts_characters = self.budget.measure == "characters"
        return int(counts_characters and all(self._get_separator(unit[-1]) for unit in self.units))

    def require_capacity(
        self, unit_indices: Sequence[int] | None = None, description: str = "shortest unit", hint: str = ""
    ) -> None:
        """Raise unless at least one of `unit_indices` (default: all units) fits the budget."""
        min_cost = (self.costs if unit_indices is None else self.costs[list(unit_indices)]).min()
        if min_cost > self.capacity:
            raise YomiatoError(
                f"The {description} takes {min_cost - self._final_separator_cost} {self.budget.measure}, and the "
                f"budget is {self.budget.limit}. Raise the budget{hint}.",
                "budget-too-small",
            )

    def select_within_budget(self, order: Iterable[int]) -> list[int]:
        """Select units in `order`, skipping any that exceeds the remaining capacity."""
        selected, remaining_capacity, costs = [], self.capacity, self.costs.tolist()
        for index in order:
            if costs[index] <= remaining_capacity:
                selected.append(index)
                remaining_capacity -= costs[index]
        return selected

    def build_summary(self, unit_indices: Iterable[int]) -> Summary:
        """Join the units at `unit_indices` in document order."""
        unit_indices = list(unit_indices)
        slices = self.merge_slices(slice_ for index in unit_indices for slice_ in self.units[index])
        strings = list(map(self._render_slice, [None, *slices], slices))
        # Pruning can leave a comma directly before another punctuation mark.
        text = "".join(
            string.removesuffix(",") if following[0] in ",.;:" else string
            for string, following in pairwise([*strings, " "])
        )
        if self.edu_indices:
            source_units = {edu for index in unit_indices for edu in self.edu_indices[index]}
        else:
            source_units = {slice_.sentence_index for slice_ in slices}
        return Summary(text, tuple(sorted(source_units)), tuple(map(self._get_source_span, slices)))

    def merge_slices(self, slices: Iterable[SentenceSlice]) -> SelectionUnit:
        """Sort `slices`, and merge those that are adjacent or separated by one space."""
        merged: list[SentenceSlice] = []
        for slice_ in sorted(slices):
            if merged and self._are_adjacent(merged[-1], slice_):
                merged[-1] = merged[-1]._replace(end=slice_.end)
            else:
                merged.append(slice_)
        return tuple(merged)

    def _are_adjacent(self, left: SentenceSlice, right: SentenceSlice) -> bool:
        if left.sentence_index != right.sentence_index:
            return False
        return self.sentences[left.sentence_index].string[left.end : right.start] in ("", " ")

    def _get_source_span(self, slice_: SentenceSlice) -> tuple[int, int, int]:
        sentence = self.sentences[slice_.sentence_index]
        return sentence.text_index, sentence.offset + slice_.start, sentence.offset + slice_.end

    def _render_slice(self, previous: SentenceSlice | None, slice_: SentenceSlice) -> str:
        """Return the slice with its leading separator, and capitalized if it becomes the start of a sentence."""
        string, sentence = self.get_string(slice_), self.sentences[slice_.sentence_index]
        separator = self._get_separator(previous) if previous else ""
        if previous and previous.sentence_index == slice_.sentence_index:
            return string if self._starts_with_punctuation(slice_) else separator + string
        if self._starts_with_punctuation(slice_):
            string = string.partition(" ")[2] or string
        if slice_.start and sentence.string[0].isupper() and len(capital := string[0].upper()) == 1:
            string = capital + string[1:]
        if previous and separator and not SENTENCE_END_PATTERN.match(self.get_string(previous)):
            separator = "\n"
        return separator + string

    def _starts_with_punctuation(self, slice_: SentenceSlice) -> bool:
        """Return whether the slice starts with punctuation that is attached to the preceding word."""
        sentence = self.sentences[slice_.sentence_index]
        return not sentence.is_japanese and bool(
            _ATTACHED_PUNCTUATION_PATTERN.match(sentence.string, slice_.start)
        )

    def _get_separator(self, slice_: SentenceSlice) -> str:
        """Return the white space that must follow the slice."""
        sentence = self.sentences[slice_.sentence_index]
        if not sentence.is_japanese or sentence.string[slice_.end : slice_.end + 1].isspace():
            return " "
        # Without a line feed, a heading would merge with the next sentence.
        ends_heading = slice_.end == len(sentence.string) and not SENTENCE_END_PATTERN.match(sentence.string)
        return "\n" if ends_heading else ""

    def _compute_cost(self, slice_: SentenceSlice) -> int:
        if self.budget.measure == "characters":
            length = count_characters(self.get_string(slice_)) + len(self._get_separator(slice_))
        elif self.sentences[slice_.sentence_index].is_japanese:
            return len(self._get_japanese_words(slice_))
        else:
            length = len(self.get_string(slice_).split())
        return length - 1 if self._starts_with_punctuation(slice_) else length

    def _get_japanese_words(self, slice_: SentenceSlice) -> Sequence[Span]:
        words = extract_japanese_words(self.sentences[slice_.sentence_index].string)
        return words[bisect_left(words, (slice_.start,)) : bisect_left(words, (slice_.end,))]
