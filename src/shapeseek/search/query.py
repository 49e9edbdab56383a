"""Whatever a user searches with, as view vectors."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError, UsageError
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.records import Item

if TYPE_CHECKING:
    from shapeseek.pipeline.describer import Describer


@dataclass(frozen=True)
class Query:
    views: Array
    signature: Array | None = None
    content: int | None = None
    """Set if the index holds these very bytes."""
    item: Item | None = None
    """The item named by id, which its own search leaves out."""
    path: str | None = None
    sides: tuple[str, ...] = ()
    """The collections that the query belongs to, which choose an adaptation."""


class QueryReader:
    """Reads queries. It loads the encoder only for something that the index has not seen."""

    def __init__(self, catalogue: Catalogue, describer: Callable[[], "Describer"]) -> None:
        self._catalogue, self._describer = catalogue, describer

    def read(self, query: Any) -> Query:
        if isinstance(query, str | int | np.integer) and (found := self._catalogue.find(str(query))):
            return self.stored(*found)
        if isinstance(query, Item):
            return self.stored(*self._catalogue.get(query.id))
        if isinstance(query, str | os.PathLike):
            return self._from_path(os.fspath(query))
        if hasattr(query, "vertices") or hasattr(query, "geometry"):
            return self._from_mesh(query)
        several = query if isinstance(query, list | tuple) else [query]
        if len(several) and all(map(_is_picture, several)):
            return self._from_pictures(several)
        return self._from_vectors(query)

    def stored(self, content: int, item: Item | None = None, path: str | None = None) -> Query:
        catalogue = self._catalogue
        owners = [item] if item else [owner for _, owner in catalogue.items(contents=[content])]
        sides = tuple(owner.collection for owner in [o for o in owners if o.path == path] or owners)
        return Query(catalogue.views(content), catalogue.signature(content), content, item, path, sides)

    def _from_path(self, written: str) -> Query:
        from shapeseek.pipeline.location import Location
        from shapeseek.sources import scan

        path = os.path.abspath(os.path.expanduser(written))
        if not written or not os.path.exists(path):
            raise UsageError(f"{written!r} is neither a file, a folder nor the id of an item.")
        found = scan(path).found
        if os.path.isdir(path) and (len(found) != 1 or not found[0].pictures):
            raise UsageError(f"A folder is a query only if it holds the photos of one object: {path}")
        root, up = self._catalogue.place_of(path) or (os.path.dirname(path), "auto")
        location = Location(path, root, found[0].pictures if found else (), up)
        describer = self._describer()
        try:
            if (content := self._catalogue.content_of(describer.digest(location)[0])) is not None:
                return self.stored(content, path=path)
            whole = describer.describe_query(location)
        except ReadError as error:
            raise ReadError(f"{path}: {error}") from None
        return Query(whole.views, whole.signature, path=path)

    def _from_mesh(self, mesh: Any) -> Query:
        from shapeseek.formats import Shape, checked
        from shapeseek.pipeline.describe import describe_shape

        describer = self._describer()
        if not isinstance(mesh, Shape):
            from shapeseek.formats.scenes import from_trimesh

            mesh = from_trimesh(mesh, describer.recipe.colour)
        whole = describe_shape(checked(mesh), describer.recipe, describer.encode_in_parallel)
        return Query(whole.views, whole.signature)

    def _from_pictures(self, pictures: Any) -> Query:
        from PIL import Image

        from shapeseek.formats.picture import picture_pixels, read_picture
        from shapeseek.pipeline.describe import describe_pictures

        describer = self._describer()
        pixels = [
            describer.workers.call(read_picture, os.path.expanduser(picture))
            if isinstance(picture, str | os.PathLike)
            else picture_pixels(picture if isinstance(picture, Image.Image) else Image.fromarray(picture))
            for picture in pictures
        ]
        return Query(describe_pictures(pixels, describer.recipe, describer.encode_in_parallel).views)

    def _from_vectors(self, query: Any) -> Query:
        try:
            views = np.asarray(query, np.float32)
        except (TypeError, ValueError):
            views = np.empty(0, np.float32)
        if views.ndim not in {1, 2} or views.size == 0:
            raise UsageError(f"A query is a path, an id, a mesh, an image or a vector, not {query!r:.60}.")
        if views.shape[-1] != (held := self._catalogue.dimensions() or views.shape[-1]):
            raise UsageError(f"The query has {views.shape[-1]} dimensions and the index has {held}.")
        if not np.isfinite(views).all() or not views.any():
            raise UsageError("The query vector must be finite and not all zero.")
        return Query(np.atleast_2d(views))


def _is_picture(query: Any) -> bool:
    if isinstance(query, np.ndarray):
        return bool(query.dtype == np.uint8 and query.ndim == 3 and query.shape[2] in {3, 4})
    return isinstance(query, str | os.PathLike) or hasattr(query, "getpixel")
