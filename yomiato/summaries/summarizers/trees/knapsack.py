"""Solve the tree knapsack problem exactly, by dynamic programming over the nodes in postorder."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from yomiato.core.errors import YomiatoError

MAX_TABLE_CELLS = 500_000_000

type PostorderNode = tuple[int, int, float, int]
"""A node's index, subtree size, weight and cost."""


def sort_topologically(parents: Sequence[int]) -> list[int]:
    """Return the nodes with each after its parent. A root has the parent -1. Raise if `parents` is not a forest."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        if not -1 <= parent < len(parents):
            message = f"Unit {node + 1} depends on a unit that does not exist. Correct its parent."
            raise YomiatoError(message, "missing-parent")
        children.setdefault(parent, []).append(node)
    order = [-1]
    for node in order:
        order += children.get(node, ())
    if unreachable := set(range(len(parents))).difference(order):
        message = f"The ancestors of unit {min(unreachable) + 1} form a cycle. Correct one of their parents."
        raise YomiatoError(message, "cyclic-tree")
    return order[1:]


def compute_depths(parents: Sequence[int]) -> list[int]:
    """Return the depth of each node. A root has depth 1."""
    # The extra last element is the depth of the parent -1.
    depths = [0] * (len(parents) + 1)
    for node in sort_topologically(parents):
        depths[node] = depths[parents[node]] + 1
    return depths[:-1]


class KnapsackTable:
    """The solutions for `nodes` in postorder, for every capacity up to `capacity`.

    The optimum over the first i nodes either adds node i to the optimum over the first i - 1, or skips its subtree.

    Attributes
    ----------
    best_weights : numpy.ndarray
        The maximum total weight for each capacity.
    best_weights_with_node : numpy.ndarray
        For each i, the maximum at full capacity over the nodes up to i, given that node i is selected.
    """

    def __init__(self, nodes: Sequence[PostorderNode], capacity: int) -> None:
        if len(nodes) * capacity > MAX_TABLE_CELLS:
            raise YomiatoError(
                f"{len(nodes):,} units times a budget of {capacity:,} exceed the limit of {MAX_TABLE_CELLS:,}. "
                "Split the document, or give the budget in words.",
                "knapsack-too-large",
            )
        self.nodes = nodes
        self.is_selected = np.zeros((len(nodes), capacity + 1), dtype=bool)
        self.best_weights_with_node = np.full(len(nodes), -np.inf)
        self.best_weights = np.zeros(capacity + 1)
        subtree_ends = _find_subtree_ends(nodes)
        # The row before a subtree is stored only until the last subtree with that start is complete.
        rows = {}
        for i, (_, size, weight, cost) in enumerate(nodes):
            if i in subtree_ends:
                rows[i] = self.best_weights
            start = i + 1 - size
            row = rows[start].copy()
            if subtree_ends[start] == i:
                del rows[start]
            if cost <= capacity:
                with_node = self.best_weights[: capacity + 1 - cost] + weight
                np.greater(with_node, row[cost:], out=self.is_selected[i, cost:])
                np.maximum(with_node, row[cost:], out=row[cost:])
                self.best_weights_with_node[i] = with_node[-1]
            self.best_weights = row

    def select_nodes(self, capacity: int, node_count: int | None = None) -> list[int]:
        """Return the optimal nodes for `capacity`, among the first `node_count` (default: all)."""
        selected, i = [], (len(self.nodes) if node_count is None else node_count) - 1
        while i >= 0:
            node, size, _, cost = self.nodes[i]
            if self.is_selected[i, capacity]:
                selected.append(node)
                capacity, i = capacity - cost, i - 1
            else:
                i -= size
        return selected


def _find_subtree_ends(nodes: Sequence[PostorderNode]) -> dict[int, int]:
    """Map each position at which a subtree starts to the last position of the largest such subtree."""
    return {i + 1 - size: i for i, (_, size, _, _) in enumerate(nodes)}


def build_postorder_nodes(
    weights: Sequence[float], costs: Sequence[int], parents: Sequence[int]
) -> list[PostorderNode]:
    """Return the nodes in postorder, with siblings ordered by descending subtree size."""
    sizes = [1] * (len(parents) + 1)
    children: dict[int, list[int]] = {}
    for node in reversed(sort_topologically(parents)):
        sizes[parents[node]] += sizes[node]
        children.setdefault(parents[node], []).append(node)
    order, stack = [], [-1]
    while stack:
        order.append(stack.pop())
        stack += sorted(children.get(order[-1], ()), key=lambda child: (-sizes[child], child))
    return [(node, sizes[node], weights[node], costs[node]) for node in order[:0:-1]]


def tree_knapsack(
    weights: ArrayLike, costs: ArrayLike, parents: ArrayLike, capacity: int, *, any_root: bool = False
) -> list[int]:
    """Select the nodes of maximum total weight within a capacity, such that each node's parent is selected too.

    Parameters
    ----------
    weights : array-like of float
        The finite weight of each node.
    costs : array-like of int
        The non-negative cost of each node.
    parents : array-like of int
        The index of each node's parent, or -1 for a root.
    capacity : int
        The maximum total cost.
    any_root : bool
        If true, select one connected subtree, whose top may be any node.

    Returns
    -------
    list of int
        The indices of the selected nodes, in ascending order.

    Raises
    ------
    YomiatoError
        If an argument is invalid, `parents` is not a forest, or nodes times capacity exceeds 500 million.

    Examples
    --------
    >>> tree_knapsack([1, 5, 3], [1, 2, 2], [-1, 0, 0], capacity=3)
    [0, 1]
    """
    weights, costs, parents = np.asarray(weights, float), np.asarray(costs), np.asarray(parents, int)
    if not weights.shape == costs.shape == parents.shape:
        raise YomiatoError(
            "`weights`, `costs` and `parents` must have the same shape, "
            f"got {weights.shape}, {costs.shape} and {parents.shape}.",
            "length-mismatch",
        )
    if not np.isfinite(weights).all():
        raise YomiatoError(
            "`weights` contains NaN or infinity. Give each node a finite weight.", "invalid-weights"
        )
    if capacity < 0 or (costs < 0).any() or (costs % 1).any():
        raise YomiatoError("`costs` and `capacity` must be non-negative integers.", "invalid-costs")
    capacity = int(min(capacity, costs.sum()))
    nodes = build_postorder_nodes(weights.tolist(), costs.astype(int).tolist(), parents.tolist())
    if any_root:
        return sorted(_select_any_root_subtree(nodes, capacity))
    return sorted(KnapsackTable(nodes, capacity).select_nodes(capacity))


def _select_any_root_subtree(nodes: Sequence[PostorderNode], capacity: int) -> list[int]:
    """Return the best connected subtree.

    One pass over a subtree also solves all subtrees with the same start: that of its largest child, and so on. Each
    node is therefore in at most log2(n) + 1 passes.
    """
    best_weight, selected = 0.0, []
    for start, end in _find_subtree_ends(nodes).items():
        table = KnapsackTable(nodes[start : end + 1], capacity)
        for i, (node, size, _, cost) in enumerate(table.nodes):
            if size == i + 1 and table.best_weights_with_node[i] > best_weight:
                best_weight = table.best_weights_with_node[i]
                selected = [node, *table.select_nodes(capacity - cost, i)]
    return selected
