"""Lay one shape on another, and measure how far apart they stay."""

from functools import cached_property
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from shapeseek.arrays import Array, unit
from shapeseek.formats import Shape
from shapeseek.geometry.closest import ClosestPoints
from shapeseek.geometry.framing import Frame
from shapeseek.geometry.match import NEAR, SAME, Match
from shapeseek.geometry.signature import moments
from shapeseek.geometry.surface import sample

# Principal spreads may differ by this much. It is what keeps two bolts of different length apart.
_PROPORTION = 0.012
_PROBES = 1500
_MOST_TURNS = 4000


class Solid:
    """A shape about its centroid, at a root-mean-square radius of 1."""

    def __init__(self, shape: Shape, unit_mm: float = 1, with_strays: bool = False) -> None:
        frame = Frame.of_all(shape) if with_strays else Frame.of(shape)
        self._shape, self._unit_mm = shape, unit_mm
        self.lacks_strays = frame.shape.notes != shape.notes
        self.is_cloud, (_, centre, second, _, _) = shape.is_cloud, moments(frame.shape)
        radius = np.sqrt(np.trace(second))
        self.size = radius * frame.radius * unit_mm
        self.vertices, self._faces = (frame.shape.vertices - centre) / radius, frame.shape.faces
        values, self.axes = np.linalg.eigh(second / radius**2)
        self.spreads = np.sqrt(np.maximum(values, 0))
        self.radii = np.linalg.norm(self.vertices, axis=1)
        # Vertices mark small features, which samples spread by area would miss; samples cover large faces.
        self.probes = self.vertices[np.random.default_rng(0).permutation(len(self.vertices))[:_PROBES]]
        if not self.is_cloud:
            spread = (sample(frame.shape, _PROBES)[0] - centre) / radius
            self.probes = np.random.default_rng(0).permutation(np.vstack([self.probes, spread]))

    @cached_property
    def whole(self) -> "Solid":
        return Solid(self._shape, self._unit_mm, with_strays=True)

    @cached_property
    def surface(self) -> ClosestPoints:
        return ClosestPoints(
            self.vertices[:, None].repeat(3, axis=1) if self.is_cloud else self.vertices[self._faces]
        )


def match(first: Solid, second: Solid) -> Match | None:
    """The best fit by turning, scaling and perhaps mirroring; None if it is not even near.

    Strays must match too. The rest is first compared without them, as their distance dwarfs its detail.
    """
    bulk = _match(first, second)
    if bulk is None or not (first.lacks_strays or second.lacks_strays):
        return bulk
    whole = _match(first.whole, second.whole)
    return whole and Match(bulk.scale, bulk.mirrored or whole.mirrored, max(bulk.deviation, whole.deviation))


def _match(first: Solid, second: Solid) -> Match | None:
    gap = np.abs(first.spreads - second.spreads)
    if first.is_cloud != second.is_cloud or (gap > _PROPORTION * first.spreads + 5e-4).any():
        return None
    turns = np.vstack([_landmark_turns(first, second), _principal_turns(first, second)])
    proper = np.linalg.det(turns) > 0
    fits = []
    for mirrored, chosen in (False, turns[proper]), (True, turns[~proper]):
        turn = chosen[first.surface.best_turn(second.probes[:400], chosen)]
        fits.append((_deviation(first, second, turn, np.zeros(3)), turn))
        if fits[-1][0] <= SAME:
            return Match(second.size / first.size, mirrored, fits[-1][0])
    plain, reflected = (
        min(deviation, _deviation(first, second, *_refined(first, second, turn)))
        if deviation < 4 * NEAR
        else deviation
        for deviation, turn in fits
    )
    # A symmetric shape is its own mirror image, so mirroring counts only where it fits clearly better.
    mirrored = plain > SAME and reflected < plain / 2
    deviation = reflected if mirrored else plain
    return Match(second.size / first.size, mirrored, deviation) if deviation <= NEAR else None


def _deviation(first: Solid, second: Solid, turn: Array, shift: Array) -> float:
    """The largest gap, measured both ways. A few probes are tried first, as most misfits are plain."""
    for count in 100, None:
        there, back = second.probes[:count] @ turn.T + shift, (first.probes[:count] - shift) @ turn
        gaps = np.vstack([first.surface.to(there) - there, second.surface.to(back) - back])
        deviation = float(np.linalg.norm(gaps, axis=1).max() / (2 * first.radii.max()))
        if deviation > NEAR:
            break
    return deviation


def _refined(first: Solid, second: Solid, turn: Array) -> tuple[Array, Array]:
    """A better turn and shift, by iterated closest points."""
    points, shift = second.probes[:300], np.zeros(3)
    for _ in range(12):
        targets = first.surface.to(points @ turn.T + shift)
        left, _, right = np.linalg.svd((targets - targets.mean(axis=0)).T @ (points - points.mean(axis=0)))
        turn = (left * [1, 1, np.sign(np.linalg.det(left @ right) * np.linalg.det(turn))]) @ right
        shift = targets.mean(axis=0) - turn @ points.mean(axis=0)
    return turn, shift


def _principal_turns(first: Solid, second: Solid) -> Array:
    """Matrices that match the principal axes, spun about any axis whose other two nearly tie."""
    local = np.array([np.diag(signs) for signs in product([1.0, -1.0], repeat=3)])
    for axis, (low, high) in {0: first.spreads[1:], 2: first.spreads[:2]}.items():
        if low > 0.9 * high:
            angles = np.arange(0, 180, 3 if len(local) == 8 else 30)
            spins = Rotation.from_rotvec(np.outer(angles, np.eye(3)[axis]), degrees=True).as_matrix()
            local = (spins[:, None] @ local).reshape(-1, 3, 3)
    return np.asarray(first.axes @ local @ second.axes.T)


def _landmark_turns(first: Solid, second: Solid) -> Array:
    """Matrices that bring two of the second's vertices onto the first's outermost two.

    Principal axes say nothing about a gear's or a cube's turn; for an exact copy these always do.
    """
    tip = first.vertices[first.radii.argmax()]
    side = first.vertices[np.linalg.norm(np.cross(first.vertices, tip), axis=1).argmax()]
    tolerance = 2 * SAME * first.radii.max()
    tips, sides = (
        np.unique(second.vertices[np.abs(second.radii - np.linalg.norm(landmark)) < tolerance], axis=0)[:1000]
        for landmark in (tip, side)
    )
    misfit = np.abs(np.linalg.norm(tips[:, None] - sides, axis=2) - np.linalg.norm(tip - side))
    rows, columns = (each[:_MOST_TURNS] for each in np.nonzero(misfit < tolerance))
    target, frames = _frames(tip[None], side[None])[0], _frames(tips[rows], sides[columns])
    return np.vstack([target.T @ frames, (target.T * [1, 1, -1]) @ frames])


def _frames(tips: Array, sides: Array) -> Array:
    normals = unit(np.cross(tips, sides))
    return np.stack([unit(tips), np.cross(normals, unit(tips)), normals], axis=1)
