"""An index's recipe, and the describer that follows it."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from shapeseek.atomic import write_whole, writing_to
from shapeseek.describe.cluster import ClusterDescriber
from shapeseek.describe.describer import Describer
from shapeseek.encode.onnx_file import is_copy_of, recipe_for
from shapeseek.encode.recipes import OWN_FILE, RESNET, Recipe, choose_recipe
from shapeseek.errors import UsageError
from shapeseek.paths import PathLike, absolute
from shapeseek.render import camera_array
from shapeseek.store.reader import Reader


class Setup:
    """The first item fixes the recipe. Until then it is what the caller wishes for."""

    def __init__(
        self,
        reader: Reader,
        preset: str | None = None,
        encoder: PathLike | None = None,
        cameras: str | None = None,
        colour: bool | None = None,
        device: str = "cpu",
    ) -> None:
        self._reader, self._device = reader, device
        self._own_file = reader.database.folder / "encoder.onnx"
        self._own_model: bytes | None = None
        self._wishes: dict[str, Any] = {"preset": preset, "cameras": cameras, "colour": colour}
        if encoder is not None and preset is not None:
            raise UsageError("Choose a preset or an encoder file, not both.")
        if encoder == RESNET.encoder:
            self._wishes["preset"] = RESNET
        elif encoder is not None:
            self._wishes["preset"], self._own_model = recipe_for(Path(absolute(encoder)))
        if cameras is not None:
            camera_array(cameras)
        self._describer: Describer | None = None
        self._lock = threading.Lock()
        self.recipe()  # refuses a wish that the index cannot meet

    def recipe(self) -> Recipe:
        return choose_recipe(self.recorded(), **self._wishes)

    def recorded(self) -> Recipe | None:
        text = self._reader.database.setting("recipe")
        return Recipe.from_json(text) if text and self._reader.dimensions() else None

    def record(self, recipe: Recipe) -> None:
        """For the writer, before it adds items."""
        if self._own_model and recipe.encoder == OWN_FILE and not is_copy_of(self._own_file, recipe):
            with writing_to(self._own_file):
                write_whole(self._own_file, self._own_model)
        if self._reader.database.setting("recipe") != recipe.to_json():
            self._reader.database.set_setting("recipe", recipe.to_json())

    def adopt(self, other: "Setup") -> None:
        """Take the recipe of an index that is about to be merged in."""
        recipe, ours = other.recipe(), self.recorded()
        if ours and (ours, self._reader.dimensions()) != (recipe, other._reader.dimensions()):
            raise UsageError(
                f"{other._reader.database.folder} has another recipe ({recipe.name}), so its vectors do"
                " not compare."
            )
        if recipe.encoder == OWN_FILE and is_copy_of(other._own_file, recipe):
            self._own_model = other._own_file.read_bytes()
        self.record(recipe)

    def describer(self) -> Describer:
        with self._lock:
            if self._describer is None or self._describer.recipe != self.recipe():
                self._describer = Describer(self.recipe(), self._own_file, self._device)
            return self._describer

    @contextlib.contextmanager
    def describing(self, scheduler: str | None = None) -> Iterator[Callable[[], Describer]]:
        """Who does a run's work. If the run is stopped, so is the work that is under way."""
        if scheduler is not None:
            remote = ClusterDescriber(self.recipe(), self._own_file, self._device, scheduler)
            with contextlib.closing(remote):
                yield lambda: remote
            return
        try:
            yield self.describer
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            if self._describer:
                self._describer.close()
            self._describer = None
