"""A shape's three dimensions, whatever its saved pose."""

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.compiled import kernel
from shapeseek.geometry.mesh import grid_cells
from shapeseek.geometry.solid import Solid
from shapeseek.geometry.vectors import dot, row

_FLATS = 6
_SPINS = np.radians(np.arange(0, 90, 3))
_DIRECTIONS = unit(np.random.default_rng(0).normal(size=(150, 3)))


def boxes(solid: Solid, outline: Array) -> list[tuple[float, ...]]:
    """The sides, longest first, of the box that one would measure: small, and along the flat faces.
    Then those of the next best and of the smallest, if they differ.

    ``outline`` is a few thousand vertices that have the shape's extent.
    """
    heights = _DIRECTIONS @ outline.T
    corners = outline[np.unique([heights.argmin(axis=1), heights.argmax(axis=1)])]
    flats, shares = _flat_directions(solid)
    square = [
        _frame(one, other)
        for i, one in enumerate(flats)
        for other in flats[i + 1 :]
        if abs(one @ other) < 0.9
    ]
    spun = np.array([_tightest_about(axis, corners) for axis in (*flats[:3], *solid.axes.T)])
    frames = np.array([*square, *spun, _tightened(spun[_volumes(spun, corners).argmin()], corners)])
    volumes = _volumes(frames, outline)
    following = (np.abs(frames @ flats.T).max(axis=1) > 0.9999) @ shares
    # A little is lost with each place in the list, so that rounding does not choose among equals.
    order = np.argsort(volumes * (1 - 0.5 * following) * (1 + 1e-4 * np.arange(len(frames))))
    found: list[Array] = []
    for sides in -np.sort(-_extents(frames[[*order[:3], volumes.argmin()]], solid.bulk.vertices), axis=1):
        if not any(np.allclose(sides, other, rtol=0.01) for other in found):
            found.append(sides)
    return [tuple(float(f"{side:.6g}") for side in sides) for sides in found]


def _flat_directions(solid: Solid) -> tuple[Array, Array]:
    """The normals that the most area has, and the share of each."""
    if solid.is_cloud:
        return np.empty((0, 3)), np.empty(0)
    normals = solid.probes(2000)[:, 3:6]
    normals = normals * np.sign(normals @ [0.83, 0.47, 0.29])[:, None]
    cells, firsts = grid_cells(normals, 2e-3)
    shares = np.bincount(cells) / len(normals)
    best = np.argsort(-shares, kind="stable")[:_FLATS]
    best = best[shares[best] > 0.002]
    return normals[firsts[best]], shares[best]


def _frame(first: Array, second: Array) -> Array:
    second = unit(second - first * (first @ second))
    return np.array([first, second, np.cross(first, second)])


def _tightest_about(axis: Array, corners: Array) -> Array:
    frame = _frame(axis, np.eye(3)[np.abs(axis).argmin()])
    for angles in _SPINS, (_SPINS - _SPINS.mean()) / 15, (_SPINS - _SPINS.mean()) / 200:
        spins = np.tile(np.eye(3), (len(angles), 1, 1))
        spins[:, 1, 1] = spins[:, 2, 2] = np.cos(angles)
        spins[:, 1, 2], spins[:, 2, 1] = np.sin(angles), -np.sin(angles)
        frames = np.vstack([frame[None], spins @ frame])
        frame = frames[_volumes(frames, corners).argmin()]
    return frame


def _tightened(frame: Array, corners: Array) -> Array:
    for axis in 1, 2, 1:
        turned = _tightest_about(frame[axis], corners)
        frame = min(frame, turned, key=lambda each: _volumes(each[None], corners)[0])
    return frame


def _volumes(frames: Array, points: Array) -> Array:
    """Padded a little, so that a flat shape has one too."""
    sides = _extents(frames, points)
    return np.asarray((sides + 1e-3 * sides.max()).prod(axis=1))


@kernel
def _extents(frames: Array, points: Array) -> Array:
    sides = np.empty((len(frames), 3))
    for number in range(len(frames)):
        for axis in range(3):
            along, low, high = row(frames[number], axis), np.inf, -np.inf
            for point in range(len(points)):
                height = dot(along, row(points, point))
                low, high = min(low, height), max(high, height)
            sides[number, axis] = high - low
    return sides
