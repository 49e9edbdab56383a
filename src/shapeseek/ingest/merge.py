"""Copy one index's items into another of the same recipe."""

import json
import os
from collections.abc import Iterator

import numpy as np

from shapeseek.errors import UsageError
from shapeseek.store.reader import Reader
from shapeseek.store.records import Description
from shapeseek.store.writer import Writer


def merge(into: Reader, other: Reader) -> None:
    """In the caller's write transaction. A file that both have in one collection takes the other's
    version."""
    source, writer = other.database, Writer(into.database)
    for name in other.collections():
        if into.has_collection(name) and into.up_axis(name) != other.up_axis(name):
            raise UsageError(f"The collection {name!r} has another up axis in {source.folder}.")
        into.database.set_setting(f"up {name}", other.up_axis(name))

    for file, collection, *places, stamp, companions, unsupported in source.rows("SELECT * FROM files"):
        key, members = writer.open_file(collection, *map(os.fsdecode, places)), []
        sql = """SELECT member, format, digest FROM items JOIN contents ON key = content
            WHERE file = ? GROUP BY member"""
        for member, kind, digest in source.rows(sql, file):
            writer.put_descriptions(digest, list(_descriptions(other, digest)))
            writer.put_items(key, member, kind, digest, is_gone=lambda path, mount: False)
            members.append(member)
        for member, cause in source.rows("SELECT member, cause FROM failures WHERE file = ?", file):
            writer.put_failure(key, member, cause)
            members.append(member)
        writer.close_file(key, stamp, json.loads(companions), members, json.loads(unsupported))

    for name in other.collections():
        ready_made = dict(
            source.rows("SELECT id, content FROM items WHERE file IS NULL AND collection = ?", name)
        )
        for item_id, content in ready_made.items():
            held = into.find(item_id)
            if held and (
                held[1].collection != name or not np.array_equal(into.views(held[0]), other.views(content))
            ):
                raise UsageError(
                    f"Both indexes have an item {item_id!r}, and they differ. Nothing was merged."
                )
        if ready_made:
            writer.put_vectors(name, list(ready_made), map(other.views, ready_made.values()))
    writer.prune()


def _descriptions(reader: Reader, digest: str) -> Iterator[Description]:
    for key, facts in reader.database.rows(
        "SELECT key, facts FROM contents WHERE digest = ? ORDER BY part", digest
    ):
        yield Description(reader.views(key), reader.signature(key), reader.thumbnail(key), json.loads(facts))
