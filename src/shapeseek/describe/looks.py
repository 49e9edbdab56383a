"""A shape as it is drawn: its thumbnail, and the vectors of its views."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.viewpoints import Sight, chosen_views
from shapeseek.encode.encoders import Encode
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.formats.picture import jpeg
from shapeseek.geometry.axes import Cues, own_axes
from shapeseek.geometry.form import form
from shapeseek.geometry.framing import Frame, without_ground
from shapeseek.geometry.signature import signature
from shapeseek.render import camera_array
from shapeseek.render.cloud import as_surface
from shapeseek.render.pose import Poses, likely_poses
from shapeseek.render.views import Stage
from shapeseek.store.records import Description, Looks

_FIRST_CAMERAS, _FIRST_SIZE, _ENOUGH_TO_SEE = "quad", 224, 0.01


class Posed(NamedTuple):
    """All that is needed to encode a shape."""

    surface: Shape
    poses: Poses
    form: Array

    @classmethod
    def of(cls, frame: Frame, up: str) -> Self:
        surface = visible_surface(frame)
        cues = Cues(surface)
        axes = own_axes(cues)
        return cls(surface, likely_poses(cues, axes) if up == "auto" else Poses.named(up), form(cues, axes))


def framed(shape: Shape, recipe: Recipe) -> Frame:
    return Frame.of(shape if recipe.colour else replace(shape, paint=None))


def first_sight(frame: Frame, posed: Posed, unit_mm: float | None) -> Description:
    """What a listing shows of a shape, in the pose that geometry alone finds likeliest."""
    pose = posed.poses.rotations[0]
    if (thumbnail := _thumbnail(posed.surface, pose)) is None:
        raise ReadError("nothing is visible: the surface is too thin or too scattered to draw")
    facts = {
        "size_mm": [float(f"{side:.7g}") for side in frame.extents * (unit_mm or 1)],
        "unit": "declared" if unit_mm else "assumed",
        "pose": _as_fact(pose),
        "notes": posed.surface.notes,
    }
    return Description(np.empty(0), signature(frame.shape), thumbnail, facts)


def draw(shape: Shape, up: str, cameras: str, size: int) -> Array:
    """A shape's pictures in its likeliest pose, exactly as an index with no upright probe draws them."""
    posed = Posed.of(Frame.of(shape), up)
    return Stage(posed.surface).images(camera_array(cameras) @ posed.poses.rotations[0], size)


def standing(shape: Shape, pose: tuple[float, ...]) -> Shape:
    """What an index draws of a shape, turned to the pose that it chose."""
    surface = visible_surface(Frame.of(shape))
    return replace(surface, vertices=(surface.vertices @ np.reshape(pose, (3, 3)).T).astype(np.float32))


def visible_surface(frame: Frame) -> Shape:
    return as_surface(without_ground(frame.shape))


def looks_of(posed: Posed, recipe: Recipe, encode: Encode) -> Looks:
    stage = Stage(posed.surface, fill=recipe.fill)

    def see(cameras: Array) -> Sight:
        images = stage.images(cameras, recipe.size)
        return Sight(encode(images), images)

    pose, (vectors, images) = chosen_views(posed.poses, recipe, see)
    shows_it = _coverage(images) > 0
    if len(vectors) == len(images) and shows_it.any():
        vectors = vectors[shows_it]
    return Looks(vectors, _thumbnail(posed.surface, pose), {"pose": _as_fact(pose)})


def _coverage(images: Array) -> Array:
    return np.asarray((images[..., 0] < 255).mean(axis=(1, 2)))


def _thumbnail(surface: Shape, pose: Array) -> bytes | None:
    """The customary three-quarter view, unless it shows little. None if no view shows anything."""
    stage, cameras = Stage(surface), camera_array(_FIRST_CAMERAS) @ pose
    images = stage.images(cameras[:1], _FIRST_SIZE)
    if _coverage(images)[0] < _ENOUGH_TO_SEE:
        images = np.vstack([images, stage.images(cameras[1:], _FIRST_SIZE)])
    coverage = _coverage(images)
    return jpeg(images[np.argmax(coverage >= coverage.max() / 2)]) if coverage.any() else None


def _as_fact(pose: Array) -> list[float]:
    return list(pose.round(6).ravel().tolist())
