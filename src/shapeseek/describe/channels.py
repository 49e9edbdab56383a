"""The jobs that worker processes do on a file.

The parent imports this module only to name them. So whatever needs Numba or Pillow is imported inside.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.loading import load_model, load_shape
from shapeseek.encode.encoders import Encode
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.sources.location import Location
from shapeseek.store.records import Description


def describe(location: Location, recipe: Recipe, with_parts: bool, encode: Encode) -> list[Description]:
    """The description of the whole file, then one for each of its distinct parts."""
    if location.pictures:
        from shapeseek.describe.photos import describe_photo_set

        return [describe_photo_set(location, recipe, encode)]
    from shapeseek.describe.looks import describe_shape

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


def rehearse(recipe: Recipe, encode: Encode) -> None:
    """Describe a tetrahedron, so that a worker has loaded its compiled loops before anyone waits."""
    from shapeseek.describe.looks import describe_shape

    faces = np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)
    describe_shape(Shape(np.eye(4, 3), faces), recipe, encode)


def draw(location: Location, cameras: str, size: int) -> Array:
    """A model's pictures, for training."""
    from shapeseek.describe import looks

    return looks.draw(load_shape(location), location.up, cameras, size)


def describe_upright(
    subject: Location | Shape | list[Array],
    pose: tuple[float, ...],
    describe: Callable[[Any], Array],
    colour: bool,
) -> Array:
    """A baseline's own features of a shape in its pose, or of pictures."""
    from shapeseek.describe.looks import standing
    from shapeseek.formats.picture import read_picture

    if isinstance(subject, Location):
        subject = [read_picture(file, 448) for file in subject.pictures] or load_shape(subject, colour)
    return describe(standing(subject, pose) if isinstance(subject, Shape) else subject)


def turntable(location: Location, pose: tuple[float, ...], elevation: float) -> bytes:
    from shapeseek.describe.turntable import of_photos, of_shape

    if location.pictures:
        return of_photos(location.pictures)
    return of_shape(load_shape(location, colour=True), pose, elevation)
