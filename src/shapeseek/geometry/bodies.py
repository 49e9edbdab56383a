"""The separate bodies of a plate, in a format that does not name them."""

from functools import cache

import numpy as np

from shapeseek.arrays import Array
from shapeseek.formats import Shape
from shapeseek.geometry.closest import Surface
from shapeseek.geometry.mesh import Mesh, root_of
from shapeseek.geometry.surface import placed_samples

# Of the larger piece's size. What is closer is one thing, such as a part and its built-in support.
_TOUCHING = 2e-3
_SPECK = 5e-4  # of the area
_MOST_SHELLS, _MOST_TESTS = 5000, 400
_POINTS = 200


def separate_bodies(shape: Shape) -> list[Shape]:
    """The closed bodies that touch no other; none unless there are two and the shape is a plate.

    A game model is made of pieces too, but they are open, or they overlap, or some hover.
    """
    if shape.is_cloud:
        return []
    mesh = Mesh.welded(shape)
    if not 2 <= len(mesh.shell_boxes) <= _MOST_SHELLS:
        return []
    areas = np.bincount(mesh.shells, mesh.areas)
    if areas[mesh.closed_shells].sum() < 0.95 * areas.sum():
        return []
    owners = _owners(mesh)
    if owners is None:
        return []
    least = _SPECK * min(areas.sum(), 10 * areas.max())
    bodies = np.unique(owners[mesh.closed_shells & (areas > least)])
    if len(bodies) < 2:
        return []
    lows = np.full((len(owners), 3), np.inf)
    np.minimum.at(lows, owners, mesh.shell_boxes[:, 0])
    size = np.linalg.norm(np.ptp(mesh.vertices, axis=0))
    share_a_floor = (np.ptp(lows[bodies], axis=0) < _TOUCHING * size).any()
    largest = np.zeros(len(owners))
    np.maximum.at(largest, owners, areas)
    if not share_a_floor and (largest[bodies] < 0.9 * np.bincount(owners, areas)[bodies]).any():
        return []
    assert mesh.sources is not None
    order, starts = _grouped(owners[mesh.shells], len(owners))
    return [_part_of(shape, mesh.sources[order[starts[body] : starts[body + 1]]]) for body in bodies]


def _owners(mesh: Mesh) -> Array | None:
    """For each shell, the one that stands for all that it touches. None if too many lie close together."""
    boxes = mesh.shell_boxes
    sizes, parents = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1), np.arange(len(boxes))
    order, starts = _grouped(mesh.shells, len(boxes))

    def faces_of(shell: int) -> Array:
        return order[starts[shell] : starts[shell + 1]]

    @cache
    def surface_of(shell: int) -> Surface:
        faces = faces_of(shell)
        return Surface(mesh.vertices, mesh.faces[faces], mesh.normals[faces], np.zeros(len(faces)))

    @cache
    def points_of(shell: int) -> Array:
        faces = faces_of(shell)
        spread = placed_samples(Shape(mesh.vertices, mesh.faces[faces]), 5 * _POINTS, mesh.areas[faces])[0]
        return np.vstack([mesh.vertices[mesh.faces[faces[:: len(faces) // (5 * _POINTS) + 1], 0]], spread])

    def reaches(shell: int, other: int, gap: float) -> bool:
        points = points_of(shell)
        points = points[((points > boxes[other, 0] - gap) & (points < boxes[other, 1] + gap)).all(axis=1)]
        points = points[:: len(points) // _POINTS + 1]
        return bool(len(points)) and bool(
            (surface_of(other).gaps(points, gap) < gap).any()
            or (mesh.closed_shells[other] and surface_of(other).encloses(points).any())
        )

    tests, by_size = 0, np.argsort(-sizes, kind="stable")
    for place, large in enumerate(by_size.tolist()):
        gap, smaller = _TOUCHING * sizes[large], by_size[place + 1 :]
        is_near = (boxes[smaller, 0] < boxes[large, 1] + gap) & (boxes[smaller, 1] > boxes[large, 0] - gap)
        for small in smaller[is_near.all(axis=1)].tolist():
            if root_of(parents, small) != root_of(parents, large):
                if (tests := tests + 1) > _MOST_TESTS:
                    return None
                if reaches(small, large, gap) or reaches(large, small, gap):
                    parents[root_of(parents, small)] = root_of(parents, large)
    return np.array([root_of(parents, shell) for shell in range(len(boxes))])


def _grouped(labels: Array, count: int) -> tuple[Array, Array]:
    """The positions in order of their labels, and where each label's run starts."""
    return np.argsort(labels, kind="stable"), np.cumsum([0, *np.bincount(labels, minlength=count)])


def _part_of(shape: Shape, faces: Array) -> Shape:
    """As `Shape.select`, in time that follows the part and not the whole."""
    used, corners = np.unique(shape.faces[faces], return_inverse=True)
    paint = shape.paint and shape.paint.select(faces)
    return Shape(shape.vertices[used], corners.reshape(-1, 3).astype(np.int32), paint)
