"""What belongs in the picture: the shape at a standard size, without strays or a ground plane."""

from dataclasses import dataclass, replace

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.formats import Shape
from shapeseek.geometry.surface import face_areas, sample

_NEGLIGIBLE = 0.01
_GAP = 2.5


@dataclass(frozen=True)
class Frame:
    """A shape less its strays, centred and scaled into the unit sphere."""

    shape: Shape
    """With float32 vertices, narrowed only after centring, so that map coordinates keep their detail."""
    radius: float
    """One of its units, in the file's."""
    extents: Array
    """Its bounding box along the saved axes, in the file's units."""

    @classmethod
    def of(cls, shape: Shape) -> Frame:
        frame = cls.of_all(shape)
        kept = _near_the_bulk(frame.shape)
        if kept is None:
            return frame
        note = f"left out {np.sum(~kept):,} stray faces or points, far from the rest"
        return cls.of_all(replace(shape.select(kept), notes=(*shape.notes, note)))

    @classmethod
    def of_all(cls, shape: Shape) -> Frame:
        kind = np.float32 if shape.vertices.dtype == np.float32 else np.float64
        vertices, radius, extents = _normalised(np.ascontiguousarray(shape.vertices, kind))
        return cls(
            replace(shape, vertices=vertices, faces=np.ascontiguousarray(shape.faces, np.int32)),
            radius,
            extents,
        )


def without_strays(shape: Shape) -> Shape:
    """In the shape's own coordinates."""
    kept = _near_the_bulk(Frame.of_all(shape).shape)
    return shape if kept is None else shape.select(kept)


@kernel
def _normalised(vertices: Array) -> tuple[Array, float, Array]:
    low, high = np.full(3, np.inf), np.full(3, -np.inf)
    for row in range(len(vertices)):
        for axis in range(3):
            low[axis], high[axis] = min(low[axis], vertices[row, axis]), max(high[axis], vertices[row, axis])
    centre, farthest = (low + high) / 2, 1e-300
    for row in range(len(vertices)):
        x, y, z = vertices[row, 0] - centre[0], vertices[row, 1] - centre[1], vertices[row, 2] - centre[2]
        farthest = max(farthest, x * x + y * y + z * z)
    result, radius = np.empty(vertices.shape, np.float32), np.sqrt(farthest)
    for row in range(len(vertices)):
        for axis in range(3):
            result[row, axis] = (vertices[row, axis] - centre[axis]) / radius
    return result, radius, high - low


def _near_the_bulk(shape: Shape) -> Array | None:
    """A mask of the faces or points to keep; None for all.

    A stray is both negligible in area and beyond a wide empty gap, so an antenna, which starts at
    the body, is never one.
    """
    points = shape.vertices[:: len(shape.vertices) // 2048 + 1] if shape.is_cloud else sample(shape, 2048)[0]
    centre = np.median(points, axis=0).astype(np.float32)
    bulk = np.quantile(np.linalg.norm(points - centre, axis=1), 1 - _NEGLIGIBLE)
    if _GAP * bulk > 1 + np.linalg.norm(centre):
        return None
    distances = np.linalg.norm(shape.vertices - centre, axis=1)
    spans = distances[:, None] if shape.is_cloud else distances[shape.faces]
    nearest, farthest = spans.min(axis=1), spans.max(axis=1)
    order = np.argsort(nearest)
    reached = np.maximum(np.maximum.accumulate(farthest[order]), bulk)
    gaps = np.flatnonzero(nearest[order[1:]] > _GAP * reached[:-1])
    return np.asarray(nearest <= nearest[order[gaps[0]]]) if len(gaps) and reached[gaps[0]] > 0 else None


def without_ground(shape: Shape) -> Shape:
    """Leave out a flat sheet that lies under something much smaller and is not joined to it."""
    if shape.is_cloud:
        return shape
    points, normals = sample(shape, 256)
    for up in 1, 2:
        level = points[:, up].min()
        if np.mean((np.abs(normals[:, up]) > 0.9999) & (points[:, up] < level + 0.02)) < 0.5:
            continue
        level = np.median(points[np.abs(normals[:, up]) > 0.9999, up])
        on_sheet = (np.abs(shape.vertices[:, up] - level) < 1e-5)[shape.faces].all(axis=1)
        if not on_sheet.any() or not face_areas(shape)[~on_sheet].any():
            continue
        sheet, rest = shape.select(on_sheet), shape.select(~on_sheet)
        low, high = rest.vertices.min(axis=0), rest.vertices.max(axis=0)
        # The object's own underside may lie in the same plane; the ground is what reaches past it.
        outside = np.delete((sheet.vertices < low - 1e-5) | (sheet.vertices > high + 1e-5), up, axis=1).any(
            axis=1
        )
        wider = np.delete(np.ptp(sheet.vertices, axis=0) > 2 * (high - low), up).all()
        ground = np.zeros(len(shape.faces), bool)
        ground[on_sheet] = outside[sheet.faces].any(axis=1)
        if wider and not _touch(
            shape.select(ground).vertices, rest.vertices[np.abs(rest.vertices[:, up] - level) < 1e-5]
        ):
            return replace(
                shape.select(~ground), notes=(*shape.notes, "a ground plane was left out of the pictures")
            )
    return shape


def _touch(first: Array, second: Array) -> bool:
    one, other = (np.ascontiguousarray(rows + 0.0).view("V12") for rows in (first, second))
    return bool(np.isin(one, other).any())
