"""Oracle summaries: the extract with the highest ROUGE-N recall, by integer programming (Hirao)."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from yomiato.core.errors import YomiatoError
from yomiato.stimuli.text import Text
from yomiato.summaries.summarizers.document import Summary, SummaryDocument
from yomiato.summaries.summarizers.sentences import validate_texts
from yomiato.summaries.summarizers.trees.knapsack import sort_topologically
from yomiato.summaries.summarizers.trees.selection import build_discourse_tree, find_feasible_roots
from yomiato.summaries.tokens import tokenize

type ReferenceTexts = str | Text | Iterable[str | Text]

SOLVER_TIMEOUT_S = 120


def summarize_oracle(
    document: SummaryDocument, *, references: ReferenceTexts, n: int = 1, unit: str = "word"
) -> Summary:
    """Select the units with the highest ROUGE-`n` recall of `references`."""
    tree = build_discourse_tree(document)
    return _maximize_recall(tree, [-1] * len(tree.units), references, n, unit)


def summarize_tree_oracle(
    document: SummaryDocument, *, references: ReferenceTexts, n: int = 1, unit: str = "word"
) -> Summary:
    """Select the rooted subtree with the highest ROUGE-`n` recall of `references`."""
    tree = build_discourse_tree(document)
    return _maximize_recall(tree, tree.parents, references, n, unit)


def _count_string_ngrams(strings: Iterable[str], n: int, unit: str) -> Counter[tuple[str, ...]]:
    sequences = (tokenize(string, unit) for string in strings)
    return Counter(tuple(tokens[i : i + n]) for tokens in sequences for i in range(len(tokens) - n + 1))


def _maximize_recall(
    tree: SummaryDocument, parents: Sequence[int], references: ReferenceTexts, n: int, unit: str
) -> Summary:
    roots = find_feasible_roots(tree, parents)
    if n not in range(1, 5):
        raise YomiatoError(f"`n` must be 1, 2, 3 or 4, got {n!r}.", "invalid-option")
    # One row per reference and distinct n-gram.
    reference_ngrams = [
        entry
        for text in validate_texts(references)
        for entry in _count_string_ngrams([str(text)], n, unit).items()
    ]
    if not reference_ngrams:
        message = f"No reference has {n} consecutive token(s). Give the oracle a reference summary."
        raise YomiatoError(message, "no-reference")
    reference_counts = np.array([count for _, count in reference_ngrams])
    rows_by_ngram: dict[tuple[str, ...], list[int]] = {}
    for row, (ngram, _) in enumerate(reference_ngrams):
        rows_by_ngram.setdefault(ngram, []).append(row)
    matches = sparse.dok_array((len(reference_ngrams), len(parents)))
    for column, slices in enumerate(tree.units):
        for ngram, count in _count_string_ngrams(map(tree.get_string, slices), n, unit).items():
            for row in rows_by_ngram.get(ngram, ()):
                matches[row, column] = min(count, reference_counts[row])
    matches = matches.tocsr()
    selection = _solve_integer_program(tree, parents, matches, reference_counts)
    return tree.build_summary(
        _drop_redundant_units(selection, parents, matches, reference_counts) or roots[:1]
    )


def _solve_integer_program(
    tree: SummaryDocument, parents: Sequence[int], matches: sparse.csr_array, reference_counts: np.ndarray
) -> np.ndarray:
    """Return a 0/1 value per unit. The variables are the units, then the match count of each row of `matches`."""
    ngram_count, unit_count = matches.shape
    parent_array = np.array(parents)
    identity = sparse.eye_array(unit_count, format="csr")
    children = np.flatnonzero(parent_array >= 0)
    constraint_matrix = sparse.block_array(
        [
            [sparse.csr_array(tree.costs[None]), None],
            [identity[children] - identity[parent_array[children]], None],
            [-matches, sparse.eye_array(ngram_count)],
        ]
    )
    upper_limits = np.r_[tree.capacity, np.zeros(len(children) + ngram_count)]
    result = milp(
        np.repeat([0, -1], [unit_count, ngram_count]),
        constraints=LinearConstraint(constraint_matrix, ub=upper_limits),
        integrality=1,
        bounds=Bounds(0, np.r_[tree.costs <= tree.capacity, reference_counts]),
        options={"mip_rel_gap": 0, "time_limit": SOLVER_TIMEOUT_S},
    )
    if not result.success:
        message = (
            f"The oracle found no proven optimum in {SOLVER_TIMEOUT_S} s. Use a shorter document or budget."
        )
        raise YomiatoError(message, "solver-timeout")
    return result.x[:unit_count].round()


def _drop_redundant_units(
    selection: np.ndarray, parents: Sequence[int], matches: sparse.csr_array, reference_counts: np.ndarray
) -> list[int]:
    """Remove the selected leaves that add no match. They do not affect recall, but they lower precision."""
    selection, parent_array = selection.copy(), np.array(parents)
    match_count = np.minimum(matches @ selection, reference_counts).sum()
    for unit in reversed(sort_topologically(parents)):
        if selection[unit] and not selection[parent_array == unit].any():
            selection[unit] = 0
            selection[unit] = np.minimum(matches @ selection, reference_counts).sum() < match_count
    return np.flatnonzero(selection).tolist()
