"""The looks channel in the store. A content is listed first, and gains its view vectors later."""

import json
import os
from collections.abc import Iterator

from shapeseek.arrays import Array
from shapeseek.store.database import Database
from shapeseek.store.records import Looks

ENCODER_TROUBLE = "encoder trouble"
"""A setting: why the last run could not load the encoder."""
_NOT_UPGRADED = "SELECT key FROM contents WHERE key NOT IN (SELECT content FROM next_views)"


class LooksStore:
    """``upgrading`` means the looks by the recipe that an upgrade leads to, which no search uses yet."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def expect(self, content: int) -> None:
        self._database.rows("INSERT INTO unencoded VALUES (?)", content)

    def put_views(self, content: int, views: Array, upgrading: bool = False) -> None:
        """For the writer, in its transaction."""
        sql = f"INSERT OR REPLACE INTO {'next_views' if upgrading else 'views'} VALUES (?, ?, ?)"
        self._database.rows(sql, content, len(views), views.astype("<f4").tobytes())

    def put(self, content: int, looks: Looks, upgrading: bool = False) -> None:
        """For a content that is listed already."""
        database = self._database
        self.put_views(content, looks.views, upgrading)
        if looks.thumbnail:
            database.rows("INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", content, looks.thumbnail)
        sql = "UPDATE contents SET facts = json_patch(facts, ?) WHERE key = ?"
        database.rows(sql, json.dumps(looks.facts), content)
        if not upgrading:
            database.rows("DELETE FROM unencoded WHERE content = ?", content)
            database.renew("generation")

    def lacking(self, upgrading: bool = False) -> str:
        """SQL for the contents that have none."""
        if self._database.version < 3:
            return "SELECT 0 LIMIT 0"
        return _NOT_UPGRADED if upgrading else "SELECT content FROM unencoded"

    def count_lacking(self, upgrading: bool = False) -> int:
        """In items."""
        sql = f"SELECT count(*) FROM items WHERE content IN ({self.lacking(upgrading)})"
        return int(self._database.value(sql))

    def files_lacking(self, upgrading: bool) -> Iterator[tuple[str, str, str]]:
        """(digest, collection, path), the newest first. An archive's members so stay together."""
        sql = f"""SELECT digest, items.collection, path
            FROM contents CROSS JOIN items ON content = contents.key JOIN files ON files.key = file
            WHERE contents.key IN ({self.lacking(upgrading)}) ORDER BY contents.key DESC"""
        return ((digest, name, os.fsdecode(path)) for digest, name, path in self._database.rows(sql))

    def parts_lacking(self, digest: str, upgrading: bool = False) -> dict[int, int]:
        """The content of each part of one file that has none."""
        table = "next_views" if upgrading else "views"
        sql = f"""SELECT part, key FROM contents WHERE digest = ?
            AND NOT EXISTS (SELECT 1 FROM {table} WHERE content = key) ORDER BY part"""
        return dict(self._database.rows(sql, digest))

    def drop_upgrade(self) -> None:
        self._database.rows("DELETE FROM next_views")

    def finish_upgrade(self) -> None:
        """In the caller's transaction. Nothing that was learned from the old looks is of use any more."""
        for sql in (
            "DELETE FROM views",
            "INSERT INTO views SELECT * FROM next_views",
            "DELETE FROM unencoded",
            f"INSERT INTO unencoded {_NOT_UPGRADED}",
            "DELETE FROM next_views",
            "DELETE FROM adaptations",
        ):
            self._database.rows(sql)
        self._database.renew("generation", "identity")
