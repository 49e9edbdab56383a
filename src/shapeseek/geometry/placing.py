"""Find where a piece lies on a model, at true scale."""

from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.geometry.fitting import misfits, nudged, posed_probes, settled
from shapeseek.geometry.solid import Solid
from shapeseek.geometry.voting import Ballot

_TRIED, _KEPT, _FINISHED = 40, 8, 2


class Placement(NamedTuple):
    pose: Array
    fit: float
    """From 0 to 1: how much of the piece lies on the model, and how closely."""


class Piece:
    """A shape that is to be placed on many others. Threads may share it."""

    def __init__(self, solid: Solid) -> None:
        self.solid, self._ballot = solid, Ballot(solid)
        self._probes = solid.probes(600)

    def place_on(self, model: Solid, effort: float = 1, hints: Array | None = None) -> Placement:
        """Votes propose poses, and ever fewer of them are fitted ever more closely.

        ``hints`` are poses to try as well.
        """
        step, skin = self._ballot.step, model.skin
        share = min(self.solid.area / model.area, 1)
        poses = self._ballot.poses(model.probes(int(min(400 / share, 12_000))), model.area, effort)[0]
        poses = self._distinct(poses, step, int(effort * _TRIED))
        poses = poses if hints is None else np.vstack([hints, poses])
        fine = self.tolerance(model)
        poses = self._best(model, poses, 40, step, int(effort * _KEPT))
        reaches = np.maximum(step * np.array([0.7, 0.4, 0.25, 0.12]), fine)
        poses = np.array([settled(skin, self._probes[:50], pose, reaches) for pose in poses])
        poses = self._best(
            model,
            self._distinct(poses, step / 4, len(poses)),
            120,
            max(step / 4, fine),
            _FINISHED + int(effort > 1),
        )
        poses = np.array([self._finished(model, pose) for pose in poses])
        gaps = misfits(skin, self._probes, poses, 2 * fine, 1)
        return Placement(poses[gaps.argmin()], 1 - float(gaps.min()))

    def closeness(self, model: Solid, pose: Array) -> float:
        """As a placement's fit, but fine enough to tell a model from its siblings. Material that the model
        lacks counts against it. Of equal fits, that on the smaller model is the better."""
        probes, tolerance = posed_probes(self.solid.probes(3000), pose), self.tolerance(model)
        gaps = model.skin.gaps(probes[:, :3], 4 * tolerance) / tolerance
        is_outside = gaps > 2
        if model.volume is not None:
            is_outside[is_outside] = ~model.surface.encloses(probes[is_outside, :3])
        on = np.mean(1 / (1 + gaps**2) * (gaps < 4))
        return float(on - is_outside.mean() - 0.004 * np.log(max(model.area / self.solid.area, 1)))

    def _finished(self, model: Solid, pose: Array) -> Array:
        fine = self.tolerance(model)
        reaches = np.geomspace(max(self._ballot.step / 5, fine), fine / 2, 5)
        pose = settled(model.skin, self._probes[:150], pose, reaches)
        if misfits(model.skin, self._probes[:50], pose[None], fine, 1)[0] > 0.6:
            return pose  # no nudge would save it
        return nudged(model.skin, self._probes[:200], pose, fine, 2 * self._ballot.step)

    def tolerance(self, model: Solid) -> float:
        return 2e-3 * self.solid.extent + float(np.hypot(self.solid.noise, model.noise))

    def _best(self, model: Solid, poses: Array, probes: int, reach: float, count: int) -> Array:
        gaps = misfits(model.skin, self._probes[:probes], poses, reach, count)
        return poses[np.argsort(gaps, kind="stable")[:count]]

    def _distinct(self, poses: Array, apart: float, count: int) -> Array:
        """The first few, less those that put the piece where an earlier one does."""
        poses = poses[: 4 * count]
        marks = np.einsum("pij,mj->pmi", poses[:, :3, :3], self._probes[:4, :3]) + poses[:, None, :3, 3]
        marks = (marks - marks[0, 0]).reshape(len(poses), -1) / apart
        squares = np.einsum("pm,pm->p", marks, marks)
        is_close = squares[:, None] + squares - 2 * marks @ marks.T < 4
        return np.asarray(poses[~np.tril(is_close, -1).any(axis=1)][:count])
