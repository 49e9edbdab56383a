"""Neighbour lists and k-reciprocal sets, without an N x N array."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shapeseek.arrays import Array
from shapeseek.rank.base import squared_distances

_BLOCK_ENTRIES = 2**24


@dataclass(frozen=True)
class Neighbours:
    """Each item's nearest items, itself first."""

    indices: Array
    """(items, k + 1)."""
    distances: Array
    farthest: Array
    """(items,) the distance to the farthest item of all."""

    @classmethod
    def of_matrix(cls, distances: Array, k: int, first: int | None = 0) -> Neighbours:
        """From rows of a distance matrix. Row 0 is item ``first``; None if the rows are outsiders."""
        keys = distances.copy()
        if first is not None:
            np.fill_diagonal(keys[:, first:], -np.inf)
        count = min(k + 1, keys.shape[1])
        chosen = np.sort(np.argpartition(keys, count - 1, axis=1)[:, :count], axis=1)
        order = np.argsort(np.take_along_axis(keys, chosen, 1), axis=1, kind="stable")
        indices = np.take_along_axis(chosen, order, 1)
        return cls(indices, np.take_along_axis(distances, indices, 1), distances.max(axis=1))

    @classmethod
    def of_points(cls, points: Array, k: int) -> Neighbours:
        """By squared Euclidean distance, a block of rows at a time."""
        step = max(_BLOCK_ENTRIES // len(points), 1)
        blocks = [
            cls.of_matrix(squared_distances(points[start : start + step], points), k, start)
            for start in range(0, len(points), step)
        ]
        return cls(
            *(np.concatenate(parts) for parts in zip(*(vars(b).values() for b in blocks), strict=True))
        )

    def matrix(self, k: int, values: Array | None = None) -> sparse.csr_array:
        """(items, items) with an entry for each item itself and its k nearest."""
        columns = self.indices[:, : k + 1]
        data = np.ones(columns.shape) if values is None else values[:, : k + 1]
        starts = np.arange(0, columns.size + 1, columns.shape[1])
        return sparse.csr_array((data.flatten(), columns.flatten(), starts), (len(columns),) * 2)

    def reciprocal(self, k: int) -> sparse.csr_array:
        """FLGE's Eq. 6: g is among p's k nearest, and p among g's."""
        near = self.matrix(k)
        return sparse.csr_array(near.multiply(near.T))


def expanded(sets: sparse.csr_array, halves: sparse.csr_array, share: float) -> sparse.csr_array:
    """FLGE's Eq. 7: add each member's half-size reciprocal set if this share of it is already in."""
    overlap = sparse.coo_array((sets @ halves.T).multiply(sets))
    enough = overlap.data >= share * halves.sum(axis=1)[overlap.col]
    trusted = sparse.csr_array((overlap.data[enough], (overlap.row[enough], overlap.col[enough])), sets.shape)
    return sparse.csr_array((sets + trusted @ halves) > 0, dtype=np.float64)


def jaccard_distances(rows: sparse.csr_array, sets: sparse.csr_array) -> Array:
    """(rows, sets) dense: 1 - intersection / union of 0/1 rows."""
    shared = (rows @ sets.T).toarray()
    return np.asarray(1 - shared / np.maximum(rows.sum(axis=1)[:, None] + sets.sum(axis=1) - shared, 1))


def reciprocal_jaccard(distances: Array, k1: int) -> Array:
    """FLGE's contextual distance between all items of a small set (Eq. 6, 7 and the Jaccard metric)."""
    neighbours = Neighbours.of_matrix(distances, k1)
    sets = expanded(neighbours.reciprocal(k1), neighbours.reciprocal(k1 // 2), 1 / 2)
    return jaccard_distances(sets, sets)


def as_rows(matrix: sparse.csr_array) -> tuple[Array, Array]:
    """A square sparse matrix as plain arrays of columns and values, padded with -1 and 0."""
    counts = np.diff(matrix.indptr)
    filled = np.arange(max(counts.max(), 1)) < counts[:, None]
    columns, values = np.full(filled.shape, -1, np.int32), np.zeros(filled.shape)
    columns[filled], values[filled] = matrix.indices, matrix.data
    return columns, values


def from_rows(columns: Array, values: Array | None = None) -> sparse.csr_array:
    """The reverse of `as_rows`. Without values, every entry is 1."""
    filled = columns >= 0
    data = np.ones(filled.sum()) if values is None else values[filled]
    return sparse.csr_array(
        (data, columns[filled], np.append(0, filled.sum(axis=1).cumsum())), (len(columns),) * 2
    )
