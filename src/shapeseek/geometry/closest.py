"""Exact closest points on a surface, through a tree of bounding boxes."""

import numpy as np
from scipy.spatial import KDTree

from shapeseek.arrays import Array
from shapeseek.compiled import kernel

_LEAF = 4


class ClosestPoints:
    """Built on (triangles, 3, 3) corners. A point is a triangle with three equal corners."""

    def __init__(self, triangles: Array) -> None:
        # A k-d tree's order keeps neighbours together, so runs of it make tight boxes.
        order = KDTree(triangles.sum(axis=1), leafsize=_LEAF).indices
        self._triangles = np.ascontiguousarray(triangles[order], np.float64)
        self._boxes = _boxes(self._triangles)

    def to(self, points: Array) -> Array:
        """(points, 3): the nearest place on the surface to each."""
        return _closest_to_all(self._triangles, self._boxes, np.ascontiguousarray(points, np.float64))

    def best_turn(self, points: Array, turns: Array) -> int:
        """Which of the (n, 3, 3) matrices brings the points closest to the surface."""
        return _best_turn(
            self._triangles, self._boxes, np.ascontiguousarray(points), np.ascontiguousarray(turns)
        )


@kernel
def _boxes(triangles: Array) -> Array:
    """A complete binary tree: node i has the children 2i and 2i + 1, and the leaves split the run evenly."""
    leaves = 1
    while leaves * _LEAF < len(triangles):
        leaves *= 2
    boxes = np.empty((2 * leaves, 2, 3))
    for node in range(2 * leaves - 1, 0, -1):
        for axis in range(3):
            if node >= leaves:
                low, high = np.inf, -np.inf
                for t in range(
                    (node - leaves) * len(triangles) // leaves, (node - leaves + 1) * len(triangles) // leaves
                ):
                    for corner in range(3):
                        low, high = (
                            min(low, triangles[t, corner, axis]),
                            max(high, triangles[t, corner, axis]),
                        )
            else:
                low = min(boxes[2 * node, 0, axis], boxes[2 * node + 1, 0, axis])
                high = max(boxes[2 * node, 1, axis], boxes[2 * node + 1, 1, axis])
            boxes[node, 0, axis], boxes[node, 1, axis] = low, high
    return boxes


@kernel
def _to_box(boxes: Array, node: int, point: Array) -> float:
    squared = 0.0
    for axis in range(3):
        squared += max(boxes[node, 0, axis] - point[axis], point[axis] - boxes[node, 1, axis], 0.0) ** 2
    return squared


@kernel
def _on_triangle(triangles: Array, t: int, point: Array, best: float, found: Array) -> float:
    """Improve on the best squared distance, if this triangle can, and write the place into ``found``."""
    uu, uv, vv, wu, wv = 0.0, 0.0, 0.0, 0.0, 0.0
    for axis in range(3):
        origin = triangles[t, 0, axis]
        u, v, w = triangles[t, 1, axis] - origin, triangles[t, 2, axis] - origin, point[axis] - origin
        uu, uv, vv, wu, wv = uu + u * u, uv + u * v, vv + v * v, wu + w * u, wv + w * v
    area = uu * vv - uv * uv
    s, r = (wu * vv - wv * uv) / area, (wv * uu - wu * uv) / area
    inside = area > 0 and s >= 0 and r >= 0 and s + r <= 1
    for edge in range(1 if inside else 3):
        if not inside:
            along, length = (
                (wu, uu) if edge == 0 else (wv, vv) if edge == 1 else (wv - wu - uv + uu, uu - 2 * uv + vv)
            )
            share = min(max(along / length, 0.0), 1.0) if length > 0 else 0.0
            s, r = (share, 0.0) if edge == 0 else (0.0, share) if edge == 1 else (1 - share, share)
        x = (1 - s - r) * triangles[t, 0, 0] + s * triangles[t, 1, 0] + r * triangles[t, 2, 0]
        y = (1 - s - r) * triangles[t, 0, 1] + s * triangles[t, 1, 1] + r * triangles[t, 2, 1]
        z = (1 - s - r) * triangles[t, 0, 2] + s * triangles[t, 1, 2] + r * triangles[t, 2, 2]
        squared = (x - point[0]) ** 2 + (y - point[1]) ** 2 + (z - point[2]) ** 2
        if squared < best:
            best, found[0], found[1], found[2] = squared, x, y, z
    return best


@kernel
def _closest(triangles: Array, boxes: Array, point: Array, best: float, found: Array, stack: Array) -> float:
    leaves, depth = len(boxes) // 2, 1
    stack[0] = 1
    while depth:
        depth -= 1
        node = stack[depth]
        if _to_box(boxes, node, point) >= best:
            continue
        if node >= leaves:
            for t in range(
                (node - leaves) * len(triangles) // leaves, (node - leaves + 1) * len(triangles) // leaves
            ):
                best = _on_triangle(triangles, t, point, best, found)
        else:
            nearer = 2 * node + (_to_box(boxes, 2 * node + 1, point) < _to_box(boxes, 2 * node, point))
            stack[depth], stack[depth + 1], depth = nearer ^ 1, nearer, depth + 2
    return best


@kernel
def _closest_to_all(triangles: Array, boxes: Array, points: Array) -> Array:
    found, stack = np.zeros_like(points), np.empty(128, np.int64)
    for row in range(len(points)):
        _closest(triangles, boxes, points[row], np.inf, found[row], stack)
    return found


@kernel
def _best_turn(triangles: Array, boxes: Array, points: Array, turns: Array) -> int:
    turned, found, stack = np.empty(3), np.empty(3), np.empty(128, np.int64)
    winner, least = 0, np.inf
    for number in range(len(turns)):
        total = 0.0
        for point in points:
            for i in range(3):
                turned[i] = (
                    turns[number, i, 0] * point[0]
                    + turns[number, i, 1] * point[1]
                    + turns[number, i, 2] * point[2]
                )
            total += _closest(triangles, boxes, turned, least - total, found, stack)
            if total >= least * (1 - 1e-12):
                break
        else:
            winner, least = number, total
            if least < 1e-11 * len(points):  # rounding is all that is left
                break
    return winner
