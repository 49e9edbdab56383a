"""Give a point cloud a surface, so that a scan looks like the mesh it could have been."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats import Paint, Shape

_MOST_POINTS = 30_000
FAN = 14
NORMAL_NEIGHBOURS = 16
REACH = 1.25


def as_surface(cloud: Shape) -> Shape:
    """Join each point to its neighbours in a fan of triangles around its estimated normal."""
    from scipy.spatial import KDTree

    kept = _thinned(cloud.vertices)
    if len(kept) < 4:
        raise ReadError("too few distinct points to form a surface")
    points = cloud.vertices[kept].astype(np.float64)
    count = min(max(FAN, NORMAL_NEIGHBOURS) + 1, len(points))
    distances, neighbours = KDTree(points).query(points, count)
    around = points[neighbours[:, : NORMAL_NEIGHBOURS + 1]]
    around -= around.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1]

    ring = neighbours[:, 1 : FAN + 1]
    local = (points[ring] - points[:, None]) @ axes
    order = np.argsort(np.arctan2(local[..., 1], local[..., 2]), axis=1)
    ring = np.take_along_axis(ring, order, axis=1)
    hubs = np.broadcast_to(np.arange(len(points))[:, None], ring.shape)
    faces = np.stack([hubs, ring, np.roll(ring, 1, axis=1)], axis=2).reshape(-1, 3)
    edges = np.linalg.norm(points[faces] - points[np.roll(faces, 1, axis=1)], axis=2)
    # Long edges would web over the gaps between parts and tie strays to the surface.
    reach = distances[:, ring.shape[1]]
    limit = REACH * np.minimum(reach[faces].min(axis=1), 3 * np.median(reach))
    short = edges.max(axis=1) <= limit
    faces = faces[short] if short.any() else faces
    paint = cloud.paint and Paint(cloud.paint.colours[kept][faces])
    return Shape(points, faces, paint, axes[:, :, 0], cloud.notes).select(np.ones(len(faces), bool))


def _thinned(points: Array) -> Array:
    """Indices of one point a grid cell, on a grid as fine as the point budget allows."""
    low, high = np.percentile(points[:: len(points) // 100_000 + 1], [1, 99], axis=0)
    extent = (high - low).max() or np.ptp(points, axis=0).max()
    kept, cells = np.arange(len(points)), 4096.0 if len(points) <= _MOST_POINTS else 256.0
    while True:
        grid = np.clip((points[kept] - low) * (cells / extent) + 2**19, 0, 2**20 - 1).astype(np.int64)
        kept = kept[np.unique(grid @ [2**40, 2**20, 1], return_index=True)[1]]
        if len(kept) <= _MOST_POINTS:
            return kept
        cells *= min(0.9, np.sqrt(_MOST_POINTS / len(kept)))
