"""The distinct parts of a plate or an assembly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats import Model, checked
from shapeseek.formats.model import Piece, placed
from shapeseek.geometry.bodies import separate_bodies
from shapeseek.geometry.framing import Frame
from shapeseek.geometry.signature import signature, size_and_hand

MAX_PARTS = 2000


def distinct_parts(model: Model, may_be_a_plate: bool = False) -> Model:
    """Merge parts of one shape and size, whatever their names. A lone part is just the whole.

    Bodies come after the parts that the file declares, whose numbers released indexes hold.
    """
    bodies = list(model.bodies)
    if may_be_a_plate:
        bodies = [Piece(shape, places=[np.eye(4)]) for shape in separate_bodies(model.shape)]
    distinct, marks = _distinct(model.parts)
    distinct += [
        body for body, mark in zip(*_distinct(bodies), strict=True) if not len(_rows_like(mark, marks))
    ]
    if len(distinct) > MAX_PARTS:
        note = f"only the first {MAX_PARTS:,} of {len(distinct):,} distinct parts are searchable on their own"
        model = replace(model, shape=replace(model.shape, notes=(*model.shape.notes, note)))
    return replace(model, parts=tuple(distinct[:MAX_PARTS]), bodies=())


def _distinct(pieces: Sequence[Piece]) -> tuple[list[Piece], Array]:
    """With the marks that they are known by."""
    distinct: list[Piece] = []
    marks = np.empty((0, 14))
    for piece in pieces:
        for stretch, places in _by_stretch(piece):
            try:
                shape = checked(placed(piece.shape, stretch))
                frame = Frame.of(shape)
                mark = np.array([*signature(frame.shape), *size_and_hand(frame.shape, frame.radius)])
            except ReadError:
                continue
            same = _rows_like(mark, marks)
            if len(same):
                distinct[same[0]].places.extend(places)
            else:
                distinct.append(Piece(shape, piece.name, places))
                marks = np.vstack([marks, mark])
    return (distinct, marks) if sum(len(piece.places) for piece in distinct) > 1 else ([], marks[:0])


def _rows_like(mark: Array, marks: Array) -> Array:
    return np.flatnonzero(np.abs(marks - mark).max(axis=1) < 1e-4)


def _by_stretch(piece: Piece) -> list[tuple[Array, list[Array]]]:
    """Group a piece's places by how they scale or mirror it, each with that change alone as a matrix."""
    groups: dict[bytes, tuple[Array, list[Array]]] = {}
    for place in filter(lambda matrix: np.isfinite(matrix).all(), piece.places):
        _, scales, axes = np.linalg.svd(place[:3, :3])
        stretch = np.eye(4)
        stretch[:3, :3] = (
            (axes.T * scales) @ axes * [[-1 if np.linalg.det(place[:3, :3]) < 0 else 1], [1], [1]]
        )
        key = (stretch / max(scales[0], 1e-300)).round(5)[:3, :3] + 0.0
        groups.setdefault(key.tobytes() + b"%.5g" % scales[0], (stretch, []))[1].append(place)
    return list(groups.values())
