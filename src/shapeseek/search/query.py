"""Whatever a user searches with, as vectors."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.describe.describer import Describer
from shapeseek.encode.probes import probe
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats import Shape, checked
from shapeseek.formats.sketch import framed_sketch, is_sketch
from shapeseek.paths import absolute, spellings
from shapeseek.sources import scan
from shapeseek.sources.location import Location
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

Kind = Literal["shape", "photo", "sketch"]

MAX_TEXT = 1000
# More photos than this show an object from all round, and are searched as an indexed photo set is.
_FEW_PHOTOS = 8


@dataclass(frozen=True)
class Query:
    """A query that has been read and encoded. `Index.prepare` makes one, to be searched many times."""

    views: Array = field(default_factory=lambda: np.empty(0))
    kind: Kind = "shape"
    signature: Array | None = None
    thumbnail: bytes | None = None
    content: int | None = None
    """Set if the index holds these very bytes."""
    item: Item | None = None
    """The item named by id, which its own search leaves out."""
    path: str | None = None
    sides: tuple[str, ...] = ()
    """The collections that the query belongs to, which choose an adaptation."""
    subject: Any = None
    """For a query from outside, its file, shape or pictures, which some baselines need."""
    pose: tuple[float, ...] = ()
    text: str = ""
    words: Array | None = None
    liked: tuple["Query", ...] = ()
    disliked: tuple["Query", ...] = ()

    @property
    def is_refined(self) -> bool:
        return self.words is not None or bool(self.liked or self.disliked)


class QueryReader:
    """Reads queries. It loads the encoder only for something that the index has not seen."""

    def __init__(self, reader: Reader, describer: Callable[[], "Describer"]) -> None:
        self._reader, self._describer = reader, describer

    def read(self, query: Any, sketch: bool | None = None) -> Query:
        """``sketch`` says whether pictures are line drawings; None judges by their look."""
        if query is None:
            return Query()
        if isinstance(query, Query):
            return query
        if isinstance(query, str | int | np.integer) and (found := self._reader.find(str(query))):
            return self.stored(*found)
        if isinstance(query, Item):
            return self.stored(*self._reader.get(query.id))
        if isinstance(query, str | os.PathLike):
            return self._from_path(os.fspath(query), sketch)
        if hasattr(query, "vertices") or hasattr(query, "geometry"):
            return self._from_mesh(query)
        several = query if isinstance(query, list | tuple) else [query]
        if len(several) and all(isinstance(each, Query) for each in several):
            if len(several) > 1 and any(each.kind == "shape" for each in several):
                raise UsageError("Search by one model, or by pictures of one object.")
            first: Query = several[0]
            return replace(first, views=np.vstack([each.views for each in several]))
        if len(several) and all(map(_is_picture, several)):
            return self._from_pictures(several, sketch)
        return self._from_vectors(query)

    def refine(
        self, query: Query, text: str | None, like: Sequence[str], unlike: Sequence[str], side: str | None
    ) -> Query:
        """Add words, the ids of results that were right or wrong, and the collection that it is like."""
        if side is not None:
            self._reader.require_collections(side)
            query = replace(query, sides=(side,))
        text = (text or "").strip()
        if not (len(query.views) or text or like):
            raise UsageError("Give a model, a picture, an id or some words to search for.")
        if len(text) > MAX_TEXT:
            raise UsageError(f"The text is longer than the limit of {MAX_TEXT:,} characters.")
        if not (text or like or unlike):
            return query
        liked, disliked = (
            tuple(self.stored(*self._reader.get(each)) for each in ids) for ids in (like, unlike)
        )
        words = self._describer().encode_words(text) if text else None
        return replace(query, text=text, words=words, liked=liked, disliked=disliked)

    def stored(self, content: int, item: Item | None = None, path: str | None = None) -> Query:
        reader = self._reader
        owners = [item] if item else [owner for _, owner in reader.items(contents=[content])]
        sides = tuple(owner.collection for owner in [o for o in owners if o.path == path] or owners)
        signature, thumbnail = reader.signature(content), reader.thumbnail(content)
        return Query(reader.views(content), "shape", signature, thumbnail, content, item, path, sides)

    def _from_path(self, written: str, sketch: bool | None) -> Query:
        path = spellings(absolute(written))[0]
        if not written or not os.path.exists(path):
            hint = " For words, use --text." * (os.sep not in written and "." not in written)
            raise UsageError(f"{written!r} is neither a file, a folder nor the id of an item.{hint}")
        found = scan(path).found
        pictures = found[0].pictures if len(found) == 1 else ()
        if os.path.isdir(path) and not pictures:
            raise UsageError(f"A folder is a query only if it holds the photos of one object: {path}")
        root, up = (
            self._reader.place_of(path)
            or self._reader.place_of(absolute(written))
            or (os.path.dirname(path), "auto")
        )
        location, describer = Location(path, root, pictures, up), self._describer()
        try:
            if (content := self._reader.content_of(describer.fingerprint(location).digest)) is not None:
                return self.stored(content, path=path)
            if 0 < len(pictures) <= _FEW_PHOTOS:
                return self._from_pictures(pictures, sketch)
            whole = describer.describe_query(location)
        except ReadError as error:
            raise ReadError(f"{path}: {error}") from None
        return Query(
            whole.views,
            "shape",
            whole.signature,
            whole.thumbnail,
            path=path,
            subject=location,
            pose=whole.facts.get("pose", ()),
        )

    def _from_mesh(self, mesh: Any) -> Query:
        from shapeseek.describe.looks import describe_shape

        describer = self._describer()
        if not isinstance(mesh, Shape):
            from shapeseek.formats.scenes import from_trimesh

            mesh = from_trimesh(mesh, describer.recipe.colour)
        mesh = checked(mesh)
        whole = describe_shape(mesh, describer.recipe, describer.encode_in_parallel)
        return Query(
            whole.views, "shape", whole.signature, whole.thumbnail, subject=mesh, pose=whole.facts["pose"]
        )

    def _from_pictures(self, pictures: Sequence[Any], sketch: bool | None) -> Query:
        from PIL import Image

        from shapeseek.describe.photos import describe_pictures
        from shapeseek.formats.picture import picture_pixels, read_picture

        describer = self._describer()
        longest = 2 * describer.recipe.size
        pixels = [
            describer.workers.call(read_picture, os.path.expanduser(picture), longest)
            if isinstance(picture, str | os.PathLike)
            else picture_pixels(
                picture if isinstance(picture, Image.Image) else Image.fromarray(picture), longest
            )
            for picture in pictures
        ]
        if all(map(is_sketch, pixels)) if sketch is None else sketch:
            drawn = describe_pictures(
                list(map(framed_sketch, pixels)), describer.recipe, describer.encode_in_parallel
            )
            step = probe(describer.recipe.encoder, "sketch")
            return Query(
                drawn.views if step is None else unit(drawn.views - step), "sketch", thumbnail=drawn.thumbnail
            )
        seen = describe_pictures(pixels, describer.recipe, describer.encode_in_parallel)
        return Query(
            seen.views,
            "photo" if len(pixels) <= _FEW_PHOTOS else "shape",
            thumbnail=seen.thumbnail,
            subject=pixels,
        )

    def _from_vectors(self, query: Any) -> Query:
        try:
            views = np.asarray(query, np.float32)
        except (TypeError, ValueError):
            views = np.empty(0, np.float32)
        if views.ndim not in {1, 2} or views.size == 0:
            raise UsageError(f"A query is a path, an id, a mesh, an image or a vector, not {query!r:.60}.")
        if views.shape[-1] != (held := self._reader.dimensions() or views.shape[-1]):
            raise UsageError(f"The query has {views.shape[-1]} dimensions and the index has {held}.")
        if not np.isfinite(views).all() or not views.any():
            raise UsageError("The query vector must be finite and not all zero.")
        return Query(np.atleast_2d(views))


def _is_picture(query: Any) -> bool:
    if isinstance(query, np.ndarray):
        return bool(query.dtype == np.uint8 and query.ndim == 3 and query.shape[2] in {3, 4})
    return isinstance(query, str | os.PathLike) or hasattr(query, "getpixel")
