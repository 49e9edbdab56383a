"""WBGM, after Gao, Dai, Wang and Zhang 2011, "3D Model Retrieval Using Weighted Bipartite Graph Matching".

Departures: views are clustered to a fixed count, at most ten, not to a diameter. Where the two sides
differ in size, the cost is divided by the matched weight in place of padding with dummy nodes.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from shapeseek.arrays import Array
from shapeseek.baselines.view_clusters import Summarised, by_count, cluster, medoids
from shapeseek.rank.base import EVERY, Among
from shapeseek.rank.set_distances import view_distances

_RESTART = 0.8


class WBGM(Summarised):
    """Scores are the negative cost of the best one-to-one matching of representative views."""

    best_score = 0.0

    def summarise(self, views: Array) -> tuple[Array, Array]:
        distances = view_distances(views, views)
        clusters = cluster(distances)
        chosen, shares = medoids(distances, clusters), np.array([len(each) for each in clusters]) / len(views)
        steps = np.exp(-np.square(distances[np.ix_(chosen, chosen)] / self.sigma_))
        steps /= steps.sum(axis=1, keepdims=True)
        # The limit of the random walk p = gamma p0 + (1 - gamma) t'p.
        return views[chosen], np.linalg.solve(
            np.eye(len(chosen)) - (1 - _RESTART) * steps.T, _RESTART * shares
        )

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        views, own = self._summary(query, member)
        weights = (own[:, None] + self.weights_) / 2
        costs, scores = weights * view_distances(views, self.views_), np.empty(len(self.bounds_) - 1)
        for items, rows in by_count(self.bounds_):
            pairs = np.array([linear_sum_assignment(cost) for cost in costs[:, rows].swapaxes(0, 1)])
            matched = pairs[:, 0], np.take_along_axis(rows, pairs[:, 1], axis=1)
            scores[items] = -costs[matched].sum(axis=1) / weights[matched].sum(axis=1)
        return scores[among]
