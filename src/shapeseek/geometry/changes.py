"""Where two aligned shapes differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.formats import Shape
from shapeseek.geometry.comparison import Comparison
from shapeseek.geometry.fitting import posed, scale_of
from shapeseek.geometry.relation import change_tolerance
from shapeseek.geometry.solid import Solid, bare
from shapeseek.geometry.splitting import Splitter, longest_sides

ON, OUTSIDE, INSIDE = range(3)
"""Where a point of one surface lies on the other shape."""
# Shares of the diameter: every face is cut to the first, and one with a change's rim to the second.
_COARSE, _FINE = 1 / 10, 1 / 600
_MOST_CUTS, _MOST_CHECKPOINTS = 70_000, 200_000
_SAMPLES = np.array([[4, 4, 4], [10, 1, 1], [1, 10, 1], [1, 1, 10]]) / 12


class Pieces(NamedTuple):
    """A surface in triangles that are each of one kind."""

    corners: Array
    """(triangles, 3, 3)."""
    kinds: Array


@dataclass
class Side:
    """One shape as it lies on another. ``tolerance`` is in the other's millimetres."""

    solid: Solid
    other: Solid
    to_other: Array
    tolerance: float

    @classmethod
    def both(cls, first: Solid, second: Solid, found: Comparison) -> tuple[Self, Self]:
        pose = np.array(found.transform)
        tolerance = change_tolerance(first, second, found.scale, found.deviation_mm)
        return cls(first, second, pose, tolerance), cls(
            second, first, np.linalg.inv(pose), tolerance / found.scale
        )

    def kinds(self, points: Array, errors: Array | float) -> Array:
        probes = bare(posed(points, self.to_other))
        probes[:, 6] = scale_of(self.to_other) * errors
        kinds = np.asarray(~self.other.skin.passes_by(probes, np.full(len(probes), self.tolerance)), int)
        if self.other.volume is not None:
            kinds[kinds > ON] += self.other.surface.encloses(probes[kinds > ON, :3])
        return kinds

    def errors(self, faces: Array) -> Array:
        """The chord errors of some faces of its bulk, where they are known."""
        is_known = self.solid.bulk is self.solid.shape and not self.solid.is_cloud
        return self.solid.leeways[faces] if is_known else np.zeros(len(faces))

    def changed(self, count: int = _MOST_CHECKPOINTS) -> Array:
        """Those of its first checkpoints that the other shape lacks."""
        probes = self.solid.checkpoints[:count]
        return np.asarray(probes[self.kinds(probes[:, :3], probes[:, 6]) > ON, :3])

    @cached_property
    def all_changed(self) -> Array:
        return self.changed()

    def pieces(self, surface: Shape, counterpart: Side) -> Pieces:
        """Its bulk as a ``surface``, with faces halved along the rims of changes.

        Samples would miss a small new hole in a large face. So faces are also halved near whatever the
        ``counterpart`` has that this shape lacks.
        """
        from scipy.spatial import KDTree

        hints = KDTree(posed(counterpart.all_changed, counterpart.to_other))
        corners, errors = surface.vertices[surface.faces], self.errors(np.arange(len(surface.faces)))
        coarse, fine, cuts_left = _COARSE * self.solid.diameter, _FINE * self.solid.diameter, _MOST_CUTS
        done, splitter = [], Splitter()
        while len(corners):
            sides, centres = longest_sides(corners), corners.mean(axis=1)
            kinds, large = self.kinds(centres, errors), np.flatnonzero(sides > fine)
            is_mixed = sides[large] > coarse
            for weights in _SAMPLES[1:]:
                is_mixed |= self.kinds(weights @ corners[large], errors[large]) != kinds[large]
            calm = np.flatnonzero(~is_mixed & (kinds[large] == ON))
            reach = 0.6 * sides[large[calm]]
            gaps = hints.query(centres[large[calm]], distance_upper_bound=reach.max(initial=0))[0]
            is_mixed[calm] = gaps < reach + self.tolerance / scale_of(self.to_other) * (reach > 4 * fine)
            # The largest go first, and some cuts are saved for their halves.
            wanted = large[is_mixed]
            cut = wanted[np.argsort(-sides[wanted], kind="stable")[: cuts_left // 3]]
            is_done = np.ones(len(corners), bool)
            is_done[cut] = False
            done.append(Pieces(corners[is_done], kinds[is_done]))
            corners, errors = splitter.halved(corners[cut]), np.tile(errors[cut], 2)
            cuts_left -= len(cut)
        corners, sources = splitter.mended(np.concatenate([each.corners for each in done]))
        return Pieces(corners, np.concatenate([each.kinds for each in done])[sources])


def largest_changes(points: Array, gaps: Array, apart: float, most: int) -> list[int]:
    """The points with the largest gaps, no two of them close together."""
    chosen, left = list[int](), np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    while len(left) and len(chosen) < most:
        chosen.append(int(left[0]))
        left = left[np.linalg.norm(points[left] - points[left[0]], axis=1) > apart]
    return chosen
