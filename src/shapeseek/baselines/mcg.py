"""MCG, after Liu, Nie, Gao and Su 2016, "Multi-Modal Clique-Graph Matching for View-Based 3D Model
Retrieval".

Chosen here: up to ten cliques, each a medoid and its five nearest views (fewer for few views); cliques
and edges are compared by symmetric SumMin; the matching is improved by repeated linear assignment.
Edges weigh a quarter as much as nodes, whose affinities span a narrower range.
There is one modality, the index's view vectors.
"""

from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from shapeseek.arrays import Array, unit
from shapeseek.baselines.view_clusters import cluster, median_distance, medoids
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, packed
from shapeseek.rank.set_distances import view_distances

_CLIQUES, _STAR = 10, 6


def _between(distances: Array) -> Array:
    """Symmetric SumMin over the two leading axes, which run through each clique's views."""
    return np.asarray((distances.min(axis=0).mean(axis=0) + distances.min(axis=1).mean(axis=0)) / 2)


def _clique_graph(views: Array) -> tuple[Array, Array]:
    """(star, cliques) view numbers, and the (cliques, cliques) lengths of the edges."""
    distances = view_distances(views, views)
    centres = medoids(distances, cluster(distances, _CLIQUES))
    stars = np.argsort(distances[centres], axis=1, kind="stable")[:, : min(_STAR, len(views) // 4) or 1].T
    return stars, _between(distances[stars[:, None, :, None], stars[None, :, None, :]])


class MCG(Ranker):
    """Scores are the mean node and edge affinity under the best matching of the two clique graphs."""

    def __init__(self, edge_weight: float = 0.25) -> None:
        self.edge_weight = edge_weight

    def fit(self, sets: ViewSets) -> Self:
        views, bounds = packed(sets)
        self.views_, self.sigma_, count = unit(views), median_distance(sets), len(bounds) - 1
        self.stars_, self.edges_ = (
            np.zeros((count, _STAR, _CLIQUES), int),
            np.zeros((count, _CLIQUES, _CLIQUES), np.float32),
        )
        self.sizes_, lengths = np.zeros((count, 2), int), []
        for item in range(count):
            stars, edges = _clique_graph(self.views_[bounds[item] : bounds[item + 1]])
            self.sizes_[item] = star, cliques = stars.shape
            self.stars_[item, :star, :cliques], self.edges_[item, :cliques, :cliques] = (
                stars + bounds[item],
                edges,
            )
            lengths.append(edges[np.triu_indices(cliques, 1)])
        self.edge_sigma_ = max(np.concatenate([*lengths, [0.0]]).std(), 1e-2)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        own_stars, own_edges = _clique_graph(unit(query))
        distances, scores = view_distances(unit(query), self.views_), np.empty(len(self.sizes_))
        for star, cliques in np.unique(self.sizes_, axis=0):
            every = np.flatnonzero((self.sizes_ == (star, cliques)).all(axis=1))
            for items in np.array_split(every, len(every) // 1000 + 1):
                stars = self.stars_[items, :star, :cliques].swapaxes(0, 1)
                gaps = _between(distances[own_stars[:, None, None, :, None], stars[None, :, :, None, :]])
                scores[items] = self._matched(
                    np.exp(-np.square(gaps / self.sigma_)), own_edges, self.edges_[items, :cliques, :cliques]
                )
        return scores[among]

    def _matched(self, nodes: Array, own_edges: Array, edges: Array) -> Array:
        """The best objective for each of the (items, own cliques, cliques) node affinities."""
        count, own, theirs = nodes.shape
        affinity = np.exp(
            -np.square(
                (own_edges[:, None, :, None] - edges[:, None, :, None, :]) / np.float32(self.edge_sigma_)
            )
        )
        affinity *= ~np.eye(own, dtype=bool)[:, None, :, None] & ~np.eye(theirs, dtype=bool)[:, None, :]
        affinity = affinity.reshape(count, own * theirs, -1) * (
            self.edge_weight / max(min(own, theirs) - 1, 1)
        )
        best, slope, active = np.zeros(count), nodes.copy(), np.arange(count)
        for _ in range(10):
            pairs = np.array([linear_sum_assignment(slope[item], maximize=True) for item in active])
            chosen = pairs[:, 0] * theirs + pairs[:, 1]
            support = affinity[active[:, None], chosen].sum(axis=1)
            value = np.take_along_axis(nodes[active].reshape(len(active), -1) + support, chosen, axis=1).sum(
                axis=1
            )
            slope[active] = nodes[active] + 2 * support.reshape(-1, own, theirs)
            better = value > best[active] + 1e-6
            best[active[better]], active = value[better], active[better]
            if not len(active):
                break
        return np.asarray(best / own)
