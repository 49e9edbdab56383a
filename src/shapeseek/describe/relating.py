"""The jobs that worker processes do on pairs of shapes.

The parent imports this module only to name them. So whatever needs Numba or Pillow is imported inside.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.loading import in_millimetres, load_model, shape_in
from shapeseek.errors import ReadError
from shapeseek.formats import Model, Shape
from shapeseek.geometry.channel import SmallMesh
from shapeseek.geometry.comparison import MIRRORED, NEAR, SAME_SHAPE, SCALED, UNRELATED, Comparison
from shapeseek.sources.location import Location

if TYPE_CHECKING:
    from PIL import Image

    from shapeseek.geometry.placing import Piece
    from shapeseek.geometry.solid import Solid


@dataclass(frozen=True)
class Held:
    """A shape in memory, in millimetres."""

    key: str
    shape: Shape = field(compare=False)

    @classmethod
    def of(cls, shape: Shape) -> Self:
        digest = hashlib.sha256(repr((shape.vertices.dtype, len(shape.vertices))).encode())
        for array in shape.vertices, shape.faces:
            digest.update(np.ascontiguousarray(array).tobytes())
        return cls(digest.hexdigest()[:32], replace(shape, paint=None))


Subject = Location | Held | SmallMesh
"""A location must say which bytes it expects, so that nothing that is kept of it can go stale."""


class Fit(NamedTuple):
    """How a piece lies on a model."""

    score: float
    comparison: Comparison


def key_of(subject: Subject) -> str:
    """The same for the same geometry, in any index and at any time."""
    if isinstance(subject, Location):
        assert subject.expected
        return f"{subject.expected.digest}/{subject.part}"
    if isinstance(subject, Held):
        return subject.key
    return hashlib.sha256(repr(subject[1:]).encode() + subject.data).hexdigest()[:32]


def key_of_all(subjects: Iterable[Subject]) -> str:
    return hashlib.sha256(" ".join(map(key_of, subjects)).encode()).hexdigest()[:32]


def hold(location: Location) -> Held:
    solid, notes = _loaded(location)
    return Held(key_of(location), replace(solid.shape, notes=notes))


def compare(first: Subject, second: Subject, in_part: bool) -> Comparison:
    from shapeseek.geometry.relation import relate

    (one, notes), (other, other_notes) = _loaded(first), _loaded(second)
    found = replace(relate(one, other, in_part), unread=tuple(dict.fromkeys(notes + other_notes)))
    if found.unread and found.relation in {SAME_SHAPE, SCALED, MIRRORED}:
        return replace(found, relation=NEAR)
    return found


def compare_at(first: Subject, second: Subject, pose: Array) -> Comparison:
    """In a pose that a search has found."""
    from shapeseek.geometry.relation import relate_at

    return relate_at(_loaded(first)[0], _loaded(second)[0], pose)


def scene(subject: Subject, upright: Array, is_closed: bool) -> bytes:
    """A GLB for the viewer. A file is read in colour, but a part as it was indexed."""
    from shapeseek.render.scenes import scene_of

    if isinstance(subject, Location):
        assert subject.expected
        model = load_model(subject, subject.expected.colour or not subject.part, subject.part > 0)
        shape = shape_in(model, subject.part)
        return scene_of(replace(in_millimetres(shape, model.unit_mm), paint=shape.paint), upright, is_closed)
    if isinstance(subject, Held):
        return scene_of(subject.shape, upright, is_closed)
    return scene_of(_loaded(subject)[0].shape, upright, is_closed, is_rough=True)


def scene_of_changes(first: Subject, second: Subject, found: Comparison, upright: Array) -> bytes:
    from shapeseek.render import scenes

    return scenes.scene_of_changes(_loaded(first)[0], _loaded(second)[0], found, upright)


def picture(first: Subject, second: Subject, found: Comparison, names: tuple[str, str]) -> Image.Image:
    from shapeseek.render.changes import picture_of_changes

    return picture_of_changes(_loaded(first)[0], _loaded(second)[0], found, names)


def place(piece: Subject, models: list[SmallMesh]) -> list[tuple[float, Array]]:
    """For each model, quickly: how well the piece fits, and its pose."""
    from shapeseek.geometry.measuring import unpacked

    placements = (_piece(piece).place_on(unpacked(model)) for model in models)
    return [(each.fit, each.pose) for each in placements]


def fit(piece: Subject, model: SmallMesh, effort: float, hint: Array | None = None) -> Fit:
    """Place it with more care, and judge the result. With no ``effort`` the hint is taken as it is."""
    from shapeseek.geometry.measuring import unpacked
    from shapeseek.geometry.relation import is_too_blurred, relate_at

    placer, solid = _piece(piece), unpacked(model)
    if is_too_blurred(solid, placer.solid):
        return Fit(0, UNRELATED)
    hints = np.empty((0, 4, 4)) if hint is None else hint[None]
    pose = placer.place_on(solid, effort, hints).pose if effort else hints[0]
    return Fit(placer.closeness(solid, pose), relate_at(placer.solid, solid, pose))


@lru_cache(maxsize=1)
def _piece(subject: Subject) -> Piece:
    from shapeseek.geometry.placing import Piece

    return Piece(_loaded(subject)[0])


@lru_cache(maxsize=2)
def _loaded(subject: Subject) -> tuple[Solid, tuple[str, ...]]:
    """With the reader's notes."""
    from shapeseek.geometry.measuring import unpacked
    from shapeseek.geometry.solid import Solid

    if isinstance(subject, SmallMesh):
        return unpacked(subject), ()
    if isinstance(subject, Held):
        return Solid(subject.shape), subject.shape.notes
    try:
        model = _model(replace(subject, part=0), subject.part > 0)
        return Solid(in_millimetres(shape_in(model, subject.part), model.unit_mm)), model.shape.notes
    except ReadError as error:
        raise type(error)(f"{subject.name}: {error}") from error


@lru_cache(maxsize=2)
def _model(location: Location, with_parts: bool) -> Model:
    """Kept, since meshing an assembly again for each of its parts would be slow.

    Colour tells parts apart, and so decides their numbers.
    """
    return load_model(
        location, bool(with_parts and location.expected and location.expected.colour), with_parts
    )
