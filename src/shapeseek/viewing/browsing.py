"""Going through an index without a query: in an order, by folder, by parts and by copies."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.describer import Describer
from shapeseek.paths import upwards
from shapeseek.relations.presence import Presence
from shapeseek.remembered import Remembered
from shapeseek.sources.photo_sets import natural_key
from shapeseek.store.filter import Filter
from shapeseek.store.listing import CLOSEST, Listing, Surroundings
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item


@dataclass(frozen=True)
class Folder:
    """A folder or an archive. Its path serves as the filter ``folder``."""

    path: str
    name: str
    items: int
    has_folders: bool


class Browsing:
    """Call it inside a transaction. Whole orders and trees are kept, so that each further page is quick."""

    def __init__(self, reader: Reader, describer: Callable[[], Describer]) -> None:
        self._reader, self._describer, self._listing = reader, describer, Listing(reader.database)
        self._remembered = Remembered(self._listing.state)

    def page(self, where: Filter, order: str, offset: int, count: int) -> list[Item]:
        return self._items(self._ordered(where, order)[offset : offset + count])

    def count(self, where: Filter, order: str) -> int:
        return len(self._ordered(where, order))

    def parts(self, item_id: str) -> list[Item]:
        return self._items(self._listing.parts(self._reader.get(item_id)[1].id))

    def surroundings(self, ids: Iterable[str]) -> dict[str, Surroundings]:
        return self._listing.surroundings(ids)

    def places(self, item_id: str, most: int) -> list[tuple[Item, str | None]]:
        """The items that were indexed with its bytes, itself first. One whose file no longer has them comes
        with the cause."""
        content, own = self._reader.get(item_id)
        others = (item for _, item in self._reader.some_items(Filter(), [content], most, None))
        presence = Presence(self._reader, self._describer)
        items = [own, *(item for item in others if item.id != own.id)][:most]
        return [(item, presence.trouble(content, item)) for item in items]

    def folders(self, under: str | None, collection: str | None) -> list[Folder]:
        """What lies directly in a folder; with none, the topmost source folders."""
        counts, children = self._remembered(("folders", collection), lambda: self._tree(collection))
        paths = sorted(children.get(under, ()), key=lambda path: (natural_key(os.path.basename(path)), path))
        return [
            Folder(path, os.path.basename(path) or path, counts[path], path in children) for path in paths
        ]

    def _tree(self, collection: str | None) -> tuple[Counter[str], dict[str | None, set[str]]]:
        direct, roots = Counter[tuple[str, str]](), set[str]()
        for root, path, member, count in self._listing.places(collection):
            roots.add(root)
            direct[(path, posixpath.dirname(member)) if member else (os.path.dirname(path), "")] += count
        counts, children = Counter[str](), defaultdict[str | None, set[str]](set)
        for (path, inside), count in direct.items():
            way = list(upwards(os.path.join(path, *inside.split("/")) if inside else path))
            way = way[: 1 + max((step for step, folder in enumerate(way) if folder in roots), default=0)]
            for folder, parent in zip(way, [*way[1:], None], strict=True):
                counts[folder] += count
                children[parent].add(folder)
        return counts, dict(children)

    def _ordered(self, where: Filter, order: str) -> Array:
        def numbers() -> Array:
            if order == CLOSEST:
                return self._listing.closest(where)
            if where == Filter():
                return self._listing.in_order(order)
            every = self._ordered(Filter(), order)
            return np.asarray(every[np.isin(every, self._listing.passing(where))])

        return self._remembered((where, order), numbers)

    def _items(self, numbers: Array) -> list[Item]:
        items = self._reader.numbered(numbers)
        return [items[number][1] for number in numbers.tolist()]
