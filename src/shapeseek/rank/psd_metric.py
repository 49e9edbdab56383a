"""FLGE's metric learning (Eq. 12 and 13), by the accelerated proximal gradient of Liao and Li 2015."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from shapeseek.arrays import Array
from shapeseek.rank.pair_labels import Pairs

_MOST_DOUBLINGS = 60


class PairLoss:
    """Eq. 13: the logistic loss of labelled pairs, positives and negatives weighing the same in all.

    ``pull`` adds pull / 2 |M - I|^2, which the paper does not have.
    """

    def __init__(self, points: Array, pairs: Pairs, bias: float, pull: float = 0) -> None:
        self.points, self.bias, self.pull = points, bias, pull
        self._first, self._second = pairs.first, pairs.second
        self._labels, self._weights = pairs.labels, pairs.weights

    def distances(self, metric: Array) -> Array:
        """Eq. 3 for each labelled pair. It is linear in the metric."""
        gram = self.points @ metric @ self.points.T
        own = gram.diagonal()
        return np.asarray(own[self._first] + own[self._second] - 2 * gram[self._first, self._second])

    def value(self, metric: Array, distances: Array) -> float:
        fit = self._weights @ np.logaddexp(0, self._labels * (distances - self.bias))  # Eq. 12
        return float(fit + self.pull / 2 * np.square(metric - np.eye(len(metric))).sum())

    def gradient(self, metric: Array, distances: Array) -> Array:
        slopes = self._weights * self._labels * expit(self._labels * (distances - self.bias))
        pairs = sparse.coo_array((slopes, (self._first, self._second)), (len(self.points),) * 2)
        degree = pairs.sum(axis=0) + pairs.sum(axis=1)
        crossed = self.points.T @ (pairs @ self.points)
        laplacian = (self.points.T * degree) @ self.points - crossed - crossed.T
        return np.asarray(laplacian + self.pull * (metric - np.eye(len(metric))))


def psd_factor(matrix: Array) -> Array:
    """P such that P P' is the nearest positive semi-definite matrix; columns by falling eigenvalue."""
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
    return np.asarray((vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1])


def minimise(loss: PairLoss, factor: Array, steps: int = 300, tolerance: float = 1e-4) -> Array:
    """Descend from M = factor factor', and return the factor P of the result (Eq. 14)."""
    metric = earlier = factor @ factor.T
    distances = earlier_distances = loss.distances(metric)
    value, momentum, lipschitz = loss.value(metric, distances), 0.0, 2.0**-8
    for _ in range(steps):
        next_momentum = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        lead = (momentum - 1) / next_momentum
        ahead = metric + lead * (metric - earlier)
        ahead_distances = distances + lead * (distances - earlier_distances)
        ahead_value, gradient = loss.value(ahead, ahead_distances), loss.gradient(ahead, ahead_distances)
        earlier, earlier_distances, earlier_value, momentum = metric, distances, value, next_momentum
        for _ in range(_MOST_DOUBLINGS):
            factor = psd_factor(ahead - gradient / lipschitz)
            metric = factor @ factor.T
            distances, step = loss.distances(metric), metric - ahead
            value = loss.value(metric, distances)
            if value <= ahead_value + np.vdot(gradient, step) + lipschitz / 2 * np.vdot(step, step):
                break
            lipschitz *= 2
        if abs(value - earlier_value) < tolerance * earlier_value:
            break
    return factor
