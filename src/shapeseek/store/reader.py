"""Reading the store: items, vectors, thumbnails and failures."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.geometry.channel import FORM_LENGTH
from shapeseek.paths import absolute, upwards
from shapeseek.store.database import Database
from shapeseek.store.files import FileState
from shapeseek.store.filter import Filter
from shapeseek.store.geometry import GeometryStore
from shapeseek.store.looks import LooksStore
from shapeseek.store.records import Description, Failure, Item
from shapeseek.store.schema import LISTED
from shapeseek.store.sources import Sources

# Copies agree to about 1e-5 after a round trip through STL; distinct shapes differ by 1e-2 or more.
_SIGNATURE_TOLERANCE = 1e-3
_SIGNATURE_LENGTH = 12

_ITEMS = "items JOIN contents ON contents.key = items.content LEFT JOIN files ON files.key = items.file"
_PARENT = """CASE WHEN items.part THEN (SELECT id FROM items AS whole
    WHERE whole.file = items.file AND whole.member = items.member AND NOT whole.part) END"""
_COLUMNS = f"content, id, path, items.collection, member, items.part, format, facts, {_PARENT}, stamp"
_EVERYTHING = Filter()


class Reader:
    """Questions about what an index holds. A *content* is the key of one distinct `Description`."""

    def __init__(self, database: Database) -> None:
        self.database, self.geometry, self.looks = database, GeometryStore(database), LooksStore(database)
        self.sources = Sources(database)

    def count(self) -> int:
        return int(self.database.value("SELECT count(*) FROM items"))

    def is_empty(self) -> bool:
        return not self.database.value("SELECT 1 FROM items LIMIT 1")

    def has_collection(self, name: str) -> bool:
        sql = """SELECT 1 FROM items WHERE collection = ?1
            UNION ALL SELECT 1 FROM files WHERE collection = ?1 LIMIT 1"""
        if not name.isprintable():
            return False
        return bool(self.database.value(sql, name)) or any(s.collection == name for s in self.sources.all())

    def require_collections(self, *names: str | None) -> None:
        for name in names:
            if name is not None and not self.has_collection(name):
                known = ", ".join(self.collections()) or "none"
                raise UsageError(f"The index has no collection {name!r}. It has: {known}.")

    def collections(self) -> dict[str, int]:
        """Each collection's number of items."""
        return dict(self.database.rows("SELECT collection, count(*) FROM items GROUP BY 1 ORDER BY 1"))

    def items(
        self, where: Filter = _EVERYTHING, contents: Iterable[int] | None = None
    ) -> Iterator[tuple[int, Item]]:
        """(content, item) pairs, optionally only those of the given contents."""
        condition, parameters = where.condition(self.database.version)
        if contents is not None:
            condition += f" AND content {LISTED}"
            parameters.append(json.dumps([int(content) for content in contents]))
        sql = f"SELECT {_COLUMNS} FROM {_ITEMS} WHERE {condition} ORDER BY path, member, items.part, id"
        return map(_item, self.database.rows(sql, *parameters))

    def some_items(
        self, where: Filter, contents: list[int], count: int, first_path: str | None
    ) -> list[tuple[int, Item]]:
        """At most ``count`` of each content, in order of path but for one. Some models have many copies."""
        condition, parameters = where.condition(self.database.version)
        sql = f"""SELECT number FROM (SELECT number, row_number() OVER (PARTITION BY content
            ORDER BY (path IS ? AND member = '') DESC, path, member, items.part, id) AS place
            FROM {_ITEMS} WHERE content {LISTED} AND {condition}) WHERE place <= ? ORDER BY place"""
        first = first_path and os.fsencode(first_path)
        rows = self.database.rows(sql, first, json.dumps(list(map(int, contents))), *parameters, count)
        numbers = [number for (number,) in rows]
        items = self.numbered(np.array(numbers, np.int64))
        return [items[number] for number in numbers]

    def numbered(self, numbers: Array) -> dict[int, tuple[int, Item]]:
        """By their rows in the table of items."""
        sql = f"SELECT number, {_COLUMNS} FROM {_ITEMS} WHERE number {LISTED}"
        return {row[0]: _item(row[1:]) for row in self.database.rows(sql, json.dumps(numbers.tolist()))}

    def passing(
        self, column: Literal["number", "content"], values: Array | list[int], where: Filter
    ) -> Array:
        """Those of some rows or contents that are of an item which passes a filter."""
        condition, parameters = where.condition(self.database.version)
        sql = f"SELECT group_concat({column}) FROM {_ITEMS} WHERE {column} {LISTED} AND {condition}"
        listed = json.dumps(np.asarray(values).tolist())
        return np.fromstring(self.database.value(sql, listed, *parameters) or "", np.int64, sep=",")

    def has_any(self, where: Filter) -> bool:
        condition, parameters = where.condition(self.database.version)
        return bool(self.database.value(f"SELECT 1 FROM {_ITEMS} WHERE {condition} LIMIT 1", *parameters))

    def resolved(self, where: Filter) -> Filter:
        """A folder is a path from the working directory if any item lies there, and else a plain name."""
        if where.folder is None:
            return where
        path = absolute(where.folder)
        names = where.folder.replace("\\", "/").split("/")
        is_a_path = names[0] in {"", ".", ".."} or names[0].startswith("~") or os.path.isabs(where.folder)
        return replace(where, folder=path) if is_a_path or self.has_any(Filter(folder=path)) else where

    def folder_note(self, where: Filter) -> str | None:
        if where.folder is None or self.has_any(Filter(folder=where.folder)):
            return None
        return f"No indexed folder matches {where.folder!r}."

    def has_looks(self) -> bool:
        sql = "SELECT 1 FROM views WHERE EXISTS (SELECT 1 FROM items WHERE items.content = views.content)"
        return bool(self.database.value(f"{sql} LIMIT 1"))

    def readiness(self, where: Filter) -> tuple[int, int]:
        """Of the items that pass a filter: how many lack their looks, and how many there are."""
        condition, parameters = where.condition(self.database.version)
        tables = "items" if where.needs_only_items(self.database.version) else _ITEMS
        sql = f"SELECT total(content IN ({self.looks.lacking()})), count(*) FROM {tables} WHERE {condition}"
        lacking, count = self.database.rows(sql, *parameters).fetchone()
        return int(lacking), count

    def require_looks(self, where: Filter, job: str) -> None:
        """For a job whose result would silently differ if it left some items out."""
        contents = [key for (key,) in self.database.rows(self.looks.lacking())]
        if lacking := [item for _, item in self.items(where, contents)]:
            raise UsageError(
                f"{len(lacking):,} items have no looks yet, which {job} needs; the first is"
                f" {lacking[0].title}. Let `shapeseek index` finish, or remove them."
            )

    def find(self, item_id: str) -> tuple[int, Item] | None:
        if not item_id.isprintable():
            return None
        row = self.database.rows(f"SELECT {_COLUMNS} FROM {_ITEMS} WHERE id = ?", item_id).fetchone()
        return row and _item(row)  # type: ignore[no-any-return]

    def in_archive(self, written: str, collection: str | None = None) -> list[tuple[int, Item]]:
        """The items at or below a path that goes on inside an archive, as a listing prints it."""
        path = absolute(written)
        if "\0" in path or not any(map(os.path.isfile, upwards(os.path.dirname(path)))):
            return []
        return list(self.items(Filter(collection, path)))

    def named(self, written: str) -> tuple[int, Item] | None:
        """By its id, or by its path inside an archive."""
        if found := self.find(written):
            return found
        members = (each for each in self.in_archive(written) if not each[1].part)
        return next(
            (each for each in members if os.path.normpath(each[1].location) == absolute(written)), None
        )

    def get(self, item_id: str) -> tuple[int, Item]:
        if found := self.find(item_id):
            return found
        raise UsageError(f"The index has no item with the id {item_id!r}.")

    def formats(self) -> list[str]:
        return [
            name
            for (name,) in self.database.rows("SELECT DISTINCT format FROM items WHERE file > 0 ORDER BY 1")
        ]

    def contents(self, where: Filter = _EVERYTHING, limit: int = -1) -> Array:
        """Items' contents that have looks, in an order set by their bytes and not by names or history."""
        condition, parameters = where.condition(self.database.version)
        files = "LEFT JOIN files ON files.key = items.file" if where.folder else ""
        sql = f"""SELECT key FROM contents WHERE EXISTS (SELECT 1 FROM items {files}
            WHERE content = contents.key AND {condition}) AND key NOT IN ({self.looks.lacking()})
            ORDER BY digest, part LIMIT ?"""
        return np.fromiter((key for (key,) in self.database.rows(sql, *parameters, limit)), np.int64)

    def contents_unordered(self, where: Filter) -> Array:
        """With repeats, with or without looks, and several times quicker on a large index."""
        condition, parameters = where.condition(self.database.version)
        tables = "items" if where.needs_only_items(self.database.version) else _ITEMS
        sql = f"SELECT group_concat(content) FROM {tables} WHERE {condition.replace('+items', 'items')}"
        return np.fromstring(self.database.value(sql, *parameters) or "", np.int64, sep=",")

    def closest_in_size(self, where: Filter, count: int) -> dict[int, float]:
        """The contents that pass a filter, with their `Filter.misfit`, the least first."""
        misfit, values = where.misfit(self.database.version)
        condition, parameters = where.condition(self.database.version)
        sql = f"""SELECT content, {misfit} FROM {_ITEMS} WHERE {condition}
            GROUP BY content ORDER BY 2, contents.part > 0, digest, contents.part LIMIT ?"""
        return dict(self.database.rows(sql, *values, *parameters, count))

    def content_of(self, digest: str) -> int | None:
        """The content of the whole file that has this digest."""
        return self.database.value("SELECT key FROM contents WHERE digest = ? AND part = 0", digest)  # type: ignore[no-any-return]

    def digest_of(self, content: int) -> tuple[str, int]:
        """Its file's digest and its part's number, which name a content in any index."""
        digest, part = self.database.rows(
            "SELECT digest, part FROM contents WHERE key = ?", int(content)
        ).fetchone()
        return digest, part

    def notes_of(self, digest: str) -> list[str]:
        """Of the whole file that has this digest, if it is stored."""
        sql = "SELECT json_extract(facts, '$.notes') FROM contents WHERE digest = ? AND part = 0"
        return list(json.loads(self.database.value(sql, digest) or "[]"))

    def contents_with(self, digest: str) -> dict[int, int]:
        """The content of each part of the file that has this digest."""
        return dict(
            self.database.rows("SELECT part, key FROM contents WHERE digest = ? ORDER BY part", digest)
        )

    def description(self, content: int) -> Description:
        facts = json.loads(self.database.value("SELECT facts FROM contents WHERE key = ?", int(content)))
        looks = self.views(content), self.signature(content), self.thumbnail(content)
        return Description(*looks, facts, self.geometry.of(content))

    def file_state(self, item: Item) -> tuple[FileState, list[str], str]:
        """How an item's file was when it was read; its companions; and its origin, if that is known."""
        origin = "origin" if self.database.version > 1 else "''"
        sql = f"SELECT stamp, companions, {origin} FROM items JOIN files ON key = file WHERE id = ?"
        state, companions, origin = self.database.rows(sql, item.id).fetchone()
        return FileState.parse(state), json.loads(companions), origin

    def paths(self) -> list[str]:
        """Of every indexed file."""
        return [os.fsdecode(path) for (path,) in self.database.rows("SELECT DISTINCT path FROM files")]

    def companions(self) -> set[str]:
        """The paths of the files that indexed ones need."""
        rows = self.database.rows("SELECT companions FROM files WHERE companions != '[]'")
        return {path for (paths,) in rows for path in json.loads(paths)}

    def place_of(self, path: str, collection: str | None = None) -> tuple[str, str] | None:
        """The source folder and the up axis with which a file was indexed."""
        sql = """SELECT root, collection, stamp FROM files WHERE path = ?1 AND (?2 IS NULL OR collection = ?2)
            ORDER BY collection"""
        row = self.database.rows(sql, os.fsencode(path), collection).fetchone()
        return row and (os.fsdecode(row[0]), FileState.parse(row[2]).up or self.up_axis(row[1]))  # type: ignore[no-any-return]

    def up_axis(self, collection: str) -> str:
        return self.database.setting(f"up {collection}") or "auto"

    def views(self, content: int, absent_as_zero: bool = False) -> Array:
        """Empty before it is encoded. A ranker that is served late may name a content that is ``absent``."""
        row = self.database.rows(
            "SELECT count, vectors FROM views WHERE content = ?", int(content)
        ).fetchone()
        if row is None:
            return np.zeros((int(absent_as_zero), self.dimensions() or 1), np.float32)
        count, vectors = row
        return np.frombuffer(vectors, "<f4").reshape(count, -1)

    def has_contents(self) -> bool:
        return bool(self.database.value("SELECT 1 FROM contents LIMIT 1"))

    def dimensions(self) -> int | None:
        """None while nothing has looks."""
        return self.database.value("SELECT length(vectors) / 4 / count FROM views LIMIT 1")  # type: ignore[no-any-return]

    def signature(self, content: int) -> Array | None:
        blob = self.database.value("SELECT signature FROM contents WHERE key = ?", int(content))
        return None if blob is None else np.frombuffer(blob, "<f4")

    def signatures(self) -> tuple[Array, Array]:
        """The contents that have a signature, and those as rows."""
        rows = self.database.rows(
            "SELECT key, signature FROM contents WHERE signature IS NOT NULL"
        ).fetchall()
        signatures = np.frombuffer(b"".join(blob for _, blob in rows), "<f4")
        return np.array([key for key, _ in rows], np.int64), signatures.reshape(-1, _SIGNATURE_LENGTH)

    def signatures_of(self, contents: Iterable[int]) -> dict[int, Array]:
        """Of those that have one."""
        sql = f"SELECT key, signature FROM contents WHERE key {LISTED}"
        rows = self.database.rows(sql, json.dumps(list(map(int, contents))))
        return {key: np.frombuffer(blob, "<f4") for key, blob in rows if blob}

    def shared_contents(self) -> list[int]:
        """The contents that more than one item has."""
        return [
            key for (key,) in self.database.rows("SELECT content FROM items GROUP BY 1 HAVING count(*) > 1")
        ]

    def with_signature(self, signature: Array) -> list[int]:
        """The contents that are this shape in some pose and size, the closest first."""
        lead = float(signature[0])
        rows = self.database.rows(
            "SELECT key, signature FROM contents WHERE signature_lead BETWEEN ? AND ? ORDER BY digest, part",
            lead - _SIGNATURE_TOLERANCE,
            lead + _SIGNATURE_TOLERANCE,
        ).fetchall()
        others = np.frombuffer(b"".join(blob for _, blob in rows), "<f4").reshape(-1, len(signature))
        gaps = np.linalg.norm(others - signature, axis=1)
        return [rows[i][0] for i in np.argsort(gaps, kind="stable") if gaps[i] < _SIGNATURE_TOLERANCE]

    def thumbnail(self, content: int) -> bytes | None:
        return self.database.value("SELECT image FROM thumbnails WHERE content = ?", int(content))  # type: ignore[no-any-return]

    def thumbnail_of(self, item_id: str) -> bytes | None:
        """None for an item that has gone, too."""
        found = self.find(item_id)
        return found and self.thumbnail(found[0])

    def activity(self) -> tuple[int, int, str] | None:
        """The models done and to do in a run that is under way, and its pass."""
        state = self.database.setting("progress")
        if not state or not self.database.is_being_written():
            return None
        done, total, *stage = state.split()
        return int(done), int(total), " ".join(stage)

    def failures(self) -> list[Failure]:
        sql = "SELECT path, member, cause FROM failures JOIN files ON files.key = file ORDER BY 1, 2"
        return [Failure(os.fsdecode(path), *rest) for path, *rest in self.database.rows(sql)]


class StoredViews(Sequence[Array]):
    """The view sets of some contents, read one at a time so that they need not fit in memory."""

    def __init__(self, reader: Reader, contents: Array) -> None:
        self._reader, self._contents = reader, contents

    def __len__(self) -> int:
        return len(self._contents)

    def __getitem__(self, position: Any) -> Any:
        return self._reader.views(self._contents[position])


class ViewsAndForms(StoredViews):
    def __getitem__(self, position: Any) -> Any:
        return beside_form(
            super().__getitem__(position), self._reader.geometry.form(self._contents[position])
        )


def beside_form(views: Array, form: bytes) -> Array:
    """Each view with a stored form, or else zeros, as more columns."""
    joined = np.zeros((len(views), views.shape[1] + FORM_LENGTH), np.float32)
    joined[:, : views.shape[1]] = views
    if form:
        joined[:, views.shape[1] :] = np.frombuffer(form, "<f2")
    return joined


def _item(row: tuple[Any, ...]) -> tuple[int, Item]:
    content, item_id, path, *columns, facts, parent, state = row
    facts = {name: tuple(v) if isinstance(v, list) else v for name, v in json.loads(facts).items()}
    facts |= {"parent": parent, "modified": state and FileState.parse(state).modified}
    return content, Item(item_id, path and os.fsdecode(path), *columns, **facts)
