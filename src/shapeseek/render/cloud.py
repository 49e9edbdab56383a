"""Give a point cloud a surface, so that a scan looks like the mesh it could have been."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.formats import Paint, Shape
from shapeseek.geometry.clouds import thinned

_MOST_POINTS = 20_000
_FACES_OF_A_TETRAHEDRON = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]


def as_surface(cloud: Shape) -> Shape:
    """An alpha shape: the Delaunay triangles that are small beside the spacing of the points.

    A shape that has a surface is returned as it is.
    """
    if not cloud.is_cloud:
        return cloud
    from scipy.spatial import Delaunay, KDTree

    points, kept = thinned(cloud.vertices.astype(np.float64), _MOST_POINTS)
    if len(points) < 5:
        return _as_dots(cloud, kept)
    centred = (points - np.median(points, axis=0)) / np.ptp(points, axis=0).max()
    spacing = KDTree(centred).query(centred, [min(9, len(points))])[0][:, 0]
    cells = Delaunay(centred, qhull_options="QJ").simplices  # joggled, as flat clouds are common
    faces = np.sort(cells[:, _FACES_OF_A_TETRAHEDRON].reshape(-1, 3), axis=1)
    faces = faces[np.unique(faces @ [2**40, 2**20, 1], return_index=True)[1]]
    sides = centred[faces] - centred[np.roll(faces, 1, axis=1)]
    twice_area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    circumradius = np.linalg.norm(sides, axis=2).prod(axis=1) / (2 * twice_area + 1e-30)
    # Wide enough to close the holes of random sampling, wider where a scan is thin, never out to strays.
    usual = np.median(spacing)
    small = circumradius < np.clip(0.9 * spacing[faces].min(axis=1), 1.3 * usual, 4 * usual)
    if twice_area[small].sum() < 0.02 * len(points) * usual**2:
        return _as_dots(cloud, kept)
    paint = cloud.paint and Paint(cloud.paint.colours[kept][faces])
    return Shape(points.astype(cloud.vertices.dtype), faces.astype(np.int32), paint, cloud.notes).select(
        small
    )


def _as_dots(cloud: Shape, kept: Array) -> Shape:
    """A small tetrahedron at each point, for points that are very few or that lie along lines."""
    corners = (
        np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
        * 0.015
        * np.ptp(cloud.vertices, axis=0).max()
    )
    vertices = (cloud.vertices[kept, None] + corners).reshape(-1, 3).astype(cloud.vertices.dtype)
    faces = (
        (4 * np.arange(len(kept))[:, None, None] + _FACES_OF_A_TETRAHEDRON).reshape(-1, 3).astype(np.int32)
    )
    return Shape(vertices, faces, cloud.paint and Paint(cloud.paint.colours[kept][faces // 4]), cloud.notes)
