"""The remembered sources as a whole: which one reads a path, by which rules, and what it holds now."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, SHAPE_SUFFIXES, suffix_of
from shapeseek.ingest.changes import Survey
from shapeseek.paths import Speller, is_under, passes_a_link, spellings, upwards
from shapeseek.sources import Scan, scan
from shapeseek.sources.disk import Disk
from shapeseek.sources.passing_over import Rules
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
        self._shared: dict[_Kind, tuple[frozenset[str], ...]] = {}
        for source in self._store.all():
            self._by_path[source.path][source.collection, source.photos] = source

    @property
    def sources(self) -> list[Source]:
        return [source for each in self._by_path.values() for source in each.values()]

    def in_collection(self, name: str | None) -> list[Source]:
        return [source for source in self.sources if name in {None, source.collection}]

    def around(self, path: str) -> list[Source]:
        """The sources at a path or above it, the nearest first."""
        return [source for place in upwards(path) for source in self._by_path.get(place, {}).values()]

    def readers_of(self, path: str) -> list[Source]:
        """The nearest source of each collection and kind."""
        return list({(each.collection, each.photos): each for each in reversed(self.around(path))}.values())

    def with_inner(self, sources: Iterable[Source]) -> list[Source]:
        """Those, and the sources within them that read a part of their files."""
        chosen = {source.key for source in sources}
        return [
            source
            for source in self.sources
            if any(each.key in chosen for each in self.around(source.path) if _agree(each, source))
        ]

    def remember(
        self, path: str, collection: str | None, photos: bool, ignore: Sequence[str] | None
    ) -> list[Source]:
        """Options that are None are those of the source at that path or around it."""
        nearest = [source for source in self.around(path) if source.photos == photos] or self.around(path)
        names = [source.collection for source in nearest if source.path == nearest[0].path]
        remembered = []
        for name in dict.fromkeys([collection] if collection else names or ["default"]):
            source = Source(path, name, photos)
            source = source._replace(path=self._known_spelling(source))
            outer = [each for each in self.around(source.path) if _agree(each, source)]
            patterns = (outer[0].ignore if outer else ()) if ignore is None else tuple(filter(None, ignore))
            source = source._replace(ignore=patterns)
            if ignore is not None:
                self._hand_down(source, outer[0].ignore if outer else ())
            self.put(source)
            remembered.append(source)
        return remembered

    def put(self, source: Source) -> None:
        self._store.put(source)
        self._by_path[source.path][source.collection, source.photos] = source
        self._by_real_path.setdefault((os.path.realpath(source.path), source.collection), source.path)
        self._shared.clear()

    def forget(self, sources: Iterable[Source]) -> None:
        for source in list(sources):
            self._store.forget(source)
            del self._by_path[source.path][source.collection, source.photos]
        self._shared.clear()

    def forget_needless(self, but: Iterable[Source] = ()) -> None:
        """Those that a source around them would read in just the same way."""
        kept = {source.key for source in but}
        self.forget(source for source in self.sources if source.key not in kept and self._is_needless(source))

    def rules(self, source: Source) -> Rules:
        kind = source.collection, source.photos
        if kind not in self._shared:
            paths = frozenset(
                [self._own_folder, *(each.path for each in self.sources if _agree(each, source))]
            )
            real = frozenset(map(os.path.realpath, paths))
            self._shared[kind] = self._store.removed_paths(source.collection), paths, real
        outermost = [each for each in self.around(source.path) if _agree(each, source)][-1]
        root = Rules.plain(outermost.path).root
        return Rules(source.path, root, source.photos, source.ignore, *self._shared[kind])

    def survey(self, source: Source, path: str, speller: Speller) -> Survey:
        """Of a source, or of one file or folder in it."""
        rules, names = self.rules(source), spellings(path, speller)
        known = [file for name in names for file in self._files.under(name, source.collection)]
        if any(other != source.path and is_under(other, path) for other in self._nested):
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

    @cached_property
    def _nested(self) -> list[str]:
        return [source.path for source in self.sources if self.around(os.path.dirname(source.path))]

    @cached_property
    def _by_real_path(self) -> dict[tuple[str, str], str]:
        return {(os.path.realpath(source.path), source.collection): source.path for source in self.sources}

    def _known_spelling(self, source: Source) -> str:
        """A folder that the collection has under another name, through a link, is still that one."""
        if source.path in self._by_path or not os.path.isdir(source.path):
            return source.path
        real = os.path.realpath(source.path)
        for place in upwards(real):
            if known := self._by_real_path.get((place, source.collection)):
                return os.path.normpath(os.path.join(known, os.path.relpath(real, place)))
        return source.path

    def _hand_down(self, source: Source, former: tuple[str, ...]) -> None:
        """New patterns also hold for the sources within that have none of their own."""
        if source.ignore != former and os.path.isdir(source.path):
            for inner in self.sources:
                if _agree(inner, source) and inner.ignore == former and is_under(inner.path, source.path):
                    self.put(inner._replace(ignore=source.ignore))

    def _is_needless(self, source: Source) -> bool:
        outer = [
            each for each in self.around(source.path) if _agree(each, source) and each.path != source.path
        ]
        if not outer or self.rules(outer[0]).keeps_out(source.path):
            return False
        if passes_a_link(source.path, outer[0].path):
            return False  # the other might read that folder under another name
        if not source.photos and self._files.has_any_under(source.path, source.collection, of_photos=True):
            return False  # among the other's models, its pictures would not count
        return set(source.ignore) == set(outer[0].ignore)


def _agree(one: Source, other: Source) -> bool:
    return (one.collection, one.photos) == (other.collection, other.photos)


def _has_models(known: list[KnownFile]) -> bool:
    """A library's previews do not become photo sets while it has models, even out of reach."""
    disk = Disk()
    return any(
        os.path.exists(file.path) or not disk.is_gone(file.path, file.root, file.mount)
        for file in known
        if file.models
    )
