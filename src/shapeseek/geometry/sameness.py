"""Whether two shapes, once aligned, are meshes of one surface; and how far apart they are if not."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry.fitting import posed, posed_probes, scale_of
from shapeseek.geometry.solid import Solid

# Of the diameter. The surfaces of one shape may part by their chord errors, and by `rounding` more.
ROUNDING, LEAST_ROUNDING, _ROUNDING_MM = 2e-4, 2e-5, 0.01
_SLIGHT_MM = 0.03  # what fitting a cylinder to uneven facets may be off by
_SLIGHT_SCALE = 0.02


def witnesses(first: Solid, second: Solid, pose: Array) -> Array | None:
    """None if the posed shapes are one. Otherwise points of the first that show it, if there are any."""
    tolerance, growth = rounding(first, second), abs(scale_of(pose) - 1)
    # A rod that is a little longer must not pass for one that is a little larger.
    is_slightly_scaled = 1e-9 < growth < _SLIGHT_SCALE
    if is_slightly_scaled:
        tolerance = min(tolerance, max(0.25 * growth * first.spreads[0] / first.diameter, 2e-6))
    for count in 200, 2000, None:
        missed = _missed(first, second, pose, tolerance, count)
        if len(missed):
            return missed
        if len(_missed(second, first, np.linalg.inv(pose), tolerance, count)):
            return _missed(first, second, pose, tolerance, 20_000)
    leeway = tolerance * second.diameter
    if is_slightly_scaled and deviation(first, second, pose) > leeway:
        return missed
    return (
        None if _cavities_agree(first, second) and _cylinders_agree(first, second, pose, leeway) else missed
    )


def misses_much(first: Solid, second: Solid, pose: Array) -> bool:
    return len(_missed(first, second, pose, rounding(first, second), 200)) > 10


def deviation(
    first: Solid,
    second: Solid,
    pose: Array,
    count: int | None = None,
    skins: bool = False,
    unburied: bool = False,
) -> float:
    """The largest gap between the posed surfaces, measured both ways, in the second's millimetres.

    ``count`` limits the checkpoints. With ``skins``, a cloud counts as the surface that it was taken
    from. With ``unburied``, faces between bodies do not count.
    """

    def largest(source: Solid, target: Solid, matrix: Array) -> float:
        points, surface = source.checkpoints[:count, :3], target.skin if skins else target.surface
        gap, depth = surface.largest_gap(posed(points, matrix)), rounding(first, second) * source.diameter / 2
        if unburied and gap > depth * scale_of(matrix) and source.has_joins:
            gap = surface.largest_gap(posed(points[~source.buries(points, depth)], matrix))
        return gap

    return max(largest(first, second, pose), scale_of(pose) * largest(second, first, np.linalg.inv(pose)))


def rounding(first: Solid, second: Solid) -> float:
    """What saving may move a vertex by, as a share of the diameter."""
    return max(min(ROUNDING, _ROUNDING_MM / min(first.diameter, second.diameter)), LEAST_ROUNDING)


def _missed(source: Solid, target: Solid, pose: Array, tolerance: float, count: int | None) -> Array:
    probes, scale = source.checkpoints[:count], scale_of(pose)
    # The slightest turn moves a far speck a long way.
    tolerances = tolerance * np.maximum(
        np.linalg.norm(probes[:, :3] - source.centre, axis=1), source.diameter
    )
    points = probes[~target.surface.passes_by(posed_probes(probes, pose), scale * tolerances), :3]
    # One file may have fused the bodies that the other keeps apart. The faces between them are no change.
    if not len(points) or source.has_an_insert:  # an insert is more than such a face
        return np.asarray(points)
    return np.asarray(points[~source.buries(points, tolerance * source.diameter / 2)])


def _cavities_agree(first: Solid, second: Solid) -> bool:
    """A cavity has the very surface of a body inside another. Only its winding tells them apart."""
    if first.volume is None or second.volume is None:
        return True
    ours, theirs = first.mesh, second.mesh
    return ours.cavities == theirs.cavities or ours.reversed_shells == theirs.reversed_shells


def _cylinders_agree(first: Solid, second: Solid, pose: Array, tolerance: float) -> bool:
    """A large, coarse cylinder has chord error enough to hide a change. Its radius and axis are exact,
    and a flat on it is deeper than its other facets."""
    theirs, scale = second.cylinders, scale_of(pose)
    for centre, axis, *sizes, is_hole, usual, deepest in zip(*first.cylinders, strict=True):
        (radius, length), usual, deepest = scale * np.array(sizes), scale * usual, scale * deepest
        offsets, axis = theirs.centres - posed(centre, pose), pose[:3, :3] @ axis / scale
        aside, wider = np.linalg.norm(np.cross(offsets, axis), axis=1), np.abs(theirs.radii - radius)
        matches = np.flatnonzero(
            (np.maximum(aside, wider) < 0.05 * radius)
            & (np.abs(offsets @ axis) < 0.05 * length)
            & (np.abs(theirs.axes @ axis) > 0.999)
            & (theirs.are_holes == is_hole)
        )
        if not len(matches):
            continue
        other = matches[(aside + wider)[matches].argmin()]
        leeway, sags = tolerance + 1e-3 * radius, [usual, theirs.usual_sags[other]]
        deepests = [deepest, theirs.deepest_sags[other]]
        has_a_flat = max(deepests) > 1.7 * sags[np.argmax(deepests)] + leeway
        if wider[other] > leeway or aside[other] > leeway + _SLIGHT_MM + max(sags) / 4:
            return False
        if has_a_flat and np.ptp(deepests) > leeway + _SLIGHT_MM:
            return False
    return True
