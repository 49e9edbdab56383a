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
from shapeseek.paths import PathLike, Speller, absolute, spellings
from shapeseek.progress import Progress
from shapeseek.sources import scan
from shapeseek.sources.disk import Disk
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
        up, speller, files = checked_up(up), Speller(), self._writer.files
        paths = {tuple(spellings(absolute(source), speller)): None for source in sources}
        for names in paths:
            if _is_missing(names[0]) and not files.keys_under(names, collection):
                raise UsageError(f"{names[0]} does not exist.")
        if up is not None:
            self._database.set_setting(f"up {collection}", up)
        self._setup.record(self._setup.recipe())
        patterns, report = [ignore] if isinstance(ignore, str) else ignore, Report()
        surveys = [
            (
                scan(names[0], photos, str(self._database.folder), patterns),
                [file for name in names for file in files.under(name, collection)],
            )
            for names in paths
        ]
        with self._setup.describing(scheduler) as describer:
            Indexer(self._reader, describer, collection, surveys, retry, report).run(progress)
        return report

    def retry(self, progress: Progress) -> Report:
        report, disk, files = Report(), Disk(), self._writer.files
        with self._setup.describing() as describer:
            for collection in files.failed_collections():
                surveys = [(disk.rescan(file.path, file.root), [file]) for file in files.failed(collection)]
                Indexer(self._reader, describer, collection, surveys, True, report).run(progress)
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
        files, ids, speller = [], [], Speller()
        if not targets:
            files = self._writer.files.keys_under((), collection)
            ids = [item.id for _, item in self._reader.items(Filter(collection))]
        for target in targets:
            found = self._reader.find(str(target))
            if found and collection in {None, found[1].collection}:
                ids.append(found[1].id)
            elif str(target) and (
                under := self._writer.files.keys_under(spellings(absolute(target), speller), collection)
            ):
                files += under
            else:
                raise UsageError(f"{str(target)!r} matches nothing in the index. Nothing was removed.")
        removed = self._writer.remove(files, ids)
        self._writer.prune()
        return removed


def _is_missing(path: str) -> bool:
    """A source that cannot be looked at is not missing. The scan reports it."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError | ValueError)
    return False
