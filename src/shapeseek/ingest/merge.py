"""Copy one index's items into another of the same recipe. They keep their ids."""

import numpy as np

from shapeseek.errors import UsageError
from shapeseek.ingest.changes import Changes
from shapeseek.ingest.departures import Departures
from shapeseek.ingest.ids import Ids
from shapeseek.ingest.report import Report
from shapeseek.sources.disk import Disk
from shapeseek.stamps import changed_at
from shapeseek.store.id_register import Place
from shapeseek.store.incoming import Incoming, IncomingFile
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer


def merge(into: Reader, other: Reader) -> None:
    """In the caller's write transaction."""
    incoming, writer = Incoming(other.database), Writer(into.database)
    names = incoming.collections()
    for name in names:
        if into.has_collection(name) and into.up_axis(name) != other.up_axis(name):
            raise UsageError(f"The collection {name!r} has another up axis in {other.database.folder}.")
        into.database.set_setting(f"up {name}", other.up_axis(name))
        _merge_ready_made(into, other, name, incoming.ready_made(name))
    for name in names:
        _FileMerge(into, other, name).run()
    writer.ids.remember(incoming.former_ids())
    writer.prune()


def _merge_ready_made(into: Reader, other: Reader, collection: str, contents: dict[str, int]) -> None:
    new = {}
    for item_id, content in contents.items():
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
        self._writer, self._incoming, self._disk = Writer(into.database), Incoming(other.database), Disk()
        arrivals = {
            origin
            for path, origin in self._incoming.origins(collection)
            if not self._writer.files.has_origin(path, collection, origin)
        }
        departures = Departures(self._writer.ids, collection, self._disk, Changes(arrivals=arrivals))
        self._ids = Ids(into, collection, departures, Report())

    def run(self) -> None:
        for file in self._incoming.files(self._collection):
            if not (self._has_later_version(file) or self._has_followed(file)):
                self._take(file)
        self._ids.forget_emptied_files(self._disk)

    def _take(self, file: IncomingFile) -> None:
        writer = self._writer
        key = writer.files.open(self._collection, file.path, file.root, file.mount, file.state.up)
        for member, model in file.models.items():
            if self._into.content_of(model.digest) is None:
                contents = self._other.contents_with(model.digest).values()
                writer.put_descriptions(model.digest, list(map(self._other.description, contents)))
            place = Place(key, file.path, file.root, member, model.origin)
            self._ids.put(place, model.kind, model.digest, model.ids)
        for member, cause in file.failures.items():
            writer.put_failure(key, member, cause)
        if file.state.is_complete:
            writer.keep_members(key, [*file.models, *file.failures])
        writer.files.close(key, file.state, file.companions, file.unsupported)
        if file.is_doubtful:
            writer.files.doubt(key)

    def _has_later_version(self, file: IncomingFile) -> bool:
        """A photo set's stamp holds no time. Ours is then the later if it is the one on disk."""
        ours, theirs = self._writer.files.state(file.path, self._collection).stamp, file.state.stamp
        if not ours or ours == theirs:
            return False
        if changed_at(ours) != changed_at(theirs):
            return changed_at(ours) > changed_at(theirs)
        return any(now.stamp == ours for now in self._disk.rescan(file.path, file.root).found)

    def _has_followed(self, file: IncomingFile) -> bool:
        """Whether this index has followed a file to another place, and knows what became of all it held."""
        has_moved = False
        for model in file.models.values():
            item_id = model.ids[min(model.ids)]
            held = self._into.find(item_id)
            if held and held[1].path != file.path and self._into.digest_of(held[0])[0] == model.digest:
                has_moved = True
            elif held or self._writer.ids.is_free(item_id):
                return False
        return has_moved and self._disk.origin_at(file.path) is None
