"""Two files or items side by side: what `compare` does."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe import relating
from shapeseek.describe.describer import Describer
from shapeseek.describe.loading import shape_of_mesh
from shapeseek.describe.locator import Locator
from shapeseek.describe.relating import Held, key_of
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.kinds import PICTURE_SUFFIXES
from shapeseek.geometry.comparison import DIFFERENT, SAME_BYTES, Comparison
from shapeseek.paths import PathLike, is_one_file
from shapeseek.relations.judge import Judge
from shapeseek.relations.presence import Presence
from shapeseek.sources.location import Location
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

if TYPE_CHECKING:
    from PIL import Image


class Comparing:
    """Call it inside a transaction."""

    def __init__(self, reader: Reader, describer: Callable[[], Describer], judge: Judge) -> None:
        self._reader, self._describer, self._judge = reader, describer, judge

    def compare(self, first: Any, second: Any, picture: PathLike | None, hint: Any = None) -> Comparison:
        if picture is None:
            return self._compared(first, second, hint)[-1]
        from shapeseek.render import figures

        figures.check_figure_path(picture, "picture")
        found, figure = self.pictured(first, second, hint)
        figures.save_figure(figure, picture, "picture")
        return found

    def pictured(self, first: Any, second: Any, hint: Any) -> tuple[Comparison, Image.Image]:
        one, other, names, found = self._compared(first, second, hint)
        return found, self._judge.call(relating.picture, one, other, found, names)

    def scene(self, first: Any, second: Any, hint: Any, upright: Array) -> bytes:
        one, other, _, found = self._compared(first, second, hint)
        return self._judge.call(relating.scene_of_changes, one, other, found, upright)

    def _compared(
        self, first: Any, second: Any, hint: Any
    ) -> tuple[Location | Held, Location | Held, tuple[str, str], Comparison]:
        """A search may have placed a piece where aligning the files does not. Its pose is the ``hint``."""
        pose = None if hint is None else _checked_pose(hint)
        (one, name), (other, other_name) = self._subject(first), self._subject(second)
        found = self._judge.compare(one, other)
        if (isinstance(one, Location) or isinstance(other, Location)) and key_of(one) == key_of(other):
            counts = {name: getattr(found, name) for name in ("volumes_mm3", "triangles", "bodies", "flaws")}
            found = Comparison(SAME_BYTES, same_file=_is_one_file(one, other), **counts)
        elif found.relation == DIFFERENT and pose is not None:
            hinted = replace(self._judge.call(relating.compare_at, one, other, pose), unread=found.unread)
            if hinted.relation != DIFFERENT or hinted.overlap > found.overlap:
                found = hinted
        return one, other, (name, other_name), found

    def _subject(self, given: Any) -> tuple[Location | Held, str]:
        """With its name."""
        if isinstance(given, Held):
            return given, "the query"
        if (mesh := shape_of_mesh(given)) is not None:
            return Held.of(mesh), "a mesh"
        if not isinstance(given, str | os.PathLike | Item):
            raise UsageError(f"What is compared is a path, an id or a mesh, not {given!r:.60}.")
        indexed = self._reader.get(given.id) if isinstance(given, Item) else self._reader.named(str(given))
        name = indexed[1].title if indexed else str(given)
        try:
            if indexed:
                location = Presence(self._reader, self._describer).location(*indexed)
            else:
                location = Locator(self._reader).named(name)
            if location.pictures or location.suffix in PICTURE_SUFFIXES or os.path.isdir(location.path):
                raise UsageError(f"{name} is not a model, so it has no geometry to compare.")
            if not indexed:
                digest = self._describer().fingerprint(location).digest
                location = Locator(self._reader).expecting(location, digest, self._describer().recipe.colour)
        except ReadError as error:
            raise type(error)(f"{name}: {error}") from None
        return location, name


def _is_one_file(one: Location | Held, other: Location | Held) -> bool:
    if not (isinstance(one, Location) and isinstance(other, Location)):
        return False
    return one.member == other.member and is_one_file(one.path, other.path)


def _checked_pose(given: Any) -> Array:
    pose: Array = np.asarray(given, float)
    if pose.size == 16 and np.abs(pose).max() < 1e15:
        pose = pose.reshape(4, 4)
        squares = pose[:3, :3] @ pose[:3, :3].T
        is_a_turn = squares[0, 0] > 1e-18 and np.allclose(squares / squares[0, 0], np.eye(3), atol=1e-3)
        if is_a_turn and np.allclose(pose[3], [0, 0, 0, 1]):
            return pose
    raise UsageError(
        "A transform is the 16 numbers, by rows, of a turn, a scale and a move, as a hit has it."
    )
