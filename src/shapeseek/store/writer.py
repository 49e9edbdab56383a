"""Writing the store. Every method is one transaction, or joins the caller's."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Array
from shapeseek.paths import is_under
from shapeseek.store.database import Database
from shapeseek.store.names import words_in
from shapeseek.store.records import Description


class KnownFile(NamedTuple):
    """A file as it was when last read."""

    key: int
    stamp: str
    """Empty until the whole file has been read."""
    mount: str
    companions: list[str]
    models: int
    unsupported: dict[str, int]
    """Counts of an archive's members that cannot be read, by extension."""


class Writer:
    """Changes to an index. The caller holds `Database.sole_writer`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._gone: dict[int, list[tuple[int, str]]] = {}

    def known_files(self, collection: str) -> dict[str, KnownFile]:
        sql = """SELECT path, key, stamp, mount, companions, unsupported,
            (SELECT count(*) FROM items WHERE file = files.key AND part = 0)
            FROM files WHERE collection = ?"""
        parsed = cache(json.loads)  # nearly all are empty
        return {
            os.fsdecode(path): KnownFile(
                key, stamp, os.fsdecode(mount), parsed(companions), models, parsed(skipped)
            )
            for path, key, stamp, mount, companions, skipped, models in self._database.rows(sql, collection)
        }

    def open_file(self, collection: str, path: str, root: str, mount: str) -> int:
        """The key of a file that is about to be read. Its old items stay until they are replaced."""
        with self._database.transaction(write=True):
            return int(
                self._database.rows(
                    """INSERT INTO files VALUES (NULL, ?, ?, ?, ?, '', '[]', '{}') ON CONFLICT DO UPDATE
                    SET root = excluded.root, mount = excluded.mount, stamp = '' RETURNING key""",
                    collection,
                    *map(os.fsencode, (path, root, mount)),
                ).fetchall()[0][0]
            )

    def close_file(
        self, file: int, stamp: str, companions: list[str], members: list[str], unsupported: dict[str, int]
    ) -> int:
        """Mark a file as read, and drop the members that it no longer has. Returns the items dropped."""
        database, kept = self._database, json.dumps(members)
        with database.transaction(write=True):
            stale = "WHERE file = ? AND member NOT IN (SELECT value FROM json_each(?))"
            database.rows(f"DELETE FROM failures {stale}", file, kept)
            if dropped := database.rows(f"DELETE FROM items {stale}", file, kept).rowcount:
                database.mark_changed()
            sql = "UPDATE files SET stamp = ?, companions = ?, unsupported = ? WHERE key = ?"
            database.rows(sql, stamp, json.dumps(companions), json.dumps(unsupported), file)
            return dropped

    def put_descriptions(self, digest: str, descriptions: Sequence[Description]) -> None:
        """Store a file's descriptions, the whole first and then its parts, unless they are there."""
        with self._database.transaction(write=True):
            for part, description in enumerate(descriptions):
                self._put_description(digest, part, description)

    def put_items(
        self, file: int, member: str, kind: str, digest: str, is_gone: Callable[[str, str], bool]
    ) -> str:
        """Make a member's items show this digest. Returns "added", "updated", "moved" or "unchanged".

        An item keeps its id when its file is edited, and when it moves: a new file takes over from
        one with the same digest for which ``is_gone(path, mount)`` holds.
        """
        database = self._database
        with database.transaction(write=True):
            collection, path, root = database.rows(
                "SELECT collection, path, root FROM files WHERE key = ?", file
            ).fetchone()
            # The folders above the source are the same for everything, and say nothing about it.
            named = os.path.splitext(
                f"{os.fsdecode(path[len(root) :] or os.path.basename(path))}/{member}".rstrip("/")
            )[0]
            contents = dict(database.rows("SELECT part, key FROM contents WHERE digest = ?", digest))
            before = self._take_items(file, member)
            change = "unchanged" if before.get(0, (0, 0))[1] == contents[0] else "updated"
            if not before:
                before = self._take_over(collection, contents[0], is_gone)
                change = "moved" if before else "added"
            for part, content in contents.items():
                item_id = (
                    before[part][0]
                    if part in before
                    else self._new_id(repr((collection, path, member, part)))
                )
                values = item_id, collection, content, file, member, part, kind
                number = database.rows(
                    "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *values
                ).lastrowid
                part_name = database.value(
                    "SELECT json_extract(facts, '$.part_name') FROM contents WHERE key = ?", content
                )
                database.rows(
                    "INSERT INTO names (rowid, words) VALUES (?, ?)",
                    number,
                    " ".join(words_in(f"{named} {part_name or ''}")),
                )
            if change != "unchanged":
                database.mark_changed()
            return change

    def put_failure(self, file: int, member: str, cause: str) -> None:
        with self._database.transaction(write=True):
            if self._take_items(file, member):
                self._database.mark_changed()
            printable = cause.encode(errors="backslashreplace").decode()
            self._database.rows("INSERT INTO failures VALUES (?, ?, ?)", file, member, printable)

    def put_vectors(self, collection: str, ids: Sequence[str], sets: Iterable[Array]) -> None:
        """Store ready-made view sets. An id that exists is replaced."""
        database = self._database
        with database.transaction(write=True):
            before = database.value("SELECT count(*) FROM items")
            for item_id, views in zip(ids, sets, strict=True):
                views = np.ascontiguousarray(views, "<f4")
                content = self._put_description(
                    hashlib.sha256(views.data).hexdigest()[:32], 0, Description(views)
                )
                sql = "INSERT OR REPLACE INTO items (id, collection, content) VALUES (?, ?, ?)"
                database.rows(sql, item_id, collection, content)
            if database.value("SELECT count(*) FROM items") < before + len(ids):
                self.prune()
            database.mark_changed()

    def remove(self, files: Iterable[int] = (), ids: Iterable[str] = ()) -> int:
        """Forget files, with their items and failures, and single items. Returns the items removed."""
        database, listed = self._database, "IN (SELECT value FROM json_each(?))"
        file_list, id_list = json.dumps(list(files)), json.dumps(list(ids))
        with database.transaction(write=True):
            # Without its stamp the file is read again, so indexing it brings the item back.
            database.rows(
                f"UPDATE files SET stamp = '' WHERE key IN (SELECT file FROM items WHERE id {listed})",
                id_list,
            )
            removed = database.rows(f"DELETE FROM items WHERE id {listed}", id_list).rowcount
            removed += database.rows(f"DELETE FROM items WHERE file {listed}", file_list).rowcount
            database.rows(f"DELETE FROM files WHERE key {listed}", file_list)
            if removed:
                database.mark_changed()
            return removed

    def files_under(self, path: str | None, collection: str | None) -> list[int]:
        """The files at or below a path, in one collection. None means any."""
        rows = self._database.rows(
            "SELECT key, path FROM files WHERE ?1 IS NULL OR collection = ?1", collection
        )
        return [key for key, known in rows if path is None or is_under(os.fsdecode(known), path)]

    def failed_files(self, collection: str) -> list[tuple[str, str]]:
        """The path and source folder of each file that has a failure."""
        sql = "SELECT path, root FROM files WHERE key IN (SELECT file FROM failures) AND collection = ?"
        return [(os.fsdecode(path), os.fsdecode(root)) for path, root in self._database.rows(sql, collection)]

    def failed_collections(self) -> list[str]:
        sql = "SELECT DISTINCT collection FROM files WHERE key IN (SELECT file FROM failures)"
        return [name for (name,) in self._database.rows(sql)]

    def prune(self) -> None:
        """Drop the descriptions that no item uses."""
        with self._database.transaction(write=True):
            self._database.rows(
                """DELETE FROM contents WHERE key NOT IN (SELECT content FROM items) AND NOT EXISTS (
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

    def _take_items(self, file: int, member: str) -> dict[int, tuple[str, int]]:
        """Delete what is recorded for a member. Returns each part's id and content."""
        self._database.rows("DELETE FROM failures WHERE file = ? AND member = ?", file, member)
        sql = "DELETE FROM items WHERE file = ? AND member = ? RETURNING part, id, content"
        return {part: (item_id, content) for part, item_id, content in self._database.rows(sql, file, member)}

    def _take_over(
        self, collection: str, content: int, is_gone: Callable[[str, str], bool]
    ) -> dict[int, tuple[str, int]]:
        database = self._database
        sql = """SELECT file, member, path, mount FROM items JOIN files ON files.key = file
            WHERE content = ? AND items.collection = ? ORDER BY path, member"""
        # Looked up once a run: a content with many copies would otherwise cost a stat for each pair.
        if content not in self._gone:
            rows = database.rows(sql, content, collection).fetchall()
            self._gone[content] = [
                (file, member) for file, member, *place in reversed(rows) if is_gone(*map(os.fsdecode, place))
            ]
        if not self._gone[content]:
            return {}
        file, member = self._gone[content].pop()
        taken = self._take_items(file, member)
        database.rows("UPDATE files SET stamp = '' WHERE key = ?", file)
        if not database.value("SELECT 1 FROM items WHERE file = ?", file):
            database.rows("DELETE FROM files WHERE key = ?", file)
        return taken

    def _new_id(self, seed: str) -> str:
        """Twelve hex digits that depend on the item's first place, and on nothing else unless taken."""
        while True:
            seed = hashlib.sha256(seed.encode()).hexdigest()[:12]
            if not self._database.value("SELECT 1 FROM items WHERE id = ?", seed):
                return seed
