"""HA, after Gao, Wang, Tao, Ji and Dai 2012, "3-D Object Retrieval and Recognition With Hypergraph Analysis".

Chosen here: five clusterings of all views, from an eighth to twice the number of models; k-means runs
on 64 principal components; the hypergraphs weigh the same. A query from outside starts from its
affinity to the gallery, as it has no vertex of its own.
"""

from itertools import pairwise
from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.baselines.codebook import codebook
from shapeseek.baselines.view_clusters import median_distance
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, nearest_rows, packed, principal_axes
from shapeseek.rank.set_distances import check_pairwise_size, view_distances
from shapeseek.rank.whitening import learning_sample


class HA(Ranker):
    """Scores are the result of label propagation on the hypergraphs, whose edges are view clusters."""

    def __init__(self, fidelity: float = 1.0) -> None:
        self.fidelity = fidelity

    def fit(self, sets: ViewSets) -> Self:
        check_pairwise_size(sets, "ha")
        views, bounds = packed(sets)
        views, count, sigma = unit(views), len(sets), median_distance(sets)
        sample, owners = np.concatenate(learning_sample(sets)), np.repeat(np.arange(count), np.diff(bounds))
        self.axes_ = principal_axes(sample - sample.mean(axis=0), 64)
        books = [
            codebook(sample @ self.axes_, max(int(count * share), 2)) for share in (1 / 8, 1 / 4, 1 / 2, 1, 2)
        ]
        self.centres_, self.bounds_ = packed(books)
        theta, weights, spread = np.zeros((count, count)), [], []
        for book in books:
            edge = nearest_rows(views @ self.axes_, book)
            incidence = np.zeros((count, len(book)))
            incidence[owners, edge] = 1
            members = (views[edge == number][:2000] for number in range(len(book)))
            weights.append(
                np.array([np.exp(-np.square(view_distances(v, v) / sigma)).sum() for v in members])
            )
            scaled = incidence / np.sqrt(incidence @ weights[-1])[:, None]  # Dv^-1/2 H
            spread.append(scaled * weights[-1] / np.maximum(incidence.sum(axis=0), 1) / len(books))
            theta += spread[-1] @ scaled.T
        self.weights_, self.spread_ = np.concatenate(weights), np.hstack(spread, dtype=np.float32)
        self.inverse_ = np.linalg.inv(np.eye(count) + (np.eye(count) - theta) / self.fidelity)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        if member is not None:
            return np.asarray(self.inverse_[member][among])
        points, start = unit(query) @ self.axes_, np.zeros(len(self.inverse_))
        for first, last in pairwise(self.bounds_):
            edges = first + np.unique(nearest_rows(points, self.centres_[first:last]))
            start += self.spread_[:, edges].sum(axis=1) / np.sqrt(self.weights_[edges].sum() + 1e-12)
        return np.asarray((self.inverse_ @ start)[among])
