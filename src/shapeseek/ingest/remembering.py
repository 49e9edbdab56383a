"""The sources that a user names, with the options that they have from before."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice

from shapeseek.ingest.library import Library, are_alike
from shapeseek.paths import absolute, is_under, upwards
from shapeseek.sources.disk import Disk
from shapeseek.sources.passing_over import Rules
from shapeseek.stamps import stamp_at
from shapeseek.store.files import Files, KnownFile
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source

_MOST_MISSING_TRIED, _FILES_TRIED = 50, 9
_log = logging.getLogger(__name__)


class Remembering:
    """For one command, in a write transaction."""

    def __init__(self, reader: Reader, library: Library) -> None:
        self._store, self._files, self._library = reader.sources, Files(reader.database), library
        self._by_real_path = {(os.path.realpath(s.path), s.collection): s.path for s in library.sources}
        self.has_seen_a_move = False
        """Of a folder."""
        self.restored = 0
        """Removals that were undone, as their very paths were named."""

    def remember(
        self, path: str, collection: str | None, photos: bool, ignore: Sequence[str] | None
    ) -> list[Source]:
        """Options that are None are those of the source at that path, around it, or moved to it."""
        around = self._library.around(path)
        moved = {} if around else self._moved_to(path, collection, photos)
        nearest = [source for source in around if source.photos == photos] or around
        names = [source.collection for source in nearest if source.path == nearest[0].path] or list(moved)
        remembered = []
        for name in dict.fromkeys([collection] if collection else names or ["default"]):
            source = Source(self._known_spelling(path, name), name, photos)
            around = self._library.alike_around(source)
            earlier = moved.get(name) or next(iter(around), source)
            root = Rules.plain([source, *around][-1].path).root
            patterns = earlier.ignore if ignore is None else (_within(root, each) for each in ignore if each)
            source = source._replace(ignore=tuple(patterns))
            if source.ignore and (dropped := [each for each in earlier.ignore if each not in source.ignore]):
                _log.warning("%s no longer ignores %s.", source.path, ", ".join(map(repr, dropped)))
            if name in moved:
                self._follow(earlier, source.path)
            elif self._store.is_kept_out(source.path, name):
                self.restored += self._store.let_in(source.path, name)
            self._hand_down(source, earlier.ignore)
            self._library.put(source)
            self._by_real_path.setdefault((os.path.realpath(source.path), name), source.path)
            remembered.append(source)
        return remembered

    def _known_spelling(self, path: str, collection: str) -> str:
        """A folder that the collection has under another name, through a link, is still that one."""
        is_known = any(source.path == path for source in self._library.around(path))
        if is_known or not os.path.isdir(path):
            return path
        real = os.path.realpath(path)
        for place in upwards(real):
            if known := self._by_real_path.get((place, collection)):
                return os.path.normpath(os.path.join(known, os.path.relpath(real, place)))
        return path

    def _hand_down(self, source: Source, former: tuple[str, ...]) -> None:
        """New patterns also hold for what was named within it before."""
        if source.ignore == former:
            return
        added = Rules(source.path, source.path, ignore=tuple(set(source.ignore) - set(former)))
        for inner in self._library.within(source.path):
            if inner.path == source.path or not are_alike(inner, source):
                continue
            if added.ignores(inner.path):
                self._library.forget([inner])
            elif inner.ignore == former:
                self._library.put(inner._replace(ignore=source.ignore))

    def _follow(self, old: Source, path: str) -> None:
        self._store.move_removals(old.path, path, old.collection)
        for inner in self._library.within(old.path):
            if inner.path != old.path and inner.collection == old.collection:
                self._library.put(inner._replace(path=path + inner.path[len(old.path) :]))
        if os.path.isdir(path):
            self.has_seen_a_move = True
            _log.warning("%s holds the files of %s, and takes its options.", path, old.path)

    def _moved_to(self, path: str, collection: str | None, photos: bool) -> dict[str, Source]:
        """By collection, the missing sources of which most files lie here now."""
        namesakes = self._missing_by_name.get(os.path.basename(path), [])
        moved: dict[str, Source] = {}
        for source in islice(chain(namesakes, self._missing), _MOST_MISSING_TRIED):
            if source.photos == photos and collection in {None, source.collection}:
                files = self._missing[source]
                found = sum(_may_be(file, path + file.path[len(source.path) :]) for file in files)
                if 2 * found > len(files):
                    moved.setdefault(source.collection, source)
        return moved

    @cached_property
    def _missing(self) -> dict[Source, list[KnownFile]]:
        """With a few files of each."""
        missing = {}
        for source in self._library.sources:
            if not os.path.lexists(source.path):
                known = self._files.under(source.path, source.collection)
                missing[source] = known[:: len(known) // _FILES_TRIED + 1]
        return missing

    @cached_property
    def _missing_by_name(self) -> dict[str, list[Source]]:
        by_name = defaultdict(list)
        for source in self._missing:
            by_name[os.path.basename(source.path)].append(source)
        return by_name


def _may_be(file: KnownFile, path: str) -> bool:
    """By its name and size, or else as the very file under a new name."""
    disk = Disk()
    if os.path.basename(file.path) != os.path.basename(path):
        return file.origin is not None and disk.origin_at(path) == file.origin
    if file.is_photo_set:
        try:
            return bool(disk.pictures(path))
        except OSError:
            return False
    return stamp_at(path).startswith(f"{file.state.size}:")


def _within(source: str, pattern: str) -> str:
    """A pattern that is a path to something in the source, as a shell completes it, is kept for just that."""
    is_a_path = os.sep in pattern.rstrip(os.sep)
    folder = os.path.dirname(path := absolute(pattern))
    if is_a_path and is_under(folder, source) and (os.path.isabs(pattern) or os.path.isdir(folder)):
        return path[len(source) :].replace(os.sep, "/")
    return pattern
