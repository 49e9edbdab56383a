"""Compare two items' files. This runs in worker processes."""

import os
from dataclasses import replace
from functools import lru_cache

from shapeseek.describe.location import Location, load_model, shape_in
from shapeseek.errors import ReadError
from shapeseek.formats import Model
from shapeseek.geometry.alignment import Solid, match
from shapeseek.geometry.match import Match


def compare(first: Location, second: Location) -> Match | None:
    return match(_solid(first), _solid(second))


def _solid(location: Location) -> Solid:
    try:
        return _solid_at(location, os.stat(location.path).st_ctime_ns)
    except (OSError, ReadError) as error:
        raise ReadError(f"{location.name}: {getattr(error, 'strerror', None) or error}") from error


@lru_cache(maxsize=2)
def _solid_at(location: Location, changed: int) -> Solid:
    model = _model_at(replace(location, part=0), changed)
    return Solid(shape_in(model, location.part), model.unit_mm or 1)


@lru_cache(maxsize=2)
def _model_at(location: Location, changed: int) -> Model:
    """Kept, since meshing an assembly again for each of its parts would be slow."""
    return load_model(location)
