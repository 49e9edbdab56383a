"""ED, after Shih, Lee and Wang 2007, "A New 3D Model Retrieval Approach Based on the Elevation Descriptor".

It is indifferent to swaps and flips of the axes, not to any turn, so a shape is first set on its own
axes, which the original leaves out. Voxels are filled from samples of the surface.
"""

from itertools import permutations, product
from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.baselines.subjects import Subject, surface_of
from shapeseek.geometry.surface import sample
from shapeseek.rank.base import EVERY, Among, Features, Ranker, ViewSets, packed

_VOXELS, _RINGS = 64, 32
# The 48 ways to pair six images with six that keep opposite images opposite.
_PAIRINGS = np.array(
    [
        [2 * axis + (side ^ flip) for axis, flip in zip(axes, flips, strict=True) for side in (0, 1)]
        for axes in permutations(range(3))
        for flips in product((0, 1), repeat=3)
    ]
)


def describe(subject: Subject) -> Array:
    """(6, 32): the ring sums of the height images along +x, -x, +y, -y, +z and -z."""
    points = sample(surface_of(subject), 65_536)[0]
    cell = np.ptp(points, axis=0).max() / _VOXELS
    voxels = ((points - points.min(axis=0)) / cell).astype(int)
    occupied = points[np.unique(voxels @ [2**16, 2**8, 1], return_index=True)[1]]
    centre = occupied.mean(axis=0)
    points = (points - centre) * (_VOXELS / 4) / np.linalg.norm(
        occupied - centre, axis=1
    ).mean() + _VOXELS / 2
    grid = np.zeros((_VOXELS,) * 3, bool)
    grid[*points[((points >= 0) & (points < _VOXELS)).all(axis=1)].astype(int).T] = True
    ring, heights = (
        np.hypot(*np.indices((_VOXELS, _VOXELS)) - (_VOXELS - 1) / 2).astype(int),
        np.arange(1, _VOXELS + 1),
    )
    images = [
        (np.moveaxis(grid, axis, 2) * order).max(axis=2)
        for axis in range(3)
        for order in (heights, heights[::-1])
    ]
    sums = np.array([np.bincount(ring.ravel(), image.ravel())[:_RINGS] for image in images])
    return np.asarray(sums / max(sums.sum(), 1), np.float32)


class ED(Ranker):
    """Scores are the negative L1 distance under the best pairing of the six images."""

    best_score = 0.0
    features = Features("ed", describe)

    def fit(self, sets: ViewSets) -> Self:
        self.rings_ = packed(sets)[0].reshape(len(sets), 6, -1)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        table = np.abs(self.rings_[among][:, None] - query[:, None]).sum(axis=3)
        return np.asarray(-table[:, np.arange(6), _PAIRINGS].sum(axis=2).min(axis=1))
