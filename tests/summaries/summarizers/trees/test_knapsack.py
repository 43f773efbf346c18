from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.milp_reference import generate_random_tree, solve_knapsack_milp
from yomiato.core.errors import YomiatoError
from yomiato.summaries import tree_knapsack


def is_feasible(selected, costs, parents, capacity, any_root):
    top_nodes = [node for node in selected if parents[node] not in selected]
    connected = len(top_nodes) <= 1 if any_root else all(parents[top] < 0 for top in top_nodes)
    return connected and sum(costs[node] for node in selected) <= capacity


@given(
    st.lists(st.tuples(st.integers(-3, 9), st.integers(0, 6), st.integers(0, 99)), max_size=8),
    st.integers(0, 20),
    st.booleans(),
)
def test_tree_knapsack_matches_brute_force(nodes, capacity, any_root):
    weights, costs = [node[0] for node in nodes], [node[1] for node in nodes]
    parents = [node[2] % (index + 1) - 1 for index, node in enumerate(nodes)]
    subsets = (subset for size in range(len(nodes) + 1) for subset in combinations(range(len(nodes)), size))
    expected = max(
        sum(weights[n] for n in s) for s in subsets if is_feasible(s, costs, parents, capacity, any_root)
    )
    selected = tree_knapsack(weights, costs, parents, capacity, any_root=any_root)
    assert is_feasible(selected, costs, parents, capacity, any_root)
    assert sum(weights[node] for node in selected) == expected


@pytest.mark.parametrize("any_root", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_tree_knapsack_matches_milp_on_random_trees(seed, any_root):
    rng = np.random.default_rng(seed)
    weights, costs, parents = generate_random_tree(rng, rng.integers(20, 80 if any_root else 200))
    capacity = rng.integers(10, 400)
    selected = tree_knapsack(weights, costs, parents, capacity, any_root=any_root)
    assert is_feasible(selected, costs, parents, capacity, any_root)
    assert weights[selected].sum() == pytest.approx(
        solve_knapsack_milp(weights, costs, parents, capacity, any_root)
    )


def test_tree_knapsack_handles_depth_beyond_recursion_limit():
    count = 5000
    assert tree_knapsack(np.ones(count), np.ones(count), np.arange(count) - 1, 3) == [0, 1, 2]
    assert tree_knapsack(np.arange(count), np.ones(count), np.arange(count) - 1, 2, any_root=True) == [
        4998,
        4999,
    ]


@pytest.mark.parametrize(
    ("weights", "costs", "parents", "message"),
    [
        ([1, 1, 1], [1, 1, 1], [-1, 2, 1], "unit 2 form a cycle"),
        ([1], [1], [0], "cycle"),
        ([1, 1], [1, 1], [-1, 5], "does not exist"),
        ([1, np.nan], [1, 1], [-1, 0], "finite weight"),
        ([1, 1], [1, 0.5], [-1, 0], "non-negative integers"),
        ([1, 1], [10**9, 10**9], [-1, 0], "exceed the limit"),
    ],
)
def test_tree_knapsack_rejects_invalid_input(weights, costs, parents, message):
    with pytest.raises(YomiatoError, match=message):
        tree_knapsack(weights, costs, parents, 10**9)
