"""What every part of `Index` stands on: the store, the recipe and the encoder."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import platformdirs

from shapeseek.atomic import write_whole
from shapeseek.encode.recipes import RESNET, Recipe, choose_recipe
from shapeseek.errors import UsageError
from shapeseek.index.arguments import PathLike, absolute
from shapeseek.search.fitted import Rankers
from shapeseek.search.query import QueryReader
from shapeseek.search.searcher import Searcher
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.database import Database
from shapeseek.store.ledger import Ledger
from shapeseek.store.records import Filter

if TYPE_CHECKING:
    from shapeseek.pipeline.describer import Describer

OWN_ENCODER = "encoder.onnx"


class Core:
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
        chosen = (
            folder or os.environ.get("SHAPESEEK_INDEX") or platformdirs.user_data_path("shapeseek") / "index"
        )
        self.folder = Path(absolute(chosen))
        if not create and not (self.folder / "index.sqlite").exists():
            raise UsageError(f"There is no index in {self.folder}. Make one with: shapeseek index FOLDER")
        self._database = Database(self.folder)
        self._catalogue, self._ledger = Catalogue(self._database), Ledger(self._database)
        self._adaptations = Adaptations(self._database)
        self._rankers = Rankers(self._catalogue, self._describer)
        self._searcher = Searcher(self._catalogue, self._rankers)
        self._reader = QueryReader(self._catalogue, self._describer)
        self._wishes: dict[str, Any] = {"preset": preset, "cameras": cameras, "colour": colour}
        self._own_model: bytes | None = None
        if encoder is not None:
            from shapeseek.encode.onnx_file import recipe_for

            if preset is not None:
                raise UsageError("Choose a preset or an encoder file, not both.")
            self._wishes["preset"], self._own_model = (
                (RESNET, None) if encoder == RESNET.encoder else recipe_for(Path(absolute(encoder)))
            )
        self._device = device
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

    @property
    def generation(self) -> str:
        """A token that changes whenever the items do."""
        return self._database.generation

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
                write_whole(self.folder / OWN_ENCODER, self._own_model)
            self._database.set_setting("recipe", recipe.to_json())

    def _describer(self) -> "Describer":
        from shapeseek.pipeline.describer import Describer

        with self._lock:
            if self._loaded is None or self._loaded.recipe != self.recipe:
                self._loaded = Describer(self.recipe, self.folder / OWN_ENCODER, self._device)
            return self._loaded

    def _release(self) -> None:
        with self._lock:
            if self._loaded:
                self._loaded.close()
            self._loaded = None

    def _learn(self) -> None:
        """Prepare what a search with no options can need. The caller is the sole writer."""
        self._adaptations.drop_unused()
        with self._database.transaction():
            count = self._catalogue.count()
            if count:
                self._rankers.settle(["default", "cosine"])
                self._searcher.narrower.settle()
        self._database.set_setting("learned at", str(count))

    def _filter(
        self,
        collection: str | None,
        folder: PathLike | None = None,
        formats: str | Sequence[str] = (),
        min_size: float | None = None,
        max_size: float | None = None,
    ) -> Filter:
        self._require_collections(collection)
        kinds = tuple(
            name.lower().lstrip(".") for name in ([formats] if isinstance(formats, str) else formats)
        )
        return Filter(collection, None if folder is None else absolute(folder), kinds, min_size, max_size)

    def _require_collections(self, *names: str | None) -> None:
        for name in names:
            if name is not None and not self._catalogue.has_collection(name):
                known = ", ".join(self._catalogue.collections()) or "none"
                raise UsageError(f"The index has no collection {name!r}. It has: {known}.")
