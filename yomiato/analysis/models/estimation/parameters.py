"""A model's parameters as one vector: the lower triangle of each covariance block, then any coefficients.

Derivatives are taken in these coordinates. Steps are taken in `LocalCoordinates`, where every point is a valid
covariance and a variance of zero is an interior point, not a boundary.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from yomiato.analysis.models.estimation.random_effects import RandomEffectsMatrix


@dataclass(frozen=True)
class CovarianceBlock:
    """The covariance parameters of one set of correlated random effects."""

    group_index: int
    effect_slice: slice
    """The block's effects among those of its group."""
    vector_slice: slice
    """The block's entries in the parameter vector."""
    basis: np.ndarray
    """For each entry, the symmetric matrix with a 1 at that entry."""
    noise_variance: float
    """The variance with which the rows of one level measure an effect."""

    def unpack_matrix(self, vector: np.ndarray) -> np.ndarray:
        """Return the block's entries of `vector` as a symmetric matrix."""
        return self.basis.T @ vector[self.vector_slice]

    def pack_matrices(self, matrices: np.ndarray) -> np.ndarray:
        """Return the lower triangle of each matrix, in the order of the parameter vector."""
        rows, columns = _get_triangle_indices(matrices.shape[-1])
        return matrices[..., rows, columns]

    def compute_principal_axes(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the standard deviations along the principal axes, largest first, and the axes as columns."""
        variances, axes = np.linalg.eigh(self.unpack_matrix(vector))
        return np.sqrt(np.maximum(variances[::-1], 0)), axes[:, ::-1]


class ParameterLayout:
    """The positions of the covariance blocks and the coefficients in the parameter vector."""

    def __init__(
        self, effects: RandomEffectsMatrix, coefficient_count: int = 0, row_variance: float = 1
    ) -> None:
        self.effects = effects
        self.blocks: list[CovarianceBlock] = []
        start = 0
        for group_index, effect_slice in effects.blocks:
            width = effect_slice.stop - effect_slice.start
            rows, columns = _get_triangle_indices(width)
            basis = np.zeros((len(rows), width, width))
            basis[range(len(rows)), rows, columns] = basis[range(len(rows)), columns, rows] = 1
            noise_variance = row_variance * effects.groups[group_index].level_count / effects.row_count
            vector_slice = slice(start, start + len(rows))
            self.blocks.append(
                CovarianceBlock(group_index, effect_slice, vector_slice, basis, noise_variance)
            )
            start += len(rows)
        self.covariance_slice, self.coefficient_slice = slice(0, start), slice(start, None)
        self.size = start + coefficient_count

    def make_initial_vector(self, variance: float) -> np.ndarray:
        """Return the vector with uncorrelated effects of the given `variance`, and coefficients of zero."""
        vector = np.zeros(self.size)
        for block in self.blocks:
            vector[block.vector_slice] = block.pack_matrices(variance * np.eye(block.basis.shape[1]))
        return vector

    def compute_roots(self, vector: np.ndarray) -> list[np.ndarray]:
        """Return, for each group, a matrix R such that R @ R.T is the group's covariance."""
        roots = [np.zeros((group.width, group.width)) for group in self.effects.groups]
        for block in self.blocks:
            sds, axes = block.compute_principal_axes(vector)
            roots[block.group_index][block.effect_slice, block.effect_slice] = axes * sds
        return roots

    def flatten_derivatives(self, derivatives: Sequence[np.ndarray]) -> np.ndarray:
        """Convert derivatives with respect to each group's covariance matrix to ones with respect to the vector."""
        vector = np.zeros(self.size)
        for block in self.blocks:
            block_derivatives = derivatives[block.group_index][block.effect_slice, block.effect_slice]
            vector[block.vector_slice] = (block.basis * block_derivatives).sum((1, 2))
        return vector

    def multiply_covariance_derivatives(self, scores: np.ndarray) -> np.ndarray:
        """Return a column for each covariance parameter: the derivative of the prior covariance times `scores`."""
        columns = np.zeros((len(scores), self.covariance_slice.stop))
        for block in self.blocks:
            group = self.effects.groups[block.group_index]
            block_scores = group.get_rows(scores)[:, block.effect_slice, 0]
            group.get_rows(columns)[:, block.effect_slice, block.vector_slice] = (
                block.basis @ block_scores.T
            ).T
        return columns

    def rescale_variances(self, vector: np.ndarray, expected: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Scale each variance by `observed / expected`, the two terms of its gradient, as a long first step."""
        vector = vector.copy()
        for block in self.blocks:
            diagonal = block.vector_slice.start + np.flatnonzero(block.basis.trace(axis1=1, axis2=2))
            ratios = observed[diagonal] / np.maximum(expected[diagonal], 1e-12)
            vector[diagonal] = np.maximum(
                vector[diagonal] * np.clip(ratios, 1e-3, 1e3), block.noise_variance / 4
            )
        return vector

    def build_difference_directions(self, vector: np.ndarray) -> np.ndarray:
        """Return rows that span the parameters, scaled to each block, along which covariances stay valid."""
        directions = np.eye(self.size)
        for block in self.blocks:
            sds, axes = block.compute_principal_axes(vector)
            factors = (block.basis.sum(axis=1) * np.sqrt(sds**2 + block.noise_variance)) @ axes.T
            outer_products = factors[:, :, None] * factors[:, None, :]
            directions[block.vector_slice, block.vector_slice] = block.pack_matrices(outer_products)
        return directions


class LocalCoordinates:
    """Coordinates around `vector`: changes to the Cholesky factor of each block, on its principal axes."""

    def __init__(self, layout: ParameterLayout, vector: np.ndarray) -> None:
        self.layout, self.vector = layout, vector
        self.jacobian = np.eye(layout.size)
        self.roots, self.root_derivatives = [], []
        for block in layout.blocks:
            sds, axes = block.compute_principal_axes(vector)
            root = axes * sds
            root_derivatives = (axes * np.sqrt(sds**2 + block.noise_variance)) @ np.tril(block.basis)
            change = root_derivatives @ root.T
            self.jacobian[block.vector_slice, block.vector_slice] = block.pack_matrices(change + change.mT).T
            self.roots.append(root)
            self.root_derivatives.append(root_derivatives)

    def transform_derivatives(
        self, gradient: np.ndarray, hessian: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `gradient` and `hessian` in these coordinates."""
        curvature = self.jacobian.T @ hessian @ self.jacobian
        for block, _, root_derivatives in self._iter_blocks():
            doubled_gradient = block.unpack_matrix(gradient)
            doubled_gradient += np.diag(doubled_gradient.diagonal())
            flattened = root_derivatives.reshape(len(root_derivatives), -1)
            products = (doubled_gradient @ root_derivatives).reshape(flattened.shape)
            curvature[block.vector_slice, block.vector_slice] += products @ flattened.T
        return gradient @ self.jacobian, curvature

    def apply_step(self, step: np.ndarray) -> np.ndarray:
        """Return the parameter vector at the local coordinates `step`."""
        vector = self.vector + step
        for block, root, root_derivatives in self._iter_blocks():
            new_root = root + (root_derivatives.T @ step[block.vector_slice]).T
            vector[block.vector_slice] = block.pack_matrices(new_root @ new_root.T)
        return vector

    def _iter_blocks(self) -> Iterator[tuple[CovarianceBlock, np.ndarray, np.ndarray]]:
        return zip(self.layout.blocks, self.roots, self.root_derivatives, strict=True)


@cache
def _get_triangle_indices(width: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(width)
