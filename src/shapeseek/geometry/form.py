"""A shape's form: where its bulk lies, its proportions and its symmetries, as one vector.

No turn, move, scale or mirror changes it. Pictures tell the kind of thing; this tells a square tube from a
flat one, and a table from a desk, which look much the same.
"""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry.axes import Cues, by_length

_CELLS, _WAVES = 16, 8
_COSINES = np.cos(np.pi * np.arange(_WAVES)[:, None] * (np.arange(_CELLS) + 0.5) / _CELLS)
_COSINES /= np.linalg.norm(_COSINES, axis=1, keepdims=True)
_ORDERS = np.indices((_WAVES,) * 3)
_IS_SLOW, _IS_EVEN = _ORDERS.sum(axis=0) < _WAVES, ~(_ORDERS % 2).any(axis=0)
_RATIOS = np.linspace(0, 1.6, 7)


def form(cues: Cues, axes: Array) -> Array:
    """(`channel.FORM_LENGTH`,) float16. In a mixed collection the bulk varies by about 1, and the other
    parts by about 0.5 each."""
    axes = by_length(cues, axes)
    points = cues.points @ axes.T
    parts = _bulk(points) / 16, 0.3 * _proportions(points), _symmetries(cues, axes, np.ptp(points, axis=0))
    return np.concatenate(parts).astype(np.float16)


def _bulk(points: Array) -> Array:
    """The slow waves of its box, filled between the outermost surfaces along each axis in turn.

    Inner faces and holes in the mesh so count for little.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    places = (points - (low + high) / 2) / np.maximum(high - low, 0.05 * (high - low).max()) + 0.5
    surface = np.zeros((_CELLS,) * 3, bool)
    surface[tuple(np.clip(places * _CELLS, 0, _CELLS - 1).astype(int).T)] = True
    waves = np.array([_beyond(surface, a) & np.flip(_beyond(np.flip(surface, a), a), a) for a in range(3)])
    for _ in range(3):
        waves = np.tensordot(waves, _COSINES, (1, 1))
    # An odd wave changes its sign with an axis, whose own sign is often a matter of chance.
    return np.asarray((np.where(_IS_EVEN, np.sign(waves), 1) * np.abs(waves) ** 0.6)[:, _IS_SLOW].ravel())


def _beyond(surface: Array, axis: int) -> Array:
    return np.asarray(np.logical_or.accumulate(surface, axis))


def _proportions(points: Array) -> Array:
    """The ratios of its spreads, each as a soft histogram, so that like ratios give like vectors."""
    spreads = points.std(axis=0)
    logs = np.log(spreads + 0.02 * spreads.max())
    ratios = np.minimum(np.sqrt(np.abs(logs - np.roll(logs, 1))), _RATIOS[-1])
    return np.asarray(np.exp(-0.5 * ((ratios[:, None] - _RATIOS) / _RATIOS[1]) ** 2).ravel())


def _symmetries(cues: Cues, axes: Array, sides: Array) -> Array:
    """Mirror planes along the axes and between them, and whether two sides are equal."""
    others = np.roll(axes, 1, axis=0)
    planes = np.vstack([axes, (axes + others) / 2**0.5, (axes - others) / 2**0.5])
    square, *slanting = cues.symmetry(planes).reshape(3, 3)
    diagonal = np.max(slanting, axis=0)
    logs = np.log(sides + 1e-6)
    equal_sides = np.exp(-50 * np.abs(logs - np.roll(logs, 1)).min())
    is_square = np.clip(25 * (diagonal.max() - 0.93), 0, 1)
    return np.hstack([0.9 * np.sort(square) ** 4, 0.9 * np.sort(diagonal) ** 4, equal_sides, is_square])
