"""The jobs that worker processes do on a file.

The parent imports this module only to name them. So whatever needs Numba or Pillow is imported inside.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.loading import in_millimetres, load_model, load_shape, shape_in
from shapeseek.describe.shelf import Slot
from shapeseek.encode.encoders import Encode
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.sources.location import Location
from shapeseek.store.records import Description, Looks

if TYPE_CHECKING:
    from shapeseek.describe.looks import Posed


def measure(location: Location, recipe: Recipe, slot: Slot | None = None) -> list[Description]:
    """All but the looks: of the whole file, and then of each of its distinct parts."""
    if location.pictures:
        from shapeseek.describe.photos import list_photo_set

        return [list_photo_set(location, recipe)]
    started = time.perf_counter()
    model = load_model(location, recipe.colour)
    reading = time.perf_counter() - started
    whole, posed, posing = _measured(model.shape, recipe, location.up, model.unit_mm)
    descriptions, shapes, seconds = [whole], {0: posed}, reading + posing
    for number, piece in enumerate(model.parts, start=1):
        try:
            part, shapes[number], posing = _measured(piece.shape, recipe, location.up, model.unit_mm)
            seconds += posing
        except ReadError:  # it keeps its number, so that later parts keep theirs
            part = Description(
                whole.views, None, whole.thumbnail, {"notes": ["this part cannot be drawn alone"]}
            )
        descriptions.append(
            replace(part, facts=part.facts | {"part_name": piece.name, "count": len(piece.places)})
        )
    if slot:
        slot.offer(shapes, seconds)
    return descriptions


def look(location: Location, recipe: Recipe, parts: Collection[int], encode: Encode) -> dict[int, Looks]:
    """The looks of some parts of a file, of which 0 is the whole."""
    from shapeseek.describe.looks import Posed, framed, looks_of

    if location.pictures:
        from shapeseek.describe.photos import looks_of_photo_set

        return {0: looks_of_photo_set(location, recipe, encode)}
    model = load_model(location, recipe.colour, any(parts))
    return {
        part: looks_of(Posed.of(framed(shape_in(model, part), recipe), location.up), recipe, encode)
        for part in parts
    }


def look_on_shelf(slot: Slot, recipe: Recipe, parts: Collection[int], encode: Encode) -> dict[int, Looks]:
    """As `look`. Empty if the shapes are not there."""
    from shapeseek.describe.looks import looks_of

    shapes = slot.take()
    if not shapes.keys() >= set(parts):
        return {}
    return {part: looks_of(shapes[part], recipe, encode) for part in parts}


def describe_whole(location: Location, recipe: Recipe, encode: Encode | None = None) -> Description:
    """A query: a file without its parts, or the one part that the location names."""
    if location.pictures:
        if encode is None:
            return measure(location, recipe)[0]
        looks = look(location, recipe, [0], encode)[0]
        return Description(looks.views, None, looks.thumbnail, looks.facts)
    model = load_model(location, recipe.colour, location.part > 0)
    return describe_both(shape_in(model, location.part), recipe, encode, location.up, model.unit_mm)


def describe_both(
    shape: Shape, recipe: Recipe, encode: Encode | None, up: str = "auto", unit_mm: float | None = None
) -> Description:
    """A shape's geometry, and with an encoder its looks too."""
    from shapeseek.describe.looks import looks_of

    found, posed, _ = _measured(shape, recipe, up, unit_mm)
    if encode is None:
        return found
    looks = looks_of(posed, recipe, encode)
    return replace(found, views=looks.views, thumbnail=looks.thumbnail, facts=found.facts | looks.facts)


def _measured(
    shape: Shape, recipe: Recipe, up: str, unit_mm: float | None
) -> tuple[Description, Posed, float]:
    """With what its looks need, and the seconds that making that took."""
    from shapeseek.describe.looks import Posed, first_sight, framed
    from shapeseek.geometry import measuring
    from shapeseek.geometry.solid import Solid

    started = time.perf_counter()
    frame = framed(shape, recipe)
    posed = Posed.of(frame, up)
    seconds = time.perf_counter() - started
    seen = first_sight(frame, posed, unit_mm)
    geometry = measuring.measure(Solid(in_millimetres(shape, unit_mm)), posed.form)
    return replace(seen, geometry=geometry), posed, seconds


def rehearse(recipe: Recipe, encode: Encode | None = None) -> None:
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
