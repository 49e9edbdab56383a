"""Classes from labelled examples, by diffusion over the neighbour graph of the items to classify.

A few examples miss most of a class's variety, and the unlabelled items fill it in. Each class is
scored on its own, so none needs to be common, and a cluster that no example reaches is in no class.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import ViewSets, mean_views
from shapeseek.rank.classifier import Classifier
from shapeseek.rank.graphs import diffusions, strongest, weighted_rows
from shapeseek.rank.whitening import Whitening, learning_sample

_NEIGHBOURS = 10
_SPREAD = 0.97
_FALL_OFF = 8
# Distances are 1 - cosine. Revisions of one model are one node, or they would see only each other.
_SAME_NODE = 0.05
_LEAST_DISTANCE = 0.15
# Centring leaves only noise of a class that fills the collection. One more, constant axis keeps it alike.
_COMMON_AXIS = 0.15
_DIRECT_SHARE = 0.25
# An item must be this share as like its class as the examples are like their closest classmates.
_LEAST_SHARE = 0.63
_USUAL_LIKENESS = 0.7
_DOUBT = 0.06
# How many times as far from a class as its usual member an item may be.
_FARTHEST = 1.55
_DOUBT_IN_DISTANCE = 0.1


@dataclass(frozen=True)
class Likeness:
    """Two (items, classes) cosines: of the items themselves, and of their diffusions."""

    direct: Array
    diffused: Array

    @property
    def scores(self) -> Array:
        return np.asarray(_DIRECT_SHARE * self.direct + (1 - _DIRECT_SHARE) * self.diffused)

    def of_best_class(self) -> tuple[Array, Array, Array]:
        """Each item's class, its distance from that, and the mean of its two cosines with it."""
        rows, best = np.arange(len(self.direct)), self.scores.argmax(axis=1)
        direct = self.direct[rows, best]
        return best, 1 - direct, (direct + self.diffused[rows, best]) / 2


class ExampleClassifier(Classifier):
    """Its work grows with the cube of the examples and the sample, so give it a few thousand at most."""

    sharpness = 14

    def fit(self, examples: ViewSets, classes: Array, collection: ViewSets) -> Self:
        """``classes`` numbers each example, ascending from 0. ``collection`` is a sample without labels."""
        self._whitening = Whitening().fit(learning_sample([*examples, *collection]))
        self._starts = np.flatnonzero(np.diff(classes, prepend=-1))
        known, others = self._whitened(examples), self._whitened(collection)
        self._shift = self._shift_between(known, others)
        self._examples, sample = _on_sphere(known), _on_sphere(others - self._shift)
        self._nodes = np.vstack([self._examples, _distinct(sample, self._examples)])
        reach = diffusions(_graph(self._nodes), _SPREAD)
        self._reach = self._by_class(reach, reach[: len(known)])
        self._least = _LEAST_SHARE * self._likeness_of_classmates(classes, reach[: len(known)])
        self._learn_from_sample(self._likeness(sample))
        return self

    def evidence(self, sets: ViewSets) -> tuple[Array, Array]:
        likeness = self._likeness(_on_sphere(self._whitened(sets) - self._shift))
        best, distance, strength = likeness.of_best_class()
        # Diffusion also reaches a lone stranger beside a class, so its distance has to be usual too.
        near_enough = (_FARTHEST - distance / self._usual_distances[best]) / _DOUBT_IN_DISTANCE
        return likeness.scores, np.minimum((strength - self._least) / _DOUBT, near_enough)

    def _shift_between(self, known: Array, others: Array) -> Array:
        """How far the items to classify lie from the examples, only for being of another collection."""
        return np.zeros(known.shape[1], np.float32)

    def _learn_from_sample(self, likeness: Likeness) -> None:
        best, distance, strength = likeness.of_best_class()
        members = strength > self._least
        overall = np.median(distance[members]) if members.any() else 1
        usual = [
            np.median([*distance[members & (best == each)], overall]) for each in range(len(self._starts))
        ]
        self._usual_distances = np.array(usual) + _SAME_NODE

    def _whitened(self, sets: ViewSets) -> Array:
        return np.asarray((mean_views(sets) - self._whitening.centre_) @ self._whitening.axes_)

    def _likeness(self, points: Array) -> Likeness:
        """An item need not be a node: its diffusion is taken to be that of the nodes nearest to it."""
        near, cosines = strongest(points @ self._nodes.T, _NEIGHBOURS)
        diffused = weighted_rows(self._reach, near, _closeness(cosines, _SAME_NODE))
        return Likeness(self._by_class(points, self._examples), diffused)

    def _by_class(self, rows: Array, examples: Array) -> Array:
        """Half the cosine with a class's mean; half with its nearest example, as it may hold many kinds."""
        means = unit(np.add.reduceat(examples, self._starts))
        nearest = np.maximum.reduceat(rows @ examples.T, self._starts, axis=1)
        return np.asarray((rows @ means.T + nearest) / 2)

    def _likeness_of_classmates(self, classes: Array, reach: Array) -> float:
        scores = Likeness(self._examples @ self._examples.T, reach @ reach.T).scores
        classmates = (classes[:, None] == classes) & ~np.eye(len(classes), dtype=bool)
        closest = np.where(classmates, scores, -1).max(axis=1)[classmates.any(axis=1)]
        return float(np.append(closest, _USUAL_LIKENESS).mean())


def _on_sphere(whitened: Array) -> Array:
    return unit(np.column_stack([whitened, np.full(len(whitened), _COMMON_AXIS, np.float32)]))


def _distinct(points: Array, earlier: Array) -> Array:
    """The points that are no near copy of one before them, or of an ``earlier`` one."""
    closest = np.maximum(np.tril(points @ points.T, -1).max(axis=1), (points @ earlier.T).max(axis=1))
    return np.asarray(points[1 - closest > _SAME_NODE])


def _closeness(cosines: Array, least_distance: float) -> Array:
    """Weights by distance against each row's nearest, so that tight and loose classes both hold together."""
    distances = np.maximum(1 - cosines, least_distance)
    return np.asarray((distances.min(axis=1, keepdims=True) / distances) ** _FALL_OFF)


def _graph(nodes: Array) -> Array:
    """Symmetric weights between each node and its nearest."""
    similarity = nodes @ nodes.T
    np.fill_diagonal(similarity, -1)
    near, cosines = strongest(similarity, _NEIGHBOURS)
    weights = np.zeros_like(similarity)
    np.put_along_axis(weights, near, _closeness(cosines, _LEAST_DISTANCE), axis=1)
    return np.asarray(weights + weights.T)
