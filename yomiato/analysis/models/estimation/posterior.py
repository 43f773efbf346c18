"""The covariance of the random effects given the data: C = (Z'WZ + inverse(S))^-1, for prior covariance S.

S is given by a root, so it may be singular. The leading group is eliminated level by level, which leaves one
dense Cholesky factor for the trailing groups.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from yomiato.analysis.models.estimation.random_effects import (
    GramMatrix,
    RandomEffectsMatrix,
    multiply_block_diagonal,
)

# A variance below this multiple of one level's noise variance is too close to zero to divide by.
MIN_SIGNAL_TO_NOISE = 0.01


class PosteriorCovariance:
    """The matrix C in factorized form. `posterior @ matrix` multiplies by it."""

    def __init__(self, effects: RandomEffectsMatrix, gram: GramMatrix, roots: Sequence[np.ndarray]) -> None:
        self.effects, self.gram, self.roots = effects, gram, roots
        root = roots[0]
        inverse_factors, self.log_determinant = _invert_cholesky_factors(
            root.T @ gram.leading @ root + np.eye(len(root))
        )
        leading_root = inverse_factors @ root.T
        self.leading = leading_root.mT @ leading_root
        scaled_cross = multiply_block_diagonal(leading_root, gram.cross)
        eliminated = scaled_cross.T @ scaled_cross
        if sparse.issparse(eliminated):
            eliminated = eliminated.toarray(order="C")
        self.schur = np.subtract(gram.trailing, eliminated, out=eliminated)
        # trailing_root @ trailing_root.T is the block of C for the trailing groups.
        self.trailing_root = self.schur
        if len(self.schur):
            system = self._multiply_roots(self.schur.copy(), transpose=True)
            system = self._multiply_roots(system.T, transpose=True).T
            system.flat[:: len(system) + 1] += 1
            factor, status = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
            if status:
                raise np.linalg.LinAlgError
            self.log_determinant += 2 * np.log(factor.diagonal()).sum()
            inverse_factor = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            self.trailing_root = self._multiply_roots(inverse_factor.T, transpose=False)

    def __matmul__(self, matrix: np.ndarray) -> np.ndarray:
        head, tail = matrix[: self.effects.leading_size], matrix[self.effects.leading_size :]
        cross, trailing_root = self.gram.cross, self.trailing_root
        tail = trailing_root @ (
            trailing_root.T @ (tail - cross.T @ multiply_block_diagonal(self.leading, head))
        )
        return np.concatenate([multiply_block_diagonal(self.leading, head - cross @ tail), tail])

    def apply_marginal_precision(self, products: np.ndarray) -> np.ndarray:
        """Convert `products`, Z'Wv, to Z' inverse(V) v, where V is the marginal covariance of the rows."""
        return products - self.gram @ (self @ products)

    def compute_information(self) -> list[np.ndarray]:
        """Return, for each group, the sum over its levels of the diagonal blocks of Z' inverse(V) Z."""
        leading_gram = self.gram.leading
        shrinkage = np.eye(leading_gram.shape[1]) - leading_gram @ self.leading
        sums = [(shrinkage @ leading_gram).sum(axis=0) - self._sum_cross_blocks(shrinkage)]
        for group, root in zip(self.effects.groups[1:], self.roots[1:], strict=True):
            span, shape = self.effects.get_trailing_slice(group), (group.level_count, group.width)
            schur_sum = np.einsum("lalb->ab", self.schur[span, span].reshape(*shape, *shape))
            if np.linalg.eigvalsh(root.T @ schur_sum @ root)[0] > MIN_SIGNAL_TO_NOISE * group.level_count:
                # The equivalent inverse(S) - inverse(S) C inverse(S) needs no product of two large matrices.
                precision, rows = np.linalg.inv(root @ root.T), self.trailing_root[span].reshape(*shape, -1)
                sums.append(
                    group.level_count * precision - precision @ (rows @ rows.mT).sum(axis=0) @ precision
                )
            else:
                rows = (self.schur[span] @ self.trailing_root).reshape(*shape, -1)
                sums.append(schur_sum - (rows @ rows.mT).sum(axis=0))
        return sums

    def compute_row_variances(self) -> np.ndarray:
        """Return the diagonal of Z C Z'."""
        leading_group, *trailing_groups = self.effects.groups
        leading = self.leading + self.leading @ self._compute_cross_blocks() @ self.leading
        trailing = self.trailing_root @ self.trailing_root.T
        cross = multiply_block_diagonal(self.leading, self.gram.cross) @ trailing
        # The nonzero entries of Z, as (column indices, values) with one element for each row.
        leading_entries = [
            (leading_group.codes * leading_group.width + index, values)
            for index, values in enumerate(leading_group.columns)
        ]
        trailing_entries = [
            (group.codes * group.width + (self.effects.get_trailing_slice(group).start + index), values)
            for group in trailing_groups
            for index, values in enumerate(group.columns)
        ]
        variances = np.zeros(self.effects.row_count)
        for rows, values in leading_entries:
            products = sum(
                leading[:, :, index].take(rows) * other_values
                for index, other_values in enumerate(leading_group.columns)
            )
            for columns, other_values in trailing_entries:
                products -= 2 * cross.take(rows * len(trailing) + columns) * other_values
            variances += values * products
        for left, right in itertools.combinations_with_replacement(trailing_entries, 2):
            multiplicity = 1 if left is right else 2
            variances += trailing.take(left[0] * len(trailing) + right[0]) * left[1] * right[1] * multiplicity
        return variances

    def _compute_cross_blocks(self) -> np.ndarray:
        """Return the diagonal blocks of cross @ trailing @ cross.T, computed in chunks to bound memory."""
        level_count, width, _ = self.leading.shape
        blocks = np.empty_like(self.leading)
        chunk_size = max(1, 2**20 // (width * max(1, len(self.schur))))
        for start in range(0, level_count, chunk_size):
            rows = self.gram.cross[start * width : (start + chunk_size) * width] @ self.trailing_root
            rows = rows.reshape(len(rows) // width, width, len(self.schur))
            blocks[start : start + chunk_size] = rows @ rows.mT
        return blocks

    def _sum_cross_blocks(self, weights: np.ndarray) -> np.ndarray:
        """Return the sum over levels of weights @ block @ weights.T, for the blocks of `_compute_cross_blocks`."""
        if not sparse.issparse(self.gram.cross):
            return (weights @ self._compute_cross_blocks() @ weights.mT).sum(axis=0)
        rows, width = multiply_block_diagonal(weights, self.gram.cross), weights.shape[1]
        trailing, sums = self.trailing_root @ self.trailing_root.T, np.empty((width, width))
        for i, j in itertools.combinations_with_replacement(range(width), 2):
            product = (rows[i::width].T @ rows[j::width]).tocoo()
            sums[i, j] = sums[j, i] = product.data @ trailing[product.coords]
        return sums

    def _multiply_roots(self, matrix: np.ndarray, *, transpose: bool) -> np.ndarray:
        """Multiply `matrix` from the left by the roots of the trailing groups, in place."""
        for group, root in zip(self.effects.groups[1:], self.roots[1:], strict=True):
            rows = matrix[self.effects.get_trailing_slice(group)]
            if group.width == 1:
                rows *= root.item()
            else:
                blocks = np.broadcast_to(root.T if transpose else root, (group.level_count, *root.shape))
                rows[:] = multiply_block_diagonal(blocks, rows)
        return matrix


def _invert_cholesky_factors(blocks: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the inverse of each block's Cholesky factor, and the sum of the blocks' log-determinants."""
    if blocks.shape[1] == 1:
        return blocks**-0.5, np.log(blocks).sum()
    factors = np.linalg.cholesky(blocks)
    return np.linalg.inv(factors), 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum()
