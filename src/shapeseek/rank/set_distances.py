"""Distances between view sets that need no learning (FLGE, Eq. 1 and 2; Gao and Dai 2014)."""

from typing import Literal, Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.errors import UsageError
from shapeseek.rank.base import EVERY, Among, Ranker, ViewSets, packed

MAX_PAIRWISE_ITEMS = 10_000


def view_distances(first: Array, second: Array) -> Array:
    """Euclidean distances between the rows of two arrays of unit-length views."""
    return np.asarray(np.sqrt(np.maximum(2 - 2 * first @ np.swapaxes(second, -1, -2), 0)))


def check_pairwise_size(sets: ViewSets, method: str) -> None:
    if len(sets) > MAX_PAIRWISE_ITEMS:
        raise UsageError(
            f"The method {method} holds a value for every pair, so it takes at most"
            f" {MAX_PAIRWISE_ITEMS:,} items."
        )


class SetDistance(Ranker):
    """With a and b each view's distance to the nearest view of the other item:

    ``nn`` is min a; ``hausdorff`` is max(max a, max b); ``summin`` is mean a; and ``symmetric`` is
    (mean a + mean b) / 2. Scores are negative distances.
    """

    best_score = 0.0

    def __init__(self, kind: Literal["nn", "hausdorff", "summin", "symmetric"]) -> None:
        self.kind = kind

    def fit(self, sets: ViewSets) -> Self:
        views, self.bounds_ = packed(sets)
        self.views_ = unit(views)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        distances, starts = view_distances(unit(query), self.views_), self.bounds_[:-1]
        outward, inward = np.minimum.reduceat(distances, starts, axis=1), distances.min(axis=0)
        match self.kind:
            case "nn":
                result = outward.min(axis=0)
            case "hausdorff":
                result = np.maximum(outward.max(axis=0), np.maximum.reduceat(inward, starts))
            case "summin":
                result = outward.mean(axis=0)
            case "symmetric":
                result = (outward.mean(axis=0) + np.add.reduceat(inward, starts) / np.diff(self.bounds_)) / 2
        return np.asarray(-result[among])
