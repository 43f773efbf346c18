"""The random-effects matrix Z, stored as each row's level and values, and its cross-products.

A vector of effects is ordered by group, then by level. The group with the most effects is the leading group;
the others are the trailing groups.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from yomiato.analysis.models.formula.design_matrix import Grouping
from yomiato.core.errors import YomiatoError

MAX_CROSSED_EFFECTS = 5000
MAX_CROSSED_CELLS = 100_000_000
MAX_SPARSE_DENSITY = 0.05
MIN_SPARSE_CELLS = 200_000


@dataclass(frozen=True)
class EffectGroup:
    """One grouping factor's part of Z."""

    codes: np.ndarray
    """Each row's level."""
    columns: list[np.ndarray]
    """For each effect of a level, its predictor value in each row."""
    level_count: int
    span: slice
    """The group's positions in a vector of effects."""

    @property
    def width(self) -> int:
        """The number of effects per level."""
        return len(self.columns)

    def get_rows(self, matrix: np.ndarray) -> np.ndarray:
        """Return a view of this group's rows of a vector or matrix, with shape (levels, width, columns)."""
        return matrix[self.span].reshape(self.level_count, self.width, matrix[0].size)

    def sum_outer_products(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the sum over levels of the diagonal blocks of left @ right.T."""
        return (self.get_rows(left) @ self.get_rows(right).mT).sum(axis=0)


@dataclass(frozen=True)
class GramMatrix:
    """Z'WZ in three parts: the leading group's diagonal blocks, leading x trailing, and trailing x trailing."""

    leading: np.ndarray
    cross: Any
    trailing: np.ndarray

    def __matmul__(self, matrix: np.ndarray) -> np.ndarray:
        head, tail = np.split(matrix, [self.cross.shape[0]])
        return np.concatenate(
            [
                multiply_block_diagonal(self.leading, head) + self.cross @ tail,
                self.cross.T @ head + self.trailing @ tail,
            ]
        )


def multiply_block_diagonal(blocks: np.ndarray, matrix: Any) -> Any:
    """Multiply the block-diagonal matrix of `blocks` by a dense or sparse `matrix`."""
    level_count, width, _ = blocks.shape
    if sparse.issparse(matrix):
        return sparse.bsr_array((blocks, np.arange(level_count), np.arange(level_count + 1))).tocsr() @ matrix
    stacked = matrix.reshape(level_count, width, matrix[0].size)
    return (blocks * stacked if width == 1 else blocks @ stacked).reshape(matrix.shape)


class RandomEffectsMatrix:
    """The matrix Z. `blocks` lists each set of correlated effects as (group index, slice within the group)."""

    def __init__(self, groupings: Sequence[Grouping], row_count: int) -> None:
        self.groupings = sorted(
            groupings, key=lambda grouping: -len(grouping.factor.levels) * len(grouping.effect_names)
        )
        self.row_count = row_count
        self.groups: list[EffectGroup] = []
        self.blocks: list[tuple[int, slice]] = []
        start = 0
        for group_index, grouping in enumerate(self.groupings):
            columns: list[np.ndarray] = []
            for block in grouping.blocks:
                if len(block.basis):
                    self.blocks.append((group_index, slice(len(columns), len(columns) + len(block.basis))))
                    columns.extend(block.basis)
            level_count = len(grouping.factor.levels)
            span = slice(start, start + level_count * len(columns))
            self.groups.append(EffectGroup(grouping.factor.codes, columns, level_count, span))
            start = span.stop
        if not self.groups:
            # An ordinary regression is a mixed model with one effect whose variance is fixed at zero.
            self.groups.append(
                EffectGroup(np.zeros(row_count, dtype=np.intp), [np.zeros(row_count)], 1, slice(0, 1))
            )
        self.size, self.leading_size = self.groups[-1].span.stop, self.groups[0].span.stop
        self._validate_size()

    def _validate_size(self) -> None:
        if self.size * sum(group.width**2 for group in self.groups) > MAX_CROSSED_CELLS:
            raise YomiatoError(
                f"The model has too many random effects ({self.size:,}). Remove some slopes.",
                "model-too-large",
            )
        trailing_size = self.size - self.leading_size
        if trailing_size > MAX_CROSSED_EFFECTS or trailing_size * self.leading_size > MAX_CROSSED_CELLS:
            raise YomiatoError(
                f"The model crosses {self.leading_size:,} random effects of {self.groupings[0].name} with "
                f"{trailing_size:,} others. The limit is {MAX_CROSSED_EFFECTS:,} others, and "
                f"{MAX_CROSSED_CELLS:,} pairs. Remove a slope or a grouping factor.",
                "model-too-large",
            )

    def multiply_effects(self, effects: np.ndarray) -> np.ndarray:
        """Return Z @ effects: the contribution of `effects` to each row."""
        return self._matrix @ effects

    def multiply_transposed(self, row_values: np.ndarray) -> np.ndarray:
        """Return Z' @ row_values."""
        return self._transposed @ row_values

    def compute_cross_products(self, *matrices: np.ndarray) -> np.ndarray:
        """Return Z'X, where the columns of X are the rows of `matrices`, in chunks that fit the CPU cache."""
        chunk_size = max(4096, self.size)
        chunks = (slice(start, start + chunk_size) for start in range(0, self.row_count, chunk_size))
        return np.asarray(
            sum(
                self._build_transposed(rows) @ np.vstack([matrix[..., rows] for matrix in matrices]).T
                for rows in chunks
            )
        )

    def compute_gram(self, weights: np.ndarray | float = 1.0) -> GramMatrix:
        """Return Z'WZ, where W is diagonal with the row `weights`."""
        leading_group, *trailing_groups = self.groups
        trailing_size = self.size - self.leading_size
        trailing = np.zeros((trailing_size, trailing_size))
        cell_count = self.leading_size * trailing_size
        max_nonzero_count = (
            self.row_count * leading_group.width * sum(group.width for group in trailing_groups)
        )
        is_sparse = cell_count > MIN_SPARSE_CELLS and max_nonzero_count < MAX_SPARSE_DENSITY * cell_count
        cross: Any = np.empty((0 if is_sparse else self.leading_size, trailing_size))
        for group in trailing_groups:
            span = self.get_trailing_slice(group)
            indices = np.arange(span.start, span.stop).reshape(group.level_count, group.width)
            trailing[indices[:, :, None], indices[:, None, :]] = _compute_diagonal_blocks(group, weights)
            if not is_sparse:
                cross[:, span] = _compute_cross_block(leading_group, group, weights)
        for left, right in itertools.combinations(trailing_groups, 2):
            block = _compute_cross_block(left, right, weights)
            trailing[self.get_trailing_slice(left), self.get_trailing_slice(right)] = block
            trailing[self.get_trailing_slice(right), self.get_trailing_slice(left)] = block.T
        if is_sparse:
            leading_transposed, trailing_columns = self._partition
            cross = (leading_transposed * weights).tocsr() @ trailing_columns
        return GramMatrix(_compute_diagonal_blocks(leading_group, weights), cross, trailing)

    def get_trailing_slice(self, group: EffectGroup) -> slice:
        """Return the positions of a trailing `group` among the trailing effects."""
        return slice(group.span.start - self.leading_size, group.span.stop - self.leading_size)

    def _build_transposed(self, rows: slice) -> sparse.csc_array:
        """Return Z[rows]'."""
        values = np.column_stack([column[rows] for group in self.groups for column in group.columns])
        indices = np.empty(values.shape, dtype=np.int32)
        effects = ((group, effect_index) for group in self.groups for effect_index in range(group.width))
        for column_index, (group, effect_index) in enumerate(effects):
            indices[:, column_index] = group.codes[rows] * group.width + (group.span.start + effect_index)
        pointers = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
        return sparse.csc_array((values.ravel(), indices.ravel(), pointers), (self.size, len(values)))

    @cached_property
    def _transposed(self) -> sparse.csc_array:
        return self._build_transposed(slice(None))

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        return self._transposed.T

    @cached_property
    def _partition(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        return self._matrix[:, : self.leading_size].T.tocsr(), self._matrix[:, self.leading_size :]


def _compute_diagonal_blocks(group: EffectGroup, weights: np.ndarray | float) -> np.ndarray:
    blocks = np.empty((group.level_count, group.width, group.width))
    for i, column in enumerate(group.columns):
        weighted = column * weights
        for j in range(i + 1):
            sums = np.bincount(group.codes, weighted * group.columns[j], group.level_count)
            blocks[:, i, j] = blocks[:, j, i] = sums
    return blocks


def _compute_cross_block(left: EffectGroup, right: EffectGroup, weights: np.ndarray | float) -> np.ndarray:
    pair_codes = left.codes * right.level_count + right.codes
    block = np.empty((left.level_count, left.width, right.level_count, right.width))
    for i, left_column in enumerate(left.columns):
        weighted = left_column * weights
        for j, right_column in enumerate(right.columns):
            sums = np.bincount(pair_codes, weighted * right_column, left.level_count * right.level_count)
            block[:, i, :, j] = sums.reshape(left.level_count, right.level_count)
    return block.reshape(left.level_count * left.width, -1)
