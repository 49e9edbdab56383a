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
from shapeseek.store.geometry import FORMS_CAME_LATE, GeometryStore
from shapeseek.store.id_register import IdRegister, Place
from shapeseek.store.looks import LooksStore
from shapeseek.store.names import put_names
from shapeseek.store.records import Description, Looks
from shapeseek.store.schema import LISTED

_AT_PLACE = "file = ? AND member = ?"
_OTHER_SHAPE = 0.01


class Writer:
    """Changes to an index. The caller holds `Database.sole_writer`."""

    def __init__(self, database: Database) -> None:
        self._database, self.files, self.ids = database, Files(database), IdRegister(database)

    def put_descriptions(self, digest: str, descriptions: Sequence[Description]) -> None:
        """Store a file's descriptions, the whole first and then its parts. Looks that are there stay."""
        database = self._database
        with database.transaction(write=True):
            sql = "SELECT part, signature FROM contents WHERE digest = ?"
            stored = dict(database.rows(sql, digest)) if descriptions else {}
            is_misread = not all(_agrees(*each, descriptions) for each in stored.items())
            if is_misread or 0 < len(stored) < len(descriptions):
                # Every file with these bytes must come to show the change.
                sql = "SELECT DISTINCT file FROM items JOIN contents ON key = content WHERE digest = ?"
                for (file,) in database.rows(sql, digest).fetchall():
                    self.files.doubt(file)
            if is_misread:  # under another digest, its items are treated as if their files were edited
                other = os.urandom(16).hex()
                for table in "contents", "former_ids":
                    database.rows(f"UPDATE {table} SET digest = ? WHERE digest = ?", other, digest)
            for part, description in enumerate(descriptions):
                content = self._put_description(digest, part, description)
                if description.geometry:
                    store = GeometryStore(database)
                    if part in stored and not is_misread and not store.form(content):
                        database.set_setting(FORMS_CAME_LATE, "1")
                    store.put(content, description.geometry)

    def put_items(
        self, collection: str, place: Place, kind: str, digest: str, ids: Mapping[int, str]
    ) -> bool:
        """Make a place show a stored digest, with these ids for its parts. Returns whether it shows any.

        A part with no id is left out, and so is one that the user removed.
        """
        database, at = self._database, (place.file, place.member)
        with database.transaction(write=True):
            database.rows(f"DELETE FROM failures WHERE {_AT_PLACE}", *at)
            contents = database.rows("SELECT part, key FROM contents WHERE digest = ?", digest).fetchall()
            parts = {
                part: content
                for part, content in contents
                if part in ids and not self.ids.follow_if_removed(ids[part], digest, part, place)
            }
            held = dict(database.rows(f"SELECT id, content FROM items WHERE {_AT_PLACE}", *at))
            if held == {ids[part]: content for part, content in parts.items()}:
                database.rows(f"UPDATE items SET origin = ? WHERE {_AT_PLACE}", place.origin, *at)
                return bool(parts)
            if held:
                self.ids.retire(_AT_PLACE, *at, keep_place=True)
            for part, content in parts.items():
                self.ids.revive(ids[part])
                values = ids[part], collection, content, *at, part, kind, place.origin
                database.rows("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *values)
            put_names(database, *at)
            database.mark_changed()
            return bool(parts)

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
        others, parameters = f"file = ? AND member NOT {LISTED}", (file, json.dumps(members))
        with self._database.transaction(write=True):
            self._database.rows(f"DELETE FROM failures WHERE {others}", *parameters)
            return self.ids.retire(others, *parameters, keep_place=keep_places)

    def put_vectors(self, collection: str, ids: Sequence[str], sets: Iterable[Array]) -> None:
        """Store ready-made view sets. They replace only ready-made ones of the same collection."""
        database, listed = self._database, json.dumps(ids)
        with database.transaction(write=True):
            sql = f"SELECT id, collection, file FROM items WHERE id {LISTED}"
            replaced = database.rows(sql, listed).fetchall()
            for item_id, owner, file in replaced:
                if file is not None or owner != collection:
                    holder = "an indexed file" if file is not None else f"the collection {owner!r}"
                    raise UsageError(
                        f"The id {item_id!r} belongs to {holder}. Remove that item, or use another id."
                    )
            database.rows(f"DELETE FROM former_ids WHERE id {LISTED}", listed)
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

    def remove(self, files: Iterable[int] = (), ids: Sequence[str] = ()) -> int:
        """Forget files, with their items and failures, and single items. Returns the items removed."""
        database, file_list = self._database, json.dumps(list(files))
        with database.transaction(write=True):
            removed = self.ids.retire(f"id {LISTED}", json.dumps(ids), keep_place=True)
            self.ids.mark_removed(ids)
            removed += self.ids.retire(f"file {LISTED}", file_list, keep_place=False)
            database.rows(f"DELETE FROM files WHERE key {LISTED}", file_list)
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
        looks = LooksStore(database)
        if not inserted.rowcount:
            key = int(database.value("SELECT key FROM contents WHERE digest = ? AND part = ?", digest, part))
            if len(description.views) and part in looks.parts_lacking(digest):
                looks.put(key, Looks(description.views, description.thumbnail, description.facts))
            elif signature is not None:  # a reader may have learned to notice more
                sql = "UPDATE contents SET facts = json_set(facts, '$.notes', json(?)) WHERE key = ?"
                database.rows(sql, json.dumps(description.facts.get("notes", [])), key)
            return key
        key = inserted.lastrowid or 0
        if len(description.views):
            looks.put_views(key, description.views)
        else:
            looks.expect(key)
        if description.thumbnail:
            database.rows("INSERT INTO thumbnails VALUES (?, ?)", key, description.thumbnail)
        return key


def _agrees(part: int, stored: bytes | None, descriptions: Sequence[Description]) -> bool:
    """Whether a part is still read as the shape that is stored. A mended reader may give another."""
    if part >= len(descriptions):
        return False
    if stored is None or (signature := descriptions[part].signature) is None:
        return True
    return bool(np.linalg.norm(np.frombuffer(stored, "<f4") - signature) < _OTHER_SHAPE)
