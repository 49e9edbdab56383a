"""Lay one whole shape on another, by turning, scaling and perhaps mirroring it, and see if they agree."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.geometry.comparison import NEAR_DEVIATION
from shapeseek.geometry.fitting import misfits, nudged, posed, posed_probes, scale_of, settled
from shapeseek.geometry.solid import Solid, bare

# Of the diameter. The surfaces of one shape may part by their chord errors, and by `_rounding` more.
_ROUNDING, _LEAST_ROUNDING, _ROUNDING_MM = 2e-4, 2e-5, 0.01
_SLIGHT_MM = 0.03  # what fitting a cylinder to uneven facets may be off by
# Principal spreads may differ by this much, as a coarse mesh is thinner than a fine one.
_PROPORTION = 0.04
_MOST_TURNS, _MOST_ATTEMPTS = 4000, 10
_REACHES = np.array([0.02, 0.01, 0.004, 0.002, 0.001, 4e-4, 2e-4, 2e-4])


@dataclass(frozen=True)
class Alignment:
    pose: Array
    """It takes the first shape onto the second."""
    is_exact: bool
    """Whether both are meshes of one surface."""


def align(first: Solid, second: Solid) -> Alignment | None:
    """The best fit; None if their very proportions differ. An exact one is mirrored only if it must be."""
    shares, others = first.spreads / first.radius, second.spreads / second.radius
    if first.is_cloud != second.is_cloud or (np.abs(shares - others) > _PROPORTION * shares + 5e-4).any():
        return None
    if second.coarseness > 1.2 * first.coarseness * second.radius / first.radius:
        back = align(second, first)  # the coarser one's vertices on the finer surface give the truer fit
        return back and Alignment(np.linalg.inv(back.pose), back.is_exact)
    aligner = _Aligner(first, second)
    turns = np.vstack([np.eye(3)[None], _landmark_turns(first, second), _principal_turns(first, second)])
    proper = np.linalg.det(turns) > 0
    plain_gap, plain = aligner.best_of(turns[proper])
    if plain.is_exact:
        return plain
    mirrored_gap, mirrored = aligner.best_of(turns[~proper])
    # A symmetric shape is its own mirror image, so mirroring counts only where it fits clearly better.
    return mirrored if mirrored_gap < plain_gap / 1.5 else plain


def exact_pose(first: Solid, second: Solid, start: Array) -> Array | None:
    """The pose close to ``start`` under which both are meshes of one surface, if there is one."""
    if first.is_cloud or second.is_cloud or abs(first.radius / second.radius - 1) > 0.2:
        return None
    aligner = _Aligner(first, second)
    pose = aligner.refined(start)[0]
    return pose if aligner.witnesses(pose) is None else None


def snapped(first: Solid, second: Solid, pose: Array) -> Array:
    """For two revisions: a pose under which what did not change coincides, and so the rest shows."""
    if first.is_cloud or second.is_cloud:
        return pose
    surface, size, samples = second.surface, second.diameter, first.probes(300)
    # The edges of a sheet and the ends of a rod have next to no area, and still hold it in place.
    points = first.checkpoints[:3000]
    marks = np.vstack([points[np.abs(points[:, 3:6] @ axis) > 0.7][:40] for axis in first.axes.T])
    probes, fine = np.vstack([samples, marks]), min(5e-4 * size, deviation(first, second, pose, 1000) / 6)
    fine = max(fine, _LEAST_ROUNDING * size)
    poses = [pose, settled(surface, probes, pose, np.full(8, 0.02 * size))]
    if np.abs(pose - pose.round())[:3, :3].max() < 0.02:  # a fit tilts to absorb a change, but files do not
        square = pose.round()
        square[:3, 3] = posed(first.centre, pose) - square[:3, :3] @ first.centre
        poses[0] = square
    poses += [
        nudged(surface, probes, poses[1], reach / 4, 4 * reach) for reach in (0.02 * size, 0.004 * size)
    ]
    poses += [nudged(surface, probes, each, fine, 0.02 * size) for each in poses]
    poses = [settled(surface, probes, each, np.geomspace(2 * fine, fine / 4, 4)) for each in [pose, *poses]]
    return poses[misfits(surface, probes, np.array(poses), fine, 1).argmin()]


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
    return max(min(_ROUNDING, _ROUNDING_MM / min(first.diameter, second.diameter)), _LEAST_ROUNDING)


class _Aligner:
    def __init__(self, first: Solid, second: Solid) -> None:
        self._first, self._second = first, second
        self._ratio = second.radius / first.radius
        vertices = first.bulk.vertices
        self._probes = bare(vertices[np.random.default_rng(0).permutation(len(vertices))[:200]])
        if not first.is_cloud:
            self._probes = np.vstack([first.probes(250), self._probes])

    def best_of(self, turns: Array) -> tuple[float, Alignment]:
        """With its largest gap, roughly. Where a shape is nearly symmetric, the points that showed one turn
        to be wrong choose the next."""
        first, second = self._first, self._second
        poses = np.tile(np.eye(4), (len(turns), 1, 1))
        poses[:, :3, :3] = turns * self._ratio
        poses[:, :3, 3] = second.centre - poses[:, :3, :3] @ first.centre
        probes, fits = bare(self._probes[:60, :3]), list[tuple[float, Alignment]]()
        while len(poses) and len(fits) < _MOST_ATTEMPTS:
            start = poses[misfits(second.surface, probes, poses, 0.03 * second.diameter, 1).argmin()]
            poses = poses[np.abs(poses - start)[:, :3, :3].max(axis=(1, 2)) > 0.02 * self._ratio]
            for pose in self.refined(start):
                witnesses = self.witnesses(pose)
                gap = deviation(first, second, pose, 500)
                if witnesses is None:
                    return gap, Alignment(pose, True)
                gap = max(gap, second.surface.largest_gap(posed(witnesses, pose)))
                # A slight change of size is claimed only if the true size is not even near.
                if 1e-9 < abs(scale_of(pose) - 1) <= _PROPORTION:
                    gap += NEAR_DEVIATION * second.diameter
                fits.append((gap, Alignment(pose, False)))
            assert witnesses is not None
            # Another turn cannot help if nothing was missed, or if each misses much.
            if not len(witnesses) or (len(fits) >= 4 and self._misses_much(pose)):
                break
            worst = np.argsort(-second.surface.gaps(posed(witnesses, pose)))[:20]
            probes = np.vstack([bare(witnesses[worst]), probes])
        return min(fits, key=lambda fit: fit[0])

    def _misses_much(self, pose: Array) -> bool:
        return len(_missed(self._first, self._second, pose, rounding(self._first, self._second), 200)) > 10

    def refined(self, start: Array) -> list[Array]:
        """At the true size if that may be right, and then at the size that fits best."""
        surface, reaches = self._second.surface, _REACHES * self._second.diameter
        scaled = settled(surface, self._probes, start, reaches, may_scale=True)
        scale = scale_of(scaled)
        if abs(scale - 1) > _PROPORTION:
            return [scaled]
        rigid = scaled @ _growth(1 / scale, self._first.centre)
        rigid = settled(surface, self._probes, rigid, reaches[2:] if abs(scale - 1) > 1e-4 else reaches[-1:])
        return [rigid, scaled] if abs(scale - 1) > 1e-4 else [rigid]

    def witnesses(self, pose: Array) -> Array | None:
        """None if the posed shapes are one. Otherwise points of the first that show it, if there are any."""
        first, second, scale = self._first, self._second, scale_of(pose)
        tolerance = rounding(first, second)
        is_slightly_scaled = 1e-9 < abs(scale - 1) < _PROPORTION / 2
        if (
            is_slightly_scaled
        ):  # else a rod that is a little longer would pass for one that is a little larger
            tolerance = min(tolerance, max(0.25 * abs(scale - 1) * first.spreads[0] / first.diameter, 2e-6))
        for count in 200, 2000, None:
            missed = _missed(first, second, pose, tolerance, count)
            if len(missed):
                return missed
            if len(_missed(second, first, np.linalg.inv(pose), tolerance, count)):
                return _missed(first, second, pose, tolerance, 20_000)
        if is_slightly_scaled and deviation(first, second, pose) > tolerance * second.diameter:
            return missed
        if not _cavities_agree(first, second):
            return missed
        return None if _cylinders_agree(first, second, pose, tolerance * second.diameter) else missed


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


def _growth(factor: float, centre: Array) -> Array:
    matrix = np.diag([factor, factor, factor, 1])
    matrix[:3, 3] = centre * (1 - factor)
    return matrix


def _principal_turns(first: Solid, second: Solid) -> Array:
    """Matrices that match the principal axes, spun about any axis whose other two nearly tie."""
    local = np.array([np.diag(signs) for signs in product([1.0, -1.0], repeat=3)])
    for axis, (low, high) in {0: first.spreads[1:], 2: first.spreads[:2]}.items():
        if low > 0.9 * high:
            angles = np.radians(np.arange(0, 180, 3 if len(local) == 8 else 15))
            spins, (one, other) = np.tile(np.eye(3), (len(angles), 1, 1)), np.delete([0, 1, 2], axis)
            spins[:, one, one] = spins[:, other, other] = np.cos(angles)
            spins[:, one, other], spins[:, other, one] = -np.sin(angles), np.sin(angles)
            local = (spins[:, None] @ local).reshape(-1, 3, 3)
    return np.asarray(second.axes @ local @ first.axes.T)


def _landmark_turns(first: Solid, second: Solid) -> Array:
    """Matrices that bring the first's outermost two vertices onto two of the second's.

    Principal axes say nothing about a gear's or a cube's turn; for an exact copy these always do.
    """
    ours, theirs = ((solid.shape.vertices - solid.centre) / solid.radius for solid in (first, second))
    tip, radii = ours[np.linalg.norm(ours, axis=1).argmax()], np.linalg.norm(theirs, axis=1)
    side = ours[np.linalg.norm(np.cross(ours, unit(tip)), axis=1).argmax()]
    tolerance = 2 * _ROUNDING * np.linalg.norm(tip)
    tips, sides = (theirs[np.abs(radii - np.linalg.norm(mark)) < tolerance][:1000] for mark in (tip, side))
    misfit = np.abs(np.linalg.norm(tips[:, None] - sides, axis=2) - np.linalg.norm(tip - side))
    rows, columns = (each[:_MOST_TURNS] for each in np.nonzero(misfit < tolerance))
    source, frames = _frames(tip[None], side[None])[0], _frames(tips[rows], sides[columns]).swapaxes(1, 2)
    turns = np.vstack([frames @ source, (frames * [1, 1, -1]) @ source])
    return np.asarray(turns[np.abs(np.linalg.det(turns)) > 0.5])  # two landmarks in a line give none


def _frames(tips: Array, sides: Array) -> Array:
    normals = unit(np.cross(tips, sides))
    return np.stack([unit(tips), np.cross(normals, unit(tips)), normals], axis=1)
