"""Diffusion on the whole gallery's mutual-neighbour graph, as a yardstick."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, mean_views, top
from shapeseek.rank.neighbours import Neighbours, as_rows, from_rows


class Diffusion(Ranker):
    """Iscen, Tolias, Avrithis, Furon and Chum 2017, "Efficient Diffusion on Region Manifolds".

    It works on mean views. The paper's 50 neighbours and alpha of 0.99 suit classes of hundreds;
    the defaults here suit classes of about ten.
    """

    def __init__(self, neighbours: int = 10, seeds: int = 5, alpha: float = 0.9) -> None:
        self.neighbours, self.seeds, self.alpha = neighbours, seeds, alpha

    def fit(self, sets: ViewSets) -> Self:
        self.points_ = unit(mean_views(sets))
        near = Neighbours.of_points(self.points_, self.neighbours)
        affinity = np.maximum(1 - near.distances / 2, 0) ** 3
        affinity[:, 0] = 0
        graph = near.matrix(self.neighbours, affinity)
        graph = graph.minimum(graph.T)
        scale = sparse.diags_array((graph.sum(axis=1) + 1e-12) ** -0.5)
        system = sparse.eye_array(len(self.points_)) - self.alpha * scale @ graph @ scale
        self.columns_, self.values_ = as_rows(sparse.csr_array(system))
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        direct = self.points_ @ unit(mean_views([query]))[0]
        seeds, start = top(direct, self.seeds), np.zeros(len(direct))
        start[seeds] = np.maximum(direct[seeds], 0) ** 3
        spread = cg(from_rows(self.columns_, self.values_), start, rtol=1e-9, maxiter=100)[0]
        # Items that the graph does not reach score 0, and fall back on their cosine.
        return np.asarray((np.maximum(spread, 0) + 1e-6 * direct)[among])
