"""Lay one whole shape on another, by turning, scaling and perhaps mirroring it, and see if they agree."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry.comparison import NEAR_DEVIATION
from shapeseek.geometry.fitting import misfits, nudged, posed, scale_of, settled
from shapeseek.geometry.sameness import LEAST_ROUNDING, deviation, misses_much, witnesses
from shapeseek.geometry.solid import Solid, bare
from shapeseek.geometry.turns import likely_turns

# Principal spreads may differ by this much, as a coarse mesh is thinner than a fine one.
_PROPORTION = 0.04
_MOST_ATTEMPTS = 10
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
    turns = likely_turns(first, second)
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
    return pose if witnesses(first, second, pose) is None else None


def snapped(first: Solid, second: Solid, pose: Array) -> Array:
    """For two revisions: a pose under which what did not change coincides, and so the rest shows."""
    if first.is_cloud or second.is_cloud:
        return pose
    surface, size, samples = second.surface, second.diameter, first.probes(300)
    # The edges of a sheet and the ends of a rod have next to no area, and still hold it in place.
    points = first.checkpoints[:3000]
    marks = np.vstack([points[np.abs(points[:, 3:6] @ axis) > 0.7][:40] for axis in first.axes.T])
    probes, fine = np.vstack([samples, marks]), min(5e-4 * size, deviation(first, second, pose, 1000) / 6)
    fine = max(fine, LEAST_ROUNDING * size)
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
                missed = witnesses(first, second, pose)
                gap = deviation(first, second, pose, 500)
                if missed is None:
                    return gap, Alignment(pose, True)
                gap = max(gap, second.surface.largest_gap(posed(missed, pose)))
                # A slight change of size is claimed only if the true size is not even near.
                if 1e-9 < abs(scale_of(pose) - 1) <= _PROPORTION:
                    gap += NEAR_DEVIATION * second.diameter
                fits.append((gap, Alignment(pose, False)))
            assert missed is not None
            # Another turn cannot help if nothing was missed, or if each misses much.
            if not len(missed) or (len(fits) >= 4 and misses_much(first, second, pose)):
                break
            worst = np.argsort(-second.surface.gaps(posed(missed, pose)))[:20]
            probes = np.vstack([bare(missed[worst]), probes])
        return min(fits, key=lambda fit: fit[0])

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


def _growth(factor: float, centre: Array) -> Array:
    matrix = np.diag([factor, factor, factor, 1])
    matrix[:3, 3] = centre * (1 - factor)
    return matrix
