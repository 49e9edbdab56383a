"""Reading all that an index knows of its files and ids, to merge it into another. It may be of any format."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from shapeseek.store.database import Database
from shapeseek.store.files import Files, KnownFile
from shapeseek.store.schema import DOUBTFUL_IN_FORMAT_1


class IncomingModel(NamedTuple):
    kind: str
    digest: str
    origin: str
    ids: dict[int, str]
    """By part."""


class IncomingFile(NamedTuple):
    known: KnownFile
    models: dict[str, IncomingModel]
    """By member."""
    failures: dict[str, str]
    is_doubtful: bool
    """Whether the next run should read it again."""


class Incoming:
    """Call it inside a transaction."""

    def __init__(self, database: Database) -> None:
        self._database, self._is_format_1 = database, database.version == 1
        self._origin = "''" if self._is_format_1 else "origin"

    def collections(self) -> list[str]:
        sql = "SELECT collection FROM items UNION SELECT collection FROM files"
        return [name for (name,) in self._database.rows(sql)]

    def ready_made(self, collection: str) -> dict[str, int]:
        """The content of each id."""
        sql = "SELECT id, content FROM items WHERE file IS NULL AND collection = ?"
        return dict(self._database.rows(sql, collection))

    def files(self, collection: str) -> Iterator[IncomingFile]:
        files = Files(self._database)
        doubtful = {key for (key,) in self._database.rows(DOUBTFUL_IN_FORMAT_1)} if self._is_format_1 else ()
        for known in files.all_in(collection, self._origin):
            key = files.key(known.path, collection)
            assert key is not None
            failures = dict(self._database.rows("SELECT member, cause FROM failures WHERE file = ?", key))
            yield IncomingFile(known, self._models(key), failures, key in doubtful)

    def origins(self, collection: str) -> set[tuple[str, str]]:
        """Each known (path, origin)."""
        sql = f"SELECT path, {self._origin} FROM items JOIN files ON key = file WHERE files.collection = ?"
        return {
            (os.fsdecode(path), origin) for path, origin in self._database.rows(sql, collection) if origin
        }

    def former_ids(self) -> Iterator[tuple[Any, ...]]:
        """Rows for `IdRegister.remember`."""
        is_removed = "is_removed" if self._database.version >= 3 else "0"
        sql = f"SELECT id, collection, digest, part, origin, path, member, {is_removed} FROM former_ids"
        return iter(()) if self._is_format_1 else self._database.rows(sql)

    def _models(self, file: int) -> dict[str, IncomingModel]:
        sql = f"""SELECT member, format, digest, {self._origin}, items.part, id
            FROM items JOIN contents ON key = content WHERE file = ?"""
        models: dict[str, IncomingModel] = {}
        for member, kind, digest, origin, part, item_id in self._database.rows(sql, file):
            models.setdefault(member, IncomingModel(kind, digest, origin, {})).ids[part] = item_id
        return models
