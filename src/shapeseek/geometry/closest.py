"""Exact questions about a surface, through a tree of bounding boxes."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.vectors import Vector, cross, direction, dot, length, minus, row, stepped

_LEAF = 4
# The columns of `Surface.triangles`: a corner, the two edges from it, the normal, and the chord error.
_CORNER, _FIRST, _SECOND, NORMAL, ERROR = 0, 3, 6, 9, 12
_RAY = (0.0137, 0.0291, 1.0)  # along no edge that a design would have
ANY_WAY = (0.0, 0.0, 0.0)
# How far the true surface may be from a curved face at its corners, and how steeply it may leave them.
_AT_CORNERS_MM, _SLOPE = 0.02, 0.5


class Surface:
    """Triangles with their chord errors. A point is a triangle with three equal corners."""

    def __init__(self, vertices: Array, faces: Array, normals: Array, errors: Array) -> None:
        self.triangles, self.boxes = _tree(vertices, faces, normals, errors)
        self._most_error = float(errors.max())

    def gaps(self, points: Array, reach: float = np.inf, normals: Array | None = None) -> Array:
        """Each point's distance, or ``reach`` if that is less. With normals, to faces that lie their way."""
        normals = np.zeros(points.shape) if normals is None else np.ascontiguousarray(normals)
        return _gaps(self.triangles, self.boxes, np.ascontiguousarray(points), normals, float(reach))

    def largest_gap(self, points: Array) -> float:
        """Quicker than `gaps`, as a point is done with once any face is closer than the record."""
        return _largest_gap(self.triangles, self.boxes, np.ascontiguousarray(points))

    def passes_by(self, probes: Array, tolerances: Array) -> Array:
        """Whether the true surface may come this close to the one that each probe stands for."""
        return _passes_by(self.triangles, self.boxes, probes, tolerances, self._most_error)

    def encloses(self, points: Array) -> Array:
        """For a closed surface whose normals point outward."""
        return _windings(self.triangles, self.boxes, np.ascontiguousarray(points)).astype(bool)


@kernel
def part_of(triangles: Array, number: int, column: int) -> Vector:
    return triangles[number, column], triangles[number, column + 1], triangles[number, column + 2]


@kernel
def _run(node: int, first_of_level: int, count: int) -> tuple[int, int]:
    """Node i has the children 2i and 2i + 1, and the nodes of a level share the triangles evenly."""
    place = node - first_of_level
    return place * count // first_of_level, (place + 1) * count // first_of_level


@kernel
def _split(order: Array, centres: Array, start: int, middle: int, end: int) -> None:
    """Put the lower half along the longest side first (Hoare's selection)."""
    axis, longest = 0, 0.0
    for each in range(3):
        low, high = np.inf, -np.inf
        for place in range(start, end):
            low, high = min(low, centres[order[place], each]), max(high, centres[order[place], each])
        if high - low > longest:
            axis, longest = each, high - low
    end -= 1
    while start < end:
        pivot, left, right = centres[order[middle], axis], start, end
        while left <= right:
            while centres[order[left], axis] < pivot:
                left += 1
            while centres[order[right], axis] > pivot:
                right -= 1
            if left <= right:
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        start, end = left if right < middle else start, right if middle < left else end


@kernel
def _tree(vertices: Array, faces: Array, normals: Array, errors: Array) -> tuple[Array, Array]:
    count = len(faces)
    centres, order, leaves = np.zeros((count, 3)), np.arange(count), 1
    for face in range(count):
        for axis in range(3):
            for corner in range(3):
                centres[face, axis] += vertices[faces[face, corner], axis]
    while leaves * _LEAF < count:
        for node in range(leaves, 2 * leaves):
            start, end = _run(node, leaves, count)
            _split(order, centres, start, _run(2 * node, 2 * leaves, count)[1], end)
        leaves *= 2
    triangles, boxes = np.empty((count, ERROR + 1)), np.empty((2 * leaves, 6))
    for node in range(2 * leaves - 1, 0, -1):
        for axis in range(3):
            low, high = np.inf, -np.inf
            if node < leaves:
                low = min(boxes[2 * node, axis], boxes[2 * node + 1, axis])
                high = max(boxes[2 * node, 3 + axis], boxes[2 * node + 1, 3 + axis])
            else:
                for place in range(*_run(node, leaves, count)):
                    face = order[place]
                    a, b = vertices[faces[face, 0], axis], vertices[faces[face, 1], axis]
                    c = vertices[faces[face, 2], axis]
                    triangles[place, _CORNER + axis], triangles[place, NORMAL + axis] = a, normals[face, axis]
                    triangles[place, _FIRST + axis], triangles[place, _SECOND + axis] = b - a, c - a
                    triangles[place, ERROR] = errors[face]
                    low, high = min(low, a, b, c), max(high, a, b, c)
            boxes[node, axis], boxes[node, 3 + axis] = low, high
    return triangles, boxes


@kernel
def _to_box(boxes: Array, node: int, point: Vector) -> float:
    x = max(boxes[node, 0] - point[0], point[0] - boxes[node, 3], 0.0)
    y = max(boxes[node, 1] - point[1], point[1] - boxes[node, 4], 0.0)
    z = max(boxes[node, 2] - point[2], point[2] - boxes[node, 5], 0.0)
    return float(x * x + y * y + z * z)


@kernel
def _off_segment(offset: Vector, edge: Vector) -> Vector:
    return stepped(offset, edge, -min(max(dot(offset, edge) / max(dot(edge, edge), 1e-300), 0.0), 1.0))


@kernel
def _off_triangle(triangles: Array, number: int, offset: Vector) -> Vector:
    """From the triangle's closest place to a point, which is at ``offset`` from its first corner."""
    u, v = part_of(triangles, number, _FIRST), part_of(triangles, number, _SECOND)
    uu, uv, vv, wu, wv = dot(u, u), dot(u, v), dot(v, v), dot(offset, u), dot(offset, v)
    area, s, t = uu * vv - uv * uv, wu * vv - wv * uv, wv * uu - wu * uv
    if area > 0 and s >= 0 and t >= 0 and s + t <= area:
        return stepped(stepped(offset, u, -s / area), v, -t / area)
    best = _off_segment(offset, u)
    for other in _off_segment(offset, v), _off_segment(minus(offset, u), minus(v, u)):
        if dot(other, other) < dot(best, best):
            best = other
    return best


@kernel
def closest(
    triangles: Array, boxes: Array, point: Vector, facing: Vector, reach: float, enough: float, stack: Array
) -> tuple[int, Vector]:
    """The nearest triangle within reach, or -1; and the way from it to the point.

    Unless ``facing`` is `ANY_WAY`, only faces within 45 degrees of it or its opposite count. The
    search ends at the first that is close ``enough``.
    """
    leaves, depth, best, found, way = len(boxes) // 2, 1, reach * reach, -1, ANY_WAY
    least_cosine = 0.7 * dot(facing, facing)
    stack[0] = 1
    while depth and (found < 0 or best > enough * enough):
        depth -= 1
        node = stack[depth]
        if _to_box(boxes, node, point) >= best:
            continue
        if node < leaves:
            nearer = 2 * node + (_to_box(boxes, 2 * node + 1, point) < _to_box(boxes, 2 * node, point))
            stack[depth], stack[depth + 1], depth = nearer ^ 1, nearer, depth + 2
            continue
        for number in range(*_run(node, leaves, len(triangles))):
            normal, offset = (
                part_of(triangles, number, NORMAL),
                minus(point, part_of(triangles, number, _CORNER)),
            )
            if abs(dot(normal, facing)) >= least_cosine and dot(normal, offset) ** 2 < best:
                off = _off_triangle(triangles, number, offset)
                if dot(off, off) < best:
                    best, found, way = dot(off, off), number, off
    return found, way


@kernel
def _gaps(triangles: Array, boxes: Array, points: Array, normals: Array, reach: float) -> Array:
    gaps, stack = np.empty(len(points)), np.empty(128, np.int64)
    for number in range(len(points)):
        found, way = closest(triangles, boxes, row(points, number), row(normals, number), reach, 0.0, stack)
        gaps[number] = reach if found < 0 else np.sqrt(dot(way, way))
    return gaps


@kernel
def _largest_gap(triangles: Array, boxes: Array, points: Array) -> float:
    largest, stack = 0.0, np.empty(128, np.int64)
    for number in range(len(points)):
        way = closest(triangles, boxes, row(points, number), ANY_WAY, np.inf, largest, stack)[1]
        largest = max(largest, length(way))
    return largest


@kernel
def _passes_by(triangles: Array, boxes: Array, probes: Array, tolerances: Array, most_error: float) -> Array:
    passes, stack, leaves = np.zeros(len(probes), np.bool_), np.empty(128, np.int64), len(boxes) // 2
    for each in range(len(probes)):
        point, facing, depth = row(probes, each), part_of(probes, each, 3), 1
        if closest(triangles, boxes, point, ANY_WAY, tolerances[each], np.inf, stack)[0] >= 0:
            passes[each] = True
            continue
        own, reach = tolerances[each] + probes[each, 6], 0.0
        stack[0] = 1
        while depth:
            depth -= 1
            node = stack[depth]
            if _to_box(boxes, node, point) > (own + most_error) ** 2:
                continue
            if node < leaves:
                stack[depth], stack[depth + 1], depth = 2 * node, 2 * node + 1, depth + 2
                continue
            for number in range(*_run(node, leaves, len(triangles))):
                offset = minus(point, part_of(triangles, number, _CORNER))
                off = _off_triangle(triangles, number, offset)
                place, u, v = (
                    minus(offset, off),
                    part_of(triangles, number, _FIRST),
                    part_of(triangles, number, _SECOND),
                )
                inward = min(length(place), length(minus(place, u)), length(minus(place, v)))
                error = triangles[number, ERROR]
                if length(off) <= own + min(error, min(error / 4, _AT_CORNERS_MM) + _SLOPE * inward):
                    reach = max(reach, own + error)
        # The wall of a shallow engraving is close to the face that it is cut into, but does not lie its way.
        passes[each] = closest(triangles, boxes, point, facing, reach, np.inf, stack)[0] >= 0
    return passes


@kernel
def _windings(triangles: Array, boxes: Array, points: Array) -> Array:
    """How many more faces a ray from each point leaves by than enters by."""
    windings, stack, leaves = np.zeros(len(points), np.int64), np.empty(128, np.int64), len(boxes) // 2
    ray = direction(_RAY)
    for each in range(len(points)):
        point, depth = row(points, each), 1
        stack[0] = 1
        while depth:
            depth -= 1
            node, enters, leaves_at = stack[depth], 0.0, np.inf
            for axis in range(3):
                enters = max(enters, (boxes[node, axis] - point[axis]) / ray[axis])
                leaves_at = min(leaves_at, (boxes[node, 3 + axis] - point[axis]) / ray[axis])
            if enters > leaves_at:
                continue
            if node < leaves:
                stack[depth], stack[depth + 1], depth = 2 * node, 2 * node + 1, depth + 2
                continue
            for number in range(*_run(node, leaves, len(triangles))):
                u, v = part_of(triangles, number, _FIRST), part_of(triangles, number, _SECOND)
                offset = minus(point, part_of(triangles, number, _CORNER))
                across, along = cross(ray, v), cross(offset, u)
                volume = dot(u, across)
                s, t = dot(offset, across) / volume, dot(ray, along) / volume
                if s >= 0 and t >= 0 and s + t <= 1 and dot(v, along) / volume > 0:
                    windings[each] += 1 if dot(part_of(triangles, number, NORMAL), ray) > 0 else -1
    return windings
