"""A file's contents: pieces of geometry, the places where each stands, and the unit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.shape import Paint, Shape, check_indices, check_size, without_stray_faces

MAX_INSTANCES = 1_000_000
MAX_DEPTH = 200


@dataclass(frozen=True)
class Piece:
    """Geometry that is stored once, however often it is placed."""

    shape: Shape
    name: str = ""
    places: list[Array] = field(default_factory=list)
    """(4, 4) matrices that act on column vectors."""


@dataclass(frozen=True)
class Model:
    shape: Shape
    """Everything, in world space."""
    unit_mm: float | None = None
    """Millimetres to a unit, if the file or its format declares it."""
    parts: tuple[Piece, ...] = ()
    """The objects of a plate or an assembly."""
    bodies: tuple[Piece, ...] = ()
    """The solids of a CAD file, if some of its objects have several."""
    may_be_a_plate: bool = False
    """Whether its format is one in which people save several bodies without naming them."""


def placed(shape: Shape, matrix: Array) -> Shape:
    return replace(shape, vertices=shape.vertices @ matrix[:3, :3].T + matrix[:3, 3])


def flatten(pieces: Sequence[Piece], notes: Sequence[str] = ()) -> Shape:
    """One shape in world space. Points count only where there is no surface."""
    pieces = [piece for piece in pieces if piece.places and len(piece.shape.vertices)]
    pieces = [piece for piece in pieces if not piece.shape.is_cloud] or pieces
    if not pieces:
        raise ReadError("; ".join(["no geometry: the file holds no surface and no points", *notes]))
    check_size(sum(len(p.places) * max(len(p.shape.faces), len(p.shape.vertices) // 3) for p in pieces))
    for piece in pieces:
        check_indices(piece.shape)
    shapes = [placed(piece.shape, matrix) for piece in pieces for matrix in piece.places]
    offsets = np.cumsum([0] + [len(shape.vertices) for shape in shapes[:-1]], dtype=np.int32)
    faces = np.vstack([shape.faces + offset for shape, offset in zip(shapes, offsets, strict=True)])
    every_note = dict.fromkeys([*notes, *(note for piece in pieces for note in piece.shape.notes)])
    paint = _joined_paint(shapes) if any(shape.paint for shape in shapes) else None
    return Shape(np.vstack([shape.vertices for shape in shapes]), faces, paint, tuple(every_note))


def painted(
    shape: Shape, colours: Array | Sequence[float], uv: Array | None = None, texture: Array | None = None
) -> Shape:
    """Add paint: one colour or one a vertex, and a texture with coordinates for each vertex."""
    per_vertex = np.broadcast_to(np.asarray(colours, np.float32)[..., :3], shape.vertices.shape)
    if shape.is_cloud:
        return replace(shape, paint=Paint(per_vertex))
    corners = np.clip(shape.faces, 0, len(shape.vertices) - 1)
    paint = Paint(per_vertex[corners])
    if uv is not None and texture is not None:
        paint = Paint(paint.colours, uv[corners], np.zeros(len(corners), int), (texture,))
    return without_stray_faces(replace(shape, paint=paint))


def _joined_paint(shapes: Sequence[Shape]) -> Paint:
    paints = [shape.paint or painted(shape, [0.7] * 3).paint for shape in shapes]
    colours = np.concatenate([paint.colours for paint in paints if paint])
    textures = {id(texture): texture for paint in paints if paint for texture in paint.textures}
    if not textures:
        return Paint(colours)
    numbers, uvs, chosen = {key: number for number, key in enumerate(textures)}, [], []
    for paint in filter(None, paints):
        renumbered = np.array([*(numbers[id(texture)] for texture in paint.textures), -1])
        own = np.full(len(paint.colours), -1) if paint.texture_of_face is None else paint.texture_of_face
        uvs.append(np.zeros((len(own), 3, 2)) if paint.uv is None else paint.uv)
        chosen.append(renumbered[own])
    return Paint(colours, np.concatenate(uvs), np.concatenate(chosen), tuple(textures.values()))


class TreeGuard:
    """Stops a walk through a scene that contains itself, or that multiplies without end."""

    def __init__(self) -> None:
        self._visits = 0

    def enter(self, depth: int, instances: int = 1) -> None:
        self._visits += instances
        if depth > MAX_DEPTH:
            raise ReadError(f"an object contains itself, or objects nest deeper than {MAX_DEPTH}")
        if self._visits > MAX_INSTANCES:
            raise ReadError(f"more than the limit of {MAX_INSTANCES:,} placed objects")
