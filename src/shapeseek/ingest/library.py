"""The remembered sources as a whole: which one reads a path, by which rules, and what it holds now."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable

from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.ingest.changes import Survey
from shapeseek.paths import Speller, is_missing, passes_a_link, spellings, upwards
from shapeseek.sources import Scan, scan
from shapeseek.sources.disk import Disk
from shapeseek.sources.passing_over import Rules
from shapeseek.sources.walk import has_entries
from shapeseek.store.files import Files, KnownFile
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source

_Kind = tuple[str, bool]
"""A collection, and whether only photos are read. Only sources that agree in both divide the files."""


class Library:
    """It reads the sources once, so make a new one for each job."""

    def __init__(self, reader: Reader) -> None:
        self._store, self._files = reader.sources, Files(reader.database)
        self._own_folder = str(reader.database.folder)
        self._by_path: dict[str, dict[_Kind, Source]] = defaultdict(dict)
        self._below: dict[str, set[Source]] = defaultdict(set)
        self._shared: dict[_Kind, tuple[frozenset[str], ...]] = {}
        for source in self._store.all():
            self._enter(source)

    @property
    def sources(self) -> list[Source]:
        return [source for each in self._by_path.values() for source in each.values()]

    def in_collection(self, name: str | None) -> list[Source]:
        return [source for source in self.sources if name in {None, source.collection}]

    def around(self, path: str) -> list[Source]:
        """The sources at a path or above it, the nearest first."""
        return [source for place in upwards(path) for source in self._by_path.get(place, {}).values()]

    def within(self, path: str) -> list[Source]:
        """The sources at a path or below it."""
        return sorted(self._below.get(path, ()))

    def alike_around(self, source: Source) -> list[Source]:
        """Of its own collection and kind, itself included if it is remembered."""
        return [each for each in self.around(source.path) if are_alike(each, source)]

    def reader_for(self, source: Source) -> Source | None:
        """The source itself, or the one that has taken it in. None if it was removed."""
        nearest = next(iter(self.alike_around(source)), None)
        return None if nearest is None or self.rules(nearest).keeps_out(source.path) else nearest

    def readers_of(self, path: str) -> list[Source]:
        """The nearest source of each collection and kind."""
        return list({(each.collection, each.photos): each for each in reversed(self.around(path))}.values())

    def with_inner(self, sources: Iterable[Source]) -> list[Source]:
        """Those, and the sources within them that read a part of their files."""
        chosen = {source.key for source in sources}
        return [
            source for source in self.sources if any(each.key in chosen for each in self.alike_around(source))
        ]

    def put(self, source: Source) -> None:
        self._store.put(source)
        self._strike(source)
        self._enter(source)

    def forget(self, sources: Iterable[Source]) -> None:
        for source in list(sources):
            self._store.forget(source)
            self._strike(source)

    def forget_needless(self, but: Iterable[Source] = ()) -> None:
        """Those that a source around them would read in just the same way."""
        kept = {source.key for source in but}
        self.forget(source for source in self.sources if source.key not in kept and self._is_needless(source))

    def missing_with_files(self) -> set[Source]:
        return {source for source in self.sources if is_missing(source.path) and self._has_files(source)}

    def forget_vanished(self, had_files: set[Source], but: Collection[Source] = ()) -> list[Source]:
        """Missing sources that have no files left: those have turned up elsewhere, or were deleted."""
        empty = [source for source in self.sources if is_missing(source.path) and not self._has_files(source)]
        gone = [
            source for source in empty if source in had_files or has_entries(os.path.dirname(source.path))
        ]
        self.forget(source for source in gone if source not in but)
        return gone

    def rules(self, source: Source) -> Rules:
        kind = source.collection, source.photos
        if kind not in self._shared:
            paths = frozenset(
                [self._own_folder, *(each.path for each in self.sources if are_alike(each, source))]
            )
            real = frozenset(map(os.path.realpath, paths))
            self._shared[kind] = self._store.removed_paths(source.collection), paths, real
        outermost = self.alike_around(source)[-1]
        root = Rules.plain(outermost.path).root
        return Rules(source.path, root, source.photos, source.ignore, *self._shared[kind])

    def survey(self, source: Source, path: str, speller: Speller) -> Survey:
        """Of a source, or of one file or folder in it."""
        rules, names = self.rules(source), spellings(path, speller)
        known = [file for name in names for file in self._files.under(name, source.collection)]
        known = [file for file in known if self._is_for(source, file)]
        if any(other.path != path for other in self.within(path)):
            known = [file for file in known if not rules.leaves_to_another(file.path)]
        if path != source.path:
            return Survey(scan(path, rules, takes_new_sets=False), known)
        sets = {file.path for file in known if file.is_photo_set}
        return Survey(scan(path, rules, sets, bool(sets) or not _has_models(known)), known)

    def survey_if_deleted(self, source: Source) -> Survey | None:
        """For a source that was one file, and is gone: as if its folder had been asked for just that."""
        if os.path.lexists(source.path) or not self._files.key(source.path, source.collection):
            return None
        if suffix_of(source.path) not in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES:
            return None
        folder = os.path.dirname(source.path)
        return Survey(
            Scan(source.path, Rules(folder, folder)), self._files.under(source.path, source.collection)
        )

    def _has_files(self, source: Source) -> bool:
        return self._files.has_any_under(source.path, source.collection)

    def _enter(self, source: Source) -> None:
        self._by_path[source.path][source.collection, source.photos] = source
        for place in upwards(source.path):
            self._below[place].add(source)

    def _strike(self, source: Source) -> None:
        self._shared.clear()
        if held := self._by_path[source.path].pop((source.collection, source.photos), None):
            for place in upwards(source.path):
                self._below[place].remove(held)

    def _is_for(self, source: Source, file: KnownFile) -> bool:
        """Two sources may share a folder, if one reads only its photos."""
        if source.photos:
            return file.is_photo_set or suffix_of(file.path) not in SHAPE_SUFFIXES | ARCHIVE_SUFFIXES
        if not file.is_photo_set:
            return True
        return not any(
            each.photos and each.collection == source.collection for each in self.around(file.path)
        )

    def _is_needless(self, source: Source) -> bool:
        outer = [each for each in self.alike_around(source) if each.path != source.path]
        if not outer or self.rules(outer[0]).keeps_out(source.path):
            return False
        if passes_a_link(source.path, outer[0].path):
            return False  # the other might read that folder under another name
        if not source.photos and self._files.has_any_under(source.path, source.collection, of_photos=True):
            return False  # among the other's models, its pictures would not count
        return set(source.ignore) == set(outer[0].ignore)


def are_alike(one: Source, other: Source) -> bool:
    return (one.collection, one.photos) == (other.collection, other.photos)


def _has_models(known: list[KnownFile]) -> bool:
    """A library's previews do not become photo sets while it has models, even out of reach."""
    disk = Disk()
    return any(
        os.path.exists(file.path) or not disk.is_gone(file.path, file.root, file.mount)
        for file in known
        if file.models
    )
