"""Stand a shape upright: rank the six directions of its own axes as "up"."""

from typing import NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry.axes import SAVED_AXES, Cues, by_length

HABIT = 3.0
"""In log odds, how much likelier the saved +Y and +Z are to be up than another direction."""


class Poses(NamedTuple):
    """Rotations that might stand a shape upright, the likeliest first."""

    rotations: Array
    """(poses, 3, 3). Each faces the way that the shape was saved, as people expect to see it."""
    lengthwise: Array
    """The same with the shape's length along X, and so alike however it was saved."""
    odds: Array
    """Logarithms, `HABIT` included."""
    habits: Array
    """From 0 to 1: how nearly each has the saved +Y or +Z up."""
    lowness: Array
    """The logarithm of how much wider than tall each makes the shape."""

    @classmethod
    def named(cls, axis: str) -> Self:
        rotations = named_pose(axis)[None]
        return cls(rotations, rotations, np.zeros(1), np.zeros(1), np.zeros(1))


def standing_on(up: Array, axes: Array = SAVED_AXES) -> Array:
    """The rotation that takes ``up`` to +Z, and to +X whichever of the axes is nearest the saved X."""
    level = np.vstack([axes, -axes])[np.tile(np.abs(axes @ up) < 0.5, 2)]
    right = level[np.argmax(level @ [1, 0, 0.01])]
    return np.array([right, np.cross(up, right), up])


def named_pose(axis: str) -> Array:
    """The rotation that stands a shape on a saved axis, such as ``y`` or ``-z``."""
    return standing_on(SAVED_AXES["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1))


def likely_poses(cues: Cues, axes: Array) -> Poses:
    """All six. ``axes`` are the shape's own."""
    poses = np.array([standing_on(up, axes) for up in np.vstack([axes, -axes])])
    ups = poses[:, 2]
    heights = cues.points @ ups.T
    bottom, tall = heights.min(axis=0), np.ptp(heights, axis=0) + 1e-9
    support = np.array([_support(cues.points @ pose.T) for pose in poses])
    habits = follows_habit(poses) * np.exp(20 * (ups[:, 1:].max(axis=1) - 1))
    odds = (
        HABIT * habits
        - 2 * cues.symmetry(ups) ** 3  # a top is seldom the mirror image of a bottom
        + 2 * support.min(axis=1)  # it does not topple
        + support.mean(axis=1)
        - 2 * bottom / tall  # wings, seats and table tops put most of the area high
        + cues.flatness(ups)
    )
    longest, middle, _ = by_length(cues, axes)
    rights = np.where(np.abs(ups @ longest)[:, None] > 0.5, middle, longest)
    lengthwise = np.stack([rights, np.cross(ups, rights), ups], axis=1)
    spreads = np.log(heights.std(axis=0) + 0.02)
    lowness = 1.5 * (spreads.mean() - spreads)
    order = np.argsort(-odds, kind="stable")
    return Poses(*(each[order] for each in (poses, lengthwise, odds, habits, lowness)))


def follows_habit(poses: Array) -> bool:
    """Files are mostly saved with +Y or +Z up. Whether any of these poses is within ten degrees of that."""
    return bool(poses[:, 2, 1:].max() > np.cos(np.radians(10)))


def _support(points: Array) -> Array:
    """How far the lowest points reach in eight directions, as shares of the whole shape's reach."""
    height = points[:, 2]
    grounded = height < height.min() + 0.03 * max(np.ptp(height), 0.5)
    angles = np.arange(8) * np.pi / 4
    reach = points[:, :2] @ np.array([np.cos(angles), np.sin(angles)])
    return np.asarray(np.clip(reach[grounded].max(axis=0) / (reach.max(axis=0) + 1e-9), -0.3, 1))
