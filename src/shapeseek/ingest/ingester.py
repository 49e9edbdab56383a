"""Every way in which items enter and leave an index."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from typing import Any

from shapeseek.arguments import check_name, checked_up
from shapeseek.describe.setup import Setup
from shapeseek.encode.recipes import READY_MADE, Recipe
from shapeseek.errors import UsageError
from shapeseek.ingest.indexer import Indexer
from shapeseek.ingest.merge import merge
from shapeseek.ingest.ready_made import checked_sets
from shapeseek.ingest.report import Report
from shapeseek.paths import PathLike, absolute
from shapeseek.progress import Progress
from shapeseek.sources import rescan, scan
from shapeseek.store.database import Database
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer


class Ingester:
    """`Index` documents each method, and holds `Database.sole_writer` around it."""

    def __init__(self, reader: Reader, setup: Setup) -> None:
        self._reader, self._database, self._setup = reader, reader.database, setup
        self._writer = Writer(reader.database)

    def add(
        self,
        sources: Sequence[PathLike],
        collection: str,
        photos: bool,
        up: str | None,
        ignore: Sequence[str],
        retry: bool,
        scheduler: str | None,
        progress: Progress,
    ) -> Report:
        check_name(collection, "A collection's name")
        up, paths = checked_up(up), [absolute(source) for source in sources]
        for path in paths:
            if not os.path.exists(path) and not self._writer.files_under(path, collection):
                raise UsageError(f"{path} does not exist.")
        if up is not None:
            self._database.set_setting(f"up {collection}", up)
        self._setup.record(self._setup.recipe())
        patterns = [ignore] if isinstance(ignore, str) else ignore
        scans = [scan(path, photos, str(self._database.folder), patterns) for path in paths]
        with self._setup.describing(scheduler) as describer:
            return Indexer(self._reader, describer, collection).run(scans, retry, progress)

    def retry(self, progress: Progress) -> Report:
        report = Report()
        with self._setup.describing() as describer:
            for collection in self._writer.failed_collections():
                scans = [rescan(path, root) for path, root in self._writer.failed_files(collection)]
                Indexer(self._reader, describer, collection, report).run(scans, True, progress)
        report.failed = self._reader.failures()
        return report

    def add_vectors(self, ids: Iterable[Any], vectors: Any, collection: str) -> None:
        names = [str(item_id) for item_id in ids]
        for name in [collection, *names]:
            check_name(name, "An id or a collection's name")
        with self._database.transaction(write=True):
            recorded = self._setup.recorded()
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
        files, ids = [], []
        if not targets:
            files = self._writer.files_under(None, collection)
            ids = [item.id for _, item in self._reader.items(Filter(collection))]
        for target in targets:
            found = self._reader.find(str(target))
            if found and collection in {None, found[1].collection}:
                ids.append(found[1].id)
            elif str(target) and (under := self._writer.files_under(absolute(target), collection)):
                files += under
            else:
                raise UsageError(f"{str(target)!r} matches nothing in the index. Nothing was removed.")
        removed = self._writer.remove(files, ids)
        self._writer.prune()
        return removed
