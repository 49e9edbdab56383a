"""The graph of FLGE's best form: how it starts (for Eq. 4 and 5) and is refined (for Eq. 6 and 7)."""

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import packed
from shapeseek.rank.graphs import diffusions
from shapeseek.rank.neighbours import Neighbours

_SHORT_LIST = 50
_DECAY = 0.9


def reordered(distances: Array, keys: Array) -> Array:
    """Each row's own distances, dealt out in the order of ``keys``, whose units then do not matter."""
    keys = np.where(np.eye(len(keys), dtype=bool), -np.inf, keys)
    dealt = np.empty_like(distances)
    np.put_along_axis(dealt, np.lexsort((distances, keys)), np.sort(distances, axis=1), axis=1)
    return dealt


def matched_views(sets: list[Array], distances: Array) -> Array:
    """(items, items): how far each view is from the other item's nearest, in the mean of both ways.

    Eq. 4 makes one vector of a set, and so loses what only a few views show. Only each item's nearest by
    ``distances`` are compared; the rest are infinite.
    """
    sets, gaps = [unit(views) for views in sets], np.full(distances.shape, np.inf)
    for item, near in enumerate(Neighbours.of_matrix(distances, _SHORT_LIST).indices):
        views, bounds = packed([sets[other] for other in near])
        cosines = sets[item] @ views.T
        outward = np.maximum.reduceat(cosines, bounds[:-1], axis=1).mean(axis=0)
        inward = np.add.reduceat(cosines.max(axis=0), bounds[:-1]) / np.diff(bounds)
        gaps[item, near] = 1 - (outward + inward) / 2
    return gaps


def soft_jaccard(distances: Array, k1: int) -> Array:
    """(items, items): the Jaccard distance of neighbour sets whose members have weights.

    Eq. 6 drops a neighbour that is not reciprocal; here it counts half. Eq. 7 adds neighbours' neighbours
    once; here that goes on, fading at each step, so a set fills its class whatever the size of that.
    """
    near = Neighbours.of_matrix(distances, k1).matrix(k1).toarray()
    np.fill_diagonal(near, 0)
    links = near * np.maximum(1 - distances / max(distances.mean(), 1e-12), 0) ** 3
    sets = diffusions(links + links.T, _DECAY)
    shared = np.clip(sets @ sets.T, 0, 1).astype(np.float64)
    return np.asarray(1 - shared / (2 - shared))
