"""The beams of a 3MF lattice as a surface."""

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.formats.shape import Shape

Beam = tuple[int, int, float, float]
"""Two vertices, and the radius at each."""
TRIANGLES_A_BEAM = 12


def tubes(vertices: Array, beams: list[Beam]) -> Shape:
    """Each beam as a six-sided tube."""
    table = np.array(beams)
    ends = vertices[table[:, :2].astype(int)]
    along = unit(ends[:, 1] - ends[:, 0])
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)]))
    side, following = np.arange(6), np.roll(np.arange(6), -1)
    angles = side[:, None] * np.pi / 3
    ring = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    corners = ends[:, :, None] + table[:, 2:, None, None] * ring[:, None]
    tube = np.vstack([np.c_[side, following, side + 6], np.c_[following, following + 6, side + 6]])
    return Shape(
        corners.reshape(-1, 3),
        (tube + 12 * np.arange(len(table))[:, None, None]).reshape(-1, 3).astype(np.int32),
    )
