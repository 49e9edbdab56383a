"""The sources that a user names, with the options that they have from before."""

import logging
import os
from collections.abc import Sequence
from functools import cached_property

from shapeseek.ingest.library import Library
from shapeseek.paths import upwards
from shapeseek.sources.passing_over import Rules
from shapeseek.stamps import stamp_at
from shapeseek.store.files import Files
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
            earlier = moved.get(name) or next(iter(self._library.alike_around(source)), source)
            source = source._replace(ignore=earlier.ignore if ignore is None else tuple(filter(None, ignore)))
            if source.ignore and (dropped := [each for each in earlier.ignore if each not in source.ignore]):
                _log.warning("%s no longer ignores %s.", source.path, ", ".join(map(repr, dropped)))
            if name in moved:
                self._store.move_removals(earlier.path, source.path, name)
                self.has_seen_a_move |= os.path.isdir(path)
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
            if inner.path == source.path or inner.key[1:] != source.key[1:]:
                continue
            if added.ignores(inner.path):
                self._library.forget([inner])
            elif inner.ignore == former:
                self._library.put(inner._replace(ignore=source.ignore))

    def _moved_to(self, path: str, collection: str | None, photos: bool) -> dict[str, Source]:
        """By collection, the missing sources of which most files lie here now, at the same size."""
        name = os.path.basename(path)
        likeliest = sorted(self._missing, key=lambda source: os.path.basename(source.path) != name)
        moved: dict[str, Source] = {}
        for source in likeliest[:_MOST_MISSING_TRIED]:
            if source.photos == photos and collection in {None, source.collection}:
                files = self._missing[source]
                found = sum(_has_size(path + below, size) for below, size in files.items())
                if 2 * found > len(files):
                    moved.setdefault(source.collection, source)
        return moved

    @cached_property
    def _missing(self) -> dict[Source, dict[str, str]]:
        """A few files of each: the path below it, and the size."""
        missing = {}
        for source in self._library.sources:
            if not os.path.lexists(source.path):
                known = self._files.under(source.path, source.collection)
                missing[source] = {
                    file.path[len(source.path) :]: "" if file.is_photo_set else file.state.size
                    for file in known[:: len(known) // _FILES_TRIED + 1]
                }
        return missing


def _has_size(path: str, size: str) -> bool:
    """A photo set has none."""
    return stamp_at(path).startswith(f"{size}:") if size else os.path.exists(path)
