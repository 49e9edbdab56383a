"""What the view-clustering methods share."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import Ranker, ViewSets, packed, views_of
from shapeseek.rank.set_distances import view_distances
from shapeseek.rank.whitening import learning_sample


def median_distance(sets: ViewSets) -> float:
    """The median distance between views, the width of every Gaussian kernel here."""
    views = np.concatenate(learning_sample(sets, 300))
    views = views[:: len(views) // 1000 + 1]
    return max(float(np.median(view_distances(views, views))), 1e-3)


def cluster(distances: Array, most: int = 10) -> list[Array]:
    """The views of each of up to ``most`` complete-linkage clusters."""
    if len(distances) <= most:
        return list(np.arange(len(distances))[:, None])
    labels = cut_tree(linkage(squareform(distances, checks=False), "complete"), most)[:, 0]
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def medoids(distances: Array, clusters: list[Array]) -> Array:
    # Rounded, so that the two views of a pair, which tie, are not told apart by rounding error.
    return np.array([each[distances[np.ix_(each, each)].sum(axis=1).round(2).argmin()] for each in clusters])


class Summarised(Ranker):
    """A method that first reduces each item to a few weighted views."""

    @abstractmethod
    def summarise(self, views: Array) -> tuple[Array, Array]:
        """(m, dimensions) representatives of unit-length views, and their (m,) weights."""

    def fit(self, sets: ViewSets) -> Self:
        self.sigma_ = median_distance(sets)
        summaries = [self.summarise(unit(views_of(sets, i))) for i in range(len(sets))]
        self.views_, self.bounds_ = packed([views for views, _ in summaries])
        self.weights_ = np.concatenate([weights for _, weights in summaries])
        return self

    def _summary(self, query: Array, member: int | None) -> tuple[Array, Array]:
        if member is None:
            return self.summarise(unit(query))
        rows = slice(*self.bounds_[member : member + 2])
        return self.views_[rows], self.weights_[rows]


def by_count(bounds: Array) -> Iterator[tuple[Array, Array]]:
    """Items that have equally many rows, and those rows as an (items, count) array."""
    counts = np.diff(bounds)
    for count in np.unique(counts):
        items = np.flatnonzero(counts == count)
        yield items, bounds[items, None] + np.arange(count)
