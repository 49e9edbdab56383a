"""Looking at what an index holds, and taking things out of it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import UsageError
from shapeseek.index.arguments import PathLike, absolute, new_folder
from shapeseek.index.core import Core
from shapeseek.store.records import Failure, Item


@dataclass(frozen=True)
class Status:
    """What an index holds."""

    folder: str
    recipe: Recipe | None
    items: int
    collections: dict[str, int]
    formats: list[str]
    failures: list[Failure]
    adaptations: list[tuple[str, str]]
    """(source, target) pairs."""


_MAP_ITEMS = 500


class Browsing(Core):
    def status(self) -> Status:
        with self._database.transaction():
            collections, failures = self._catalogue.collections(), self._catalogue.failures()
            return Status(
                str(self.folder),
                self._recorded_recipe(),
                sum(collections.values()),
                collections,
                self._catalogue.formats(),
                failures,
                list(self._adaptations.pairs()),
            )

    def progress(self) -> tuple[int, int] | None:
        """The models done and to do, while some process is indexing."""
        state = self._database.setting("progress")
        if not state or not self._database.is_being_written():
            return None
        done, total = map(int, state.split())
        return done, total

    def items(self, collection: str | None = None) -> list[Item]:
        """Every item, in order of path."""
        return [item for _, item in self._catalogue.items(self._filter(collection))]

    def page(self, offset: int, count: int, collection: str | None = None, **filters: Any) -> list[Item]:
        """Some items in order of id, with the filters of `search`."""
        return self._catalogue.page(self._filter(collection, **filters), offset, count)

    def item(self, item_id: str) -> Item:
        return self._catalogue.get(item_id)[1]

    def vectors(self, item_id: str) -> Array:
        """An item's (views, dimensions) vectors."""
        with self._database.transaction():
            return np.array(self._catalogue.views(self._catalogue.get(item_id)[0]))

    def thumbnail(self, item_id: str) -> bytes | None:
        """An item's picture as a JPEG; None for a ready-made vector."""
        return self._catalogue.thumbnail(self._catalogue.get(item_id)[0])

    def turntable(self, item_id: str, elevation: float = 25) -> bytes:
        """A JPEG of square frames side by side: the model turning once, or a photo set's photos."""
        from shapeseek.pipeline.location import Location
        from shapeseek.pipeline.turntable import turntable

        item = self.item(item_id)
        pose = item.pose or tuple(np.eye(3).flat)
        return self._describer().workers.call(turntable, Location.of(item, self._catalogue), pose, elevation)

    def map(self, collection: str | None = None) -> list[tuple[Item, int, int]]:
        """(item, column, row) on a grid where similar items are near. A large collection is sampled."""
        from shapeseek.search.atlas import grid_layout

        with self._database.transaction():
            where = self._filter(collection)
            contents = self._catalogue.contents(where, limit=_MAP_ITEMS)
            if not len(contents):
                return []
            shown = dict(self._catalogue.items(where, contents))
            ranker: Any = self._rankers.get("default").ranker
            points = ranker.transform([self._catalogue.views(content) for content in shown])
        cells = grid_layout(points).tolist()
        return [(item, column, row) for item, (column, row) in zip(shown.values(), cells, strict=True)]

    def original(self, item_id: str) -> bytes:
        """The bytes of an item's file, from inside its archive if need be."""
        from shapeseek.pipeline.location import Location, original_bytes

        return self._describer().workers.call(
            original_bytes, Location.of(self.item(item_id), self._catalogue), patient=True
        )

    def extract(self, item_id: str, destination: PathLike = ".") -> Path:
        """Copy an item's file to a new file, or into a folder. Returns its path."""
        data, path = self.original(item_id), Path(absolute(destination))
        if path.is_dir() or os.fspath(destination).endswith(("/", os.sep)):
            path /= Path(self.item(item_id).location).name
        if os.path.lexists(path):
            raise UsageError(f"{path} exists, and shapeseek never overwrites.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
        return path

    def export(self, folder: PathLike, collection: str | None = None, thumbnails: bool = True) -> int:
        """Write vectors, ids and thumbnails into a new folder. Returns the number of items."""
        from shapeseek.store.export import export

        with self._database.transaction():
            return export(self._catalogue, new_folder(folder), self._filter(collection), thumbnails)
