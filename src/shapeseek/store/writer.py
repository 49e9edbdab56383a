"""Writing the store. Every method is one transaction, or joins the caller's."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.store.database import Database
from shapeseek.store.files import Files
from shapeseek.store.geometry import GeometryStore
from shapeseek.store.id_register import IdRegister, Place
from shapeseek.store.names import words_in
from shapeseek.store.records import Description

_AT_PLACE = "file = ? AND member = ?"
_LISTED = "IN (SELECT value FROM json_each(?))"


class Writer:
    """Changes to an index. The caller holds `Database.sole_writer`."""

    def __init__(self, database: Database) -> None:
        self._database, self.files, self.ids = database, Files(database), IdRegister(database)

    def put_descriptions(self, digest: str, descriptions: Sequence[Description]) -> None:
        """Store a file's descriptions, the whole first and then its parts. Looks that are there stay."""
        with self._database.transaction(write=True):
            sql = "SELECT count(*) FROM contents WHERE digest = ?"
            if 0 < self._database.value(sql, digest) < len(descriptions):
                # It gains parts, which every file with these bytes must come to show.
                sql = "SELECT DISTINCT file FROM items JOIN contents ON key = content WHERE digest = ?"
                for (file,) in self._database.rows(sql, digest).fetchall():
                    self.files.doubt(file)
            for part, description in enumerate(descriptions):
                content = self._put_description(digest, part, description)
                if description.geometry:
                    GeometryStore(self._database).put(content, description.geometry)

    def put_items(
        self, collection: str, place: Place, kind: str, digest: str, ids: Mapping[int, str]
    ) -> None:
        """Make a place show a stored digest, with these ids for its parts. A part with none is left out."""
        database, at = self._database, (place.file, place.member)
        # The folders above the source are the same for everything, and say nothing about it.
        name = place.path[len(place.root) :] or os.path.basename(place.path)
        name = os.path.splitext(f"{name}/{place.member}".rstrip("/"))[0]
        with database.transaction(write=True):
            database.rows(f"DELETE FROM failures WHERE {_AT_PLACE}", *at)
            sql = "SELECT part, key, json_extract(facts, '$.part_name') FROM contents WHERE digest = ?"
            parts = [row for row in database.rows(sql, digest) if row[0] in ids]
            held = dict(database.rows(f"SELECT id, content FROM items WHERE {_AT_PLACE}", *at))
            if held == {ids[part]: content for part, content, _ in parts}:
                database.rows(f"UPDATE items SET origin = ? WHERE {_AT_PLACE}", place.origin, *at)
                return
            if held:
                self.ids.retire(_AT_PLACE, *at, keep_place=True)
            for part, content, part_name in parts:
                self.ids.revive(ids[part])
                values = ids[part], collection, content, *at, part, kind, place.origin
                number = database.rows(
                    "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *values
                ).lastrowid
                words = " ".join(words_in(f"{name} {part_name or ''}"))
                database.rows("INSERT INTO names (rowid, words) VALUES (?, ?)", number, words)
            database.mark_changed()

    def put_failure(self, file: int, member: str, cause: str) -> None:
        """Its items go, and get their ids back once it is mended."""
        with self._database.transaction(write=True):
            self.ids.retire(_AT_PLACE, file, member, keep_place=True)
            printable = cause.encode(errors="backslashreplace").decode()
            self._database.rows("INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", file, member, printable)

    def vacate(self, file: int, member: str) -> int:
        """The object at a place has left it. Returns the items removed."""
        with self._database.transaction(write=True):
            self.files.doubt(file)
            return self.ids.retire(_AT_PLACE, file, member, keep_place=False)

    def keep_members(self, file: int, members: Sequence[str], keep_places: bool = False) -> int:
        """Drop what else a file held, and return how many items. See `IdRegister.retire` for places."""
        others, parameters = f"file = ? AND member NOT {_LISTED}", (file, json.dumps(members))
        with self._database.transaction(write=True):
            self._database.rows(f"DELETE FROM failures WHERE {others}", *parameters)
            return self.ids.retire(others, *parameters, keep_place=keep_places)

    def put_vectors(self, collection: str, ids: Sequence[str], sets: Iterable[Array]) -> None:
        """Store ready-made view sets. They replace only ready-made ones of the same collection."""
        database, listed = self._database, json.dumps(ids)
        with database.transaction(write=True):
            sql = f"SELECT id, collection, file FROM items WHERE id {_LISTED}"
            replaced = database.rows(sql, listed).fetchall()
            for item_id, owner, file in replaced:
                if file is not None or owner != collection:
                    holder = "an indexed file" if file is not None else f"the collection {owner!r}"
                    raise UsageError(
                        f"The id {item_id!r} belongs to {holder}. Remove that item, or use another id."
                    )
            database.rows(f"DELETE FROM former_ids WHERE id {_LISTED}", listed)
            for item_id, views in zip(ids, sets, strict=True):
                views = np.ascontiguousarray(views, "<f4")
                content = self._put_description(
                    hashlib.sha256(views.data).hexdigest()[:32], 0, Description(views)
                )
                sql = "INSERT OR REPLACE INTO items (id, collection, content) VALUES (?, ?, ?)"
                database.rows(sql, item_id, collection, content)
            if replaced:
                self.prune()
            database.mark_changed()

    def remove(self, files: Iterable[int] = (), ids: Iterable[str] = ()) -> int:
        """Forget files, with their items and failures, and single items. Returns the items removed."""
        database, file_list, id_list = self._database, json.dumps(list(files)), json.dumps(list(ids))
        with database.transaction(write=True):
            # Indexing the file again brings the item back.
            for (file,) in database.rows(
                f"SELECT DISTINCT file FROM items WHERE id {_LISTED}", id_list
            ).fetchall():
                self.files.doubt(file)
            removed = self.ids.retire(f"id {_LISTED}", id_list, keep_place=True)
            removed += self.ids.retire(f"file {_LISTED}", file_list, keep_place=False)
            database.rows(f"DELETE FROM files WHERE key {_LISTED}", file_list)
            return removed

    def prune(self) -> None:
        """Drop the descriptions that no item uses. A part that its file may get back is known by its own."""
        with self._database.transaction(write=True):
            self._database.rows(
                """DELETE FROM contents WHERE key NOT IN (SELECT content FROM items) AND key NOT IN (
                SELECT key FROM former_ids JOIN contents USING (digest, part)
                WHERE part > 0 AND file IS NOT NULL) AND NOT EXISTS (
                SELECT 1 FROM contents AS sibling JOIN items ON items.content = sibling.key
                WHERE sibling.digest = contents.digest)"""
            )

    def _put_description(self, digest: str, part: int, description: Description) -> int:
        database, signature = self._database, description.signature
        inserted = database.rows(
            "INSERT OR IGNORE INTO contents VALUES (NULL, ?, ?, ?, ?, ?)",
            digest,
            part,
            json.dumps(description.facts) if description.facts else "{}",
            *(
                (None, None)
                if signature is None
                else (signature.astype("<f4").tobytes(), float(signature[0]))
            ),
        )
        if not inserted.rowcount:
            return int(database.value("SELECT key FROM contents WHERE digest = ? AND part = ?", digest, part))
        key, views = inserted.lastrowid or 0, description.views
        database.rows("INSERT INTO views VALUES (?, ?, ?)", key, len(views), views.astype("<f4").tobytes())
        if description.thumbnail:
            database.rows("INSERT INTO thumbnails VALUES (?, ?)", key, description.thumbnail)
        return key
