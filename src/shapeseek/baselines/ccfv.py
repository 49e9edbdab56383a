"""CCFV, after Gao, Tang, Hong, Yan, Dai, Zhang and Chua 2012, "Camera Constraint-Free View-Based 3-D
Object Retrieval".

Departures: the original fits its match and mismatch models to labelled pairs; here mutual nearest
neighbours stand for matches and all other pairs for mismatches. The densities are one-dimensional, and
a distance is capped where their difference would turn upward again.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.baselines.view_clusters import cluster
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, packed
from shapeseek.rank.set_distances import view_distances
from shapeseek.rank.whitening import learning_sample


def _misses(query: Array, views: Array, bounds: Array) -> tuple[Array, Array]:
    """From each of the query's cluster centres to each item's nearest view; and the clusters' shares."""
    clusters = cluster(view_distances(query, query))
    centres = unit(np.array([query[each].mean(axis=0) for each in clusters]))
    shares = np.array([len(each) for each in clusters]) / len(query)
    return np.minimum.reduceat(view_distances(centres, views), bounds[:-1], axis=1), shares


class CCFV(Ranker):
    """Scores are the likelihood of a match less that of a mismatch."""

    def fit(self, sets: ViewSets) -> Self:
        views, self.bounds_ = packed(sets)
        self.views_, sample = unit(views), learning_sample(sets, 500)
        gallery = packed(sample)
        squared = np.array(
            [shares @ misses**2 for misses, shares in (_misses(each, *gallery) for each in sample)]
        )
        self.widths_ = np.array([0.5, 1.0])
        if len(sample) > 2:
            np.fill_diagonal(squared, np.nan)
            nearest, rows = np.nanargmin(squared + squared.T, axis=1), np.arange(len(sample))
            matched = np.sqrt(squared[rows, nearest][nearest[nearest] == rows].mean()) + 1e-3
            self.widths_ = np.array([matched, max(np.sqrt(np.nanmean(squared)), 1.05 * matched)])
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        misses, shares = _misses(unit(query), self.views_, self.bounds_)
        match, mismatch = self.widths_
        lowest = np.sqrt(6 * np.log(mismatch / match) / (match**-2 - mismatch**-2))
        capped = np.minimum(misses, lowest)
        gain = (
            np.exp(-((capped / match) ** 2) / 2) / match - np.exp(-((capped / mismatch) ** 2) / 2) / mismatch
        )
        return np.asarray(
            (shares @ (gain / np.sqrt(2 * np.pi) - 1e-4 * misses))[among]
        )  # distance breaks ties
