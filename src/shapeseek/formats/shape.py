"""A shape as every reader returns it: triangles or points, checked and usable."""

from dataclasses import dataclass, field, replace

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError

MAX_TRIANGLES = 50_000_000
NO_SUCH_VERTEX = "a face refers to a vertex that the file does not have"
_MOST_FLAWED = 0.25
_LARGEST = 1e30  # exporters write the largest float where they mean "no value"


@dataclass(frozen=True)
class Paint:
    """Colour and texture. A pixel's colour is its corners' colour times its texel."""

    colours: Array
    """(faces, 3, 3) float, RGB from 0 to 1 at each corner; (points, 3) for a point cloud."""
    uv: Array | None = None
    """(faces, 3, 2) float, with v = 0 at the bottom of the image."""
    texture_of_face: Array | None = None
    """(faces,) int, an index into ``textures``, or -1."""
    textures: tuple[Array, ...] = ()
    """Each (height, width, 3) uint8."""

    def select(self, keep: Array) -> Paint:
        """The paint of the chosen faces or points."""
        return Paint(
            self.colours[keep],
            None if self.uv is None else self.uv[keep],
            None if self.texture_of_face is None else self.texture_of_face[keep],
            self.textures,
        )


@dataclass(frozen=True)
class Shape:
    """Triangles, or a point cloud when there are no faces."""

    vertices: Array
    """(vertices, 3) float."""
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int32))
    """(faces, 3) int."""
    paint: Paint | None = None
    notes: tuple[str, ...] = ()
    """What the reader had to repair or leave out."""

    @property
    def is_cloud(self) -> bool:
        return len(self.faces) == 0

    def noting(self, *notes: str) -> Shape:
        return replace(self, notes=(*self.notes, *notes))

    def select(self, keep: Array) -> Shape:
        """Keep the faces (or a cloud's points) that the mask chooses, and only their vertices."""
        paint = self.paint and self.paint.select(keep)
        if self.is_cloud:
            return replace(self, vertices=self.vertices[keep], paint=paint)
        faces = self.faces if keep.all() else self.faces[keep]
        used = np.zeros(len(self.vertices), bool)
        used[faces] = True
        if used.all() or not len(faces):
            return replace(self, vertices=self.vertices[: used.sum()], faces=faces, paint=paint)
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return replace(self, vertices=self.vertices[used], faces=renumbered[faces], paint=paint)


def check_size(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise ReadError(f"{triangles:,} triangles; the limit is {MAX_TRIANGLES:,}")


def check_indices(shape: Shape) -> None:
    """The compiled loops do not check bounds, so every shape passes here first."""
    if _has_stray_faces(shape):
        raise ReadError(NO_SUCH_VERTEX)


def without_stray_faces(shape: Shape) -> Shape:
    """Leave out a few faces that name no vertex. Many mean that the others cannot be trusted."""
    if not _has_stray_faces(shape):
        return shape
    stray = np.asarray(((shape.faces < 0) | (shape.faces >= len(shape.vertices))).any(axis=1))
    if stray.mean() > _MOST_FLAWED:
        raise ReadError(NO_SUCH_VERTEX)
    return shape.select(~stray).noting(f"left out {stray.sum():,} faces that refer to a missing vertex")


def _has_stray_faces(shape: Shape) -> bool:
    return bool(len(shape.faces) and (shape.faces.min() < 0 or shape.faces.max() >= len(shape.vertices)))


def checked(shape: Shape) -> Shape:
    """Drop unused vertices and what has no finite position; refuse a shape that could not be drawn."""
    vertices, faces = shape.vertices, shape.faces
    if vertices.ndim != 2 or vertices.shape[1] != 3 or faces.ndim != 2 or faces.shape[1] != 3:
        raise ReadError("vertices and faces must each have three columns")
    if len(vertices) == 0:
        raise ReadError("no geometry")
    check_size(len(faces))
    check_indices(shape)
    keep = np.ones(len(faces) or len(vertices), bool)
    if not -_LARGEST < vertices.min() <= vertices.max() < _LARGEST:
        finite = np.asarray((np.abs(vertices) < _LARGEST).all(axis=1))
        keep = finite if shape.is_cloud else np.asarray(finite[faces].all(axis=1))
    if not keep.any():
        raise ReadError("no geometry with finite coordinates")
    shape = shape.select(keep)
    if not keep.all():
        shape = shape.noting(f"left out {np.sum(~keep):,} faces or points whose coordinates are not finite")
    if (shape.vertices == shape.vertices[0]).all():
        raise ReadError("no geometry: every vertex is at the same place")
    return shape
