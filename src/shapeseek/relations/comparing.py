"""Two files or items side by side: what `compare` does."""

import os
from collections.abc import Callable
from typing import Any

from shapeseek.describe import relating
from shapeseek.describe.describer import Describer
from shapeseek.describe.loading import shape_of_mesh
from shapeseek.describe.locator import Locator
from shapeseek.describe.relating import Held, key_of
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.kinds import PICTURE_SUFFIXES
from shapeseek.geometry.comparison import SAME_BYTES, Comparison
from shapeseek.paths import PathLike, is_one_file
from shapeseek.relations.judge import Judge
from shapeseek.relations.presence import Presence
from shapeseek.sources.location import Location
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item


class Comparing:
    """Call it inside a transaction."""

    def __init__(self, reader: Reader, describer: Callable[[], Describer], judge: Judge) -> None:
        self._reader, self._describer, self._judge = reader, describer, judge

    def compare(self, first: Any, second: Any, picture: PathLike | None) -> Comparison:
        if picture is not None:
            from shapeseek.render import figures

            figures.check_figure_path(picture, "picture")
        (one, name), (other, other_name) = self._subject(first), self._subject(second)
        found = self._judge.compare(one, other)
        if isinstance(one, Location) and isinstance(other, Location) and key_of(one) == key_of(other):
            counts = {name: getattr(found, name) for name in ("volumes_mm3", "triangles", "bodies", "flaws")}
            is_one = one.member == other.member and is_one_file(one.path, other.path)
            found = Comparison(SAME_BYTES, same_file=is_one, **counts)
        if picture is not None:
            figure = self._judge.call(relating.picture, one, other, found, (name, other_name))
            figures.save_figure(figure, picture, "picture")
        return found

    def _subject(self, given: Any) -> tuple[Location | Held, str]:
        """With its name."""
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
