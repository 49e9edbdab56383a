"""The looks of photos and sketches."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.loading import load_photos
from shapeseek.encode.encoders import Encode
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats.picture import jpeg, read_picture, square
from shapeseek.sources.location import Location
from shapeseek.store.records import Description, Looks

MAX_PHOTOS_A_SET = 2000


def describe_pictures(pictures: list[Array], recipe: Recipe, encode: Encode) -> Description:
    images = np.array([square(picture, recipe.size) for picture in pictures])
    return Description(encode(images), thumbnail=jpeg(images[len(images) // 2]))


def list_photo_set(location: Location, recipe: Recipe) -> Description:
    """All but its looks. One readable picture is enough for that."""
    photos, notes = _photos_of(location), list[str]()
    first = next(_readable(photos, recipe, notes), None)
    for _ in photos:  # their bytes are checked after the last
        pass
    if first is None:
        raise ReadError(notes[0])
    return Description(np.empty(0), thumbnail=jpeg(first), facts={"notes": []})


def looks_of_photo_set(location: Location, recipe: Recipe, encode: Encode) -> Looks:
    notes: list[str] = []
    pictures = list(_readable(_photos_of(location), recipe, notes))
    if not pictures:
        raise ReadError(notes[0])
    seen = describe_pictures(pictures, recipe, encode)
    return Looks(seen.views, seen.thumbnail, {"notes": notes})


def _photos_of(location: Location) -> Iterator[tuple[str, bytes]]:
    if len(location.pictures) > MAX_PHOTOS_A_SET:
        raise ReadError(
            f"{len(location.pictures):,} pictures in one folder, which is one object; the limit is"
            f" {MAX_PHOTOS_A_SET:,}"
        )
    return load_photos(location)


def _readable(photos: Iterator[tuple[str, bytes]], recipe: Recipe, notes: list[str]) -> Iterator[Array]:
    for name, data in photos:
        try:
            yield square(read_picture(BytesIO(data), 2 * recipe.size), recipe.size)
        except ReadError as error:
            notes.append(f"{name}: {error}")
