"""Items and prepared queries in 3D, alone or compared."""

from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe import channels, relating
from shapeseek.describe.describer import Describer
from shapeseek.describe.locator import Locator
from shapeseek.describe.relating import Held
from shapeseek.errors import ReadError, UsageError
from shapeseek.formats.kinds import TEXTURED_SUFFIXES
from shapeseek.geometry.channel import SmallMesh
from shapeseek.geometry.comparison import Comparison
from shapeseek.paths import PathLike
from shapeseek.relations.comparing import Comparing
from shapeseek.relations.judge import Judge
from shapeseek.search.query import Query
from shapeseek.sources.location import Location
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

_COLOURED_SUFFIXES = TEXTURED_SUFFIXES | {".3mf"}


class Showing:
    """Call it inside a transaction."""

    def __init__(self, reader: Reader, describer: Callable[[], Describer], judge: Judge) -> None:
        self._reader, self._describer, self._judge = reader, describer, judge
        self._comparing = Comparing(reader, describer, judge)

    def scene(self, given: str | Query, rough: bool) -> bytes:
        """The small mesh of the geometry channel is the rough one. It needs no file."""
        if isinstance(given, Query):
            if given.scene and not rough:
                return given.scene
            if given.item:
                return self.scene(given.item.id, rough)
            name, geometry = "This query", given.geometry
            subject: relating.Subject | None = given.exact if geometry else None
        else:
            content, item = self._reader.get(given)
            name, geometry, subject = item.title, self._reader.geometry.of(content), None
            if item.size_mm and not (rough and geometry):
                subject = Locator(self._reader).of_content(content, item)
        if geometry and (rough or subject is None):
            subject = geometry.mesh
        if subject is None:
            raise UsageError(f"{name} is not a model, so it cannot be shown in 3D.")
        is_closed = bool(geometry and geometry.facts["volume_mm3"])
        if isinstance(subject, SmallMesh):  # here, as every worker may be busy with a large file
            return relating.scene(subject, self._upright(given), is_closed)
        try:
            return self._judge.call(relating.scene, subject, self._upright(given), is_closed)
        except ReadError as error:
            raise type(error)(f"{name}: {error}") from error

    def with_colour(self, query: Query) -> Query:
        """With its scene made now, if its file may have colours."""
        may_have_colour = isinstance(query.exact, Location) and query.exact.suffix in _COLOURED_SUFFIXES
        return replace(query, scene=self.scene(query, rough=False)) if may_have_colour else query

    def turntable(self, item_id: str, elevation: float) -> bytes:
        item = self._reader.get(item_id)[1]
        location, pose = Locator(self._reader).locate(item), tuple(self._upright(item).flat)
        return self._judge.call(channels.turntable, location, pose, elevation, self._describer().recipe)

    def compare(self, first: Any, second: Any, picture: PathLike | None, hint: Any) -> Comparison:
        return self._comparing.compare(_shape_of(first), _shape_of(second), picture, hint)

    def scene_of_changes(self, first: Any, second: Any, hint: Any) -> bytes:
        return self._comparing.scene(_shape_of(first), _shape_of(second), hint, self._upright(second))

    def picture_of_changes(self, first: Any, second: Any, hint: Any) -> bytes:
        self._comparing.pictured(_shape_of(first), _shape_of(second), hint)[1].save(file := BytesIO(), "PNG")
        return file.getvalue()

    def _upright(self, given: Any) -> Array:
        """As its thumbnail stands, if it has one."""
        pose: tuple[float, ...] = ()
        if isinstance(given, Item | Query):
            pose = given.pose
        elif isinstance(given, str) and (found := self._reader.named(given)):
            pose = found[1].pose
        return np.reshape(pose, (3, 3)) if pose else np.eye(3)


def _shape_of(given: Any) -> Any:
    if not isinstance(given, Query):
        return given
    if given.item or isinstance(given.exact, Held):
        return given.item or given.exact
    if given.geometry:
        raise UsageError("This query's shape is no longer held. Give its file again.")
    raise UsageError("This query is not a model, so it has no geometry to compare.")
