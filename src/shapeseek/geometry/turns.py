"""The turns, mirrored ones too, that may take one whole shape onto another."""

from itertools import product

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.geometry.sameness import ROUNDING
from shapeseek.geometry.solid import Solid

_MOST_TURNS = 4000


def likely_turns(first: Solid, second: Solid) -> Array:
    """(n, 3, 3), beginning with none at all."""
    return np.vstack([np.eye(3)[None], _landmark_turns(first, second), _principal_turns(first, second)])


def _principal_turns(first: Solid, second: Solid) -> Array:
    """Matrices that match the principal axes, spun about any axis whose other two nearly tie."""
    local = np.array([np.diag(signs) for signs in product([1.0, -1.0], repeat=3)])
    for axis, (low, high) in {0: first.spreads[1:], 2: first.spreads[:2]}.items():
        if low > 0.9 * high:
            angles = np.radians(np.arange(0, 180, 3 if len(local) == 8 else 15))
            spins, (one, other) = np.tile(np.eye(3), (len(angles), 1, 1)), np.delete([0, 1, 2], axis)
            spins[:, one, one] = spins[:, other, other] = np.cos(angles)
            spins[:, one, other], spins[:, other, one] = -np.sin(angles), np.sin(angles)
            local = (spins[:, None] @ local).reshape(-1, 3, 3)
    return np.asarray(second.axes @ local @ first.axes.T)


def _landmark_turns(first: Solid, second: Solid) -> Array:
    """Matrices that bring the first's outermost two vertices onto two of the second's.

    Principal axes say nothing about a gear's or a cube's turn; for an exact copy these always do.
    """
    ours, theirs = ((solid.shape.vertices - solid.centre) / solid.radius for solid in (first, second))
    tip, radii = ours[np.linalg.norm(ours, axis=1).argmax()], np.linalg.norm(theirs, axis=1)
    side = ours[np.linalg.norm(np.cross(ours, unit(tip)), axis=1).argmax()]
    tolerance = 2 * ROUNDING * np.linalg.norm(tip)
    tips, sides = (theirs[np.abs(radii - np.linalg.norm(mark)) < tolerance][:1000] for mark in (tip, side))
    misfit = np.abs(np.linalg.norm(tips[:, None] - sides, axis=2) - np.linalg.norm(tip - side))
    rows, columns = (each[:_MOST_TURNS] for each in np.nonzero(misfit < tolerance))
    source, frames = _frames(tip[None], side[None])[0], _frames(tips[rows], sides[columns]).swapaxes(1, 2)
    turns = np.vstack([frames @ source, (frames * [1, 1, -1]) @ source])
    return np.asarray(turns[np.abs(np.linalg.det(turns)) > 0.5])  # two landmarks in a line give none


def _frames(tips: Array, sides: Array) -> Array:
    normals = unit(np.cross(tips, sides))
    return np.stack([unit(tips), np.cross(normals, unit(tips)), normals], axis=1)
