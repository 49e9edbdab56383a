"""Learn what a change of viewpoint looks like, and discount it.

The views of one item differ only by viewpoint, so their covariance is a free estimate of what should
not count. Whitening by it is linear discriminant analysis in which every item is its own class.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import ViewSets, packed, principal_axes, sample_positions, set_means, views_of
from shapeseek.rank.graphs import strongest

_MOST_ITEMS = 5000
_MOST_VIEWS = 20_000
_MOST_AXES = 1024
# Image features hold this much in about 128 components; other vectors may need more.
_ENERGY_KEPT = 0.85
_NEIGHBOURS = 5
# Less alike than this, neighbours are not of one kind. More alike, they are copies and say nothing of it.
_AKIN, _TWINS = 0.5, 0.98
_FLOOR, _ENOUGH_PAIRS = 0.6, 1000


def learning_positions(sets: ViewSets, most: int = _MOST_ITEMS) -> Array:
    """Distinct items, few enough to learn from in a second or two."""
    positions, views = sample_positions(sets, most), 0
    for count, position in enumerate(positions, start=1):
        views += len(views_of(sets, position))
        if views >= _MOST_VIEWS and count >= 1000:
            return positions[:count]
    return positions


def learning_sample(sets: ViewSets, most: int = _MOST_ITEMS) -> list[Array]:
    """The unit-length views at the `learning_positions`."""
    return [unit(views_of(sets, position)) for position in learning_positions(sets, most)]


class Whitening:
    """Centres unit-length views, whitens them and keeps their leading principal components."""

    centre_: Array
    axes_: Array
    """(dimensions, components)."""

    def __init__(self, components: int = 128, floor: float = 0.5, most_averaged: float = np.inf) -> None:
        """``floor`` is the variance that every direction is taken to have, as a share of the mean.
        An item's mean is worth at most ``most_averaged`` of its views."""
        self.components, self.floor, self.most_averaged = components, floor, most_averaged

    def fit(self, sample: ViewSets) -> Self:
        views, bounds = packed(sample)
        means, counts = set_means(views, bounds), np.diff(bounds)
        self.centre_ = means.mean(axis=0)
        residuals = views - means.repeat(counts, axis=0)
        axes, shrink = np.zeros((views.shape[1], 0)), np.zeros(0)
        if len(views) > len(means) and residuals.any():
            axes = principal_axes(residuals, _MOST_AXES)
            variance = np.square(residuals @ axes.astype(np.float32)).mean(axis=0)
            # Many views average viewpoint away by themselves, and whitening then only costs.
            averaged = min(float(np.median(counts)), self.most_averaged)
            floor = self.floor * max(averaged / 4, 1) ** 1.5 * variance.sum() / views.shape[1]
            shrink = 1 - np.sqrt(floor / (variance + floor))

        def whitened(rows: Array) -> Array:
            return np.asarray(rows - (rows @ axes * shrink) @ axes.T)

        # Views, not means, span the space: a query from outside may differ in ways that no item does.
        centred = views[:: len(views) // _MOST_VIEWS + 1] - self.centre_
        directions = unit(whitened(centred))
        leading = principal_axes(directions, _MOST_AXES // 2)
        held = np.cumsum(np.square(directions @ leading).sum(axis=0)) / len(directions)
        count = max(self.components, np.searchsorted(held, _ENERGY_KEPT) + 1)
        self.axes_ = whitened(leading[:, :count].T).T.astype(np.float32)
        return self

    def transform(self, views: Array) -> Array:
        return np.asarray((unit(views) - self.centre_) @ self.axes_)


def whitening_by_neighbours(points: Array) -> Array:
    """A square matrix that discounts the ways in which unit-length points differ from their neighbours.

    Two items that are each among the other's nearest are mostly of one kind, so what differs between them
    is style and not kind. The fewer such pairs there are, the less it does.
    """
    identity = np.eye(points.shape[1], dtype=np.float32)
    if len(points) <= _NEIGHBOURS:
        return identity
    likeness = points @ points.T
    likeness[likeness > _TWINS] = -np.inf
    nearest, cosines = strongest(likeness, _NEIGHBOURS)
    is_mutual = (nearest[nearest] == np.arange(len(points))[:, None, None]).any(axis=2)
    rows, places = np.nonzero(is_mutual & (cosines > _AKIN))
    gaps = points[rows] - points[nearest[rows, places]]
    if not len(gaps):
        return identity
    variance, axes = np.linalg.eigh(gaps.T @ gaps)
    floor = variance.mean() * (_FLOOR + (_ENOUGH_PAIRS / len(gaps)) ** 2)
    return np.asarray((axes * np.sqrt(floor / (variance + floor))) @ axes.T, np.float32)
