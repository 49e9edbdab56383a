"""Which views of a shape the encoder gets, when the shape's "up" is uncertain.

Geometry ranks six poses, and a probe of each view's vector says how upright it looks. A recipe's ``pose``
names one of two ways to use them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.encode.probes import PROBE_CAMERA, TRUST, probe
from shapeseek.encode.recipes import Recipe
from shapeseek.render.cameras import PRESET_ARRAYS, at_angles, camera_array
from shapeseek.render.pose import HABIT, Poses, follows_habit

# Where little else decides, things lie flat, so that those of one kind lie alike.
_LIKING_FOR_LOW = 0.7
_WORTH_A_LOOK, _TOO_CLOSE_TO_CALL = 3.5, 2.0
_VIEWS_A_ROUND = 3
# A shape that is askew to its file's axes, as a scan is, gives no hint of its pose.
_MORE_IF_ASKEW = 2


class Sight(NamedTuple):
    vectors: Array
    images: Array


See = Callable[[Array], Sight]
"""Draws and encodes the shape from (views, 3, 3) cameras."""


def chosen_views(poses: Poses, recipe: Recipe, see: See) -> tuple[Array, Sight]:
    """The rotation that most likely stands the shape upright, and the views to keep."""
    cameras = camera_array(recipe.cameras)
    if recipe.pose == "upright-1":
        return _of_the_leaders(poses, recipe, see)
    if recipe.mixes_poses:
        return _shared_out(poses, recipe, cameras, see)
    is_known = len(poses.odds) == 1
    upright = poses.rotations[0] if is_known else _shared_out(poses, recipe, camera_array("quad"), see)[0]
    return upright, see(cameras @ upright)


def _shared_out(poses: Poses, recipe: Recipe, cameras: Array, see: See) -> tuple[Array, Sight]:
    """Poses get views by the roots of their odds, as parties get seats by D'Hondt's rule, and each round of
    views revises the odds. No view is thrown away: those of a wrong pose still show what the thing is, and
    teach the ranking what a change of pose looks like."""
    weights, usual = probe(recipe.encoder, "upright-2"), probe(recipe.encoder, "usual-2")
    assert weights is not None and usual is not None
    counts, totals = np.zeros(len(poses.odds), int), np.zeros(len(poses.odds))
    too_much = HABIT - TRUST[recipe.encoder].habit
    prior = poses.odds - too_much * poses.habits + _LIKING_FOR_LOW * poses.lowness
    evidence, sights = np.zeros(len(counts)), []
    wanted = recipe.views + (0 if poses.habits.any() else _MORE_IF_ASKEW)
    while seats := _seats(prior + evidence, counts, len(cameras), min(wanted - counts.sum(), _VIEWS_A_ROUND)):
        places = [place for place, _ in seats]
        np.add.at(counts, places, 1)
        sights.append(see(np.array([cameras[camera] @ poses.lengthwise[place] for place, camera in seats])))
        np.add.at(totals, places, sights[-1].vectors @ weights)
        # Some things look more upright than others from every side, so a pose is judged beside its rivals.
        seen = counts > 0
        means = totals[seen] / counts[seen]
        evidence[seen] = means - np.append(means, usual).mean()
    return poses.rotations[np.argmax(poses.odds + evidence)], _joined(*sights)


def _seats(odds: Array, counts: Array, cameras: int, most: int) -> list[tuple[int, int]]:
    """The next (pose, camera) pairs. None goes to a weaker claim than the leader had to its last camera."""
    claims = odds[:, None] / 2 - np.log1p(np.arange(cameras))
    is_open = (claims >= claims[:, -1].max()) & (np.arange(cameras) >= counts[:, None])
    best = np.argsort(-claims[is_open], kind="stable")[:most]
    return [(place, camera) for place, camera in np.argwhere(is_open)[best].tolist()]


def _of_the_leaders(poses: Poses, recipe: Recipe, see: See) -> tuple[Array, Sight]:
    """One look at each likely pose, and then the winner's views. Two close leaders split them."""
    rotations, odds, cameras = poses.rotations, poses.odds, camera_array(recipe.cameras)
    most = recipe.poses if follows_habit(rotations) else len(rotations)
    contenders = min(np.sum(odds > odds[0] - _WORTH_A_LOOK), most)
    upright = probe(recipe.encoder, "upright")
    if upright is None or contenders == 1:
        return rotations[0], see(cameras @ rotations[0])
    first = see(at_angles([PROBE_CAMERA]) @ rotations[:contenders])
    odds = odds[:contenders] + first.vectors @ upright
    order = np.argsort(-odds, kind="stable")
    if recipe.cameras not in PRESET_ARRAYS:  # those begin with the probe's camera
        return rotations[order[0]], see(cameras @ rotations[order[0]])
    leaders = order[: 2 if odds[order[0]] - odds[order[1]] < _TOO_CLOSE_TO_CALL else 1]
    rest = see(np.vstack([cameras[1 : len(cameras) // len(leaders)] @ pose for pose in rotations[leaders]]))
    return rotations[order[0]], _joined(Sight(first.vectors[leaders], first.images[leaders]), rest)


def _joined(*sights: Sight) -> Sight:
    return Sight(*map(np.vstack, zip(*sights, strict=True)))
