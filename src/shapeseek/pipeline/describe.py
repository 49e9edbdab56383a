"""The part of indexing that touches users' files. It runs in worker processes."""

import hashlib
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from shapeseek.arrays import Array
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError
from shapeseek.formats import Companions, Shape, read_shape
from shapeseek.formats.companions import read_bytes
from shapeseek.formats.picture import read_picture
from shapeseek.store.records import Description

if TYPE_CHECKING:
    from shapeseek.pipeline.viewing import Encode

MAX_PHOTOS_A_SET = 2000


@dataclass(frozen=True)
class Location:
    """Where a model or a photo set can be read."""

    path: str
    root: str
    pictures: tuple[str, ...] = ()
    up: str = "auto"

    @property
    def name(self) -> str:
        return self.path

    @property
    def format(self) -> str:
        return "photos" if self.pictures else Path(self.path).suffix.lower()[1:]


def digest(location: Location, colour: bool) -> tuple[str, list[str]]:
    """A hash of everything that decides the vectors, and the companion files that count toward it."""
    path, companions = Path(location.path), []
    if location.format == "gltf" or (colour and location.format in {"obj", "ply", "glb"}):
        finder = Companions(path.parent, Path(location.root))
        read_shape(path, finder, colour)
        companions = sorted(finder.touched)
    files = list(map(Path, location.pictures)) or [path, *filter(Path.is_file, companions)]
    # Sorted, so that the names of photos and companions make no difference.
    hashes = sorted(hashlib.sha256(read_bytes(file)).digest() for file in files)
    whole = hashlib.sha256(b"".join([f"{location.format} {location.up} ".encode(), *hashes]))
    return whole.hexdigest()[:32], list(map(str, companions))


def describe(location: Location, recipe: Recipe, encode: "Encode") -> list[Description]:
    """The description of the whole file."""
    if location.pictures:
        return [_describe_photo_set(location.pictures, recipe, encode)]
    return [describe_shape(load_shape(location, recipe.colour), recipe, encode, location.up)]


def load_shape(location: Location, colour: bool = False) -> Shape:
    if location.pictures:
        raise ReadError("a photo set has no geometry")
    path = Path(location.path)
    return read_shape(path, Companions(path.parent, Path(location.root)), colour)


def draw(location: Location, cameras: str, size: int) -> Array:
    """A model's pictures in its likeliest pose, exactly as an index with no upright probe draws them."""
    from shapeseek.pipeline.viewing import candidate_poses
    from shapeseek.render import camera_array
    from shapeseek.render.cloud import as_surface
    from shapeseek.render.views import Stage

    surface = as_surface(load_shape(location))
    return Stage(surface).images(camera_array(cameras) @ candidate_poses(surface, location.up)[0][0], size)


def describe_shape(shape: Shape, recipe: Recipe, encode: "Encode", up: str = "auto") -> Description:
    from shapeseek.pipeline.viewing import view
    from shapeseek.render.cloud import as_surface
    from shapeseek.render.signature import signature

    shape = shape if recipe.colour else replace(shape, paint=None)
    vectors, cover, pose = view(as_surface(shape), recipe, up, encode)
    facts = {"pose": pose.round(6).ravel().tolist(), "notes": shape.notes}
    return Description(vectors, signature(shape), _jpeg(cover), facts)


def describe_pictures(pictures: list[Array], recipe: Recipe, encode: "Encode") -> Description:
    images = np.array([_square(picture, recipe.size) for picture in pictures])
    return Description(encode(images), thumbnail=_jpeg(images[len(images) // 2]))


def _describe_photo_set(files: tuple[str, ...], recipe: Recipe, encode: "Encode") -> Description:
    if len(files) > MAX_PHOTOS_A_SET:
        raise ReadError(
            f"{len(files):,} pictures in one folder, which is one object; the limit is {MAX_PHOTOS_A_SET:,}"
        )
    pictures, notes = [], []
    for file in map(Path, files):
        try:
            pictures.append(_square(read_picture(file, 2 * recipe.size), recipe.size))
        except ReadError as error:
            notes.append(f"{file.name}: {error}")
    if not pictures:
        raise ReadError(notes[0])
    return replace(describe_pictures(pictures, recipe, encode), facts={"notes": notes})


def _square(picture: Array, size: int) -> Array:
    """Fit a picture into a square, filling the margins with the colour of its border."""
    border = np.vstack([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    colour = tuple(np.median(border, axis=0).astype(int))
    return np.asarray(ImageOps.pad(Image.fromarray(picture), (size, size), color=colour))


def _jpeg(image: Array) -> bytes:
    file = BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=85)
    return file.getvalue()
