"""A ranking that knows some items' classes: the default's scores, raised where two items share a class.

Kernel ridge regression, on looks and form, gives each item its chances. An item that resembles no class has
next to none, so it is ranked as by default.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import EVERY, Among, ViewSets
from shapeseek.rank.graphs import strongest
from shapeseek.rank.local_diffusion import LocalDiffusion, diffused_similarity

_RIDGE = 0.3
# With labels to tell what matters, the form deserves more weight than without.
_FORM_WEIGHT = 1.0
# The regression aims at 1 for an item's class and at 0 for others. "None of them" always has this much.
_NO_CLASS, _SHARPNESS = 0.2, 10
_CLASSES_KEPT = 3
_CLASS_SHARE = 0.7


class Taught(LocalDiffusion):
    """Photos are ranked as by default: the classes were learned from another domain."""

    per_item = ("points_", "classes_", "chances_")
    classes_: Array
    chances_: Array

    def __init__(self, examples: Callable[[], tuple[ViewSets, Array]], *settings: Any) -> None:
        """``examples`` gives a few thousand items at most, and their classes' numbers."""
        super().__init__(*settings)
        self._examples = examples

    def learn(self, sets: ViewSets) -> None:
        super().learn(sets)
        examples, classes = self._examples()
        self.known_ = self._joined(examples, _FORM_WEIGHT)
        likeness = self._kernel(self.known_) + _RIDGE * np.eye(len(classes))
        self.weights_ = np.linalg.solve(likeness, np.eye(classes.max() + 1)[classes]).astype(np.float32)

    def rows(self, sets: ViewSets) -> tuple[Array, Array, Array]:
        fits = self._kernel(self._joined(sets, _FORM_WEIGHT)) @ self.weights_
        odds = np.exp(_SHARPNESS * (fits - _NO_CLASS))
        classes, chances = strongest(odds / (1 + odds.sum(axis=1, keepdims=True)), _CLASSES_KEPT)
        return self.transform(sets), classes.astype(np.int32), chances

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        (point,), (classes,), (chances,) = self.rows([query])
        own = np.zeros(self.weights_.shape[1], np.float32)
        own[classes] = chances
        agreement = (own[self.classes_[among]] * self.chances_[among]).sum(axis=1)
        plain = diffused_similarity(self.points_, point, among)
        return np.asarray(_CLASS_SHARE * agreement + (1 - _CLASS_SHARE) * plain)

    def _kernel(self, points: Array) -> Array:
        """0 for unrelated items and 1 for equal ones."""
        return np.asarray(np.expm1(points @ self.known_.T) / np.expm1(np.float32(1)))
