"""The jobs that worker processes do on a file.

The parent imports this module only to name them. So whatever needs Numba or Pillow is imported inside.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.loading import in_millimetres, load_model, load_shape
from shapeseek.encode.encoders import Encode
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.sources.location import Location
from shapeseek.store.records import Description


class Wanted(NamedTuple):
    """How much of a file to describe. Geometry is always measured, as it costs little."""

    parts: bool = True
    has_looks: frozenset[int] = frozenset()
    """The numbers of the parts whose looks are not needed; 0 is the whole."""


def describe(location: Location, recipe: Recipe, wanted: Wanted, encode: Encode) -> list[Description]:
    """The description of the whole file, then one for each of its distinct parts."""
    if location.pictures:
        from shapeseek.describe.photos import describe_photo_set

        return [describe_photo_set(location, recipe, encode)]
    model = load_model(location, recipe.colour, wanted.parts)

    def described(shape: Shape, number: int) -> Description:
        looks = None if number in wanted.has_looks else encode
        return describe_both(shape, recipe, looks, location.up, model.unit_mm)

    descriptions = [described(model.shape, 0)]
    for number, piece in enumerate(model.parts, start=1):
        try:
            part = described(piece.shape, number)
        except ReadError:  # it keeps its number, and the whole's vectors, so that later parts keep theirs
            whole = descriptions[0]
            if not len(whole.views):
                whole = describe_both(model.shape, recipe, encode, location.up, model.unit_mm)
            part = Description(
                whole.views, None, whole.thumbnail, {"notes": ["this part cannot be drawn alone"]}
            )
        descriptions.append(
            replace(part, facts=part.facts | {"part_name": piece.name, "count": len(piece.places)})
        )
    return descriptions


def describe_both(
    shape: Shape, recipe: Recipe, encode: Encode | None, up: str = "auto", unit_mm: float | None = None
) -> Description:
    """A shape's geometry, and with an encoder its looks too."""
    from shapeseek.describe.looks import describe_shape
    from shapeseek.geometry.measuring import measure
    from shapeseek.geometry.solid import Solid

    looks = describe_shape(shape, recipe, encode, up, unit_mm) if encode else Description(np.empty(0))
    return replace(looks, geometry=measure(Solid(in_millimetres(shape, unit_mm))))


def rehearse(recipe: Recipe, encode: Encode) -> None:
    """Describe a tetrahedron, so that a worker has loaded its compiled loops before anyone waits."""
    faces = np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]], np.int32)
    describe_both(Shape(np.eye(4, 3), faces), recipe, encode)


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


def turntable(location: Location, pose: tuple[float, ...], elevation: float, recipe: Recipe) -> bytes:
    """Colour tells parts apart, and so decides their numbers. A part is read as it was indexed."""
    from shapeseek.describe.turntable import of_photos, of_shape

    if location.pictures:
        return of_photos(location.pictures)
    return of_shape(load_shape(location, colour=recipe.colour or not location.part), pose, elevation)
