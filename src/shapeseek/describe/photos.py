"""The looks of photos and sketches."""

from dataclasses import replace
from io import BytesIO

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.loading import load_photos
from shapeseek.encode.encoders import Encode
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats.picture import jpeg, read_picture, square
from shapeseek.sources.location import Location
from shapeseek.store.records import Description

MAX_PHOTOS_A_SET = 2000


def describe_pictures(pictures: list[Array], recipe: Recipe, encode: Encode) -> Description:
    images = np.array([square(picture, recipe.size) for picture in pictures])
    return Description(encode(images), thumbnail=jpeg(images[len(images) // 2]))


def describe_photo_set(location: Location, recipe: Recipe, encode: Encode) -> Description:
    if len(location.pictures) > MAX_PHOTOS_A_SET:
        raise ReadError(
            f"{len(location.pictures):,} pictures in one folder, which is one object; the limit is"
            f" {MAX_PHOTOS_A_SET:,}"
        )
    pictures, notes = [], []
    for name, data in load_photos(location):
        try:
            pictures.append(square(read_picture(BytesIO(data), 2 * recipe.size), recipe.size))
        except ReadError as error:
            notes.append(f"{name}: {error}")
    if not pictures:
        raise ReadError(notes[0])
    return replace(describe_pictures(pictures, recipe, encode), facts={"notes": notes})
