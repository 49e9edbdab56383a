"""Who holds each id, and who held the ids whose items have gone."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from shapeseek.store.database import Database
from shapeseek.store.schema import LISTED

_LIVE = "items JOIN contents ON contents.key = items.content"


class Place(NamedTuple):
    """A file or a member of it, in one collection."""

    file: int
    path: str
    root: str
    member: str
    origin: str


class Held(NamedTuple):
    """An id at a place."""

    id: str
    part: int
    digest: str
    origin: str
    has_item: bool
    """False if its item has gone, and the place waits for it."""


class Holder(NamedTuple):
    """A model's first item, which is the whole unless that was removed, and where it is."""

    id: str
    origin: str
    member: str
    path: str
    root: str
    mount: str


class IdRegister:
    """Call it inside a write transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def held_at(self, file: int, member: str) -> list[Held]:
        """The whole first."""
        sql = f"""SELECT id, items.part, digest, origin, 1 FROM {_LIVE} WHERE file = ?1 AND member = ?2
            UNION ALL SELECT id, part, digest, origin, 0 FROM former_ids WHERE file = ?1 AND member = ?2"""
        held = map(Held._make, self._database.rows(sql, file, member))
        return sorted(held, key=lambda each: (each.part > 0, not each.has_item, each.part))

    def holders(self, collection: str, digest: str) -> list[Holder]:
        sql = f"""SELECT min(items.part), id, origin, member, path, root, mount
            FROM {_LIVE} JOIN files ON files.key = file
            WHERE digest = ? AND +items.collection = ? GROUP BY path, member ORDER BY path, member"""
        rows = self._database.rows(sql, digest, collection)
        return [
            Holder(item_id, origin, member, *map(os.fsdecode, place))
            for _, item_id, origin, member, *place in rows
        ]

    def former(self, collection: str, digest: str, part: int, place: Place) -> str | None:
        """The id that these very bytes had in this very file, or else at this very path."""
        theirs = """SELECT id FROM former_ids
            WHERE digest = ?1 AND part = ?2 AND collection = ?3 AND member = ?4"""
        sql = f"{theirs} AND origin = ?5 AND origin != '' UNION ALL {theirs} AND path = ?6"
        where = place.member, place.origin, os.fsencode(place.path)
        return self._database.value(sql, digest, part, collection, *where)  # type: ignore[no-any-return]

    def homeless(self, collection: str, digest: str, part: int) -> Iterator[tuple[str, str]]:
        """A few (id, origin) that these bytes had anywhere, and that no place waits for."""
        sql = """SELECT id, origin FROM former_ids WHERE digest = ? AND part = ? AND collection = ?
            AND file IS NULL AND NOT is_removed LIMIT 16"""
        return iter(self._database.rows(sql, digest, part, collection).fetchall())

    def is_free(self, item_id: str, digest: str = "", part: int = 0) -> bool:
        """Whether an id was never used, or last named this digest and has no item now."""
        sql = """SELECT 1 FROM items WHERE id = ?1
            UNION ALL SELECT 1 FROM former_ids WHERE id = ?1 AND (digest != ?2 OR part != ?3)"""
        return not self._database.value(sql, item_id, digest, part)

    def retire(self, condition: str, *parameters: Any, keep_place: bool) -> int:
        """Delete the items that meet a condition, and remember their ids. Returns how many there were.

        The condition may name ``id``, ``file`` and ``member``. With ``keep_place``, whatever is next
        read at an item's place counts as that item.
        """
        self._database.rows(
            f"""INSERT OR REPLACE INTO former_ids
            SELECT id, items.collection, digest, items.part, origin, path, member, file, 0
            FROM {_LIVE} JOIN files ON files.key = file WHERE {condition}""",
            *parameters,
        )
        if not keep_place:
            self._database.rows(f"UPDATE former_ids SET file = NULL WHERE {condition}", *parameters)
        retired = self._database.rows(f"DELETE FROM items WHERE {condition}", *parameters).rowcount
        if retired:
            self._database.mark_changed()
        return retired

    def remember(self, former_ids: Iterable[tuple[Any, ...]]) -> None:
        """Another index's former ids, but for those that this one knows."""
        sql = """INSERT OR IGNORE INTO former_ids SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, ?8
            WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = ?1)"""
        for row in former_ids:
            self._database.rows(sql, *row)

    def in_files(self, files: Sequence[int]) -> list[str]:
        rows = self._database.rows(f"SELECT id FROM items WHERE file {LISTED}", json.dumps(files))
        return [item_id for (item_id,) in rows]

    def mark_removed(self, ids: Sequence[str], is_removed: bool = True) -> int:
        """Of retired ids: their objects stay out, whatever is done to their files. Returns the changes."""
        sql = f"UPDATE former_ids SET is_removed = ? WHERE id {LISTED} AND is_removed != ?"
        return self._database.rows(sql, is_removed, json.dumps(ids), is_removed).rowcount

    def follow_if_removed(self, item_id: str, digest: str, part: int, place: Place) -> bool:
        """Whether the user removed this object. If so, note where it is now."""
        sql = """UPDATE former_ids SET digest = ?, part = ?, origin = ?, path = ?, member = ?, file = ?
            WHERE id = ? AND is_removed"""
        where = place.origin, os.fsencode(place.path), place.member, place.file
        return bool(self._database.rows(sql, digest, part, *where, item_id).rowcount)

    def revive(self, item_id: str) -> None:
        self._database.rows("DELETE FROM former_ids WHERE id = ?", item_id)
