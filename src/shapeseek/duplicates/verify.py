"""Compare two items' files. This runs in worker processes."""

from dataclasses import replace
from functools import lru_cache

from shapeseek.describe.loading import load_model, shape_in
from shapeseek.errors import ReadError
from shapeseek.formats import Model
from shapeseek.geometry.alignment import Solid, match
from shapeseek.geometry.match import Match
from shapeseek.sources.location import Location


def compare(first: Location, second: Location) -> Match | None:
    """Each location says which bytes it expects, so what is kept of it cannot go stale."""
    (one, notes), (other, other_notes) = _solid(first), _solid(second)
    found = match(one, other)
    return found and replace(found, unread=tuple(dict.fromkeys(notes + other_notes)))


@lru_cache(maxsize=2)
def _solid(location: Location) -> tuple[Solid, tuple[str, ...]]:
    """With the reader's notes."""
    try:
        model = _model(replace(location, part=0))
        return Solid(shape_in(model, location.part), model.unit_mm or 1), model.shape.notes
    except ReadError as error:
        raise ReadError(f"{location.name}: {error}") from error


@lru_cache(maxsize=2)
def _model(location: Location) -> Model:
    """Kept, since meshing an assembly again for each of its parts would be slow."""
    return load_model(location)
