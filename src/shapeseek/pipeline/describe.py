"""From a file to its descriptions. This runs in worker processes; only ``encode`` leaves them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapeseek.arrays import Array
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.formats.picture import jpeg, read_picture, square
from shapeseek.pipeline.location import Location, load_model, load_shape
from shapeseek.store.records import Description

if TYPE_CHECKING:
    from shapeseek.pipeline.viewing import Encode

MAX_PHOTOS_A_SET = 2000


def describe(location: Location, recipe: Recipe, with_parts: bool, encode: "Encode") -> list[Description]:
    """The description of the whole file, then one for each of its distinct parts."""
    if location.pictures:
        return [_describe_photo_set(location.pictures, recipe, encode)]
    model = load_model(location, recipe.colour)
    descriptions = [describe_shape(model.shape, recipe, encode, location.up, model.unit_mm)]
    for piece in model.parts if with_parts else ():
        try:
            part = describe_shape(piece.shape, recipe, encode, location.up, model.unit_mm)
        except ReadError:  # it keeps its number, and the whole's vectors, so that later parts keep theirs
            part = replace(
                descriptions[0], signature=None, facts={"notes": ["this part cannot be drawn alone"]}
            )
        descriptions.append(
            replace(part, facts=part.facts | {"part_name": piece.name, "count": len(piece.places)})
        )
    return descriptions


def describe_shape(
    shape: Shape, recipe: Recipe, encode: "Encode", up: str = "auto", unit_mm: float | None = None
) -> Description:
    from shapeseek.pipeline.viewing import view, visible_surface
    from shapeseek.render.framing import Frame
    from shapeseek.render.signature import signature

    frame = Frame.of(shape if recipe.colour else replace(shape, paint=None))
    surface = visible_surface(frame)
    vectors, cover, pose = view(surface, recipe, up, encode)
    facts = {
        "size_mm": [float(f"{side:.7g}") for side in frame.extents * (unit_mm or 1)],
        "unit": "declared" if unit_mm else "assumed",
        "pose": pose.round(6).ravel().tolist(),
        "notes": surface.notes,
    }
    return Description(vectors, signature(frame.shape), jpeg(cover), facts)


def rehearse(recipe: Recipe, encode: "Encode") -> None:
    """Describe a tetrahedron, so that a worker has loaded its compiled loops before anyone waits."""
    describe_shape(
        Shape(np.eye(4, 3), np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)), recipe, encode
    )


def draw(location: Location, cameras: str, size: int) -> Array:
    """A model's pictures in its likeliest pose, exactly as an index with no upright probe draws them."""
    from shapeseek.pipeline.viewing import candidate_poses, visible_surface
    from shapeseek.render import camera_array
    from shapeseek.render.framing import Frame
    from shapeseek.render.views import Stage

    surface = visible_surface(Frame.of(load_shape(location)))
    return Stage(surface).images(camera_array(cameras) @ candidate_poses(surface, location.up)[0][0], size)


def describe_pictures(pictures: list[Array], recipe: Recipe, encode: "Encode") -> Description:
    images = np.array([square(picture, recipe.size) for picture in pictures])
    return Description(encode(images), thumbnail=jpeg(images[len(images) // 2]))


def _describe_photo_set(files: tuple[str, ...], recipe: Recipe, encode: "Encode") -> Description:
    if len(files) > MAX_PHOTOS_A_SET:
        raise ReadError(
            f"{len(files):,} pictures in one folder, which is one object; the limit is {MAX_PHOTOS_A_SET:,}"
        )
    pictures, notes = [], []
    for file in map(Path, files):
        try:
            pictures.append(square(read_picture(file, 2 * recipe.size), recipe.size))
        except ReadError as error:
            notes.append(f"{file.name}: {error}")
    if not pictures:
        raise ReadError(notes[0])
    return replace(describe_pictures(pictures, recipe, encode), facts={"notes": notes})
