"""Simple solids, each a (triangles, 3, 3) array of corners."""

from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Array, unit

Point = Sequence[float] | Array


def skin(rings: Array) -> Array:
    """Join (rings, points, 3) closed outlines into a tube, and cap its ends."""
    ends = rings[[0, -1]].mean(axis=1, keepdims=True).repeat(rings.shape[1], axis=1)
    rings = np.vstack([ends[:1], rings, ends[1:]])
    turned = np.roll(rings, -1, axis=1)
    halves = [(rings[:-1], turned[:-1], turned[1:]), (rings[:-1], turned[1:], rings[1:])]
    return np.vstack([np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves])


def box(centre: Point, size: Point, taper: Point = (1, 1)) -> Array:
    """A box whose top is scaled by ``taper``."""
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    rings = [np.c_[square, [-1] * 4], np.c_[square * np.array(taper), [1] * 4]]
    return skin(np.array(rings) * size / 2 + centre)


def lathe(
    profile: Sequence[Point] | Array, at: Point = (0, 0, 0), axis: Point = (0, 0, 1), sides: int = 32
) -> Array:
    """Spin (radius, height) pairs about an axis."""
    along = unit(np.array(axis, float))
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    angles = np.arange(sides)[:, None] * 2 * np.pi / sides
    circle = np.cos(angles) * across + np.sin(angles) * np.cross(along, across)
    return skin(np.array([at + radius * circle + height * along for radius, height in profile]))


def rod(start: Point, end: Point, radius: float, end_radius: float | None = None) -> Array:
    axis = np.subtract(end, start)
    return lathe([(radius, 0), (end_radius or radius, float(np.linalg.norm(axis)))], start, axis, 16)


def ball(centre: Point, radii: Point | float) -> Array:
    angles = np.linspace(0.05, np.pi - 0.05, 14)
    return np.asarray(lathe(np.c_[np.sin(angles), -np.cos(angles)], sides=24) * radii + centre)


def plate(outline: Sequence[Point] | Array, thickness: Point) -> Array:
    """A flat outline, which its own centre must see whole, given a thickness."""
    return skin(np.array(outline) + np.multiply.outer([-0.5, 0.5], thickness)[:, None])


def mirrored(*solids: Array) -> list[Array]:
    """The solids and their mirror images across the XZ plane."""
    return [*solids, *(solid[:, ::-1] * [1, -1, 1] for solid in solids)]
