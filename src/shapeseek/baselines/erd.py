"""ERD, after Vranic 2003, "An Improvement of Rotation Invariant 3D-Shape Descriptor Based on Functions on
Concentric Spheres": the layered ray descriptor.

Chosen here: 64 x 64 rays, eight shells out to 2.5 mean radii, and the magnitudes of the spherical
harmonics below degree 16. Magnitudes ignore the axes' signs, so those are not normalised.
"""

from functools import cache
from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.baselines.subjects import Subject, surface_of
from shapeseek.compiled import kernel
from shapeseek.geometry.signature import moments
from shapeseek.geometry.surface import sample
from shapeseek.rank.base import EVERY, Among, Features, Ranker, ViewSets, packed

_GRID, _SHELLS, _REACH, _DEGREES = 64, 8, 2.5, 16
_POLAR, _AZIMUTH = (np.indices((_GRID, _GRID)) + 0.5) * np.pi / _GRID * [[[1]], [[2]]]


def describe(subject: Subject) -> Array:
    shape = surface_of(subject)
    _, centre, second, _, _ = moments(shape)
    radius = np.linalg.norm(sample(shape, 8192)[0] - centre, axis=1).mean()
    vertices = (shape.vertices - centre) @ np.linalg.eigh(second)[1] / radius
    rays = np.stack(
        [np.sin(_POLAR) * np.cos(_AZIMUTH), np.sin(_POLAR) * np.sin(_AZIMUTH), np.cos(_POLAR)], axis=2
    )
    corners = vertices[shape.faces]
    # A ray hits a triangle if it lies on the inner side of the three planes through the origin and an edge.
    planes = np.cross(corners, np.roll(corners, -1, axis=1))
    layers = _cast(rays, corners, planes, np.einsum("ti,ti->t", planes[:, 0], corners[:, 2]))
    return np.asarray(np.abs(layers.reshape(_SHELLS, -1) @ _harmonics()).reshape(1, -1), np.float32)


@cache
def _harmonics() -> Array:
    from scipy.special import sph_harm_y

    degree, order = np.tril_indices(_DEGREES)
    values = sph_harm_y(degree, order, _POLAR.reshape(-1, 1), _AZIMUTH.reshape(-1, 1))
    return np.asarray(values.conj() * np.sin(_POLAR.reshape(-1, 1)) * 2 * (np.pi / _GRID) ** 2)


@kernel
def _cast(rays: Array, corners: Array, planes: Array, volumes: Array) -> Array:
    """(shells, grid, grid): the distance of each ray's farthest hit in each shell, or 0."""
    layers = np.zeros((_SHELLS, _GRID, _GRID))
    for t in range(len(corners)):
        a, b, c = corners[t, 0], corners[t, 1], corners[t, 2]
        length = np.sqrt((a * a).sum())
        spread = np.sqrt(max(((b - a) ** 2).sum(), ((c - a) ** 2).sum())) / length
        if volumes[t] == 0:
            continue
        polar, cone = np.arccos(a[2] / length), np.arcsin(spread) if spread < 1 else np.pi
        for row in range(
            max(int((polar - cone) * _GRID / np.pi), 0), min(int((polar + cone) * _GRID / np.pi) + 1, _GRID)
        ):
            for column in range(_GRID):
                total = 0.0
                for edge in range(3):
                    plane, ray = planes[t, edge], rays[row, column]
                    side = (plane[0] * ray[0] + plane[1] * ray[1] + plane[2] * ray[2]) / volumes[t]
                    if side < 0:
                        break
                    total += side
                else:
                    shell = min(int(_SHELLS / (total * _REACH)), _SHELLS - 1)
                    layers[shell, row, column] = max(layers[shell, row, column], 1 / total)
    return layers


class ERD(Ranker):
    """Scores are negative L1 distances."""

    best_score = 0.0
    features = Features("erd", describe)

    def fit(self, sets: ViewSets) -> Self:
        self.features_ = packed(sets)[0]
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        return np.asarray(-np.abs(self.features_[among] - query[0]).sum(axis=1))
