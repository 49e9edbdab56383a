"""`Index`: the one facade that programs, the command line and the web app all use. It only delegates."""

from __future__ import annotations  # so that `inspect.signature` needs none of the late imports

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import platformdirs

from shapeseek.arrays import Array
from shapeseek.atomic import new_folder
from shapeseek.describe.locator import Locator
from shapeseek.describe.originals import Original
from shapeseek.describe.setup import Setup, Wish
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import ShapeseekError, UsageError
from shapeseek.geometry.comparison import Comparison
from shapeseek.ingest.ingester import Ingester, Named
from shapeseek.ingest.report import Report
from shapeseek.ingest.watcher import Watcher
from shapeseek.labels.matching import AnyLabels
from shapeseek.paths import PathLike
from shapeseek.progress import Monitor, OnStage, Progress, no_progress
from shapeseek.relations.judge import Judge
from shapeseek.search.adapting import Adaptation, adapt
from shapeseek.search.classifying import classify
from shapeseek.search.finder import HitFinder
from shapeseek.search.hits import Hits
from shapeseek.search.map import map_of
from shapeseek.search.methods import TAUGHT, new_ranker
from shapeseek.search.query import Query, QueryReader
from shapeseek.search.rankers import Rankers
from shapeseek.search.searcher import Searcher
from shapeseek.search.suggestions import Suggestions
from shapeseek.search.teaching import Teaching, teach
from shapeseek.status import Status, status_of
from shapeseek.store.answers import Answers
from shapeseek.store.database import Database
from shapeseek.store.export import export
from shapeseek.store.filter import Filter
from shapeseek.store.listing import Surroundings
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item
from shapeseek.train import train
from shapeseek.train.examples import examples_in, examples_under
from shapeseek.viewing.browsing import Browsing, Folder
from shapeseek.viewing.downloads import standalone_file
from shapeseek.viewing.showing import Showing

# These need SciPy or PyTorch, so the methods that use them import them.
if TYPE_CHECKING:
    from shapeseek.duplicates.groups import Duplicates
    from shapeseek.evaluate.evaluation import Evaluation
    from shapeseek.train.loop import Training

_log = logging.getLogger(__name__)


class Index:
    """A searchable collection of shapes, kept in a folder. Threads may share one.

    The folder defaults to ``SHAPESEEK_INDEX``, else to the user's data folder. It is created unless
    ``create`` is false. ``preset`` or ``encoder`` (an ONNX file), ``cameras`` and ``colour`` choose
    the recipe of a new index. ``device`` is ``cpu``, ``cuda``, ``mps`` or ``auto``.
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        preset: str | None = None,
        encoder: PathLike | None = None,
        cameras: str | None = None,
        colour: bool | None = None,
        device: str = "cpu",
        create: bool = True,
    ) -> None:
        usual = os.environ.get("SHAPESEEK_INDEX") or platformdirs.user_data_path("shapeseek") / "index"
        self._database = Database(folder or usual, create)
        self.folder = self._database.folder
        self._reader = Reader(self._database)
        self._setup = Setup(self._reader, Wish.of(preset, encoder, cameras, colour), device)
        self._ingester = Ingester(self._reader, self._setup)
        self._rankers = Rankers(self._reader, self._setup)
        self._searcher = Searcher(self._reader, self._rankers)
        self._queries = QueryReader(self._reader, self._setup, self._searcher.names)
        self._judge = Judge(Answers(self._database), lambda: self._setup.describer().unpacker)
        self._finder = HitFinder(self._reader, self._searcher, self._judge, self._setup.describer)
        self._browsing = Browsing(self._reader, self._setup.describer)
        self._showing = Showing(self._reader, self._setup.describer, self._judge)

    def close(self) -> None:
        """Stop the worker processes and let go of the files. The index reopens on its next use."""
        self._setup.close()
        self._searcher.close()
        self._judge.answers.close()
        self._database.close()

    def __len__(self) -> int:
        return self._reader.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({str(self.folder)!r})"

    # Changing what it holds

    def add(
        self,
        *sources: PathLike,
        collection: str | None = None,
        photos: bool = False,
        up: str | None = None,
        ignore: Sequence[str] | None = None,
        retry: bool = False,
        scheduler: str | None = None,
        progress: Progress | None = None,
        on_stage: OnStage | None = None,
    ) -> Report:
        """Index files and folders, or bring them up to date. A bad file is reported, not raised.

        They are remembered with their options, which hold where a later call leaves them as None. A new
        source goes into the collection ``default``. ``photos`` reads the pictures and not the models.
        ``up`` names the collection's up axis. ``ignore`` holds patterns of file and folder names to pass
        over. ``retry`` reads files again that failed before. ``scheduler`` is the address of a Dask cluster
        to do the work. ``progress`` counts each pass from 0, after ``on_stage`` was told its name.
        """

        named, monitor = Named(sources, collection, photos, up, ignore), Monitor.of(progress, on_stage)
        return self._timed(lambda: self._ingester.add(named, retry, scheduler, monitor))

    def refresh(
        self,
        collection: str | None = None,
        *,
        scheduler: str | None = None,
        progress: Progress | None = None,
        on_stage: OnStage | None = None,
    ) -> Report:
        """Bring every remembered source up to date, or a collection's. What was removed stays out."""
        return self._timed(
            lambda: self._ingester.refresh(collection, scheduler, Monitor.of(progress, on_stage))
        )

    def upgrade(
        self,
        preset: str | None = None,
        *,
        encoder: PathLike | None = None,
        cameras: str | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        on_stage: OnStage | None = None,
    ) -> Report:
        """`refresh`, and encode every item by another recipe. Ids stay.

        Searches use the old looks until all the new ones are there. Any later run goes on with it.
        """

        def work() -> Report:
            self._ingester.begin_upgrade(Wish.of(preset, encoder, cameras))
            return self._ingester.refresh(None, scheduler, Monitor.of(progress, on_stage))

        return self._timed(work)

    def watch(
        self,
        *sources: PathLike,
        collection: str | None = None,
        photos: bool = False,
        up: str | None = None,
        ignore: Sequence[str] | None = None,
        stop: threading.Event | None = None,
        on_report: Callable[[Report], None] = lambda report: None,
        progress: Progress | None = None,
        on_stage: OnStage | None = None,
    ) -> None:
        """Index these sources, or else all remembered ones, and keep them current until ``stop`` is set.

        ``on_report`` hears of the first run, and of each later one that changed anything.
        """
        choose = self._ingester.to_watch(Named(sources, collection, photos, up, ignore))
        watcher = Watcher(self._reader, self._setup, self._searcher.learn, choose)
        watcher.run(stop or threading.Event(), Monitor.of(progress, on_stage), on_report)

    def check_sources(self, *sources: PathLike, collection: str | None = None) -> None:
        """Raise now what `add` or `watch` would for a path that does not exist."""
        self._ingester.require_known(sources, collection)

    def retry(self, progress: Progress | None = None, on_stage: OnStage | None = None) -> Report:
        """Read again just the files that failed, in every collection."""
        return self._timed(lambda: self._ingester.retry(Monitor.of(progress, on_stage)))

    def add_vectors(self, ids: Iterable[Any], vectors: Any, collection: str = "default") -> None:
        """Add ready-made vectors: (n, d), (n, views, d), or a list of (views, d) arrays.

        Ids are kept as text. One that a ready-made vector of this collection has is replaced; one that
        any other item has is refused. Beside indexed files, the vectors must come from the same recipe;
        only their length can be checked.
        """
        with self._database.sole_writer():
            self._ingester.add_vectors(ids, vectors, collection)
            # Learning after each of many small batches would be quadratic. A search takes in the rest.
            if self._searcher.has_outgrown_its_learning():
                self._searcher.learn()

    def merge(self, *folders: PathLike) -> int:
        """Take in the items of other indexes of the same recipe, without encoding. Returns how many are new.

        The others are only read, and their items keep their ids. Their adaptations are not copied.
        """
        with self._writing():
            return self._ingester.merge(folders)

    def remove(self, *targets: PathLike, collection: str | None = None) -> int:
        """Forget items by id, or by the file or folder they came from. Files are never touched.

        They stay out until `add` is given their source again. With no targets, forget a whole collection.
        Returns the number of items removed.
        """
        with self._writing():
            return self._ingester.remove(targets, collection)

    def adapt(
        self,
        source: str,
        target: str,
        labels: AnyLabels | None = None,
        *,
        k: int | None = None,
        beta: float | None = None,
    ) -> Adaptation:
        """Align two collections by the source's labels. Searches between them then use it, both ways."""
        with self._writing():
            for name in source, target:
                self._reader.require_looks(self._filter(name), "an adaptation")
            return adapt(self._reader, self._rankers.recipe(), source, target, labels, k, beta)

    def teach(
        self, labels: AnyLabels, collection: str | None = None, *, ignore: str | Sequence[str] = ()
    ) -> Teaching:
        """Learn classes from labelled items, for the method ``taught``. They replace any taught before.

        The classes in ``ignore`` are left out, as are items in a folder named ``test`` or ``val``.
        """
        names = [ignore] if isinstance(ignore, str) else ignore
        with self._writing():
            return teach(self._reader, labels, self._filter(collection), names)

    # Searching

    def search(
        self,
        query: Any = None,
        k: int = 10,
        collection: str | None = None,
        method: str = "default",
        *,
        text: str | None = None,
        sketch: bool | None = None,
        like: Sequence[str] = (),
        unlike: Sequence[str] = (),
        side: str | None = None,
        partial: bool = False,
        stacked: bool = False,
        **filters: Any,
    ) -> Hits:
        """The k items most like a path, an id, a mesh, pictures, a vector or ``text``, best first.

        A file that is in the index finds itself first; a query by id leaves that item out. Beside an
        example, ``text`` refines the search, as do the ids in ``like`` and ``unlike``. ``sketch``
        overrides the guess whether pictures are line drawings. ``side`` says which collection an
        outside query belongs to, so that `adapt` applies to it. ``filters`` are the fields of `Filter`,
        such as ``folder`` and ``formats``, and in millimetres ``size`` and ``holes``, which need no query.
        With ``partial``, the query is a piece, and the hits are the models that hold it. With
        ``stacked``, files that were indexed with the same bytes give one hit; `places` has the others.
        """
        if k < 1:
            raise UsageError("k must be at least 1.")
        if method != TAUGHT:
            new_ranker(method)
        with self._database.transaction():
            where = self._filter(collection, **filters)
            if self._reader.is_empty():
                return Hits([], self._reader.thumbnail_of)
            query, text, where = self._finder.with_typed_size(query, text, where)
            asked = self._queries.read(query, sketch, looks=not partial)
            if partial and (text or like or unlike):
                raise UsageError("A search for a piece takes no words, and no liked or disliked items.")
            asked = self._queries.refine(asked, text, like, unlike, side)
            return self._finder.hits(asked, k, where, method, partial, stacked)

    def compare(
        self, first: Any, second: Any, picture: PathLike | None = None, *, hint: Any = None
    ) -> Comparison:
        """How two models relate, each a path, an id, a mesh or a prepared query. They may be partly alike.

        ``picture`` names a PNG file to draw them in, with added and removed material in colour. ``hint`` is
        a hit's ``transform``, which is tried if they seem different.
        """
        with self._database.transaction():
            return self._showing.compare(first, second, picture, hint)

    def prepare(self, query: Any, sketch: bool | None = None, *, colour: bool = False) -> Query:
        """Read and encode a query once, to pass to `search` many times. ``colour`` is for its `scene`."""
        with self._database.transaction():
            read = self._queries.read(query, sketch)
            return self._queries.held(self._showing.with_colour(read) if colour else read)

    def warm_up(self) -> None:
        """Load now what the first searches would wait for. Any error is left for them to report."""
        with contextlib.suppress(ShapeseekError):
            if first := self.page(0, 1, order="path"):
                self.search(first[0])
                if self._reader.has_looks():
                    self._setup.describer().warm_up()
                self.search(text="a part")
                self.scene(first[0].id, rough=True)

    def duplicates(
        self,
        collection: str | None = None,
        against: str | None = None,
        *,
        kinds: str | Iterable[str] = (),
        rehash: bool = False,
        progress: Progress | None = None,
    ) -> Duplicates:
        """Groups of items that are the same shape, verified by aligning their geometry.

        With ``against``, only groups that span it and ``collection``; its own files are never spare.
        ``kinds`` limits the relations. ``rehash`` reads files again even if their dates have not changed.
        """
        from shapeseek.duplicates.finder import Finder
        from shapeseek.duplicates.groups import checked_kinds

        if against is not None and collection in {None, against}:
            raise UsageError("To compare two collections, name a different one as the collection.")
        wanted, collections = checked_kinds(kinds), [collection, against] if against else [collection]
        with self._database.transaction():
            self._reader.require_collections(collection, against)
            finder = Finder(self._reader, self._judge.answers, collections, rehash)
            return finder.find(wanted, progress or no_progress)

    def classify(
        self,
        classes: str | Iterable[str] | None = None,
        labels: AnyLabels | None = None,
        collection: str | None = None,
        **filters: Any,
    ) -> Suggestions:
        """Suggest a class for each item, from ``classes`` in words or from the ``labels`` of some items.

        ``collection`` and the filters of `search` choose the items; labels may come from any collection.
        """
        with self._database.transaction():
            return classify(self._reader, self._setup, classes, labels, self._told_of(collection, **filters))

    def map(self, collection: str | None = None) -> list[tuple[Item, int, int]]:
        """(item, column, row) on a grid where similar items are near. A large collection is sampled."""
        with self._database.transaction():
            return map_of(self._reader, self._rankers, self._filter(collection))

    # Looking at what it holds

    @property
    def recipe(self) -> Recipe:
        """How this index makes its vectors. It is fixed by the first looks, until an `upgrade`."""
        return self._setup.recipe()

    @property
    def generation(self) -> str:
        """A token that changes whenever the items do."""
        return self._database.generation

    def status(self) -> Status:
        with self._database.transaction():
            return status_of(self._reader, self._setup)

    def progress(self) -> tuple[int, int] | None:
        """The models done and to do, while some process is indexing."""
        activity = self._reader.activity()
        return activity and activity[:2]

    def stage(self) -> str | None:
        """The name of the pass that `progress` counts."""
        activity = self._reader.activity()
        return activity and activity[2]

    def items(self, collection: str | None = None, **filters: Any) -> list[Item]:
        """Every item, in order of path, with the filters of `search`."""
        return [item for _, item in self._reader.items(self._told_of(collection, **filters))]

    def page(
        self, offset: int, count: int, collection: str | None = None, *, order: str = "id", **filters: Any
    ) -> list[Item]:
        """Some items, with the filters of `search`. The other orders are ``path``, ``newest``, ``largest``,
        ``smallest``, and ``closest`` to the filters' size and holes."""
        with self._database.transaction():
            return self._browsing.page(self._filter(collection, **filters), order, offset, count)

    def count(self, collection: str | None = None, *, order: str = "id", **filters: Any) -> int:
        """How many items pass the filters. It costs nothing after a `page` in the same order."""
        with self._database.transaction():
            return self._browsing.count(self._filter(collection, **filters), order)

    def folders(self, under: str | None = None, collection: str | None = None) -> list[Folder]:
        """The folders and archives directly in one that this gave before; with none, those of the sources."""
        with self._database.transaction():
            self._reader.require_collections(collection)
            return self._browsing.folders(under, collection)

    def parts(self, item_id: str) -> list[Item]:
        """The parts of an item's file."""
        with self._database.transaction():
            return self._browsing.parts(item_id)

    def places(self, item_id: str, most: int = 100) -> list[tuple[Item, str | None]]:
        """The items that were indexed with an item's very bytes, itself first. Each comes with None if its
        file still has them, and else with the cause."""
        with self._database.transaction():
            return self._browsing.places(item_id, most)

    def surroundings(self, ids: Iterable[str]) -> dict[str, Surroundings]:
        """For some items at once: their source folders, and how many places and parts they have."""
        return self._browsing.surroundings(ids)

    def item(self, item_id: str) -> Item:
        return self._reader.get(item_id)[1]

    # Taking things out

    def vectors(self, item_id: str) -> Array:
        """An item's (views, dimensions) vectors. It has no views until it is encoded."""
        with self._database.transaction():
            return np.array(self._reader.views(self._reader.get(item_id)[0]))

    def thumbnail(self, item_id: str) -> bytes | None:
        """An item's picture as a JPEG; None for a ready-made vector."""
        return self._reader.thumbnail(self._reader.get(item_id)[0])

    def turntable(self, item_id: str, elevation: float = 25) -> bytes:
        """A JPEG of square frames side by side: the model turning once, or a photo set's photos."""
        with self._database.transaction():
            return self._showing.turntable(item_id, elevation)

    def scene(self, model: str | Query, rough: bool = False) -> bytes:
        """An item or a prepared query as a GLB, upright and simplified if it is large. A ``rough`` one is
        there at once, and needs no file."""
        with self._database.transaction():
            return self._showing.scene(model, rough)

    def scene_of_changes(self, first: Any, second: Any, *, hint: Any = None) -> bytes:
        """What `compare` finds as a GLB: both models, aligned, with added and removed material in colour."""
        with self._database.transaction():
            return self._showing.scene_of_changes(first, second, hint)

    def picture_of_changes(self, first: Any, second: Any, *, hint: Any = None) -> bytes:
        """The picture of `compare`, as a PNG."""
        with self._database.transaction():
            return self._showing.picture_of_changes(first, second, hint)

    def open_original(self, item_id: str) -> Original:
        """An item's file, from inside its archive if need be, to read a chunk at a time."""
        location = Locator(self._reader).locate(self.item(item_id))
        return Original.at(location, self._setup.describer().unpacker)

    def open_standalone(self, item_id: str) -> Original:
        """As `open_original`, but a part is an STL, and a model with companions or a photo set is a zip."""
        with self._database.transaction():
            content, item = self._reader.get(item_id)
            location = Locator(self._reader).of_content(content, item)
        return standalone_file(item, location, self._setup.describer().unpacker)

    def original(self, item_id: str) -> bytes:
        """The bytes of an item's file, all in memory."""
        return self.open_original(item_id).read()

    def extract(self, item_id: str, destination: PathLike = ".", *, standalone: bool = False) -> Path:
        """Copy an item's file, or its `open_standalone`, to a new file or into a folder. Returns its path."""
        file = self.open_standalone(item_id) if standalone else self.open_original(item_id)
        return file.save(destination)

    def export(self, folder: PathLike, collection: str | None = None, thumbnails: bool = True) -> int:
        """Write vectors, ids and thumbnails into a new folder. Returns the number of items."""
        with new_folder(folder) as unfinished, self._database.transaction():
            return export(self._reader, unfinished, self._filter(collection), thumbnails)

    # Research

    def evaluate(
        self,
        labels: AnyLabels,
        methods: str | Sequence[str] = "default",
        convention: str = "psb",
        *,
        queries: str | None = None,
        gallery: str | None = None,
        out: PathLike | None = None,
    ) -> Evaluation:
        """Score methods against class labels, which are used for nothing else.

        ``queries`` and ``gallery`` name collections; each defaults to every labelled item. ``out`` is
        a new folder for tables, rankings and plots. If ``taught`` is a method, what was taught is left out.
        """
        from shapeseek.evaluate.trial import Trial

        with _results_folder(out) as folder, self._database.transaction():
            for name in queries, gallery:
                self._reader.require_looks(self._filter(name), "an evaluation")
            asking, found = (list(self._reader.items(self._filter(name))) for name in (queries, gallery))
            methods = [methods] if isinstance(methods, str) else methods
            taught = self._rankers.lessons.labelled() if TAUGHT in methods else set()
            trial = Trial(self._searcher, self._queries, labels, asking, found, taught)
            evaluation = trial.run(methods, convention)
            if folder:
                from shapeseek.evaluate.trial_files import write_files

                write_files(trial, evaluation, folder)
        return evaluation

    def evaluate_across(
        self,
        source: str,
        target: str,
        labels: AnyLabels,
        methods: Sequence[str] | None = None,
        convention: str = "psb",
        *,
        out: PathLike | None = None,
    ) -> dict[str, Evaluation]:
        """Score methods in VDA's three scenarios, on half splits. No stored adaptation is used or changed.

        ``out`` is a new folder for precision-recall curves and sweeps of beta and k.
        """
        from shapeseek.evaluate.cross_trial import USUAL_METHODS, CrossTrial

        with _results_folder(out) as folder, self._database.transaction():
            self._reader.require_collections(source, target)
            trial = CrossTrial(self._reader, self._rankers, (source, target), labels)
            evaluations = trial.run(methods or USUAL_METHODS, convention)
            if folder:
                trial.save_figures(evaluations, convention, folder)
        return evaluations

    def train(
        self,
        labels: AnyLabels,
        out: PathLike,
        *sources: PathLike,
        collection: str | None = None,
        up: str | None = None,
        device: str = "auto",
        progress: Progress | None = None,
        **settings: Any,
    ) -> Training:
        """Fine-tune MVCNN on labelled models and write it to ``out`` as ONNX, for ``Index(encoder=out)``.

        The models are those under ``sources``, or else the indexed ones. Any in a folder named
        ``test`` or ``val`` are left out. ``settings`` are the fields of `train.settings.Settings`.
        """
        if sources:
            examples = examples_under(sources, labels, up)
        else:
            examples = examples_in(self._reader, self._filter(collection), labels, up)
        return train(examples, out, device, progress or no_progress, **settings)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """Be the one writer, and then learn what searches need."""
        with self._database.sole_writer():
            yield
            self._searcher.learn()

    def _timed(self, work: Callable[[], Report]) -> Report:
        started = time.perf_counter()
        with self._writing():
            report = work()
        return replace(report, seconds=time.perf_counter() - started)

    def _told_of(self, collection: str | None, **filters: Any) -> Filter:
        """As `_filter`, with a warning if its folder matches nothing."""
        where = self._filter(collection, **filters)
        if note := self._reader.folder_note(where):
            _log.warning("%s", note)
        return where

    def _filter(self, collection: str | None, **filters: Any) -> Filter:
        self._reader.require_collections(collection)
        return self._reader.resolved(Filter.of(collection=collection, **filters))


def _results_folder(out: PathLike | None) -> contextlib.AbstractContextManager[Path | None]:
    return contextlib.nullcontext() if out is None else new_folder(out)
