"""Convert each sentence into a tree of phrases, in which every rooted subtree is a grammatical sentence."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import regex

from yomiato.core.errors import emit_warning
from yomiato.stimuli.segmentation.dependencies import add_dependencies, has_dependencies
from yomiato.stimuli.segmentation.sentences import BRACKETS
from yomiato.stimuli.text import Span, Text
from yomiato.summaries.summarizers.document import SelectionUnit, SentenceSlice, SummaryDocument
from yomiato.summaries.summarizers.sentences import SourceSentence
from yomiato.summaries.summarizers.terms import MIN_TERM_COUNT
from yomiato.summaries.summarizers.trees.knapsack import compute_depths, sort_topologically
from yomiato.summaries.summarizers.trees.obligatory import (
    find_phrase_bounds,
    mark_obligatory_bunsetsu,
    mark_obligatory_words,
)

MAX_SENTENCE_NODES = 500

_BRACKET_PAIRS = BRACKETS | {"{": "}", "＜": "＞", "‘": "’", '"': '"'}
# Outside a quotation, ’ is an apostrophe.
_CLOSING_BRACKETS = set(_BRACKET_PAIRS.values()) - {"’"}
_COMPOUND_PATTERN = regex.compile(r"\w\S*\w")


def merge_bound_nodes(parents: Sequence[int], is_bound: Sequence[bool]) -> tuple[list[list[int]], list[int]]:
    """Merge each bound node into its parent. Return the groups of nodes, and the parent of each group."""
    top_nodes = list(range(len(parents)))
    for node in sort_topologically(parents):
        if is_bound[node] and parents[node] >= 0:
            top_nodes[node] = top_nodes[parents[node]]
    groups: dict[int, list[int]] = {}
    for node, top_node in enumerate(top_nodes):
        groups.setdefault(top_node, []).append(node)
    group_indices = {top_node: index for index, top_node in enumerate(groups)}
    group_parents = [group_indices[top_nodes[parents[node]]] if parents[node] >= 0 else -1 for node in groups]
    return list(groups.values()), group_parents


def build_phrase_tree(document: SummaryDocument) -> SummaryDocument:
    """Return `document` with phrases as units. Each sentence has one root: the part that cannot be pruned."""
    texts = list(map(add_dependencies, document.texts))
    if not all(map(has_dependencies, texts)):
        emit_warning(
            "Sentences with no dependencies are not pruned. "
            "Give CoNLL-U or CaboCha input or, for Japanese, run `python start.py install ginza`."
        )
    units: list[SelectionUnit] = []
    parents: list[int] = []
    for index, sentence in enumerate(document.sentences):
        sentence_units, sentence_parents = _build_sentence_tree(document, index, texts[sentence.text_index])
        parents += [parent if parent < 0 else parent + len(units) for parent in sentence_parents]
        units += sentence_units
    return document.replace_tree(units, parents)


def _get_overlapping_spans(text: Text, layer: str, start: int, end: int) -> list[Span]:
    """Return the spans that overlap a range, with heads as indices into the result, or None if outside it."""
    spans = text.layers.get(layer, ())
    first_index = bisect_left(spans, start + 1, key=lambda span: span.end)
    overlapping = spans[first_index : bisect_left(spans, (end,))]
    local_indices: dict[int | None, int] = {first_index + index: index for index in range(len(overlapping))}
    return [span._replace(head=local_indices.get(span.head)) for span in overlapping]


def _build_sentence_tree(
    document: SummaryDocument, sentence_index: int, text: Text
) -> tuple[list[SelectionUnit], list[int]]:
    """Return one sentence's units and their parents. A sentence that cannot be pruned is a single unit."""
    sentence = document.sentences[sentence_index]
    start, length = sentence.offset, len(sentence.string)
    nodes = _get_overlapping_spans(text, "bunsetsu" if sentence.is_japanese else "suw", start, start + length)
    roots = [index for index, node in enumerate(nodes) if node.head is None]
    if (
        len(roots) != 1
        or len(nodes) > MAX_SENTENCE_NODES
        or not _has_predicate(sentence, _get_overlapping_spans(text, "suw", start, start + length))
    ):
        return [document.units[sentence_index]], [-1]
    [root] = roots
    parents = [-1 if node.head is None else node.head for node in nodes]
    slices = [
        SentenceSlice(sentence_index, max(node.start - start, 0), min(node.end - start, length))
        for node in nodes
    ]
    strings = list(map(document.get_string, slices))
    if sentence.is_japanese:
        short_units = [_get_overlapping_spans(text, "suw", node.start, node.end) for node in nodes]
        is_bound = mark_obligatory_bunsetsu(short_units, strings, parents)
    else:
        is_bound = mark_obligatory_words(nodes, strings, parents)
        parents = _attach_punctuation(parents, strings, is_bound)
    depths = compute_depths(parents)

    def bind_nodes(members: Iterable[int]) -> None:
        """Bind the paths from `members` up to their lowest common ancestor."""
        frontier = set(members)
        while len(frontier) > 1:
            deepest = max(frontier, key=depths.__getitem__)
            is_bound[deepest] = True
            frontier = frontier - {deepest} | {parents[deepest]}

    ends = [slice_.end for slice_ in slices]
    for range_start, range_end in _iter_indivisible_ranges(sentence):
        bind_nodes(
            range(bisect_left(ends, range_start + 1), min(bisect_left(ends, range_end) + 1, len(ends)))
        )
    bind_nodes([root, len(nodes) - 1])
    # Bind the nearest optional dependent until the root group is no longer a fragment.
    while True:
        groups, group_parents = merge_bound_nodes(parents, is_bound)
        root_group = groups[group_parents.index(-1)]
        optional = [node for node in range(len(nodes)) if not is_bound[node] and parents[node] in root_group]
        if (
            not optional
            or sum(len(document.extract_terms(slices[node])) for node in root_group) >= MIN_TERM_COUNT
        ):
            return [document.merge_slices(slices[node] for node in group) for group in groups], group_parents
        is_bound[min(optional, key=lambda node: abs(node - root))] = True


def _attach_punctuation(parents: list[int], strings: Sequence[str], is_bound: Sequence[bool]) -> list[int]:
    """Return `parents` with both commas around an optional phrase attached to it, and the full stop to the root."""
    starts, ends = find_phrase_bounds(parents)
    punctuation = {index for index, string in enumerate(strings) if not string[0].isalnum()} - set(parents)
    punctuation.discard(root := parents.index(-1))
    new_parents = list(parents)
    for head in (index for index in range(len(parents)) if not is_bound[index]):
        opening = starts[head] if strings[starts[head]] == "," else starts[head] - 1
        closing = ends[head] if strings[ends[head]] == "," else ends[head] + 1
        has_commas = all(index in punctuation and strings[index] == "," for index in (opening, closing))
        # A comma that starts the next phrase, as in a list, belongs to that phrase.
        if has_commas and starts[parents[closing]] < closing:
            new_parents[opening] = new_parents[closing] = head
    if len(parents) - 1 in punctuation:
        new_parents[-1] = root
    return new_parents


def _has_predicate(sentence: SourceSentence, words: Sequence[Span]) -> bool:
    """Return False for a heading or caption, in which nothing is optional."""
    tags = ("動詞", "形容詞", "助動詞") if sentence.is_japanese else ("VERB", "AUX")
    return any(word.pos.startswith(tags) for word in words)


def _iter_bracket_ranges(string: str) -> Iterator[tuple[int | None, int | None]]:
    """Yield the start and end of each bracketed or quoted range, with None for a missing bracket."""
    stack: list[tuple[str, int]] = []
    for offset, (character, following) in enumerate(pairwise(string + " ")):
        if character == "’" and following.isalpha():
            continue
        if stack and character == stack[-1][0]:
            yield stack.pop()[1], offset + 1
        elif character in _BRACKET_PAIRS and (character != '"' or not following.isspace()):
            stack.append((_BRACKET_PAIRS[character], offset))
        elif character in _CLOSING_BRACKETS:
            yield None, offset + 1
    yield from ((offset, None) for _, offset in stack)


def has_balanced_brackets(string: str) -> bool:
    """Return whether every bracket and quotation mark in `string` is paired."""
    return all(None not in bounds for bounds in _iter_bracket_ranges(string))


def _iter_indivisible_ranges(sentence: SourceSentence) -> Iterator[tuple[int, int]]:
    """Yield the bracketed and quoted ranges, and compounds such as "14-year-old"."""
    yield from (
        (start or 0, end or len(sentence.string)) for start, end in _iter_bracket_ranges(sentence.string)
    )
    if not sentence.is_japanese:
        yield from (match.span() for match in _COMPOUND_PATTERN.finditer(sentence.string))
