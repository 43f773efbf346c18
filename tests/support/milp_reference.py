"""The tree knapsack problem as Hirao's integer program, as a reference implementation."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp


def generate_random_tree(rng, node_count):
    """Return weights, costs and parents, with the nodes in random order."""
    order = rng.permutation(node_count)
    parents = np.full(node_count, -1)
    parents[order[1:]] = order[[rng.integers(node) for node in range(1, node_count)]]
    return rng.random(node_count), rng.integers(1, 25, node_count), parents


def solve_knapsack_milp(weights, costs, parents, capacity, any_root=False):
    """Return the maximum total weight. With `any_root`, a slack variable per node relaxes its parent constraint."""
    count, parents = len(parents), np.asarray(parents)
    identity = sparse.eye_array(count, format="csr")
    parent_constraints = sparse.diags_array(1.0 * ((parents >= 0) | any_root)) @ identity
    parent_constraints -= sparse.diags_array(1.0 * (parents >= 0)) @ identity[parents]
    blocks = [
        [sparse.csr_array([costs]), None],
        [parent_constraints, -identity],
        [None, sparse.csr_array(np.ones((1, count)))],
    ]
    matrix = sparse.block_array(blocks, format="csr")
    variable_count = 2 * count if any_root else count
    return -milp(
        -np.r_[weights, np.zeros(count)][:variable_count],
        constraints=LinearConstraint(matrix[:, :variable_count], ub=np.r_[capacity, np.zeros(count), 1]),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    ).fun
