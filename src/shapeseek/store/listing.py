"""Questions for browsing: items in an order, their folders, and what belongs with each."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.store.database import Database
from shapeseek.store.filter import LONGEST_SIDE, Filter
from shapeseek.store.schema import LISTED

_BY_PATH = "CAST(path AS TEXT) COLLATE NOCASE, file, member COLLATE NOCASE, member, items.part, id"
_MODIFIED = "CAST(substr(stamp, instr(stamp, ':') + 1) AS INTEGER) * (stamp GLOB '*:*:*')"
_ORDERS = {
    "id": "id",
    "path": _BY_PATH,
    "newest": f"{_MODIFIED} DESC, {_BY_PATH}",
    "largest": f"{LONGEST_SIDE} DESC, number",
    "smallest": f"{LONGEST_SIDE} NULLS LAST, number",
}
ORDERS = (*_ORDERS, "closest")
"""``closest`` is to the size and the holes of the filter."""


class Setting(NamedTuple):
    """What surrounds an item."""

    root: str | None
    """The source folder that it was found in."""
    places: int
    """How many items had its very bytes when they were indexed, itself included."""
    parts: int
    picture: int | None
    """A checksum of its thumbnail."""


class Listing:
    def __init__(self, database: Database) -> None:
        self._database = database

    def numbers(self, where: Filter, order: str) -> Array:
        """The rows of all items that pass a filter."""
        if order not in ORDERS:
            raise UsageError(f"Unknown order {order!r:.60}. Choose from: {', '.join(ORDERS)}.")
        condition, parameters = where.condition(self._database.version)
        terms = _ORDERS.get(order)
        if terms is None:
            misfit, values = where.misfit(self._database.version)
            terms, parameters = f"{misfit} + 0, {_BY_PATH}", [*parameters, *values]
        sql = f"""SELECT number FROM items LEFT JOIN contents ON contents.key = content
            LEFT JOIN files ON files.key = file WHERE {condition} ORDER BY {terms}"""
        return np.array(self._database.rows(sql, *parameters).fetchall(), np.int64).reshape(-1)

    def parts(self, item_id: str) -> Array:
        """The rows of the parts of an item's file."""
        sql = """SELECT own.number FROM items JOIN items AS own USING (file, member)
            WHERE items.id = ? AND own.part ORDER BY own.part"""
        return np.array(self._database.rows(sql, item_id).fetchall(), np.int64).reshape(-1)

    def settings(self, ids: Iterable[str]) -> dict[str, Setting]:
        sql = f"""SELECT id, root,
            (SELECT count(*) FROM items AS other WHERE other.content = items.content),
            iif(part, 0, (SELECT count(*) FROM items AS own
                WHERE own.file = items.file AND own.member = items.member AND own.part)),
            (SELECT image FROM thumbnails WHERE thumbnails.content = items.content)
            FROM items LEFT JOIN files ON files.key = file WHERE id {LISTED}"""
        return {
            item_id: Setting(root and os.fsdecode(root), places, parts, image and zlib.crc32(image))
            for item_id, root, places, parts, image in self._database.rows(sql, json.dumps(list(ids)))
        }

    def places(self, collection: str | None) -> Iterator[tuple[str, str, str, int]]:
        """For each model file: its source folder, its path, its member, and its number of items."""
        sql = """SELECT root, path, member, count(*) FROM items JOIN files ON files.key = file
            WHERE ?1 IS NULL OR +items.collection = ?1 GROUP BY file, member"""
        for root, path, member, count in self._database.rows(sql, collection):
            yield os.fsdecode(root), os.fsdecode(path), member, count
