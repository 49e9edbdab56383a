"""Plain cosine similarity of mean vectors: the yardstick for everything learned."""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import EVERY, Among, InductiveRanker, ViewSets, dot_among, packed, set_means


class Cosine(InductiveRanker):
    """Views are averaged as they are given."""

    best_score = 1.0
    copies_first = False
    learns = False
    per_item = ("means_",)
    means_: Array

    def fit(self, sets: ViewSets) -> Self:
        return self._hold(sets)

    def rows(self, sets: ViewSets) -> tuple[Array]:
        return (unit(set_means(*packed(sets))),)

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        return dot_among(self.means_, self.rows([query])[0][0], among)


class MaxPooled(Cosine):
    """MVCNN's view pooling, applied to the finished view vectors: their element-wise maximum."""

    copies_first = True

    def rows(self, sets: ViewSets) -> tuple[Array]:
        views, bounds = packed(sets)
        return (unit(np.maximum.reduceat(views, bounds[:-1])),)
