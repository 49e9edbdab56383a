"""Smaller triangles of the same surface. Each function takes (triangles, 3, values) corners, of which the
first three values are the place."""

import numpy as np

from shapeseek.arrays import Array


def longest_sides(corners: Array) -> Array:
    return np.asarray(np.sqrt(_squared_sides(corners).max(axis=1)))


def halved(corners: Array) -> Array:
    """Across the longest side: all first halves, and then all second ones. They wind as before."""
    order = (_squared_sides(corners).argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(corners, order[..., None], axis=1).swapaxes(0, 1)
    middle = (a + b) / 2
    return np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])


def _squared_sides(corners: Array) -> Array:
    sides = corners[:, [1, 2, 0], :3] - corners[..., :3]
    return np.asarray(np.einsum("fcx,fcx->fc", sides, sides))
