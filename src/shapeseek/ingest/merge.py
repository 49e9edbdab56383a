"""Copy one index's items into another of the same recipe. They keep their ids."""

import numpy as np

from shapeseek.errors import UsageError
from shapeseek.ingest.changes import Changes
from shapeseek.ingest.departures import Departures
from shapeseek.ingest.ids import Ids
from shapeseek.ingest.library import Library
from shapeseek.ingest.report import Report
from shapeseek.sources.disk import Disk
from shapeseek.sources.passing_over import Rules
from shapeseek.stamps import changed_at
from shapeseek.store.files import Files, KnownFile
from shapeseek.store.id_register import Place
from shapeseek.store.incoming import Incoming, IncomingFile
from shapeseek.store.reader import Reader
from shapeseek.store.schema import LACKS_SOURCES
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
    into.sources.take_from(other.sources)
    _undo_removals_with_files(into)
    if other.database.version < 3 or other.database.setting(LACKS_SOURCES):
        into.database.set_setting(LACKS_SOURCES, "yes")
    writer.prune()


def _undo_removals_with_files(reader: Reader) -> None:
    """What one index has removed and the other has, the merged one has."""
    library, files = Library(reader), Files(reader.database)
    for collection in {source.collection for source in library.sources}:
        for path in reader.sources.removed_paths(collection):
            if files.has_any_under(path, collection) and not library.within(path):
                reader.sources.let_in(path, collection)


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
        arrivals = self._arrivals() if into.has_collection(collection) else set()
        departures = Departures(self._writer.ids, collection, self._disk, Changes(arrivals=arrivals))
        self._ids = Ids(into, collection, departures, Report(), restores=True)

    def run(self) -> None:
        for file in self._incoming.files(self._collection):
            if not (self._has_later_version(file.known) or self._has_followed(file)):
                self._take(file)
        self._ids.forget_emptied_files(self._disk)

    def _arrivals(self) -> set[str]:
        """The origins that the other index has at a path where this one does not."""
        return {
            origin
            for path, origin in self._incoming.origins(self._collection)
            if not self._writer.files.has_origin(path, self._collection, origin)
        }

    def _take(self, file: IncomingFile) -> None:
        writer, known = self._writer, file.known
        key = writer.files.open(self._collection, known.path, known.root, known.mount, known.state.up)
        for member, model in file.models.items():
            if self._lacks_any_of(model.digest):
                contents = self._other.contents_with(model.digest).values()
                writer.put_descriptions(model.digest, list(map(self._other.description, contents)))
            place = Place(key, known.path, known.root, member, model.origin)
            self._ids.put(place, model.kind, model.digest, model.ids)
        for member, cause in file.failures.items():
            writer.put_failure(key, member, cause)
        if known.state.is_complete:
            writer.keep_members(key, [*file.models, *file.failures])
        writer.files.close(key, known.state, known.companions, known.left_out)
        if file.is_doubtful:
            writer.files.doubt(key)

    def _lacks_any_of(self, digest: str) -> bool:
        into = self._into
        if into.content_of(digest) is None:
            return True
        is_older = self._other.database.version < 3  # it may have been read otherwise, and in fewer parts
        return not is_older and (into.geometry.is_wanting(digest) or bool(into.looks.parts_lacking(digest)))

    def _has_later_version(self, known: KnownFile) -> bool:
        """A photo set's stamp holds no time. Ours is then the later if it is the one on disk."""
        ours, theirs = self._writer.files.state(known.path, self._collection).stamp, known.state.stamp
        if not ours or ours == theirs:
            return False
        if changed_at(ours) != changed_at(theirs):
            return changed_at(ours) > changed_at(theirs)
        return any(
            now.stamp == ours for now in self._disk.rescan(known.path, Rules(known.path, known.root)).found
        )

    def _has_followed(self, file: IncomingFile) -> bool:
        """Whether this index has followed a file to another place, and knows what became of all it held."""
        known, has_moved = file.known, False
        for model in file.models.values():
            item_id = model.ids[min(model.ids)]
            held = self._into.find(item_id)
            if held and held[1].path != known.path and self._into.digest_of(held[0])[0] == model.digest:
                has_moved = True
            elif held or self._writer.ids.is_free(item_id):
                return False
        return has_moved and self._disk.origin_at(known.path) is None
