"""Learn what a change of viewpoint looks like, and discount it.

The views of one item differ only by viewpoint, so their covariance is a free estimate of what should
not count. Whitening by it is linear discriminant analysis in which every item is its own class.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import ViewSets, packed, principal_axes, sample_positions, set_means, views_of

_MOST_ITEMS = 5000
_MOST_VIEWS = 20_000
_MOST_AXES = 1024
# Image features hold this much in about 128 components; other vectors may need more.
_ENERGY_KEPT = 0.85


def learning_sample(sets: ViewSets, most: int = _MOST_ITEMS) -> list[Array]:
    """Unit-length views of distinct items, few enough to learn from in a second or two."""
    sample, views = [], 0
    for position in sample_positions(sets, most):
        sample.append(unit(views_of(sets, position)))
        views += len(sample[-1])
        if views >= _MOST_VIEWS and len(sample) >= 1000:
            break
    return sample


class Whitening:
    """Centres unit-length views, whitens them and keeps their leading principal components."""

    centre_: Array
    axes_: Array
    """(dimensions, components)."""

    def __init__(self, components: int = 128) -> None:
        self.components = components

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
            floor = 0.5 * max(np.median(counts) / 4, 1) ** 1.5 * variance.sum() / views.shape[1]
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
