"""An index's recipe, the one that it is upgrading to, and the describers that follow them."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shapeseek.atomic import write_whole, writing_to
from shapeseek.describe.cluster import ClusterDescriber
from shapeseek.describe.describer import Describer
from shapeseek.encode.onnx_file import is_copy_of, recipe_for
from shapeseek.encode.recipes import (
    OWN_FILE,
    READY_MADE,
    RESNET,
    Recipe,
    as_recorded,
    successor,
    wished_recipe,
)
from shapeseek.errors import ShapeseekError, UsageError
from shapeseek.paths import PathLike, absolute
from shapeseek.render import camera_array
from shapeseek.store.reader import Reader


@dataclass(frozen=True)
class Wish:
    """What a caller asks of a recipe. None leaves a choice to the index."""

    preset: str | Recipe | None = None
    cameras: str | None = None
    colour: bool | None = None
    own_model: bytes | None = None

    @classmethod
    def of(
        cls, preset: str | None, encoder: PathLike | None, cameras: str | None, colour: bool | None = None
    ) -> Self:
        if encoder is not None and preset is not None:
            raise UsageError("Choose a preset or an encoder file, not both.")
        if cameras is not None:
            camera_array(cameras)
        if encoder is None or encoder == RESNET.encoder:
            return cls(RESNET if encoder else preset, cameras, colour)
        recipe, model = recipe_for(Path(absolute(encoder)))
        return cls(recipe, cameras, colour, model)

    def recipe(self, recorded: Recipe | None) -> Recipe:
        return wished_recipe(recorded, self.preset, cameras=self.cameras, colour=self.colour)


class Setup:
    """The first looks fix the recipe. Until then it is what the caller wishes for."""

    def __init__(self, reader: Reader, wish: Wish | None = None, device: str = "cpu") -> None:
        self._reader, self._database, self._device = reader, reader.database, device
        self._wish, self._was_met = wish or Wish(), False
        self._describer: Describer | None = None
        self._lock = threading.Lock()
        self.recipe()  # refuses a wish that the index cannot meet

    def recipe(self) -> Recipe:
        recorded = self.recorded()
        if recorded is None:
            return replace(self._wish, preset=self._wish.preset or self._last_wished()).recipe(None)
        wanted = replace(self._wish, preset=as_recorded(self._wish.preset, recorded)).recipe(recorded)
        self._was_met |= wanted == recorded
        if wanted != recorded and self._reader.dimensions():
            if self._was_met:  # another process has upgraded the index since
                return recorded
            raise UsageError(
                f"This index was made with the recipe '{recorded.name}', not '{wanted.name}', and vectors of"
                " different recipes cannot be compared. Leave the option out, use another --index, or add"
                " --upgrade to encode everything again."
            )
        return wanted

    def recorded(self) -> Recipe | None:
        return self._setting("recipe")

    def upgrading_to(self) -> Recipe | None:
        return self._setting("next recipe")

    def record(self, recipe: Recipe) -> None:
        """For the writer, before it adds items."""
        self._keep_copy(self._wish.own_model, recipe, self._own_file(recipe))
        if not self._reader.has_contents() and self._database.setting("next recipe"):
            self._database.set_setting("next recipe", "")
        if self._database.setting("recipe") != recipe.to_json():
            self._database.set_setting("recipe", recipe.to_json())

    def begin_upgrade(self, wish: Wish) -> None:
        """With no wish, one that is under way goes on, or an earlier preset becomes today's. A wish for the
        present recipe calls it off."""
        recorded, under_way = self.recorded(), self.upgrading_to()
        wanted = wish.recipe(under_way or (recorded and successor(recorded)))
        with self._database.transaction(write=True):
            if wanted != under_way:
                self._reader.looks.drop_upgrade()
            if self._reader.dimensions():
                self._wish = Wish()
                if wanted != recorded:
                    self._keep_copy(wish.own_model, wanted, self._later_own_file(wanted))
            else:
                self._wish, recorded = replace(wish, preset=wanted), wanted
                self.record(wanted)
            self._database.set_setting("next recipe", "" if wanted == recorded else wanted.to_json())

    def finish_upgrade(self) -> None:
        with self._database.transaction(write=True):
            self._reader.looks.finish_upgrade()
            self._database.set_setting("recipe", self._database.setting("next recipe") or "")
            self._database.set_setting("next recipe", "")
        self._wish = Wish()

    def adopt(self, other: Setup) -> None:
        """Take the recipe of an index that is about to be merged in."""
        recipe, ours = other.recipe(), self.recorded()
        lengths = {self._reader.dimensions(), other._reader.dimensions()} - {None}
        if ours and (ours != recipe or len(lengths) > 1):
            raise UsageError(
                f"{other._database.folder} has another recipe ({recipe.name}), so its vectors do not compare."
            )
        if recipe.encoder == OWN_FILE and is_copy_of(other._own_file(recipe), recipe):
            self._wish = replace(self._wish, own_model=other._own_file(recipe).read_bytes())
        self.record(recipe)

    def describer(self) -> Describer:
        with self._lock:
            recipe = self.recipe()
            if self._describer is None or self._describer.recipe != recipe:
                self._describer = Describer(recipe, self._own_file(recipe), self._device)
            return self._describer

    @contextlib.contextmanager
    def describing(
        self, scheduler: str | None = None, recipe: Recipe | None = None
    ) -> Iterator[Callable[[], Describer]]:
        """Who does a run's work, by the index's recipe or another. If the run is stopped, so is the work."""
        if scheduler is None and recipe is None:
            try:
                yield self.describer
            except BaseException as error:
                if not isinstance(error, ShapeseekError):  # searches may be using the same workers
                    self.close()
                raise
            return
        recipe = recipe or self.recipe()
        arguments = recipe, self._own_file(recipe), self._device
        describer = Describer(*arguments) if scheduler is None else ClusterDescriber(*arguments, scheduler)
        with contextlib.closing(describer):
            yield lambda: describer

    def close(self) -> None:
        with self._lock:
            if self._describer:
                self._describer.close()
            self._describer = None

    def _last_wished(self) -> Recipe | None:
        """It holds for sources that are empty as yet."""
        text = self._database.setting("recipe")
        recipe = Recipe.from_json(text) if text and self._reader.sources.all() else None
        return recipe if recipe and recipe.encoder != READY_MADE else None

    def _setting(self, name: str) -> Recipe | None:
        text = self._database.setting(name)
        return Recipe.from_json(text) if text and self._reader.has_contents() else None

    def _own_file(self, recipe: Recipe) -> Path:
        later = self._later_own_file(recipe)
        return later if later.exists() else self._database.folder / "encoder.onnx"

    def _later_own_file(self, recipe: Recipe) -> Path:
        """An upgrade needs its encoder while the earlier one still serves."""
        return self._database.folder / f"encoder-{recipe.weights[:12]}.onnx"

    def _keep_copy(self, model: bytes | None, recipe: Recipe, file: Path) -> None:
        if model and recipe.encoder == OWN_FILE and not is_copy_of(file, recipe):
            with writing_to(file):
                write_whole(file, model)
