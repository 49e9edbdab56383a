"""Whatever a user searches with, as vectors."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.describe.channels import describe_both
from shapeseek.describe.loading import shape_of_mesh
from shapeseek.describe.locator import Locator
from shapeseek.describe.relating import Held, hold
from shapeseek.describe.setup import Setup
from shapeseek.encode.probes import probe
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.kinds import COARSE, SHAPE_SUFFIXES, STEP_SUFFIXES, suffix_of
from shapeseek.formats.sketch import framed_sketch, is_sketch
from shapeseek.geometry.channel import Geometry
from shapeseek.search.names import NameIndex, NameMatches
from shapeseek.sources.location import Location
from shapeseek.store.reader import Reader
from shapeseek.store.records import Description, Item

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
    geometry: Geometry | None = None
    exact: Location | Held | None = None
    """For a query that is not an item: its very shape, to verify copies against."""
    subject: Any = None
    """For a query from outside, its file, shape or pictures, which some baselines need."""
    pose: tuple[float, ...] = ()
    unit: str | None = None
    """As an item's."""
    text: str = ""
    words: Array | None = None
    """The text's vector, once it is needed."""
    names: NameMatches | None = None
    liked: tuple[Query, ...] = ()
    disliked: tuple[Query, ...] = ()
    notes: tuple[str, ...] = ()
    """What its reader had to repair or leave out."""
    recipe: Recipe | None = None
    """For one that is prepared, what its vectors were made by."""
    scene: bytes | None = None
    """For one that is prepared in colour, its GLB. Its exact shape is held without paint."""

    @property
    def has_example(self) -> bool:
        return bool(len(self.views) or self.geometry or self.thumbnail or self.liked)

    @property
    def is_empty(self) -> bool:
        return not (self.has_example or self.text)

    @property
    def is_only_text(self) -> bool:
        return bool(self.text) and not (self.has_example or self.disliked)

    @property
    def is_refined(self) -> bool:
        return bool(self.text or self.liked or self.disliked)


class QueryReader:
    """Reads queries. It loads the encoder only for something that the index has not seen."""

    def __init__(self, reader: Reader, setup: Setup, names: NameIndex) -> None:
        self._reader, self._setup, self._describer, self._names = reader, setup, setup.describer, names

    def read(self, query: Any, sketch: bool | None = None, looks: bool = True) -> Query:
        """``sketch`` says whether pictures are line drawings; None judges by their look. Without ``looks``
        a model is only measured."""
        if query is None:
            return Query()
        if isinstance(query, Query):
            return self._still_good(query)
        looks = looks and not self._lacks_all_looks()
        find = self._reader.named if isinstance(query, str) else self._reader.find
        if isinstance(query, str | int | np.integer) and (found := find(str(query))):
            return self._of_item(*found, looks)
        if isinstance(query, Item):
            return self._of_item(*self._reader.get(query.id), looks)
        if isinstance(query, str | os.PathLike):
            return self._from_file(self._named(os.fspath(query)), sketch, looks)
        if hasattr(query, "vertices") or hasattr(query, "geometry"):
            return self._from_mesh(query, looks)
        several = query if isinstance(query, list | tuple) else [query]
        if len(several) and all(isinstance(each, Location) for each in several):
            return self._from_file(self._main_of(list(several)), sketch, looks)
        if len(several) and all(isinstance(each, Query) for each in several):
            if len(several) > 1 and any(each.kind == "shape" for each in several):
                raise UsageError("Search by one model, or by pictures of one object.")
            first: Query = several[0]
            return replace(first, views=np.vstack([self._still_good(each).views for each in several]))
        if len(several) > 1 and any(
            suffix_of(str(each)) in SHAPE_SUFFIXES for each in several if isinstance(each, str | os.PathLike)
        ):
            raise UsageError("Search by one model, or by pictures of one object. --each takes many queries.")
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
        if len(text) > MAX_TEXT:
            raise UsageError(f"The text is longer than the limit of {MAX_TEXT:,} characters.")
        if not (text or like or unlike):
            return query
        has_looks = self._reader.has_looks()
        liked, disliked = (
            tuple(self._of_item(*self._reader.get(each), has_looks) for each in ids) for ids in (like, unlike)
        )
        if not all(len(each.views) for each in liked + disliked):
            raise UsageError("An item that has no looks yet cannot be marked as right or wrong.")
        names = self._names.matches(text) if text else None
        query = replace(query, text=text, names=names, liked=liked, disliked=disliked)
        if text and not query.is_only_text and has_looks and self._setup.recipe().reads_words:
            return replace(query, words=self._describer().encode_words(text))
        return query

    def stored(self, content: int, item: Item | None = None, path: str | None = None) -> Query:
        reader = self._reader
        owners = [item] if item else [owner for _, owner in reader.items(contents=[content])]
        sides = tuple(owner.collection for owner in [o for o in owners if o.path == path] or owners)
        signature, thumbnail = reader.signature(content), reader.thumbnail(content)
        looks, geometry = reader.views(content), reader.geometry.of(content)
        query = Query(looks, "shape", signature, thumbnail, content, item, path, sides, geometry)
        return replace(query, pose=owners[0].pose, unit=owners[0].unit) if owners else query

    def held(self, query: Query) -> Query:
        """One that outlives its file."""
        query = replace(query, recipe=self._setup.recipe() if len(query.views) else None)
        if not isinstance(query.exact, Location) or query.exact.pictures:
            return query
        return replace(query, exact=self._describer().workers.call(hold, query.exact))

    def _still_good(self, query: Query) -> Query:
        if query.recipe not in {None, self._setup.recipe()}:
            raise UsageError("This query was prepared for another recipe than the index has. Give it again.")
        return query

    def _lacks_all_looks(self) -> bool:
        """The encoder may then be downloading still, and there is nothing to compare its vectors with."""
        return not self._reader.is_empty() and not self._reader.has_looks()

    def _of_item(self, content: int, item: Item, looks: bool) -> Query:
        """One whose turn to be encoded has not come yet is encoded now, if its file is there."""
        query = self.stored(content, item)
        if looks and not len(query.views):
            with contextlib.suppress(ReadError):
                location = Locator(self._reader).of_content(content, item)
                return replace(query, views=self._describer().describe_query(location).views)
        return query

    def _named(self, written: str) -> Location:
        try:
            return Locator(self._reader).named(written)
        except UsageError as error:
            hint = " For a name or words, use --text." if os.sep not in written else ""
            raise UsageError(f"{error}{hint}") from None

    def _main_of(self, models: list[Location]) -> Location:
        """Of an assembly and the parts that it links to, the assembly."""
        linked: set[str] = set()
        for model in models if len(models) > 1 else ():
            if model.suffix in STEP_SUFFIXES and model.path not in linked:
                companions = self._describer().fingerprint(model).companions
                linked |= set(map(os.path.normpath, companions)) - {model.path}
        mains = [model for model in models if model.path not in linked] or models
        if len(mains) > 1:
            names = ", ".join(os.path.basename(model.path) for model in mains[:3])
            more = ", …" if len(mains) > 3 else ""
            raise UsageError(
                f"These are {len(mains):,} models ({names}{more}). Choose one, with any files that it needs."
            )
        return mains[0]

    def _from_file(self, location: Location, sketch: bool | None, looks: bool) -> Query:
        path, pictures = location.path, location.pictures
        if os.path.isdir(path) and not pictures:
            raise UsageError(f"A folder is a query only if it holds the photos of one object: {path}")
        describer = self._describer()
        if looks and 0 < len(pictures) <= _FEW_PHOTOS:  # seldom in the index, so worth starting on at once
            describer.start_loading()
        try:
            digest = describer.fingerprint(location).digest
            exact = Locator(self._reader).expecting(location, digest, describer.recipe.colour)
            if (content := self._reader.content_of(digest)) is not None:
                notes = tuple(self._reader.notes_of(digest))
                known = replace(self.stored(content, path=path), exact=exact, notes=notes)
                if looks and not len(known.views):
                    known = replace(known, views=describer.describe_query(exact).views)
                if known.geometry or pictures:
                    return known
                return replace(known, geometry=describer.describe_query(exact, looks=False).geometry)
            if 0 < len(pictures) <= _FEW_PHOTOS:
                return self._from_pictures(pictures, sketch)
            whole = describer.describe_query(exact, looks)
        except ReadError as error:
            raise ReadError(f"{path}: {error}") from None
        exact = replace(exact, coarse=COARSE in whole.facts.get("notes", ()))
        return replace(_described(whole), path=path, exact=exact, subject=location)

    def _from_mesh(self, given: Any, looks: bool) -> Query:
        describer = self._describer()
        mesh = shape_of_mesh(given, describer.recipe.colour)
        if mesh is None:
            return self._from_vectors(given)
        whole = describe_both(mesh, describer.recipe, describer.encode_in_parallel if looks else None)
        return replace(_described(whole), exact=Held.of(mesh), subject=mesh)

    def _from_pictures(self, pictures: Sequence[Any], sketch: bool | None) -> Query:
        from PIL import Image

        from shapeseek.describe.photos import describe_pictures
        from shapeseek.formats.picture import jpeg, picture_pixels, read_picture, square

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
        if self._lacks_all_looks():
            return Query(kind="photo", thumbnail=jpeg(square(pixels[0], describer.recipe.size)))
        if all(map(is_sketch, pixels)) if sketch is None else sketch:
            pages = list(map(framed_sketch, pixels))
            mirrored = [np.ascontiguousarray(page[:, ::-1]) for page in pages]  # which way it faces is chance
            drawn = describe_pictures(mirrored + pages, describer.recipe, describer.encode_in_parallel)
            step = probe(describer.recipe.encoder, "sketch")
            views = drawn.views if step is None else unit(drawn.views - step)
            return Query(views, "sketch", thumbnail=drawn.thumbnail)
        seen = describe_pictures(pixels, describer.recipe, describer.encode_in_parallel)
        is_blank = not any(np.ptp(each, axis=(0, 1)).any() for each in pixels)
        return Query(
            seen.views,
            "photo" if len(pixels) <= _FEW_PHOTOS else "shape",
            thumbnail=seen.thumbnail,
            subject=pixels,
            notes=("the picture is blank",) if is_blank else (),
        )

    def _from_vectors(self, query: Any) -> Query:
        try:
            views = np.asarray(query, np.float32)
        except TypeError, ValueError:
            views = np.empty(0, np.float32)
        if views.ndim not in {1, 2} or views.size == 0:
            raise UsageError(f"A query is a path, an id, a mesh, an image or a vector, not {query!r:.60}.")
        if views.shape[-1] != (held := self._reader.dimensions() or views.shape[-1]):
            raise UsageError(f"The query has {views.shape[-1]} dimensions and the index has {held}.")
        if not np.isfinite(views).all() or not views.any():
            raise UsageError("The query vector must be finite and not all zero.")
        return Query(np.atleast_2d(views))


def _described(whole: Description) -> Query:
    query = Query(whole.views, "shape", whole.signature, whole.thumbnail, geometry=whole.geometry)
    facts = whole.facts
    return replace(query, pose=facts.get("pose", ()), unit=facts.get("unit"), notes=tuple(facts["notes"]))


def _is_picture(query: Any) -> bool:
    if isinstance(query, np.ndarray):
        return bool(query.dtype == np.uint8 and query.ndim == 3 and query.shape[2] in {3, 4})
    return isinstance(query, str | os.PathLike) or hasattr(query, "getpixel")
