"""Classes from their names, by the cosine of an item's views with each name's text vector.

Words alone err on odd items. So an item's neighbours have a say, which assumes nothing about how
common a class is. Prototypes of the classes would: they split a collection that is all of one class.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import ViewSets, packed, set_means
from shapeseek.rank.classifier import Classifier
from shapeseek.rank.graphs import strongest, weighted_rows
from shapeseek.rank.whitening import Whitening, learning_sample

_NEIGHBOURS = 7
_NEIGHBOURS_SHARE = 0.5
# SigLIP judges each caption on its own (Zhai et al. 2023), so one level serves any list of classes.
_LEAST_COSINE = 0.045
# Views of a wrong pose fit their name less well.
_LEAST_WITH_MIXED_POSES = 0.04
_DOUBT = 0.007


class WordClassifier(Classifier):
    """``words`` is (classes, dimensions), in the space of the views."""

    sharpness = 160

    def __init__(self, words: Array, mixed_poses: bool = False) -> None:
        self._words, self._least = words, _LEAST_WITH_MIXED_POSES if mixed_poses else _LEAST_COSINE

    def fit(self, collection: ViewSets) -> Self:
        """Learn from a fair sample of the items to classify."""
        sample = learning_sample(collection)
        self._whitening = Whitening().fit(sample)
        self._points, self._cosines = self._described(sample)
        return self

    def evidence(self, sets: ViewSets) -> tuple[Array, Array]:
        points, own = self._described(sets)
        near, likeness = strongest(points @ self._points.T, _NEIGHBOURS)
        theirs = weighted_rows(self._cosines, near, np.maximum(likeness, 1e-3) ** 3)
        scores = (1 - _NEIGHBOURS_SHARE) * own + _NEIGHBOURS_SHARE * theirs
        return scores, (scores.max(axis=1) - self._least) / _DOUBT

    def _described(self, sets: ViewSets) -> tuple[Array, Array]:
        """Whitened points, and cosines with the words: half the mean view's, half the best view's."""
        views, bounds = packed(sets)
        cosines = unit(views) @ self._words.T
        points = unit(set_means(self._whitening.transform(views), bounds))
        return points, (set_means(cosines, bounds) + np.maximum.reduceat(cosines, bounds[:-1])) / 2
