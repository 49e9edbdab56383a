"""Every way in which items enter and leave an index."""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from shapeseek.arguments import check_name, checked_up
from shapeseek.describe.setup import Setup, Wish
from shapeseek.encode.recipes import READY_MADE, Recipe
from shapeseek.errors import UsageError
from shapeseek.ingest.changes import Survey
from shapeseek.ingest.inheriting import inherit_sources
from shapeseek.ingest.library import Library
from shapeseek.ingest.merge import merge
from shapeseek.ingest.ready_made import checked_sets
from shapeseek.ingest.report import Report
from shapeseek.ingest.run import Run
from shapeseek.paths import PathLike, Speller, absolute, is_under, spellings
from shapeseek.progress import Monitor
from shapeseek.sources.disk import Disk
from shapeseek.sources.passing_over import Rules
from shapeseek.store.database import Database
from shapeseek.store.files import KnownFile
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source
from shapeseek.store.writer import Writer


class Ingester:
    """`Index` documents each method, and holds `Database.sole_writer` around all but `to_watch`."""

    def __init__(self, reader: Reader, setup: Setup) -> None:
        self._reader, self._database, self._setup = reader, reader.database, setup
        self._writer = Writer(reader.database)

    def remember(
        self,
        paths: Sequence[PathLike],
        collection: str | None,
        photos: bool,
        up: str | None,
        ignore: Sequence[str] | None,
    ) -> list[Source]:
        if collection is not None:
            check_name(collection, "A collection's name")
        up, speller = checked_up(up), Speller()
        names = {tuple(spellings(absolute(path), speller)): None for path in paths}
        patterns, library = [ignore] if isinstance(ignore, str) else ignore, self.library()
        for each in names:
            is_known = self._writer.files.keys_under(each, collection) if _is_missing(each[0]) else True
            if not is_known:
                raise UsageError(f"{each[0]} does not exist.")
        with self._database.transaction(write=True):
            sources = [
                one for each in names for one in library.remember(each[0], collection, photos, patterns)
            ]
            for name in {source.collection for source in sources} if up is not None else ():
                self._database.set_setting(f"up {name}", up or "")
            library.forget_needless(but=sources)
        return sources

    def library(self, report: Report | None = None) -> Library:
        library = Library(self._reader)
        waiting = inherit_sources(self._reader, library)
        if report:
            report.unreachable |= waiting
        return library

    def add(self, sources: list[Source], retry: bool, scheduler: str | None, monitor: Monitor) -> Report:
        report, library = Report(), Library(self._reader)
        with self._database.transaction(write=True):
            report.restored = sum(self._reader.sources.let_in(each.path, each.collection) for each in sources)
        return self._update(library, library.with_inner(sources), sources, report, scheduler, monitor, retry)

    def refresh(self, collection: str | None, scheduler: str | None, monitor: Monitor) -> Report:
        self._require_sources(collection)
        library = self.library(report := Report())
        return self._update(library, library.in_collection(collection), [], report, scheduler, monitor)

    def to_watch(
        self,
        paths: Sequence[PathLike],
        collection: str | None,
        photos: bool,
        up: str | None,
        ignore: Sequence[str] | None,
    ) -> Callable[[Library], list[Source]]:
        """Those that are named; or else all or a collection's, with any that are added later."""
        if not paths:
            self._require_sources(collection)
            return lambda library: library.in_collection(collection)
        with self._database.sole_writer():
            named = self.remember(paths, collection, photos, up, ignore)
        return lambda library: library.with_inner(named)

    def _require_sources(self, collection: str | None) -> None:
        self._reader.require_collections(collection)
        if not self._reader.sources.all() and not self._database.value("SELECT 1 FROM files LIMIT 1"):
            raise UsageError("The index has no sources yet. Name the files or folders to index.")

    def begin_upgrade(self, wish: Wish) -> None:
        recorded = self._setup.recorded()
        if (
            self._database.value("SELECT 1 FROM items WHERE file IS NULL")
            and wish.recipe(recorded) != recorded
        ):
            raise UsageError(
                "The index holds ready-made vectors, which cannot be encoded again. Remove them."
            )
        self._setup.begin_upgrade(wish)

    def retry(self, monitor: Monitor) -> Report:
        report, disk, files, library = Report(), Disk(), self._writer.files, self.library()

        def survey(file: KnownFile, collection: str) -> Survey:
            sources = [each for each in library.around(file.path) if each.collection == collection]
            rules = Rules(file.path, file.root, ignore=sources[0].ignore if sources else ())
            return Survey(disk.rescan(file.path, rules), [file])

        surveys = {
            name: [survey(file, name) for file in files.failed(name)] for name in files.failed_collections()
        }
        with contextlib.closing(Run(self._reader, self._setup)) as run:
            run.measure(surveys, report, monitor, retry=True)
            run.encode(
                {(name, each.scan.path) for name in surveys for each in surveys[name]}, report, monitor
            )
        report.failed = self._reader.failures()
        return report

    def _update(
        self,
        library: Library,
        sources: list[Source],
        named: list[Source],
        report: Report,
        scheduler: str | None,
        monitor: Monitor,
        retry: bool = False,
    ) -> Report:
        with contextlib.closing(Run(self._reader, self._setup, scheduler)) as run:
            places = [(each, each.path) for each in sources]
            run.survey(library, places, report, monitor, named, retry=retry, restores=bool(named))
            library.forget_needless()
            run.encode({(each.collection, each.path) for each in sources}, report, monitor)
        return report

    def add_vectors(self, ids: Iterable[Any], vectors: Any, collection: str) -> None:
        names = [str(item_id) for item_id in ids]
        for name in [collection, *names]:
            check_name(name, "An id or a collection's name")
        with self._database.transaction(write=True):
            recorded = self._setup.recorded()
            if recorded and not self._reader.dimensions():
                raise UsageError("No file has its looks yet, so the vectors' length cannot be checked.")
            sets = checked_sets(names, vectors, self._reader.dimensions() if recorded else None)
            self._setup.record(recorded or Recipe(READY_MADE))
            self._writer.put_vectors(collection, names, sets)

    def merge(self, folders: Sequence[PathLike]) -> int:
        before = self._reader.count()
        with self._database.transaction(write=True):
            for folder in folders:
                other = Reader(Database(folder, create=False))
                with contextlib.closing(other.database), other.database.transaction():
                    setup = Setup(other)
                    if setup.recorded() and not other.database.folder.samefile(self._database.folder):
                        self._setup.adopt(setup)
                        merge(self._reader, other)
        return self._reader.count() - before

    def remove(self, targets: Sequence[PathLike], collection: str | None) -> int:
        if not targets and collection is None:
            raise UsageError("Name the ids, files or folders to remove, or a collection.")
        self._reader.require_collections(collection)
        library, speller, files = self.library(), Speller(), self._writer.files
        keys: list[int] = []
        ids: list[str] = []
        with self._database.transaction(write=True):
            if not targets and collection is not None:
                keys = files.keys_under((), collection)
                ids = [item.id for _, item in self._reader.items(Filter(collection)) if not item.path]
                library.forget(source for source in library.sources if source.collection == collection)
                self._reader.sources.let_in(None, collection)
            for target in targets:
                found = self._reader.find(str(target))
                if found and collection in {None, found[1].collection}:
                    ids.append(found[1].id)
                    continue
                names = spellings(absolute(target), speller)
                under = files.keys_under(names, collection) if str(target) else []
                if not (str(target) and (self._keep_out(names, collection, library) or under)):
                    raise UsageError(f"{str(target)!r} matches nothing in the index. Nothing was removed.")
                keys += under
            removed = self._writer.remove(keys, ids)
        self._writer.prune()
        return removed

    def _keep_out(self, names: list[str], collection: str | None, library: Library) -> bool:
        """Forget the sources at or below a path, and have those above pass over it. Were there any below?"""
        within = [
            source
            for source in library.sources
            if collection in {None, source.collection} and any(is_under(source.path, name) for name in names)
        ]
        library.forget(within)
        holders = {*self._writer.files.collections_under(names), *(source.collection for source in within)}
        for name in holders if collection is None else holders & {collection}:
            self._reader.sources.let_in(names[0], name)
            is_in_a_source = any(source.collection == name for source in library.around(names[0]))
            if is_in_a_source and not _is_missing(names[0]):
                self._reader.sources.keep_out(names[0], name)
        return bool(within)


def _is_missing(path: str) -> bool:
    """A source that cannot be looked at is not missing. The scan reports it."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError | ValueError)
    return False
