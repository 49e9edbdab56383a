"""Copy one index's items into another of the same recipe. They keep their ids."""

import json
import os
from typing import NamedTuple

import numpy as np

from shapeseek.errors import UsageError
from shapeseek.ingest.departures import Departures
from shapeseek.ingest.ids import Ids
from shapeseek.ingest.report import Report
from shapeseek.sources.disk import Disk
from shapeseek.stamps import changed_at
from shapeseek.store.files import FileState
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Place, Writer


class _Model(NamedTuple):
    kind: str
    digest: str
    origin: str
    ids: dict[int, str]


def merge(into: Reader, other: Reader) -> None:
    """In the caller's write transaction."""
    source, writer = other.database, Writer(into.database)
    names = [
        name for (name,) in source.rows("SELECT collection FROM items UNION SELECT collection FROM files")
    ]
    for name in names:
        if into.has_collection(name) and into.up_axis(name) != other.up_axis(name):
            raise UsageError(f"The collection {name!r} has another up axis in {source.folder}.")
        into.database.set_setting(f"up {name}", other.up_axis(name))
        _merge_ready_made(into, other, name)
    for name in names:
        _FileMerge(into, other, name).run()
    if source.version >= 2:
        sql = """INSERT OR IGNORE INTO former_ids SELECT ?1, ?2, ?3, ?4, ?5, ?6, NULL
            WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = ?1)"""
        for row in source.rows("SELECT id, collection, digest, part, origin, member FROM former_ids"):
            into.database.rows(sql, *row)
    writer.prune()


def _merge_ready_made(into: Reader, other: Reader, collection: str) -> None:
    sql = "SELECT id, content FROM items WHERE file IS NULL AND collection = ?"
    ready_made = dict(other.database.rows(sql, collection))
    new = {}
    for item_id, content in ready_made.items():
        held = into.find(item_id)
        if held is None:
            new[item_id] = content
        elif held[1].collection != collection or not np.array_equal(
            into.views(held[0]), other.views(content)
        ):
            raise UsageError(f"Both indexes have an item {item_id!r}, and they differ. Nothing was merged.")
    if new:
        Writer(into.database).put_vectors(collection, list(new), map(other.views, new.values()))


class _FileMerge:
    """One collection's files. Of a file that both indexes have, the later version is kept."""

    def __init__(self, into: Reader, other: Reader, collection: str) -> None:
        self._into, self._other, self._collection = into, other, collection
        self._writer, self._source, self._disk = Writer(into.database), other.database, Disk()
        self._origin = "origin" if self._source.version >= 2 else "''"
        arrivals = self._arrivals() if into.has_collection(collection) else set()
        departures = Departures(self._writer.ids, collection, self._disk, arrivals, {})
        self._ids = Ids(into, collection, departures, Report())

    def run(self) -> None:
        sql = "SELECT key, path, root, mount, stamp, companions, unsupported FROM files WHERE collection = ?"
        for file, *places, stamp, companions, unsupported in self._source.rows(sql, self._collection):
            (path, root, mount), state = map(os.fsdecode, places), FileState.parse(stamp)
            models = self._models(file)
            if self._is_outdated(path, state, models):
                continue
            key = self._writer.files.open(self._collection, path, root, mount, state.up)
            for member, model in models.items():
                if self._into.content_of(model.digest) is None:
                    contents = self._other.contents_with(model.digest).values()
                    self._writer.put_descriptions(model.digest, list(map(self._other.description, contents)))
                self._ids.put(
                    Place(key, path, root, member, model.origin), model.kind, model.digest, model.ids
                )
            failures = dict(self._source.rows("SELECT member, cause FROM failures WHERE file = ?", file))
            for member, cause in failures.items():
                self._writer.put_failure(key, member, cause)
            if state.is_complete:
                self._writer.keep_members(key, [*models, *failures])
            self._writer.files.close(key, state, json.loads(companions), json.loads(unsupported))
            if self._source.version < 2 and (
                failures or any(model.kind == "glb" for model in models.values())
            ):
                self._writer.files.doubt(key)  # as the migration from format 1 does
        self._ids.forget_emptied_files(self._disk)

    def _models(self, file: int) -> dict[str, _Model]:
        sql = f"""SELECT member, format, digest, {self._origin}, items.part, id
            FROM items JOIN contents ON key = content WHERE file = ?"""
        models: dict[str, _Model] = {}
        for member, kind, digest, origin, part, item_id in self._source.rows(sql, file):
            models.setdefault(member, _Model(kind, digest, origin, {})).ids[part] = item_id
        return models

    def _arrivals(self) -> set[str]:
        """The origins that the other index has at a path where this one does not."""
        sql = "SELECT DISTINCT path, {} FROM items JOIN files ON key = file WHERE files.collection = ?"
        ours = """SELECT 1 FROM files JOIN items ON file = key
            WHERE path = ? AND files.collection = ? AND origin = ?"""
        return {
            origin
            for path, origin in self._source.rows(sql.format(self._origin), self._collection)
            if origin and not self._into.database.value(ours, path, self._collection, origin)
        }

    def _is_outdated(self, path: str, state: FileState, models: dict[str, _Model]) -> bool:
        """Whether this index has a later version of a file, or has followed it to another place."""
        if changed_at(self._writer.files.state(path, self._collection).stamp) > changed_at(state.stamp):
            return True
        followed = [self._into.find(model.ids.get(0, "")) for model in models.values()]
        return (
            bool(models)
            and all(
                held and held[1].path != path and self._into.digest_of(held[0])[0] == model.digest
                for held, model in zip(followed, models.values(), strict=True)
            )
            and self._disk.origin_at(path) is None
        )
