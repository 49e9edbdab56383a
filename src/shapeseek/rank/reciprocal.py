"""Re-ranking by shared k-reciprocal neighbours: FLGE's graph refinement, and the original."""

from typing import Self

import numpy as np
from scipy import sparse

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, mean_views, squared_distances
from shapeseek.rank.flge import FLGE
from shapeseek.rank.neighbours import Neighbours, as_rows, expanded, from_rows, jaccard_distances


class _Reciprocal(Ranker):
    """Expanded k-reciprocal sets of points, for the gallery and for any query."""

    k1: int
    share: float

    def _fit_sets(self, points: Array) -> tuple[Neighbours, sparse.csr_array]:
        self.points_, neighbours = points, Neighbours.of_points(points, self.k1)
        # A gallery too small to fill a list has room in it for any query.
        self.radii_ = neighbours.distances[:, -1] + (np.inf if len(points) <= self.k1 else 0)
        halves = neighbours.reciprocal(self.k1 // 2)
        self.halves_ = as_rows(halves)[0]
        return neighbours, expanded(neighbours.reciprocal(self.k1), halves, self.share)

    def _outsider_set(self, distances: Array) -> sparse.csr_array:
        """The query is a reciprocal neighbour of g if it would enter g's own list."""
        nearest = Neighbours.of_matrix(distances[None], self.k1 - 1, None).indices[0]
        chosen = np.zeros((1, len(distances)))
        chosen[0, nearest] = distances[nearest] <= self.radii_[nearest]
        return expanded(sparse.csr_array(chosen), from_rows(self.halves_), self.share)


class JaccardRefinement(_Reciprocal):
    """The ablation GI+GR: rank by R*, the Jaccard distance of the sets of Eq. 7."""

    best_score = 0.0
    share = 1 / 2

    def __init__(self, paper: bool = False) -> None:
        self.graph = FLGE.paper(rounds=0) if paper else FLGE(rounds=0)
        self.k1 = FLGE.paper().k1

    def fit(self, sets: ViewSets) -> Self:
        self.sets_ = as_rows(self._fit_sets(self.graph.fit(sets).points_)[1])[0]
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        distances, sets = np.maximum(-self.graph.similarity(query), 0), from_rows(self.sets_)
        own = self._outsider_set(distances) if member is None else sets[[member]]
        # Jaccard takes few values. The plain distance, too small to outweigh any step, breaks its ties.
        tie_break = 1e-6 * distances.astype(np.float64) / (1 + distances)
        return np.asarray(-(jaccard_distances(own, sets)[0] + tie_break)[among])


class KReciprocal(_Reciprocal):
    """Zhong, Zheng, Cao and Li 2017, "Re-ranking Person Re-identification with k-reciprocal Encoding".

    It works on mean views. A query from outside does not change the gallery's own sets.
    """

    best_score = 0.0
    share = 2 / 3 + 1e-9  # the overlap must be strictly larger

    def __init__(self, k1: int = 20, k2: int = 6, original_share: float = 0.3) -> None:
        self.k1, self.k2, self.original_share = k1, k2, original_share

    def fit(self, sets: ViewSets) -> Self:
        points = unit(mean_views(sets))
        neighbours, members = self._fit_sets(points)
        columns, weights = as_rows(members)
        for row, chosen in enumerate(columns):
            distances = np.square(points[chosen] - points[row]).sum(axis=1)
            weights[row] *= np.exp(-distances / max(neighbours.farthest[row], 1e-12))
        self.own_columns_, self.own_weights_ = columns, weights / weights.sum(axis=1, keepdims=True)
        near = neighbours.matrix(self.k2 - 1)
        codes = near @ from_rows(columns, self.own_weights_) / min(self.k2, len(points))
        self.columns_, self.weights_ = as_rows(codes)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        distances = squared_distances(unit(mean_views([query])), self.points_)[0]
        scaled = distances / max(distances.max(), 1e-12)
        if member is None:
            own = self._outsider_set(distances).toarray()[0] * np.exp(-scaled)
            nearest = np.argsort(distances, kind="stable")[: self.k2 - 1]
            borrowed = from_rows(self.own_columns_, self.own_weights_)[nearest].sum(axis=0)
            code = (own / (own.sum() + 1) + borrowed) / (len(nearest) + 1)  # the 1 is its own weight
        else:
            code = from_rows(self.columns_, self.weights_)[[member]].toarray()[0]
        shared = (np.minimum(code[self.columns_], self.weights_) * (self.columns_ >= 0)).sum(axis=1)
        jaccard = 1 - shared / (2 - shared)
        return np.asarray(-((1 - self.original_share) * jaccard + self.original_share * scaled)[among])
