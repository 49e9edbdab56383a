"""The sources that an index remembers, and what the user has removed from them."""

import json
import os
from collections import Counter
from typing import Any, NamedTuple

from shapeseek.sources.passing_over import REMOVED
from shapeseek.store.database import Database
from shapeseek.store.filter import path_under

_ONE = "path = ? AND collection = ? AND photos = ?"


class Source(NamedTuple):
    """A file, folder or archive that was given to `index`, with its options."""

    path: str
    collection: str
    photos: bool = False
    ignore: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[bytes, str, bool]:
        return os.fsencode(self.path), self.collection, self.photos


class Sources:
    """Methods that change anything are for the writer. An index before format 3 has no sources."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def token(self) -> str | None:
        """It changes whenever the sources or the removed paths do."""
        return self._database.setting("sources")

    def all(self) -> list[Source]:
        return list(self.with_outcomes())

    def with_outcomes(self) -> dict[Source, dict[str, Any]]:
        sql = "SELECT path, collection, photos, ignore, outcome FROM sources ORDER BY 2, 1, 3"
        rows = self._database.rows(sql) if self._database.version >= 3 else ()
        return {
            Source(os.fsdecode(path), name, bool(photos), tuple(json.loads(ignore))): json.loads(outcome)
            for path, name, photos, ignore, outcome in rows
        }

    def items_in(self, source: Source) -> int:
        condition, parameters = path_under(source.path)
        sql = f"""SELECT count(*) FROM files CROSS JOIN items ON file = key
            WHERE {condition} AND +files.collection = ? AND (format = 'photos' OR NOT ?)"""
        return int(self._database.value(sql, *parameters, source.collection, source.photos))

    def put(self, source: Source) -> None:
        sql = """INSERT INTO sources (path, collection, photos, ignore) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET ignore = excluded.ignore WHERE ignore != excluded.ignore"""
        if self._database.rows(sql, *source.key, json.dumps(source.ignore)).rowcount:
            self._database.renew("sources")

    def put_outcome(self, source: Source, outcome: dict[str, Any]) -> None:
        self._database.rows(f"UPDATE sources SET outcome = ? WHERE {_ONE}", json.dumps(outcome), *source.key)

    def forget(self, source: Source) -> None:
        self._database.rows(f"DELETE FROM sources WHERE {_ONE}", *source.key)
        self._database.renew("sources")

    def removed_paths(self, collection: str) -> frozenset[str]:
        sql = "SELECT path FROM removed_paths WHERE collection = ?"
        return frozenset(os.fsdecode(path) for (path,) in self._database.rows(sql, collection))

    def removed_under(self, source: Source) -> list[str]:
        condition, parameters = path_under(source.path)
        sql = f"SELECT path FROM removed_paths WHERE {condition} AND collection = ? ORDER BY 1"
        return [os.fsdecode(path) for (path,) in self._database.rows(sql, *parameters, source.collection)]

    def is_kept_out(self, path: str, collection: str) -> bool:
        sql = "SELECT 1 FROM removed_paths WHERE path = ? AND collection = ?"
        return bool(self._database.value(sql, os.fsencode(path), collection))

    def keep_out(self, path: str, collection: str) -> None:
        sql = "INSERT OR IGNORE INTO removed_paths VALUES (?, ?)"
        self._database.rows(sql, os.fsencode(path), collection)
        self._database.renew("sources")

    def move_removals(self, old: str, new: str, collection: str) -> None:
        """When a source has moved."""
        condition, parameters = path_under(old)
        moved = "SET path = CAST(? || substr(path, ?) AS BLOB)"
        values = os.fsencode(new), len(os.fsencode(old)) + 1, *parameters, collection
        for table, test in ("OR IGNORE removed_paths", "1"), ("former_ids", "is_removed"):
            self._database.rows(
                f"UPDATE {table} {moved} WHERE {test} AND {condition} AND collection = ?", *values
            )

    def take_from(self, other: Sources) -> None:
        """For a merge. Where both have a source, this one's options hold."""
        ours = {source.key for source in self.all()}
        for source, outcome in other.with_outcomes().items():
            if source.key not in ours:
                self.put(source)
                self.put_outcome(source, outcome)
                for path in other.removed_under(source):
                    self.keep_out(path, source.collection)

    def let_in(self, path: str | None, collection: str) -> int:
        """Undo the removals at or below a path, or else all. Returns how many there were."""
        condition, parameters = path_under(path) if path else ("1", [])
        here, values = f"{condition} AND collection = ?", (*parameters, collection)
        self._database.rows(
            f"""UPDATE files SET stamp = '?' || ltrim(stamp, '?')
            WHERE key IN (SELECT file FROM former_ids WHERE is_removed AND {here})""",
            *values,
        )
        ids = self._database.rows(
            f"UPDATE former_ids SET is_removed = 0 WHERE is_removed AND {here}", *values
        )
        paths = self._database.rows(f"DELETE FROM removed_paths WHERE {here}", *values)
        if paths.rowcount:
            self._database.renew("sources")
        return max(ids.rowcount, paths.rowcount)

    def tallies(self) -> dict[tuple[str, str], Counter[str]]:
        """By (collection, path), what each file holds that is no item: members, and what was removed."""
        tallies = {}
        sql = "SELECT collection, path, unsupported FROM files WHERE unsupported != '{}'"
        for collection, path, counts in self._database.rows(sql):
            tallies[collection, os.fsdecode(path)] = Counter[str](json.loads(counts))
        sql = """SELECT collection, path, count(*) FROM former_ids WHERE is_removed AND file IS NOT NULL
            GROUP BY path, collection"""
        for collection, path, count in self._database.rows(sql) if self._database.version >= 3 else ():
            tallies.setdefault((collection, os.fsdecode(path)), Counter())[REMOVED] += count
        return tallies
