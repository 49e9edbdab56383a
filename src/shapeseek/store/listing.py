"""Questions for browsing: items in an order, their folders, and what belongs with each."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.store.database import Database
from shapeseek.store.files import FILES_READ
from shapeseek.store.filter import Filter
from shapeseek.store.schema import LISTED, LONGEST_SIDE

_BY_PATH = "CAST(path AS TEXT) COLLATE NOCASE, file, member COLLATE NOCASE, member, items.part, id"
_MODIFIED = "CAST(substr(stamp, instr(stamp, ':') + 1) AS INTEGER) * (stamp GLOB '*:*:*')"
_FILES = "items LEFT JOIN files ON files.key = file"
_EVERYTHING = f"{_FILES} LEFT JOIN contents ON contents.key = content"
_ORDERS = {
    "id": "items ORDER BY id",
    "path": f"{_FILES} ORDER BY {_BY_PATH}",
    "newest": f"{_FILES} ORDER BY {_MODIFIED} DESC, {_BY_PATH}",
    "largest": f"contents JOIN items ON content = key ORDER BY {LONGEST_SIDE} DESC, key DESC, number",
    "smallest": f"contents JOIN items ON content = key ORDER BY {LONGEST_SIDE} NULLS LAST, key, number",
}
CLOSEST = "closest"
"""To the size and the holes of a filter."""
ORDERS = (*_ORDERS, CLOSEST)


class Surroundings(NamedTuple):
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

    def state(self) -> tuple[str, str | None]:
        """It changes whenever an answer may. A file's date can change while its items do not."""
        return self._database.generation, self._database.setting(FILES_READ)

    def in_order(self, order: str) -> Array:
        """The rows of all items."""
        if order not in _ORDERS:
            raise UsageError(f"Unknown order {order!r:.60}. Choose from: {', '.join(ORDERS)}.")
        return self._numbers(f"SELECT number FROM {_ORDERS[order]}")

    def passing(self, where: Filter) -> Array:
        """In no order."""
        condition, parameters = where.condition(self._database.version)
        tables = "items" if where.needs_only_items(self._database.version) else _EVERYTHING
        sql = f"SELECT group_concat(number) FROM {tables} WHERE {condition}"
        return np.fromstring(self._database.value(sql, *parameters) or "", np.int64, sep=",")

    def closest(self, where: Filter) -> Array:
        condition, parameters = where.condition(self._database.version)
        misfit, values = where.misfit(self._database.version)
        # A bare 0 would name a column.
        sql = f"SELECT number FROM {_EVERYTHING} WHERE {condition} ORDER BY {misfit} + 0, {_BY_PATH}"
        return self._numbers(sql, *parameters, *values)

    def parts(self, item_id: str) -> Array:
        """The rows of the parts of an item's file."""
        sql = """SELECT own.number FROM items JOIN items AS own USING (file, member)
            WHERE items.id = ? AND own.part ORDER BY own.part"""
        return self._numbers(sql, item_id)

    def surroundings(self, ids: Iterable[str]) -> dict[str, Surroundings]:
        sql = f"""SELECT id, root,
            (SELECT count(*) FROM items AS other WHERE other.content = items.content),
            iif(part, 0, (SELECT count(*) FROM items AS own
                WHERE own.file = items.file AND own.member = items.member AND own.part)),
            (SELECT image FROM thumbnails WHERE thumbnails.content = items.content)
            FROM items LEFT JOIN files ON files.key = file WHERE id {LISTED}"""
        return {
            item_id: Surroundings(root and os.fsdecode(root), places, parts, image and zlib.crc32(image))
            for item_id, root, places, parts, image in self._database.rows(sql, json.dumps(list(ids)))
        }

    def places(self, collection: str | None) -> Iterator[tuple[str, str, str, int]]:
        """For each model file: its source folder, its path, its member, and its number of items."""
        sql = """SELECT root, path, member, count(*) FROM items JOIN files ON files.key = file
            WHERE ?1 IS NULL OR +items.collection = ?1 GROUP BY file, member"""
        for root, path, member, count in self._database.rows(sql, collection):
            yield os.fsdecode(root), os.fsdecode(path), member, count

    def _numbers(self, sql: str, *parameters: Any) -> Array:
        return np.fromiter(chain.from_iterable(self._database.rows(sql, *parameters)), np.int64)
