"""Improving a pose by iterated closest points, and choosing among poses. A pose is a (4, 4) matrix."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.closest import ERROR, NORMAL, Surface, closest, part_of
from shapeseek.geometry.vectors import cross, direction, dot, length, minus, moved, row, times, turned


def posed(points: Array, pose: Array) -> Array:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def posed_probes(probes: Array, pose: Array) -> Array:
    scale = scale_of(pose)
    normals = probes[:, 3:6] @ pose[:3, :3].T / scale
    return np.column_stack([posed(probes[:, :3], pose), normals, scale * probes[:, 6]])


def scale_of(pose: Array) -> float:
    return float(np.linalg.norm(pose[0, :3]))


def settled(surface: Surface, probes: Array, pose: Array, reaches: Array, may_scale: bool = False) -> Array:
    """The pose after one step for each of ``reaches``. Gaps well beyond a step's reach count for nothing,
    so what was changed or broken off does not pull the rest askew.

    ``probes`` is (n, 7): a point, its normal or zeros, and its own chord error.
    """
    return _settled(surface.triangles, surface.boxes, probes, np.array(pose), reaches, may_scale)


def misfits(surface: Surface, probes: Array, poses: Array, reach: float, kept: int) -> Array:
    """For each pose the mean squared gap, in reaches and at most 1. Only the lowest ``kept`` are finite."""
    return _misfits(surface.triangles, surface.boxes, probes, np.ascontiguousarray(poses), reach, kept)


def nudged(surface: Surface, probes: Array, pose: Array, fine: float, reach: float) -> Array:
    """A shape may settle on the wrong side of a thin wall, or halfway between two faces. The probes that are
    then more than ``fine`` off the surface tell by how much, so their gaps are tried as moves."""
    for _ in range(4):
        placed = posed_probes(probes, pose)
        gaps = surface.gaps(placed[:, :3], reach, placed[:, 3:6])
        if np.mean(gaps < fine) > 0.99:
            break
        moves = (placed[:, 3:6] * gaps[:, None])[(gaps > fine) & (gaps < reach)][:20]
        poses = np.tile(pose, (2 * len(moves) + 1, 1, 1))
        poses[1:, :3, 3] += np.vstack([moves, -moves])
        best = misfits(surface, probes, poses, 2 * fine, 1).argmin()
        if best == 0:
            break
        pose = settled(surface, probes, poses[best], np.array([2, 1, 1, 0.5]) * fine)
    return pose


@kernel
def _misfits(triangles: Array, boxes: Array, probes: Array, poses: Array, reach: float, kept: int) -> Array:
    totals, lowest, stack = np.zeros(len(poses)), np.full(kept, np.inf), np.empty(128, np.int64)
    for number in range(len(poses)):
        pose, bar = poses[number], lowest.max()
        for probe in range(len(probes)):
            facing = direction(turned(pose, part_of(probes, probe, 3)))
            found, way = closest(
                triangles, boxes, moved(pose, row(probes, probe)), facing, reach, reach / 30, stack
            )
            totals[number] += 1.0 if found < 0 else dot(way, way) / reach**2
            if totals[number] >= bar:
                totals[number] = np.inf
                break
        else:
            lowest[lowest.argmax()] = totals[number]
    return totals / len(probes)


@kernel
def _settled(
    triangles: Array, boxes: Array, probes: Array, pose: Array, reaches: Array, may_scale: bool
) -> Array:
    stack, system = np.empty(128, np.int64), np.empty((7, 8))
    middle = probes[:, 0].mean(), probes[:, 1].mean(), probes[:, 2].mean()
    for reach in reaches:
        pivot, scale, spread, total = moved(pose, middle), length(row(pose, 0)), 0.0, 0.0
        system[:] = 0
        for probe in range(len(probes)):
            point, facing = (
                moved(pose, row(probes, probe)),
                direction(turned(pose, part_of(probes, probe, 3))),
            )
            error = scale * probes[probe, 6]
            found, way = closest(triangles, boxes, point, facing, 2 * (reach + error), 0.0, stack)
            if found < 0:
                continue
            error += triangles[found, ERROR]
            normal = direction(way) if length(way) > 1e-3 * reach else part_of(triangles, found, NORMAL)
            gap, arm = dot(way, normal), minus(point, pivot)
            # Geman and McClure's weight. Flat faces, which have no chord error, count the most.
            doubt = reach * reach + error * error
            weight = doubt / (doubt + gap * gap) ** 2
            spin, growth = cross(arm, normal), dot(arm, normal) * may_scale
            slopes = spin[0], spin[1], spin[2], normal[0], normal[1], normal[2], growth, -gap
            for i in range(7):
                for j in range(i, 8):
                    system[i, j] += weight * slopes[i] * slopes[j]
            spread, total = spread + weight * dot(arm, arm), total + weight
        if spread == 0:
            break
        for i in range(7):  # damped, as a cylinder or a plane may slide freely
            system[i, i] += 2e-5 * (total if 3 <= i < 6 else spread)
        _apply(_solved(system), pivot, pose)
    return pose


@kernel
def _solved(system: Array) -> Array:
    """Of a positive definite system: its upper triangle, then the right-hand side."""
    size = len(system)
    for i in range(size):
        for j in range(i + 1, size):
            for k in range(j, size + 1):
                system[j, k] -= system[i, j] / system[i, i] * system[i, k]
    solution = np.zeros(size)
    for i in range(size - 1, -1, -1):
        solution[i] = system[i, size]
        for j in range(i + 1, size):
            solution[i] -= system[i, j] * solution[j]
        solution[i] /= system[i, i]
    return solution


@kernel
def _apply(step: Array, pivot: tuple[float, float, float], pose: Array) -> None:
    """Turn and grow about the pivot, then shift. The turn is Rodrigues' formula."""
    angle, axis = length((step[0], step[1], step[2])), direction((step[0], step[1], step[2]))
    growth = np.exp(min(max(step[6], -0.05), 0.05))
    for column in range(4):
        old = minus(
            (pose[0, column], pose[1, column], pose[2, column]), times(pivot, 1.0 if column == 3 else 0.0)
        )
        side, along = cross(axis, old), dot(axis, old) * (1 - np.cos(angle))
        for i in range(3):
            pose[i, column] = growth * (old[i] * np.cos(angle) + side[i] * np.sin(angle) + axis[i] * along)
            if column == 3:
                pose[i, 3] += pivot[i] + step[3 + i]
