"""Every way in which items enter and leave an index."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from shapeseek.arguments import check_name, checked_up
from shapeseek.describe.setup import Setup, Wish
from shapeseek.encode.recipes import READY_MADE, Recipe
from shapeseek.errors import UsageError
from shapeseek.ingest.changes import Survey
from shapeseek.ingest.indexer import Manner
from shapeseek.ingest.inheriting import inherit_sources
from shapeseek.ingest.library import Library
from shapeseek.ingest.merge import merge
from shapeseek.ingest.ready_made import checked_sets
from shapeseek.ingest.remembering import Remembering
from shapeseek.ingest.removing import Removal
from shapeseek.ingest.report import Report
from shapeseek.ingest.run import Run
from shapeseek.paths import PathLike, Speller, absolute, is_missing, spellings
from shapeseek.progress import Monitor
from shapeseek.sources.disk import Disk
from shapeseek.sources.passing_over import Rules
from shapeseek.store.database import Database
from shapeseek.store.files import KnownFile
from shapeseek.store.reader import Reader
from shapeseek.store.sources import Source
from shapeseek.store.writer import Writer


class Named(NamedTuple):
    """Sources as a caller gives them."""

    paths: Sequence[PathLike]
    collection: str | None
    photos: bool
    up: str | None
    ignore: Sequence[str] | None


class Ingester:
    """`Index` documents each method, and holds `Database.sole_writer` around each that writes."""

    def __init__(self, reader: Reader, setup: Setup) -> None:
        self._reader, self._database, self._setup = reader, reader.database, setup
        self._writer = Writer(reader.database)

    def library(self, report: Report | None = None) -> Library:
        library = Library(self._reader)
        waiting = inherit_sources(self._reader, library)
        if report:
            report.unreachable |= waiting
        return library

    def add(self, named: Named, retry: bool, scheduler: str | None, monitor: Monitor) -> Report:
        """Naming a source undoes the removals in it, unless that is to say what to ignore or where it is."""
        report, library = Report(), self.library()
        sources, remembering = self._remember(named, library)
        report.restored = remembering.restored
        restores = not remembering.has_seen_a_move and named.ignore is None
        with self._database.transaction(write=True):
            for source in sources if restores else ():
                report.restored += self._reader.sources.let_in(source.path, source.collection)
        library, manner = Library(self._reader), Manner(retry=retry, restores=restores)
        return self._update(library, library.with_inner(sources), sources, report, scheduler, monitor, manner)

    def refresh(self, collection: str | None, scheduler: str | None, monitor: Monitor) -> Report:
        self._require_sources(collection)
        library = self.library(report := Report())
        return self._update(
            library, library.in_collection(collection), [], report, scheduler, monitor, Manner()
        )

    def to_watch(self, named: Named) -> Callable[[Library], list[Source]]:
        """Those that are named, which its first call remembers. Or else all, or a collection's."""
        if not named.paths:
            self._require_sources(named.collection)
            return lambda library: library.in_collection(named.collection)
        sources: list[Source] = []

        def choose(library: Library) -> list[Source]:
            if not sources:
                sources.extend(self._remember(named, library)[0])
            return library.with_inner(filter(None, map(library.reader_for, sources)))

        return choose

    def require_known(self, paths: Sequence[PathLike], collection: str | None) -> None:
        """A path may be missing for now, if the index has it."""
        remembered = {source.path for source in self._reader.sources.all()}
        for path in filter(is_missing, map(absolute, paths)):
            if path not in remembered and not self._writer.files.keys_under(spellings(path), collection):
                raise UsageError(f"{path} does not exist.")

    def _remember(self, named: Named, library: Library) -> tuple[list[Source], Remembering]:
        if named.collection is not None:
            check_name(named.collection, "A collection's name")
        self.require_known(named.paths, named.collection)
        up, speller, remembering = checked_up(named.up), Speller(), Remembering(self._reader, library)
        patterns = [named.ignore] if isinstance(named.ignore, str) else named.ignore
        sources = []
        with self._database.transaction(write=True):
            for path in dict.fromkeys(speller(absolute(path)) for path in named.paths):
                sources += remembering.remember(path, named.collection, named.photos, patterns)
            for name in {source.collection for source in sources} if up else ():
                self._database.set_setting(f"up {name}", up or "")
            library.forget_needless(but=sources)
        return sources, remembering

    def _require_sources(self, collection: str | None) -> None:
        self._reader.require_collections(collection)
        if not self._reader.sources.all() and not self._database.value("SELECT 1 FROM files LIMIT 1"):
            raise UsageError("The index has no sources yet. Name the files or folders to index.")

    def begin_upgrade(self, wish: Wish) -> None:
        with self._database.transaction(write=True):
            self._setup.begin_upgrade(wish)
            self._require_no_ready_made()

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
            run.measure(surveys, report, monitor, Manner(retry=True))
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
        manner: Manner,
    ) -> Report:
        with contextlib.closing(Run(self._reader, self._setup, scheduler)) as run:
            places, away = [(each, each.path) for each in sources], library.missing_with_files()
            run.survey(library, places, report, monitor, manner, named)
            for source in library.forget_vanished(away):
                report.unreachable.pop(source.path, None)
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
            self._require_no_ready_made()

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
            self._require_no_ready_made()
        return self._reader.count() - before

    def remove(self, targets: Sequence[PathLike], collection: str | None) -> int:
        if not targets and collection is None:
            raise UsageError("Name the ids, files or folders to remove, or a collection.")
        self._reader.require_collections(collection)
        removal = Removal(self._reader, self.library(), collection)
        with self._database.transaction(write=True):
            removed = removal.of_targets(targets) if targets else removal.of_collection(collection or "")
        self._writer.prune()
        return removed

    def _require_no_ready_made(self) -> None:
        if self._setup.upgrading_to() and self._database.value("SELECT 1 FROM items WHERE file IS NULL"):
            raise UsageError("Ready-made vectors cannot be encoded again, so they do not go with an upgrade.")
