"""The files that an index has read, each as it was then."""

import contextlib
import json
import os
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple, Self

from shapeseek.paths import upwards
from shapeseek.store.database import Database
from shapeseek.store.filter import path_under

FILES_READ = "files read"
"""A token that is renewed whenever a file has been read."""
_parsed = lru_cache(maxsize=16)(json.loads)  # nearly all are empty


class FileState(NamedTuple):
    """What must stay the same for a file to need no reading. It is kept in the column ``stamp``."""

    stamp: str = ""
    """With a question mark before it while the file must be read again, whatever the disk says."""
    up: str = ""
    readers: str = ""
    """For an archive, what decided which members were read. A new extra or pattern opens it again."""
    companions: str = ""
    """Their joint stamp."""

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*text.split(" "))

    @property
    def is_complete(self) -> bool:
        """Whether the index has all that the file held."""
        return bool(self.stamp) and not self.stamp.startswith("?")

    @property
    def size(self) -> str:
        return self.stamp.lstrip("?").partition(":")[0]

    @property
    def modified(self) -> str | None:
        """In UTC, as ISO 8601. A photo set's stamp holds no time."""
        if self.stamp.count(":") != 2:
            return None
        with contextlib.suppress(OverflowError):
            saved = datetime(1970, 1, 1) + timedelta(seconds=int(self.stamp.split(":")[1]) // 10**9)
            return f"{saved.isoformat()}Z"
        return None

    def __str__(self) -> str:
        return " ".join(self)


class KnownFile(NamedTuple):
    path: str
    root: str
    mount: str
    state: FileState
    companions: list[str]
    left_out: dict[str, int]
    """Counts of an archive's members that are not indexed, as in `Scan.left_out`."""
    models: int
    origin: str | None
    """That of its items; None if it has none, or if they differ."""
    has_failed: bool
    is_photo_set: bool


class Files:
    """For a writer or a merge. A deleted file's key is used again, so keep none beyond a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def under(self, path: str, collection: str) -> list[KnownFile]:
        """The files at or below a path."""
        condition, parameters = path_under(path)
        return self._known(f"{condition} AND +collection = ?", *parameters, collection)

    def collections_under(self, paths: Sequence[str]) -> list[str]:
        condition, parameters = path_under(*paths)
        sql = f"SELECT DISTINCT collection FROM files WHERE {condition}"
        return [name for (name,) in self._database.rows(sql, *parameters)]

    def has_any_under(self, path: str, collection: str, of_photos: bool = False) -> bool:
        condition, parameters = path_under(path)
        if of_photos:
            condition += " AND EXISTS (SELECT 1 FROM items WHERE file = files.key AND format = 'photos')"
        sql = f"SELECT 1 FROM files WHERE {condition} AND +collection = ? LIMIT 1"
        return bool(self._database.value(sql, *parameters, collection))

    def roots(self) -> list[tuple[str, str]]:
        """Each (collection, source folder) that files were found in."""
        rows = self._database.rows("SELECT DISTINCT collection, root FROM files ORDER BY 1, 2")
        return [(collection, os.fsdecode(root)) for collection, root in rows]

    def needing(self, paths: Collection[str]) -> set[str]:
        """The files that have a companion at or below one of these paths."""
        rows = self._database.rows("SELECT path, companions FROM files WHERE companions != '[]'")
        return {
            os.fsdecode(path)
            for path, companions in rows
            if any(place in paths for companion in json.loads(companions) for place in upwards(companion))
        }

    def failed(self, collection: str) -> list[KnownFile]:
        return self._known("key IN (SELECT file FROM failures) AND collection = ?", collection)

    def all_in(self, collection: str, origin: str) -> list[KnownFile]:
        """``origin`` is the SQL for an item's origin, as format 1 lacks that column."""
        return self._known("collection = ?", collection, origin=origin)

    def failed_collections(self) -> list[str]:
        sql = "SELECT DISTINCT collection FROM files WHERE key IN (SELECT file FROM failures)"
        return [name for (name,) in self._database.rows(sql)]

    def keys_under(self, paths: Sequence[str], collection: str | None) -> list[int]:
        """Of the files at or below some paths, or else of all; in one collection, or else in any."""
        condition, parameters = path_under(*paths) if paths else ("1", [])
        sql = f"SELECT key FROM files WHERE {condition} AND +collection = coalesce(?, collection)"
        return [key for (key,) in self._database.rows(sql, *parameters, collection)]

    def key(self, path: str, collection: str) -> int | None:
        sql = "SELECT key FROM files WHERE path = ? AND collection = ?"
        return self._database.value(sql, os.fsencode(path), collection)  # type: ignore[no-any-return]

    def state(self, path: str, collection: str) -> FileState:
        sql = "SELECT stamp FROM files WHERE path = ? AND collection = ?"
        return FileState.parse(self._database.value(sql, os.fsencode(path), collection) or "")

    def members(self, key: int) -> list[str]:
        """Those that have items."""
        return [name for (name,) in self._database.rows("SELECT member FROM items WHERE file = ?", key)]

    def open(self, collection: str, path: str, root: str, mount: str, up: str) -> int:
        """The key of a file that is about to be read. Its old items stay until they are replaced."""
        sql = """INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, '[]', '{}') ON CONFLICT DO UPDATE
            SET root = excluded.root, mount = excluded.mount, stamp = excluded.stamp RETURNING key"""
        places = map(os.fsencode, (path, root, mount))
        return int(self._database.rows(sql, collection, *places, str(FileState("?", up))).fetchall()[0][0])

    def close(self, key: int, state: FileState, companions: list[str], left_out: dict[str, int]) -> None:
        """Mark a file as read."""
        sql = "UPDATE files SET stamp = ?, companions = ?, unsupported = ? WHERE key = ?"
        self._database.rows(sql, str(state), json.dumps(companions), json.dumps(left_out), key)
        self._database.renew(FILES_READ)

    def doubt(self, key: int) -> None:
        """Have the next run read a file again."""
        self._database.rows("UPDATE files SET stamp = '?' || ltrim(stamp, '?') WHERE key = ?", key)

    def has_origin(self, path: str, collection: str, origin: str) -> bool:
        sql = "SELECT 1 FROM items WHERE file = ? AND origin = ?"
        return bool(self._database.value(sql, self.key(path, collection), origin))

    def set_origin(self, path: str, collection: str, origin: str) -> None:
        self._database.rows("UPDATE items SET origin = ? WHERE file = ?", origin, self.key(path, collection))

    def _known(self, condition: str, *parameters: Any, origin: str = "origin") -> list[KnownFile]:
        sql = f"""SELECT path, root, mount, stamp, companions, unsupported,
            (SELECT count(*) FROM items WHERE file = files.key AND part = 0),
            (SELECT iif(min({origin}) = max({origin}), min({origin}), NULL)
                FROM items WHERE file = files.key),
            EXISTS (SELECT 1 FROM failures WHERE file = files.key),
            EXISTS (SELECT 1 FROM items WHERE file = files.key AND format = 'photos')
            FROM files WHERE {condition}"""
        decode = os.fsdecode
        return [
            KnownFile(
                decode(path),
                decode(root),
                decode(mount),
                FileState.parse(state),
                _parsed(companions),
                _parsed(skipped),
                *rest,
            )
            for path, root, mount, state, companions, skipped, *rest in self._database.rows(sql, *parameters)
        ]
