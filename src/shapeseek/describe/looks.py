"""Choose how a shape stands, then draw and encode its views.

Geometry ranks six poses, and the encoder looks at the likeliest few. If two remain close, the
presets split their views between both: a wrong guess then costs little, and so does a right one.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.encode.encoders import Encode
from shapeseek.encode.probes import PROBE_CAMERA, probe
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.formats.picture import jpeg
from shapeseek.geometry.framing import Frame, without_ground
from shapeseek.geometry.signature import signature
from shapeseek.render import camera_array
from shapeseek.render.cameras import at_angles
from shapeseek.render.cloud import as_surface
from shapeseek.render.pose import follows_habit, likely_poses, named_pose
from shapeseek.render.views import Stage
from shapeseek.store.records import Description, Looks

# Both in log odds behind the leader.
_WORTH_A_LOOK = 3.5
_TOO_CLOSE_TO_CALL = 2.0
_FIRST_CAMERAS, _FIRST_SIZE, _ENOUGH_TO_SEE = "quad", 224, 0.01
_SPLIT_ARRAYS = {"quad", "tiers"}


class Posed(NamedTuple):
    """All that is needed to encode a shape."""

    surface: Shape
    poses: Array
    odds: Array

    @classmethod
    def of(cls, frame: Frame, up: str) -> Self:
        surface = visible_surface(frame)
        return cls(surface, *candidate_poses(surface, up))


def framed(shape: Shape, recipe: Recipe) -> Frame:
    return Frame.of(shape if recipe.colour else replace(shape, paint=None))


def first_sight(frame: Frame, posed: Posed, unit_mm: float | None) -> Description:
    """What a listing shows of a shape, in the pose that geometry alone finds likeliest."""
    stage, cameras = Stage(posed.surface), camera_array(_FIRST_CAMERAS) @ posed.poses[0]
    images = stage.images(cameras[:1], _FIRST_SIZE)
    if _coverage(images)[0] < _ENOUGH_TO_SEE:
        images = np.vstack([images, stage.images(cameras[1:], _FIRST_SIZE)])
    if not _coverage(images).any():
        raise ReadError("nothing is visible: the surface is too thin or too scattered to draw")
    facts = {
        "size_mm": [float(f"{side:.7g}") for side in frame.extents * (unit_mm or 1)],
        "unit": "declared" if unit_mm else "assumed",
        "pose": _as_fact(posed.poses[0]),
        "notes": posed.surface.notes,
    }
    return Description(np.empty(0), signature(frame.shape), _cover(images), facts)


def draw(shape: Shape, up: str, cameras: str, size: int) -> Array:
    """A shape's pictures in its likeliest pose, exactly as an index with no upright probe draws them."""
    surface = visible_surface(Frame.of(shape))
    return Stage(surface).images(camera_array(cameras) @ candidate_poses(surface, up)[0][0], size)


def standing(shape: Shape, pose: tuple[float, ...]) -> Shape:
    """What an index draws of a shape, turned to the pose that it chose."""
    surface = visible_surface(Frame.of(shape))
    return replace(surface, vertices=(surface.vertices @ np.reshape(pose, (3, 3)).T).astype(np.float32))


def visible_surface(frame: Frame) -> Shape:
    return as_surface(without_ground(frame.shape))


def candidate_poses(surface: Shape, up: str) -> tuple[Array, Array]:
    return likely_poses(surface) if up == "auto" else (named_pose(up)[None], np.zeros(1))


def looks_of(posed: Posed, recipe: Recipe, encode: Encode) -> Looks:
    stage, cameras = Stage(posed.surface), camera_array(recipe.cameras)
    poses, odds = posed.poses, posed.odds
    contenders = min(
        np.sum(odds > odds[0] - _WORTH_A_LOOK), recipe.poses if follows_habit(poses) else len(poses)
    )
    upright = probe(recipe.encoder, "upright")
    seen_vectors: list[Array] = []
    seen_images: list[Array] = []
    wanted = cameras @ poses[0]
    if upright is not None and contenders > 1:
        images = stage.images(at_angles([PROBE_CAMERA]) @ poses[:contenders], recipe.size)
        vectors = encode(images)
        odds = odds[:contenders] + vectors @ upright
        order = np.argsort(-odds, kind="stable")
        poses, wanted = poses[order], cameras @ poses[order[0]]
        if recipe.cameras in _SPLIT_ARRAYS:  # these begin with the probe's camera
            shared = 2 if odds[order[0]] - odds[order[1]] < _TOO_CLOSE_TO_CALL else 1
            seen_vectors, seen_images = [vectors[order[:shared]]], [images[order[:shared]]]
            wanted = np.vstack([cameras[1 : len(cameras) // shared] @ pose for pose in poses[:shared]])
    images = stage.images(wanted, recipe.size)
    vectors = np.vstack([*seen_vectors, encode(images)])
    images = np.vstack([*seen_images, images])
    shows_it = _coverage(images) > 0
    if len(vectors) == len(images) and shows_it.any():
        vectors = vectors[shows_it]
    return Looks(vectors, _cover(images), {"pose": _as_fact(poses[0])})


def _coverage(images: Array) -> Array:
    return np.asarray((images[..., 0] < 255).mean(axis=(1, 2)))


def _cover(images: Array) -> bytes:
    """The first view is the customary three-quarter one; it yields only if it shows little."""
    coverage = _coverage(images)
    return jpeg(images[np.argmax(coverage >= coverage.max() / 2)])


def _as_fact(pose: Array) -> list[float]:
    return list(pose.round(6).ravel().tolist())
