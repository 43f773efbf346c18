"""Query-focused greedy selection of dependency subtrees under a submodular objective (Morita)."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, groupby

import numpy as np

from yomiato.core.errors import YomiatoError
from yomiato.summaries.summarizers.document import Summary, SummaryDocument
from yomiato.summaries.summarizers.terms import MIN_TERM_COUNT
from yomiato.summaries.summarizers.trees.knapsack import KnapsackTable, build_postorder_nodes
from yomiato.summaries.summarizers.trees.pruning import build_phrase_tree, has_balanced_brackets

REPETITION_DECAY = 0.3
"""The value of each further occurrence of a term, relative to the previous one."""
COST_EXPONENT = 0.5
COOCCURRENCE_WEIGHT = 0.5


def _compute_relevance(document: SummaryDocument, query: str) -> dict[str, float]:
    """Return each term's idf times its co-occurrence with `query`, or log(1 + frequency) if `query` is empty."""
    if not query.strip():
        return {term: math.log1p(count) for term, count in document.frequencies.items()}
    sentences = list(map(set, document.terms))
    sentence_counts = Counter(chain(*sentences))
    idf = {term: math.log1p(len(sentences) / count) for term, count in sentence_counts.items()}
    query_terms = SummaryDocument.from_texts(query, document.budget).frequencies.keys() & idf.keys()
    if not query_terms:
        message = f'No content word of the query "{query}" is in the document. Reword the query.'
        raise YomiatoError(message, "unmatched-query")
    query_weight = math.fsum(idf[term] for term in query_terms)
    cooccurrence = dict.fromkeys(idf, 0.0)
    for terms in sentences:
        query_fraction = math.fsum(idf[term] for term in query_terms & terms) / query_weight
        for term in terms:
            cooccurrence[term] += query_fraction / sentence_counts[term]
    return {
        term: idf[term] * (1 if term in query_terms else COOCCURRENCE_WEIGHT * cooccurrence[term])
        for term in idf
    }


def summarize_compressive(document: SummaryDocument, *, query: str = "") -> Summary:
    """Select pruned sentences that maximize the relevance of their terms to `query`."""
    relevance = _compute_relevance(document, query)
    tree = build_phrase_tree(document)
    sentence_units = [
        [*units]
        for _, units in groupby(range(len(tree.units)), lambda unit: tree.units[unit][0].sentence_index)
    ]
    roots = [next(unit for unit in units if tree.parents[unit] < 0) for units in sentence_units]
    tree.require_capacity(roots, "shortest fully pruned sentence")
    feasible = [index for index, root in enumerate(roots) if tree.costs[root] <= tree.capacity]
    # A fragment such as "Photo: AP", or half of a quotation, would otherwise fill the end of the budget.
    eligible = [
        index
        for index in feasible
        if len(document.terms[index]) >= MIN_TERM_COUNT
        and has_balanced_brackets(document.sentences[index].string)
    ]
    if not any(relevance[term] for index in eligible for term in document.terms[index]):
        eligible = feasible
    candidates = [sentence_units[index] for index in eligible]

    def compute_objective(units: Sequence[int]) -> float:
        counts = Counter(chain(*(tree.terms[unit] for unit in units)))
        return sum(relevance.get(term, 0) * (1 - REPETITION_DECAY**count) for term, count in counts.items())

    # Greedy selection can miss one long subtree whose value exceeds that of all its short ones together.
    single_subtrees = (
        _find_best_subtree(tree, units, relevance, Counter(), tree.capacity, 0)[1] for units in candidates
    )
    selected = max([_select_greedily(tree, candidates, relevance), *single_subtrees], key=compute_objective)
    return tree.build_summary(selected or [roots[eligible[0]]])


def _select_greedily(
    tree: SummaryDocument, sentence_units: Sequence[Sequence[int]], relevance: Mapping[str, float]
) -> list[int]:
    """Run lazy greedy selection. Gains never increase, so only the top sentence of the queue is re-evaluated."""
    selected: list[int] = []
    term_counts: Counter[str] = Counter()
    remaining_capacity = tree.capacity
    queue = [(-math.inf, index) for index in range(len(sentence_units))]
    while queue:
        _, index = heapq.heappop(queue)
        density, units = _find_best_subtree(
            tree, sentence_units[index], relevance, term_counts, remaining_capacity, COST_EXPONENT
        )
        terms = [*chain(*(tree.terms[unit] for unit in units))]
        if all(term in term_counts or not relevance.get(term) for term in terms):
            continue
        if queue and (-density, index) > queue[0]:
            heapq.heappush(queue, (-density, index))
        else:
            selected += units
            term_counts.update(terms)
            remaining_capacity -= int(tree.costs[units].sum())
    return selected


def _find_best_subtree(
    tree: SummaryDocument,
    units: Sequence[int],
    relevance: Mapping[str, float],
    term_counts: Counter[str],
    capacity: int,
    cost_exponent: float,
) -> tuple[float, list[int]]:
    """Return the maximum gain / cost ** `cost_exponent` over one sentence's rooted subtrees, and that subtree."""
    costs = tree.costs[units].tolist()
    parents = [max(tree.parents[unit] - units[0], -1) for unit in units]
    if costs[parents.index(-1)] > capacity:
        return 0, []
    local_counts: Counter[str] = Counter()
    gains = [0.0] * len(units)
    for index, unit in enumerate(units):
        for term in tree.terms[unit]:
            gains[index] += relevance.get(term, 0) * REPETITION_DECAY ** (
                term_counts[term] + local_counts[term]
            )
            local_counts[term] += 1
    table = KnapsackTable(build_postorder_nodes(gains, costs, parents), min(capacity, sum(costs)))
    densities = table.best_weights / np.arange(len(table.best_weights)).clip(1) ** cost_exponent
    return densities.max(), [units[node] for node in table.select_nodes(int(densities.argmax()))]
