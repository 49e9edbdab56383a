"""`Index`: the one facade that programs, the command line and the web app all use."""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import platformdirs

from shapeseek.arrays import Array
from shapeseek.encode.recipes import READY_MADE, Recipe, choose_recipe
from shapeseek.errors import UsageError
from shapeseek.extras import require
from shapeseek.pipeline.report import Progress, Report
from shapeseek.search.methods import new_ranker
from shapeseek.search.query import QueryReader
from shapeseek.search.searcher import Hit, Searcher
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.database import Database
from shapeseek.store.ledger import Ledger
from shapeseek.store.records import Failure, Filter, Item

if TYPE_CHECKING:
    from shapeseek.duplicates.groups import Duplicates
    from shapeseek.evaluate.evaluation import Evaluation
    from shapeseek.evaluate.labels import LabelSource
    from shapeseek.pipeline.describer import Describer
    from shapeseek.search.adapting import Adaptation
    from shapeseek.train.loop import Training

PathLike = str | os.PathLike[str]
_OWN_ENCODER = "encoder.onnx"
UP_AXES = ("auto", "x", "y", "z", "-x", "-y", "-z")


@dataclass(frozen=True)
class Status:
    """What an index holds."""

    folder: str
    recipe: Recipe | None
    items: int
    collections: dict[str, int]
    failures: list[Failure]
    adaptations: list[tuple[str, str]]
    """(source, target) pairs."""


class Index:
    """A searchable collection of shapes, kept in a folder. Threads may share one.

    The folder defaults to ``SHAPESEEK_INDEX``, else to the user's data folder. It is created unless
    ``create`` is false. ``preset`` or ``encoder`` (an ONNX file), ``cameras`` and
    ``colour`` choose the recipe of a new index.
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        preset: str | None = None,
        encoder: PathLike | None = None,
        cameras: str | None = None,
        colour: bool | None = None,
        create: bool = True,
    ) -> None:
        chosen = (
            folder or os.environ.get("SHAPESEEK_INDEX") or platformdirs.user_data_path("shapeseek") / "index"
        )
        self.folder = Path(_absolute(chosen))
        if not create and not (self.folder / "index.sqlite").exists():
            raise UsageError(f"There is no index in {self.folder}. Make one with: shapeseek index FOLDER")
        self._database = Database(self.folder)
        self._catalogue, self._ledger = Catalogue(self._database), Ledger(self._database)
        self._adaptations = Adaptations(self._database)
        self._searcher = Searcher(self._catalogue)
        self._reader = QueryReader(self._catalogue, self._describer)
        self._wishes: dict[str, Any] = {"preset": preset, "cameras": cameras, "colour": colour}
        self._own_model: bytes | None = None
        if encoder is not None:
            from shapeseek.encode.onnx_file import recipe_for

            if preset is not None:
                raise UsageError("Choose a preset or an encoder file, not both.")
            self._wishes["preset"], self._own_model = recipe_for(Path(_absolute(encoder)))
        self._loaded: Describer | None = None
        self._lock = threading.Lock()
        if cameras is not None:
            from shapeseek.render.cameras import camera_array

            camera_array(cameras)
        _ = self.recipe  # refuses a recipe that the index does not have

    @property
    def recipe(self) -> Recipe:
        """How this index makes its vectors. It is fixed by the first item."""
        return choose_recipe(self._recorded_recipe(), **self._wishes)

    def add(
        self,
        *sources: PathLike,
        collection: str = "default",
        photos: bool = False,
        up: str | None = None,
        retry: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Index files and folders, or bring them up to date. A bad file is reported, not raised.

        ``photos`` reads the pictures and not the models. ``up`` names the collection's up axis, and
        is remembered. ``retry`` reads files again that failed before.
        """
        from shapeseek.pipeline.indexer import Indexer
        from shapeseek.sources import scan

        started, paths = time.perf_counter(), [_absolute(source) for source in sources]
        _check_name(collection, "A collection's name")
        up = _checked_up(up)
        for path in paths:
            if not os.path.exists(path) and not self._ledger.files_under(path, collection):
                raise UsageError(f"{path} does not exist.")
        with self._database.sole_writer():
            if up is not None:
                self._database.set_setting(f"up {collection}", up)
            self._record(self.recipe)
            scans = [scan(path, photos, skip=str(self.folder)) for path in paths]
            indexer = Indexer(self._catalogue, self._describer, collection)
            try:
                report = indexer.run(scans, retry, progress or _ignore)
            except BaseException:
                self._release()
                raise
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
                    scans, True, progress or _ignore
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
            _check_name(name, "An id or a collection's name")
        with self._database.sole_writer(), self._database.transaction(write=True):
            recorded = self._recorded_recipe()
            sets = checked_sets(names, vectors, self._catalogue.dimensions() if recorded else None)
            self._record(recorded or Recipe(READY_MADE))
            self._ledger.put_vectors(collection, names, sets)

    def search(
        self,
        query: Any = None,
        k: int = 10,
        collection: str | None = None,
        method: str = "default",
        *,
        side: str | None = None,
        folder: PathLike | None = None,
        formats: str | Sequence[str] = (),
        min_size: float | None = None,
        max_size: float | None = None,
    ) -> list[Hit]:
        """The k items most like a path, an id, a mesh, an image or a vector, best first.

        A file that is in the index finds itself first; a query by id leaves that item out.
        ``side`` says which collection an outside query belongs to, so that `adapt` applies to it.
        The rest filter the results; sizes are of the longest side, in millimetres.
        """
        if k < 1:
            raise UsageError("k must be at least 1.")
        new_ranker(method)
        with self._database.transaction():
            self._require_collections(collection)
            kinds = tuple(
                name.lower().lstrip(".") for name in ([formats] if isinstance(formats, str) else formats)
            )
            where = Filter(
                collection, None if folder is None else _absolute(folder), kinds, min_size, max_size
            )
            if self._catalogue.is_empty():
                return []
            asked = self._reader.read(query)
            if side is not None:
                self._require_collections(side)
                asked = replace(asked, sides=(side,))
            return self._searcher.hits(asked, k, where, method)

    def duplicates(
        self, collection: str | None = None, against: str | None = None, *, progress: Progress | None = None
    ) -> "Duplicates":
        """Groups of items that are the same shape, verified by aligning their geometry.

        With ``against``, only groups that span it and ``collection``.
        """
        from shapeseek.duplicates.finder import Finder

        if against is not None and collection in {None, against}:
            raise UsageError("To compare two collections, name a different one as the collection.")
        with self._database.transaction():
            self._require_collections(collection, against)
            return Finder(self._catalogue, [collection, against] if against else [collection]).find(
                progress or _ignore
            )

    def original(self, item_id: str) -> bytes:
        """The bytes of an item's file, from inside its archive if need be."""
        from shapeseek.pipeline.location import Location, original_bytes

        return self._describer().workers.call(
            original_bytes, Location.of(self.item(item_id), self._catalogue), patient=True
        )

    def extract(self, item_id: str, destination: PathLike = ".") -> Path:
        """Copy an item's file to a new file, or into a folder. Returns its path."""
        data, path = self.original(item_id), Path(_absolute(destination))
        if path.is_dir() or os.fspath(destination).endswith(("/", os.sep)):
            path /= Path(self.item(item_id).location).name
        if os.path.lexists(path):
            raise UsageError(f"{path} exists, and shapeseek never overwrites.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
        return path

    def adapt(
        self,
        source: str,
        target: str,
        labels: "LabelSource | Sequence[LabelSource] | None" = None,
        *,
        k: int | None = None,
        beta: float | None = None,
    ) -> "Adaptation":
        """Align two collections by the source's labels. Searches between them then use it, both ways."""
        from shapeseek.rank.adapter import Adapter
        from shapeseek.search.adapting import fit_adapter

        self._require_collections(source, target)
        with self._database.sole_writer():
            adapter = Adapter(k, beta)
            adaptation = fit_adapter(self._catalogue, source, target, labels, adapter)
            self._adaptations.put(source, target, adapter.state())
            self._learn()
        return adaptation

    def evaluate(
        self,
        labels: "LabelSource | Sequence[LabelSource]",
        methods: str | Sequence[str] = "default",
        convention: str = "psb",
        *,
        queries: str | None = None,
        gallery: str | None = None,
        out: PathLike | None = None,
    ) -> "Evaluation":
        """Score methods against class labels, which are used for nothing else.

        ``queries`` and ``gallery`` name collections; each defaults to every labelled item. ``out`` is
        a new folder for tables, rankings and plots.
        """
        from shapeseek.evaluate.labels import read_labels
        from shapeseek.search.trial import Trial

        with self._database.transaction():
            asking, found = (list(self._catalogue.items(self._filter(name))) for name in (queries, gallery))
            matched = read_labels(labels, {item.id: item for _, item in asking + found}.values())
            trial = Trial(self._searcher, self._reader, matched, asking, found)
            folder = None if out is None else _new_folder(out)
            evaluation = trial.run([methods] if isinstance(methods, str) else methods, convention)
            if folder:
                from shapeseek.search.trial_files import write_files

                write_files(trial, evaluation, folder)
        return evaluation

    def evaluate_across(
        self,
        source: str,
        target: str,
        labels: "LabelSource | Sequence[LabelSource]",
        methods: Sequence[str] | None = None,
        convention: str = "psb",
        *,
        out: PathLike | None = None,
    ) -> "dict[str, Evaluation]":
        """Score methods in VDA's three scenarios, on half splits. No stored adaptation is used or changed.

        ``out`` is a new folder for precision-recall curves and sweeps of beta and k.
        """
        from shapeseek.search.cross_trial import USUAL_METHODS, CrossTrial

        with self._database.transaction():
            self._require_collections(source, target)
            trial = CrossTrial(self._catalogue, self._searcher.rankers, (source, target), labels)
            folder = None if out is None else _new_folder(out)
            evaluations = trial.run(methods or USUAL_METHODS, convention)
            if folder:
                trial.save_figures(evaluations, convention, folder)
        return evaluations

    def train(
        self,
        labels: "LabelSource | Sequence[LabelSource]",
        out: PathLike,
        *sources: PathLike,
        collection: str | None = None,
        up: str | None = None,
        device: str = "auto",
        progress: Progress | None = None,
        **settings: Any,
    ) -> "Training":
        """Fine-tune MVCNN on labelled models and write it to ``out`` as ONNX, for ``Index(encoder=out)``.

        The models are those under ``sources``, or else the indexed ones. Any in a folder named
        ``test`` or ``val`` are left out. ``settings`` are the fields of `train.settings.Settings`.
        """
        require("transformers", "torch", "Training")
        from shapeseek.train.examples import labelled_examples
        from shapeseek.train.loop import train
        from shapeseek.train.settings import Settings

        paths = [_absolute(source) for source in sources]
        examples = labelled_examples(
            self._catalogue, self._filter(collection), paths, labels, _checked_up(up)
        )
        return train(examples, Path(_absolute(out)), Settings(**settings), device, progress or _ignore)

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
                elif str(target) and (under := self._ledger.files_under(_absolute(target), collection)):
                    files += under
                else:
                    raise UsageError(f"{str(target)!r} matches nothing in the index. Nothing was removed.")
            removed = self._ledger.remove(files, ids)
            self._ledger.prune()
            self._learn()
        return removed

    def export(self, folder: PathLike, collection: str | None = None, thumbnails: bool = True) -> int:
        """Write vectors, ids and thumbnails into a new folder. Returns the number of items."""
        from shapeseek.store.export import export

        with self._database.transaction():
            return export(self._catalogue, _new_folder(folder), self._filter(collection), thumbnails)

    def status(self) -> Status:
        with self._database.transaction():
            collections, failures = self._catalogue.collections(), self._catalogue.failures()
            return Status(
                str(self.folder),
                self._recorded_recipe(),
                sum(collections.values()),
                collections,
                failures,
                list(self._adaptations.pairs()),
            )

    def items(self, collection: str | None = None) -> list[Item]:
        """Every item, in order of path."""
        return [item for _, item in self._catalogue.items(self._filter(collection))]

    def item(self, item_id: str) -> Item:
        return self._catalogue.get(item_id)[1]

    def vectors(self, item_id: str) -> Array:
        """An item's (views, dimensions) vectors."""
        with self._database.transaction():
            return np.array(self._catalogue.views(self._catalogue.get(item_id)[0]))

    def thumbnail(self, item_id: str) -> bytes | None:
        """An item's picture as a JPEG; None for a ready-made vector."""
        return self._catalogue.thumbnail(self._catalogue.get(item_id)[0])

    def close(self) -> None:
        """Stop the worker processes and let go of the files. The index reopens on its next use."""
        self._release()
        self._database.close()

    def __len__(self) -> int:
        return self._catalogue.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({str(self.folder)!r})"

    def _recorded_recipe(self) -> Recipe | None:
        text = self._database.setting("recipe")
        return Recipe.from_json(text) if text and self._catalogue.dimensions() else None

    def _record(self, recipe: Recipe) -> None:
        if self._database.setting("recipe") != recipe.to_json():
            if self._own_model:
                from shapeseek.encode.hub import write_whole

                write_whole(self.folder / _OWN_ENCODER, self._own_model)
            self._database.set_setting("recipe", recipe.to_json())

    def _describer(self) -> "Describer":
        from shapeseek.pipeline.describer import Describer

        with self._lock:
            if self._loaded is None or self._loaded.recipe != self.recipe:
                self._loaded = Describer(self.recipe, self.folder / _OWN_ENCODER)
            return self._loaded

    def _release(self) -> None:
        with self._lock:
            if self._loaded:
                self._loaded.close()
            self._loaded = None

    def _learn(self) -> None:
        self._adaptations.drop_unused()
        with self._database.transaction():
            if not self._catalogue.is_empty():
                self._searcher.rankers.settle_usual()

    def _filter(self, collection: str | None) -> Filter:
        self._require_collections(collection)
        return Filter(collection)

    def _require_collections(self, *names: str | None) -> None:
        for name in names:
            if name is not None and not self._catalogue.has_collection(name):
                known = ", ".join(self._catalogue.collections()) or "none"
                raise UsageError(f"The index has no collection {name!r}. It has: {known}.")


def _absolute(path: PathLike) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _ignore(done: int, total: int) -> None:
    pass


def _checked_up(up: str | None) -> str | None:
    if up is not None and up.lower().removeprefix("+") not in UP_AXES:
        raise UsageError(f"Unknown up axis {up!r}. Choose from: {', '.join(UP_AXES)}.")
    return up and up.lower().removeprefix("+")


def _new_folder(path: PathLike) -> Path:
    folder = Path(_absolute(path))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder, and shapeseek never overwrites.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _check_name(name: str, what: str) -> None:
    if not name or not name.isprintable():
        raise UsageError(f"{what} must be printable text, not {name!r}.")
