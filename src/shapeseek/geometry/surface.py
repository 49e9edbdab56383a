"""Areas and evenly spread samples of a surface."""

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError
from shapeseek.formats import Shape

# Steps of the R2 sequence, which covers a square evenly.
_R2_STEPS = np.array([0.7548776662466927, 0.5698402909980532])


def face_areas(shape: Shape) -> Array:
    """(faces,) float64. Raises `ReadError` for a surface that has no area."""
    areas = _areas(shape.vertices, shape.faces)
    if not 0 < areas.sum() < np.inf:
        raise ReadError("no geometry: the triangles have no area")
    return areas


def sample(shape: Shape, count: int) -> tuple[Array, Array]:
    """(count, 3) points spread by area, and their unit normals of either sign. Not random."""
    points, faces = placed_samples(shape, count, face_areas(shape))
    a, b, c = shape.vertices[shape.faces[faces]].astype(np.float64).swapaxes(0, 1)
    return points, unit(np.cross(b - a, c - a))


def placed_samples(shape: Shape, count: int, areas: Array) -> tuple[Array, Array]:
    """The points of `sample`, and the face that each lies on."""
    cumulative = np.cumsum(areas)
    # A stride coprime to the count interleaves the samples, so any prefix covers the surface.
    steps = np.arange(count) * 2_654_435_761 % count
    faces = np.searchsorted(cumulative, (steps + 0.5) / count * cumulative[-1])
    a, b, c = shape.vertices[shape.faces[faces]].astype(np.float64).swapaxes(0, 1)
    along = (0.5 + steps[:, None] * _R2_STEPS) % 1
    along = np.where(along.sum(axis=1, keepdims=True) > 1, 1 - along, along)
    return a + along[:, :1] * (b - a) + along[:, 1:] * (c - a), faces


@kernel
def _areas(vertices: Array, faces: Array) -> Array:
    areas = np.empty(len(faces))
    for face in range(len(faces)):
        x, y, z = face_normal(vertices, faces[face, 0], faces[face, 1], faces[face, 2])
        areas[face] = np.sqrt(x * x + y * y + z * z) / 2
    return areas


@kernel
def face_normal(vertices: Array, a: int, b: int, c: int) -> tuple[float, float, float]:
    """A triangle's normal, twice as long as its area."""
    ax, ay, az = np.float64(vertices[a, 0]), np.float64(vertices[a, 1]), np.float64(vertices[a, 2])
    ux, uy, uz = vertices[b, 0] - ax, vertices[b, 1] - ay, vertices[b, 2] - az
    vx, vy, vz = vertices[c, 0] - ax, vertices[c, 1] - ay, vertices[c, 2] - az
    return uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
