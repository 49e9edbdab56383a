"""Asking an index questions."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from shapeseek.errors import ShapeseekError, UsageError
from shapeseek.index.arguments import PathLike, no_progress
from shapeseek.index.core import Core
from shapeseek.pipeline.report import Progress
from shapeseek.search.hits import Hits
from shapeseek.search.methods import new_ranker
from shapeseek.search.query import Query
from shapeseek.store.records import Filter

if TYPE_CHECKING:
    from shapeseek.duplicates.groups import Duplicates


class Searching(Core):
    def search(
        self,
        query: Any = None,
        k: int = 10,
        collection: str | None = None,
        method: str = "default",
        *,
        text: str | None = None,
        sketch: bool | None = None,
        like: Sequence[str] = (),
        unlike: Sequence[str] = (),
        side: str | None = None,
        folder: PathLike | None = None,
        formats: str | Sequence[str] = (),
        min_size: float | None = None,
        max_size: float | None = None,
    ) -> Hits:
        """The k items most like a path, an id, a mesh, pictures, a vector or ``text``, best first.

        A file that is in the index finds itself first; a query by id leaves that item out. Beside an
        example, ``text`` refines the search, as do the ids in ``like`` and ``unlike``. ``sketch``
        overrides the guess whether pictures are line drawings. ``side`` says which collection an
        outside query belongs to, so that `adapt` applies to it. The rest filter the results; sizes
        are of the longest side, in millimetres.
        """
        if k < 1:
            raise UsageError("k must be at least 1.")
        new_ranker(method)
        with self._database.transaction():
            where = self._filter(collection, folder, formats, min_size, max_size)
            if self._catalogue.is_empty():
                return Hits([], self._picture)
            asked = self._reader.refine(self._reader.read(query, sketch), text, like, unlike)
            if side is not None:
                self._require_collections(side)
                asked = replace(asked, sides=(side,))
            return Hits(self._searcher.hits(asked, k, where, method), self._picture, asked.thumbnail)

    def prepare(self, query: Any, sketch: bool | None = None) -> Query:
        """Read and encode a query once, to pass to `search` many times."""
        with self._database.transaction():
            return self._reader.read(query, sketch)

    def warm_up(self) -> None:
        """Load now what the first searches would wait for. Any error is left for them to report."""
        with contextlib.suppress(ShapeseekError):
            if first := self._catalogue.page(Filter(), 0, 1):
                self.search(first[0])
                self._describer().warm_up()

    def duplicates(
        self, collection: str | None = None, against: str | None = None, *, progress: Progress | None = None
    ) -> "Duplicates":
        """Groups of items that are the same shape, verified by aligning their geometry.

        With ``against``, only groups that span it and ``collection``.
        """
        from shapeseek.duplicates.finder import Finder

        if against is not None and collection in {None, against}:
            raise UsageError("To compare two collections, name a different one as the collection.")
        with self._database.transaction():
            self._require_collections(collection, against)
            return Finder(self._catalogue, [collection, against] if against else [collection]).find(
                progress or no_progress
            )

    def _picture(self, item_id: str) -> bytes | None:
        found = self._catalogue.find(item_id)
        return found and self._catalogue.thumbnail(found[0])
