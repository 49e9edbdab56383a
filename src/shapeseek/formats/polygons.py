"""Cut polygons into triangles without spilling outside a concave outline."""

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError


def vertex_indices(numbers: Array, vertex_count: int) -> Array:
    """Numbers read from a file as zero-based indices, refusing any that names no vertex."""
    if not ((numbers >= 0) & (numbers < vertex_count) & (numbers == np.floor(numbers))).all():
        raise ReadError("a face refers to a vertex that the file does not have")
    return numbers.astype(np.int32)


def triangulate(vertices: Array, corners: Array, sizes: Array) -> Array:
    """Triangles as (triangles, 3) positions in ``corners``, polygon by polygon.

    ``corners`` holds the vertex indices of all polygons, one after another, and ``sizes`` the
    number in each. A polygon of n corners gives n - 2 triangles; points and lines give none.
    """
    starts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    second = ranges(starts + 1, counts)
    triangles = np.column_stack([np.repeat(starts, counts), second, second + 1])
    if (sizes > 3).any():
        _clip_concave(np.ascontiguousarray(vertices, np.float64), corners, sizes, triangles)
    return triangles


@kernel
def _turn(flat: Array, a: int, b: int, c: int) -> float:
    return float(
        (flat[b, 0] - flat[a, 0]) * (flat[c, 1] - flat[a, 1])
        - (flat[b, 1] - flat[a, 1]) * (flat[c, 0] - flat[a, 0])
    )


@kernel
def _flatten(vertices: Array, outline: Array) -> Array:
    """The outline seen along the axis nearest its normal, running anticlockwise."""
    size, origin = len(outline), vertices[outline[0]]
    across, up, widest = 0, 1, 0.0
    for u in range(3):
        v, area = (u + 1) % 3, 0.0
        for i in range(1, size - 1):
            p, q = vertices[outline[i]], vertices[outline[i + 1]]
            area += (p[u] - origin[u]) * (q[v] - origin[v]) - (p[v] - origin[v]) * (q[u] - origin[u])
        if abs(area) > widest:
            across, up, widest = (u, v, area) if area > 0 else (v, u, -area)
    flat = np.empty((size, 2))
    for i in range(size):
        flat[i, 0], flat[i, 1] = vertices[outline[i], across], vertices[outline[i], up]
    return flat


@kernel
def _is_ear(flat: Array, following: Array, a: int, b: int, c: int) -> bool:
    if _turn(flat, a, b, c) <= 0:
        return False
    other = following[c]
    while other != a:
        ab, bc, ca = _turn(flat, a, b, other), _turn(flat, b, c, other), _turn(flat, c, a, other)
        # Two zeros mean the same place as a corner, as along the bridge to a hole.
        if ab >= 0 and bc >= 0 and ca >= 0 and (ab == 0) + (bc == 0) + (ca == 0) < 2:
            return False
        other = following[other]
    return True


@kernel
def _clip_concave(vertices: Array, corners: Array, sizes: Array, triangles: Array) -> None:
    """Replace the fan of each concave polygon by clipped ears."""
    start, row = 0, 0
    for size in sizes:
        if size > 3:
            flat = _flatten(vertices, corners[start : start + size])
            following, convex = np.empty(size, np.int64), True
            for i in range(size):
                following[i] = (i + 1) % size
                convex &= _turn(flat, i, (i + 1) % size, (i + 2) % size) >= 0
            a = 0
            for ear in range(0 if convex else size - 2):
                # An outline that crosses itself may have no ear; then any corner is cut.
                for _ in range(size - ear):
                    if _is_ear(flat, following, a, following[a], following[following[a]]):
                        break
                    a = following[a]
                b, c = following[a], following[following[a]]
                triangles[row + ear, 0] = start + a
                triangles[row + ear, 1] = start + b
                triangles[row + ear, 2] = start + c
                following[a] = c
        start, row = start + size, row + max(size - 2, 0)
