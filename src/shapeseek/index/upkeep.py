"""Changing what an index holds."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from shapeseek.encode.recipes import OWN_FILE, READY_MADE, Recipe
from shapeseek.errors import UsageError
from shapeseek.index.arguments import PathLike, absolute, check_name, checked_up, no_progress
from shapeseek.index.core import OWN_ENCODER, Core
from shapeseek.pipeline.report import Progress, Report

if TYPE_CHECKING:
    from shapeseek.pipeline.describer import Describer


class Upkeep(Core):
    def add(
        self,
        *sources: PathLike,
        collection: str = "default",
        photos: bool = False,
        up: str | None = None,
        ignore: Sequence[str] = (),
        retry: bool = False,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Index files and folders, or bring them up to date. A bad file is reported, not raised.

        ``photos`` reads the pictures and not the models. ``up`` names the collection's up axis, and
        is remembered. ``ignore`` holds patterns of file and folder names to pass over. ``retry`` reads
        files again that failed before. ``scheduler`` is the address of a Dask cluster to do the work.
        """
        from shapeseek.pipeline.indexer import Indexer
        from shapeseek.sources import scan

        started, paths = time.perf_counter(), [absolute(source) for source in sources]
        check_name(collection, "A collection's name")
        up = checked_up(up)
        for path in paths:
            if not os.path.exists(path) and not self._ledger.files_under(path, collection):
                raise UsageError(f"{path} does not exist.")
        with self._database.sole_writer():
            if up is not None:
                self._database.set_setting(f"up {collection}", up)
            self._record(self.recipe)
            scans = [
                scan(path, photos, str(self.folder), [ignore] if isinstance(ignore, str) else ignore)
                for path in paths
            ]
            with self._describing(scheduler) as describer:
                report = Indexer(self._catalogue, describer, collection).run(
                    scans, retry, progress or no_progress
                )
            self._learn()
        report.seconds = time.perf_counter() - started
        return report

    def retry(self, progress: Progress | None = None) -> Report:
        """Read again just the files that failed, in every collection."""
        from shapeseek.pipeline.indexer import Indexer
        from shapeseek.sources import rescan

        started, report = time.perf_counter(), Report()
        with self._database.sole_writer():
            for collection in self._ledger.failed_collections():
                scans = [rescan(path, root) for path, root in self._ledger.failed_files(collection)]
                Indexer(self._catalogue, self._describer, collection, report).run(
                    scans, True, progress or no_progress
                )
            self._learn()
        report.failed, report.seconds = self._catalogue.failures(), time.perf_counter() - started
        return report

    def add_vectors(self, ids: Iterable[Any], vectors: Any, collection: str = "default") -> None:
        """Add ready-made vectors: (n, d), (n, views, d), or a list of (views, d) arrays.

        Ids are kept as text, and one that exists is replaced. Beside indexed files, the vectors
        must come from the same recipe; only their length can be checked.
        """
        from shapeseek.pipeline.ready_made import checked_sets

        names = [str(item_id) for item_id in ids]
        for name in [collection, *names]:
            check_name(name, "An id or a collection's name")
        with self._database.sole_writer():
            with self._database.transaction(write=True):
                recorded = self._recorded_recipe()
                sets = checked_sets(names, vectors, self._catalogue.dimensions() if recorded else None)
                self._record(recorded or Recipe(READY_MADE))
                self._ledger.put_vectors(collection, names, sets)
            # Learning after each of many small batches would be quadratic; the next search does the rest.
            if len(self) > 1.1 * int(self._database.setting("learned at") or 0):
                self._learn()

    def merge(self, *folders: PathLike) -> int:
        """Take in the items of other indexes of the same recipe, without encoding. Returns how many are new.

        The others are only read. Their adaptations are not copied.
        """
        from shapeseek.store.merge import merge

        before = len(self)
        with self._database.sole_writer():
            with self._database.transaction(write=True):
                for folder in folders:
                    with Core(folder, create=False) as other, other._database.transaction():
                        if not (recipe := other._recorded_recipe()) or other.folder.samefile(self.folder):
                            continue
                        ours = self._recorded_recipe(), self._catalogue.dimensions()
                        if ours[0] and ours != (recipe, other._catalogue.dimensions()):
                            raise UsageError(
                                f"{other.folder} has another recipe ({recipe.name}), so its vectors do"
                                " not compare."
                            )
                        if recipe.encoder == OWN_FILE:
                            self._own_model = (other.folder / OWN_ENCODER).read_bytes()
                        self._record(recipe)
                        merge(self._catalogue, other._catalogue)
            self._learn()
        return len(self) - before

    @contextlib.contextmanager
    def _describing(self, scheduler: str | None) -> "Iterator[Callable[[], Describer]]":
        """Who does a run's work. If the run is stopped, so is the work that is under way."""
        if scheduler is None:
            try:
                yield self._describer
            except BaseException:
                self._release()
                raise
            return
        from shapeseek.pipeline.cluster import ClusterDescriber

        with contextlib.closing(
            ClusterDescriber(self.recipe, self.folder / OWN_ENCODER, self._device, scheduler)
        ) as remote:
            yield lambda: remote

    def remove(self, *targets: PathLike, collection: str | None = None) -> int:
        """Forget items by id, or by the file or folder they came from. Files are never touched.

        With no targets, forget a whole collection. Returns the number of items removed.
        """
        if not targets and collection is None:
            raise UsageError("Name the ids, files or folders to remove, or a collection.")
        with self._database.sole_writer():
            where, files, ids = self._filter(collection), [], []
            if not targets:
                files = self._ledger.files_under(None, collection)
                ids = [item.id for _, item in self._catalogue.items(where)]
            for target in targets:
                found = self._catalogue.find(str(target))
                if found and collection in {None, found[1].collection}:
                    ids.append(found[1].id)
                elif str(target) and (under := self._ledger.files_under(absolute(target), collection)):
                    files += under
                else:
                    raise UsageError(f"{str(target)!r} matches nothing in the index. Nothing was removed.")
            removed = self._ledger.remove(files, ids)
            self._ledger.prune()
            self._learn()
        return removed
