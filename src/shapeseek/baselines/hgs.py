"""HGS, after Su, Li, Liu and Nie 2018, "Hierarchical Graph Structure Learning for Multi-View 3D Model
Retrieval".

Only the abstract was at hand, so this is the loosest reading here. Each view of the query gives one
graph, whose nodes are each model's closest view. Context, node-wise in those graphs and model-wise
under symmetric SumMin, is the Jaccard likeness of k-reciprocal sets. Only the 100 models nearest the
query enter the graphs.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.baselines.view_clusters import by_count, median_distance
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, top
from shapeseek.rank.set_distances import SetDistance, check_pairwise_size, view_distances

_SHORT_LIST = 100


def _context(distances: Array, k: int) -> Array:
    """In each (..., n, n) graph, the Jaccard likeness of node 0's k-reciprocal set to the others'."""
    k = min(k, distances.shape[-1] - 1)
    near = distances <= np.partition(distances, k, axis=-1)[..., k, None]
    sets = near & near.swapaxes(-1, -2)
    return np.asarray(
        (sets & sets[..., :1, :]).sum(axis=-1) / np.maximum((sets | sets[..., :1, :]).sum(axis=-1), 1)
    )[..., 1:]


class HGS(Ranker):
    """Scores are the mean, over the query's views, of view likeness and the two kinds of context."""

    best_score = 1.0

    def __init__(self, k: int = 10) -> None:
        self.k, self.whole = k, SetDistance("symmetric")

    def fit(self, sets: ViewSets) -> Self:
        check_pairwise_size(sets, "hgs")
        self.sigma_, self.between_ = median_distance(sets), -self.whole.fit(sets).similarity_matrix(sets)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        query, views = unit(query), self.whole.views_
        distances, whole = view_distances(query, views), -self.whole.similarity(query)
        closest = np.empty((len(query), len(whole)), int)
        for items, rows in by_count(self.whole.bounds_):
            closest[:, items] = rows[:, 0] + distances[:, rows].argmin(axis=2)
        scores = np.exp(-np.square(np.take_along_axis(distances, closest, axis=1) / self.sigma_)).mean(axis=0)

        near = top(-whole, _SHORT_LIST)
        near = near[near != member]
        nodes = np.concatenate([query[:, None], views[closest[:, near]]], axis=1)
        models = np.zeros((len(near) + 1,) * 2)
        models[0, 1:], models[1:, 0], models[1:, 1:] = (
            whole[near],
            whole[near],
            self.between_[np.ix_(near, near)],
        )
        scores[near] += _context(view_distances(nodes, nodes), self.k).mean(axis=0) + _context(models, self.k)
        if member is not None:
            scores[member] = 3
        return np.asarray(scores[among] / 3)
