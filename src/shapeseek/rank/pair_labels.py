"""FLGE's label estimation (Eq. 10 and 11): which pairs are alike and which are not, without labels."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array

_HARD_NEGATIVES = 400


@dataclass(frozen=True)
class Pairs:
    """The terms of Eq. 13, as arrays with an entry a term."""

    first: Array
    second: Array
    labels: Array
    """y: positive for alike, -1 for unlike."""
    weights: Array
    """omega. Those of each kind sum to 1."""

    @classmethod
    def of_labels(cls, labels: Array) -> Pairs:
        """From a matrix of y, with Eq. 13's even weights."""
        first, second = np.nonzero(labels)
        own = labels[first, second]
        return cls(first, second, own, 1 / np.where(own > 0, np.sum(own > 0), np.sum(own < 0)))

    @classmethod
    def of_weights(cls, alike: Array, unlike: Array) -> Pairs:
        """From a matrix of weights for each kind. A pair may be of both."""
        weights = np.stack([alike, unlike])
        kind, first, second = np.nonzero(weights)
        return cls(first, second, 1.0 - 2 * kind, weights[kind, first, second] / weights.sum((1, 2))[kind])

    @property
    def has_both_kinds(self) -> bool:
        return bool((self.labels > 0).any() and (self.labels < 0).any())


def estimate_labels(distances: Array, context: Array | None, k2: int) -> Array:
    """(items, items): y > 0 for alike, -1 for unlike, 0 for unknown.

    ``distances`` gives the ranking R0. ``context``, the Jaccard distance, gives R*. Without it R* is R0.
    """
    count = len(distances)
    k2, labels = min(k2, (count - 1) // 2), np.zeros((count, count))
    if k2 == 0:
        return labels
    initial, refined = _rankings(distances, context)
    # Eq. 10 compares softplus(d) with a mean of d, which few pairs could pass; here d meets d.
    threshold = np.take_along_axis(distances, initial[:, :k2], axis=1).mean(axis=1, keepdims=True)
    close = _marked(refined[:, :k2])
    positive = _marked(initial[:, :k2]) & close & (distances < threshold)
    negative = farthest = _marked(refined[:, -k2:])  # Eq. 11
    for neighbour in refined[:, :k2].T:
        negative = negative | farthest[neighbour]
    # Eq. 11 lets a pair be both alike and unlike; such a pair is never a negative here.
    labels[negative & ~close & ~positive.T & ~np.eye(count, dtype=bool)] = -1
    labels[positive] = np.exp(-np.logaddexp(0, distances[positive]))  # Eq. 5 and 10
    return labels


def graded_pairs(distances: Array, context: Array, k2: int) -> Pairs:
    """In place of Eq. 10 and 11: a pair is alike as far as its contexts overlap, and unlike for the rest.

    Any threshold suits only one size of class. Negatives come from the top of R*, as the bottom is too
    easy to teach anything.
    """
    refined = _rankings(distances, context)[1]
    return Pairs.of_weights(
        np.square(1 - context) * _marked(refined[:, :k2]),
        np.square(context) * _marked(refined[:, :_HARD_NEGATIVES]),
    )


def _rankings(distances: Array, context: Array | None) -> tuple[Array, Array]:
    """R0 and R*, without each item itself. The many ties of R* keep the order of R0."""
    others = np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
    initial = np.argsort(others, axis=1, kind="stable")[:, :-1]
    if context is None:
        return initial, initial
    order = np.argsort(np.take_along_axis(context, initial, axis=1), axis=1, kind="stable")
    return initial, np.take_along_axis(initial, order, axis=1)


def _marked(columns: Array) -> Array:
    mask = np.zeros((len(columns),) * 2, bool)
    np.put_along_axis(mask, columns, True, axis=1)
    return mask
