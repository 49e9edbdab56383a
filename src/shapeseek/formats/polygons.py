"""Cut polygons into triangles without spilling outside a concave outline."""

import numpy as np

from shapeseek.arrays import Array, ranges
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError
from shapeseek.formats.shape import NO_SUCH_VERTEX, check_size


def vertex_indices(numbers: Array, vertex_count: int) -> Array:
    """Numbers read from a file as zero-based indices, with -1 for any that names no vertex."""
    valid = (numbers >= 0) & (numbers < vertex_count) & (numbers == np.floor(numbers))
    if valid.all():
        return numbers.astype(np.int32)
    if not valid.any() or _is_shifted(numbers, vertex_count):
        raise ReadError(NO_SUCH_VERTEX)
    return np.where(valid, numbers, -1).astype(np.int32)


def _is_shifted(numbers: Array, vertex_count: int) -> bool:
    """A lost vertex, or a count from the wrong number, makes most faces wrong and only a few invalid."""
    uses_before, uses_after = np.sum(numbers == -1), np.sum(numbers == vertex_count)
    if uses_before and not (numbers == vertex_count - 1).any():
        return True
    return bool(uses_after >= 3 or (uses_after and not (numbers == 0).any()))


def ends_in_a_loose_corner(corners: Array, sizes: Array) -> bool:
    """Whether the last polygon meets others at its last corner, but along neither of the edges there."""
    face_of = np.repeat(np.arange(len(sizes)), sizes)
    earlier = face_of < len(sizes) - 1
    around = corners[np.isin(face_of, face_of[earlier & (corners == corners[-1])])]
    return bool(len(around)) and not np.isin(corners[[-2, -sizes[-1]]], around).any()


def is_closed(corners: Array, sizes: Array) -> bool:
    """Whether every edge of these polygons is shared."""
    ends = np.cumsum(sizes)[sizes > 0]
    following = np.roll(corners, -1)
    following[ends - 1] = corners[ends - sizes[sizes > 0]]
    edges = np.minimum(corners, following) << 32 | np.maximum(corners, following)
    return bool(np.unique(edges, return_counts=True)[1].min() > 1)


def triangulate(vertices: Array, corners: Array, sizes: Array) -> Array:
    """Triangles as (triangles, 3) positions in ``corners``, polygon by polygon.

    ``corners`` holds the vertex indices of all polygons, one after another, and ``sizes`` the
    number in each. A polygon of n corners gives n - 2 triangles; points and lines give none.
    """
    starts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    check_size(int(counts.sum()))
    second = ranges(starts + 1, counts)
    triangles = np.column_stack([np.repeat(starts, counts), second, second + 1])
    if (sizes > 3).any():
        _clip_concave(np.ascontiguousarray(vertices, np.float64), corners, sizes, triangles)
    return triangles


def triangulate_with_holes(points: Array, sizes: list[int]) -> Array:
    """Triangles as positions in ``points``, which are an outline and then its holes, of these sizes."""
    outline, *holes = np.split(np.arange(len(points)), np.cumsum(sizes)[:-1])
    holes = [hole for hole in holes if len(hole) >= 3]
    normal = _normal(points[outline])
    axis = np.abs(normal).argmax()
    flat = points[:, [(axis + 1) % 3, (axis + 2) % 3]] * [1, np.sign(normal[axis])]
    holes = [hole[::-1] if _normal(points[hole]) @ normal > 0 else hole for hole in holes]
    # The rightmost corner of the rightmost hole always has a clear line to the outline.
    for hole in sorted(holes, key=lambda hole: -flat[hole, 0].max()):
        hole = np.roll(hole, -flat[hole, 0].argmax())
        at = _bridge(flat[outline], flat[hole[0]])
        outline = np.r_[outline[: at + 1], hole, hole[0], outline[at:]]
    outline = outline.astype(np.int32)
    return np.asarray(outline[triangulate(points, outline, np.array([len(outline)]))])


def _normal(ring: Array) -> Array:
    return np.asarray(np.cross(ring - ring[0], np.roll(ring, -1, axis=0) - ring[0]).sum(axis=0))


def _side(a: Array, b: Array, c: Array) -> Array:
    """Positive where c is to the left of the line from a to b."""
    along, to = b - a, c - a
    return np.asarray(along[..., 0] * to[..., 1] - along[..., 1] * to[..., 0])


def _bridge(ring: Array, point: Array) -> int:
    """The nearest corner of an anticlockwise ring, not left of a point in it, that the point can see."""
    before, after = np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0)
    left_of_in, left_of_out = _side(before, ring, point) > 0, _side(ring, after, point) > 0
    is_convex = _side(before, ring, after) > 0
    faces_it = np.where(is_convex, left_of_in & left_of_out, left_of_in | left_of_out)
    nearest = np.argsort(((ring - point) ** 2).sum(axis=1))
    for at in nearest[(faces_it & (ring[:, 0] >= point[0]))[nearest]]:
        straddles = _side(point, ring[at], ring) * _side(point, ring[at], after) < 0
        if not (straddles & (_side(ring, after, point) * _side(ring, after, ring[at]) < 0)).any():
            return int(at)
    return int(nearest[0])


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
