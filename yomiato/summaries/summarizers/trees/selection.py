"""Build a document's discourse tree, and select a subtree by tree knapsack (Hirao; Takamura and Kikuchi)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from yomiato.core.errors import YomiatoError
from yomiato.core.normalization import normalize_keyword
from yomiato.stimuli.text import Span, Text
from yomiato.summaries.summarizers.document import Budget, Summary, SummaryDocument
from yomiato.summaries.summarizers.trees.knapsack import compute_depths, tree_knapsack
from yomiato.summaries.summarizers.trees.pruning import build_phrase_tree, merge_bound_nodes


def build_discourse_tree(document: SummaryDocument) -> SummaryDocument:
    """Return `document` with a tree over its discourse units or, without those, over sentences by paragraph."""
    if not (edus := _get_edus(document)):
        return document.replace_tree(document.units, _compute_paragraph_parents(document))
    # The parts of an interrupted discourse unit are ungrammatical on their own.
    is_continuation = [normalize_keyword(edu.label).startswith(("same_unit", "sameunit")) for edu in edus]
    groups, parents = merge_bound_nodes(_get_edu_parents(edus), is_continuation)
    edu_slices = [document.split_range(0, edu.start, edu.end) for edu in edus]
    units = (document.merge_slices(chain(*(edu_slices[index] for index in group))) for group in groups)
    return replace(document.replace_tree(units, parents), edu_indices=tuple(map(tuple, groups)))


def _get_edus(document: SummaryDocument) -> Sequence[Span]:
    if len(document.texts) > 1 and any("edu" in text.layers for text in document.texts):
        message = (
            f"A discourse tree applies to one text, got {len(document.texts)}. Summarize one text at a time."
        )
        raise YomiatoError(message, "multiple-documents")
    return document.texts[0].layers.get("edu", ())


def _get_edu_parents(edus: Sequence[Span]) -> list[int]:
    return [-1 if edu.head is None else edu.head for edu in edus]


def _compute_paragraph_parents(document: SummaryDocument) -> list[int]:
    """Attach each sentence to the first of its paragraph (line), and that to the first of its text."""
    parents: list[int] = []
    root = paragraph_start = previous_end = 0
    for index, sentence in enumerate(document.sentences):
        if not index or sentence.text_index != document.sentences[index - 1].text_index:
            root = paragraph_start = index
            parents.append(-1)
        elif {"\n", "\r"} & set(document.texts[sentence.text_index].string[previous_end : sentence.offset]):
            paragraph_start = index
            parents.append(root)
        else:
            parents.append(paragraph_start)
        previous_end = sentence.offset + len(sentence.string)
    return parents


def _compute_sentence_parents(tree: SummaryDocument) -> list[int]:
    """Attach each sentence to the sentence that contains the parent of its shallowest unit."""
    depths = compute_depths(tree.parents)
    parents: dict[int, int] = {}
    for unit in sorted(range(len(depths)), key=depths.__getitem__):
        parent = tree.parents[unit]
        parent_sentence = tree.units[parent][0].sentence_index if parent >= 0 else -1
        for slice_ in tree.units[unit]:
            parents.setdefault(slice_.sentence_index, parent_sentence)
    return [parents.get(index, -1) for index in range(len(tree.sentences))]


def compute_unit_weights(tree: SummaryDocument, depths: Iterable[int]) -> list[float]:
    """Return each unit's sum of log(1 + term frequency) over its distinct terms, divided by its depth."""
    return [
        math.fsum(math.log1p(tree.frequencies[term]) for term in set(terms)) / depth
        for terms, depth in zip(tree.terms, depths, strict=True)
    ]


def find_feasible_roots(tree: SummaryDocument, parents: Sequence[int]) -> list[int]:
    """Return the roots of `parents` that fit the budget. Raise if there are none."""
    roots = [unit for unit, parent in enumerate(parents) if parent < 0]
    if len(roots) < len(parents):
        tree.require_capacity(
            roots, "root of the tree", ", or choose a method that does not require the root"
        )
    else:
        tree.require_capacity()
    return [root for root in roots if tree.costs[root] <= tree.capacity]


def _select_subtree(
    tree: SummaryDocument, depths: Iterable[int], parents: Sequence[int], any_root: bool = False
) -> Summary:
    roots = find_feasible_roots(tree, [-1] * len(parents) if any_root else parents)
    weights = compute_unit_weights(tree, depths)
    selected = tree_knapsack(weights, tree.costs, parents, tree.capacity, any_root=any_root) or roots[:1]
    return replace(
        tree.build_summary(selected), objectives={"weight": sum(weights[unit] for unit in selected)}
    )


def summarize_rooted_knapsack(document: SummaryDocument) -> Summary:
    """Select the optimal subtree that contains the root of the discourse tree."""
    tree = build_discourse_tree(document)
    return _select_subtree(tree, compute_depths(tree.parents), tree.parents)


def summarize_any_root_knapsack(document: SummaryDocument) -> Summary:
    """Select the optimal connected subtree of the discourse tree."""
    tree = build_discourse_tree(document)
    return _select_subtree(tree, compute_depths(tree.parents), tree.parents, any_root=True)


def summarize_unconstrained_knapsack(document: SummaryDocument) -> Summary:
    """Select the optimal units, weighted by their depth but with no tree constraint."""
    tree = build_discourse_tree(document)
    return _select_subtree(tree, compute_depths(tree.parents), [-1] * len(tree.units))


def summarize_nested_knapsack(document: SummaryDocument) -> Summary:
    """Select the optimal rooted subtree of sentences, and prune each sentence.

    Attaching each sentence's root phrase to that of its parent sentence reduces the nested trees to one tree.
    """
    sentence_parents = _compute_sentence_parents(build_discourse_tree(document))
    tree = build_phrase_tree(document)
    sentence_indices = [unit[0].sentence_index for unit in tree.units]
    root_by_sentence = {
        sentence_indices[unit]: unit for unit, parent in enumerate(tree.parents) if parent < 0
    }
    parents = [
        parent if parent >= 0 else root_by_sentence.get(sentence_parents[index], -1)
        for parent, index in zip(tree.parents, sentence_indices, strict=True)
    ]
    sentence_depths = compute_depths(sentence_parents)
    return _select_subtree(tree, [sentence_depths[index] for index in sentence_indices], parents)


def dependency_accuracy(text: str | Text, units: Summary | Iterable[int]) -> float:
    """Compute the fraction of selected units whose parent is also selected (Hirao's equation 5).

    Parameters
    ----------
    text : str or Text
        The source. Its units are its discourse units, from `read_discourse`, or otherwise its sentences.
    units : Summary or iterable of int
        Zero-based unit indices, or a summary, which selects every unit that it overlaps.

    Returns
    -------
    float
        The accuracy, from 0 to 1. A root counts as correct.

    Raises
    ------
    YomiatoError
        If `units` is empty, or an index is out of range.
    """
    document = SummaryDocument.from_texts(text, Budget(1, "words"))
    if edus := _get_edus(document):
        parents, ranges = _get_edu_parents(edus), [range(edu.start, edu.end) for edu in edus]
    else:
        parents = _compute_paragraph_parents(document)
        ranges = [
            range(sentence.offset, sentence.offset + len(sentence.string)) for sentence in document.sentences
        ]
    if isinstance(units, Summary):
        summary_offsets = {offset for _, start, end in units.spans for offset in range(start, end)}
        units = [unit for unit, offsets in enumerate(ranges) if not summary_offsets.isdisjoint(offsets)]
    selected = set(units)
    if not selected or not selected <= set(range(len(parents))):
        message = f"`units` must contain at least one index, each from 0 to {len(parents) - 1}."
        raise YomiatoError(message, "invalid-unit-index")
    return sum(parents[unit] < 0 or parents[unit] in selected for unit in selected) / len(selected)
