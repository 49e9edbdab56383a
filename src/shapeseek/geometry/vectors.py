"""Arithmetic on three numbers, for compiled loops. Tuples stay in registers, where arrays would not."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel

Vector = tuple[float, float, float]


@kernel
def row(rows: Array, number: int) -> Vector:
    return rows[number, 0], rows[number, 1], rows[number, 2]


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def stepped(start: Vector, direction: Vector, distance: float) -> Vector:
    return minus(start, times(direction, -distance))


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def length(a: Vector) -> float:
    return float(np.sqrt(dot(a, a)))


@kernel
def direction(a: Vector) -> Vector:
    return times(a, 1 / max(length(a), 1e-300))


@kernel
def tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors that make a right-handed frame with a unit normal as its third."""
    first = direction(cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.6 else (0.0, 1.0, 0.0)))
    return first, cross(normal, first)


@kernel
def turned(matrix: Array, a: Vector) -> Vector:
    return dot(row(matrix, 0), a), dot(row(matrix, 1), a), dot(row(matrix, 2), a)


@kernel
def moved(pose: Array, a: Vector) -> Vector:
    """A point under a (4, 4) matrix."""
    x, y, z = turned(pose, a)
    return x + pose[0, 3], y + pose[1, 3], z + pose[2, 3]
