"""A shape's own axes: those of its mirror planes and flat faces, whatever the pose that it was saved in."""

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.compiled import kernel
from shapeseek.formats import Shape
from shapeseek.geometry.surface import sample

SAVED_AXES = np.eye(3)
_SAMPLES = 4096
_PROBES = 768
_GRID = 48
_PARALLEL = np.cos(np.radians(4))
# How much better other axes must fit before the saved ones are given up.
_TRUST_IN_SAVED_AXES = 0.12


class Cues:
    """Surface samples about their centroid, and what they say about any direction."""

    def __init__(self, shape: Shape) -> None:
        points, self.normals = sample(shape, _SAMPLES)
        points -= points.mean(axis=0)
        self.points = points / np.linalg.norm(points, axis=1).max()
        self._closeness = _closeness_grid(self.points)

    def symmetry(self, directions: Array) -> Array:
        """How well the surface matches its mirror image along each direction, from 0 to 1."""
        return _symmetry(self._closeness, self.points[:_PROBES], np.ascontiguousarray(directions))

    def flatness(self, directions: Array) -> Array:
        """The share of the surface that faces along each direction."""
        return np.asarray((np.abs(directions @ self.normals[:_PROBES].T) > _PARALLEL).mean(axis=1))

    def fit(self, frames: Array) -> Array:
        """How natural each (3, 3) frame is as the shape's axes."""
        axes = frames.reshape(-1, 3)
        symmetry = self.symmetry(axes).reshape(-1, 3) ** 3
        box = np.ptp(axes @ self.points[:_PROBES].T, axis=1).reshape(-1, 3) + 0.1
        flat = self.flatness(axes).reshape(-1, 3)
        return np.asarray(
            symmetry.max(axis=1)
            + 0.25 * symmetry.sum(axis=1)
            + flat.sum(axis=1)
            - 0.5 * np.log(box).sum(axis=1)
        )


def own_axes(cues: Cues) -> Array:
    """The shape's axes as rows: the saved ones, unless others fit it clearly better."""
    principal = np.linalg.eigh(cues.points.T @ cues.points)[1].T
    normals = cues.normals[:128]
    flattest = normals[cues.flatness(normals).argmax()]
    mirror = _best_mirror(cues, principal)
    turns = np.radians(np.arange(0, 90, 3.0))
    frames = [principal[None]]
    for axis in (mirror, flattest, principal[0], principal[2]):
        # Start the turn from the shape's own features, so that the result turns with the shape.
        across = np.vstack([normals, principal])
        across = unit(across - np.outer(across @ axis, axis))[np.abs(across @ axis) < 0.5]
        if len(across):
            is_principal = np.abs(across @ principal.T).max(axis=1) > 0.9999
            start = across[np.argmax(cues.flatness(across) + 0.03 * is_principal)]
            second = np.outer(np.cos(turns), start) + np.outer(np.sin(turns), np.cross(axis, start))
            frames.append(np.stack([np.tile(axis, (len(turns), 1)), second, np.cross(axis, second)], axis=1))
    candidates = np.vstack([SAVED_AXES[None], *frames])
    fit = cues.fit(candidates)
    fit[0] += _TRUST_IN_SAVED_AXES
    return np.asarray(candidates[fit.argmax()])


def by_length(cues: Cues, axes: Array) -> Array:
    """The same axes in an order and with signs that the shape decides: the longest first, and each towards
    its thinner end."""
    along = cues.points @ axes.T
    signs = np.where((along * along * along).mean(axis=0) < 0, -1, 1)
    return np.asarray((axes * signs[:, None])[np.argsort(-along.std(axis=0), kind="stable")])


def _best_mirror(cues: Cues, principal: Array) -> Array:
    """The normal of the best mirror plane. It is a principal axis unless two of those tie."""
    turns = np.radians(np.arange(0, 180, 4.0))[:, None]
    circles = [np.cos(turns) * principal[i] + np.sin(turns) * principal[i - 1] for i in range(3)]
    directions = np.vstack(circles)
    best = directions[cues.symmetry(directions).argmax()]
    nudges = np.vstack([np.zeros(3), principal, -principal])
    for step in (0.04, 0.03, 0.02, 0.01, 0.005):
        nearby = unit(best + step * nudges)
        best = nearby[cues.symmetry(nearby).argmax()]
    return np.asarray(best)


@kernel
def _closeness_grid(points: Array) -> Array:
    """A grid over the unit cube: 1 on the surface, falling to 0 two cells away."""
    grid = np.zeros((_GRID + 6, _GRID + 6, _GRID + 6), np.float32)
    for point in points:
        x, y, z = (
            (point[0] + 1) * _GRID / 2 + 3,
            (point[1] + 1) * _GRID / 2 + 3,
            (point[2] + 1) * _GRID / 2 + 3,
        )
        for i in range(int(x) - 2, int(x) + 3):
            for j in range(int(y) - 2, int(y) + 3):
                for k in range(int(z) - 2, int(z) + 3):
                    squared = (i + 0.5 - x) ** 2 + (j + 0.5 - y) ** 2 + (k + 0.5 - z) ** 2
                    grid[i, j, k] = max(grid[i, j, k], min(1.25 - squared / 4, 1))
    return grid


@kernel
def _symmetry(grid: Array, points: Array, directions: Array) -> Array:
    scores = np.zeros(len(directions))
    for d in range(len(directions)):
        u, v, w = directions[d, 0], directions[d, 1], directions[d, 2]
        for point in points:
            twice = 2 * (point[0] * u + point[1] * v + point[2] * w)
            scores[d] += grid[
                int((point[0] - twice * u + 1) * _GRID / 2 + 3),
                int((point[1] - twice * v + 1) * _GRID / 2 + 3),
                int((point[2] - twice * w + 1) * _GRID / 2 + 3),
            ]
    return scores / len(points)
