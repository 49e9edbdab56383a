"""Forgetting items, files and sources, so that they stay out."""

from collections.abc import Sequence

from shapeseek.errors import UsageError
from shapeseek.ingest.library import Library
from shapeseek.paths import PathLike, Speller, absolute, is_missing, spellings
from shapeseek.sources.walk import has_entries
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer


class Removal:
    """For one command, in a write transaction."""

    def __init__(self, reader: Reader, library: Library, collection: str | None) -> None:
        self._reader, self._library, self._collection = reader, library, collection
        self._writer, self._store = Writer(reader.database), reader.sources

    def of_collection(self, name: str) -> int:
        self._library.forget(self._library.in_collection(name))
        self._store.let_in(None, name)
        ready_made = [item.id for _, item in self._reader.items(Filter(name)) if not item.path]
        return self._writer.remove(self._writer.files.keys_under((), name), ready_made)

    def of_targets(self, targets: Sequence[PathLike]) -> int:
        """Each is an id or a path."""
        speller, ids, paths = Speller(), [], []
        for target in targets:
            found = self._reader.find(str(target))
            if found and self._collection in {None, found[1].collection}:
                ids.append(found[1].id)
                continue
            if members := self._reader.in_archive(str(target), self._collection):
                ids += [item.id for _, item in members]
                continue
            names = spellings(absolute(target), speller)
            if not (str(target) and (holders := self._holders(names))):
                raise UsageError(f"{str(target)!r} matches nothing in the index. Nothing was removed.")
            paths += [(names, collection) for collection in holders]
        keys = []
        for names, collection in paths:
            keys += (own := self._writer.files.keys_under(names, collection))
            if self._keep_out(names, collection):  # their ids keep them out when they are renamed
                ids += self._writer.ids.in_files(own)
        return self._writer.remove(keys, ids)

    def _holders(self, names: list[str]) -> set[str]:
        """The collections that have a file or a source at or below a path."""
        holders = set(self._writer.files.collections_under(names))
        holders.update(source.collection for name in names for source in self._library.within(name))
        return holders if self._collection is None else holders & {self._collection}

    def _keep_out(self, names: list[str], collection: str) -> bool:
        """Forget the sources at or below a path. Returns whether one above must pass over it."""
        within = (source for name in names for source in self._library.within(name))
        self._library.forget(source for source in within if source.collection == collection)
        above = [source for source in self._library.around(names[0]) if source.collection == collection]
        if above and not (is_missing(names[0]) and all(has_entries(source.path) for source in above)):
            self._store.keep_out(names[0], collection)
            return True
        self._store.let_in(names[0], collection)
        return False
