"""A surface that knows which of its triangles are joined."""

from functools import cached_property
from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.errors import ReadError
from shapeseek.formats import Shape
from shapeseek.geometry.surface import face_areas
from shapeseek.geometry.vectors import cross, dot, length, minus, row

# In `Mesh.across`: no other face has the edge, or several do.
OPEN, CROWDED = -1, -2
_WELD = 2e-7  # of the size: about what a 32-bit number can tell apart


class Mesh:
    """Edge ``3 * face + corner`` leads from that corner to the next."""

    def __init__(self, vertices: Array, faces: Array, sources: Array | None = None) -> None:
        self.vertices, self.faces = vertices, faces
        self.sources = sources
        """Each face's number in the shape that it was welded from."""
        self.normals, self.areas = _normals(vertices, faces)

    @classmethod
    def welded(cls, shape: Shape) -> Self:
        """With vertices at one place joined, and without the faces that this collapses."""
        step = _WELD * np.sqrt(face_areas(shape).sum())
        vertices = np.ascontiguousarray(shape.vertices, np.float64)
        cells, firsts = grid_cells(vertices, step)
        faces = cells[shape.faces]
        is_kept = has_three_corners(faces)
        kept = Shape(vertices[firsts], faces).select(is_kept)
        mesh = cls(kept.vertices, kept.faces, np.flatnonzero(is_kept))
        if not mesh.areas.any():
            raise ReadError("no geometry: the triangles have no area")
        return mesh

    @cached_property
    def across(self) -> Array:
        """For each edge, the same edge of the face on its other side."""
        return _across(self.faces)

    @cached_property
    def shells(self) -> Array:
        """For each face, the number of the connected piece that it is in."""
        return _shells(self.faces, len(self.vertices))

    @cached_property
    def shell_boxes(self) -> Array:
        """(shells, 2, 3): the low and the high corner."""
        return _shell_boxes(self.vertices, self.faces, self.shells)

    @cached_property
    def closed_shells(self) -> Array:
        """Whether each encloses something. A few cracks, as real files have, do not count."""
        rims = np.bincount(self.shells, (self.across == OPEN).reshape(-1, 3).sum(axis=1))
        openings = [np.bincount(self.shells, self.areas * self.normals[:, axis]) for axis in range(3)]
        areas = np.bincount(self.shells, self.areas)
        return np.asarray(
            (rims <= 0.15 * np.bincount(self.shells))
            & (np.linalg.norm(openings, axis=0) < 0.01 * areas)
            & (np.abs(self._shell_volumes) > 1e-6 * areas**1.5)
        )

    @cached_property
    def is_closed(self) -> bool:
        return bool(self.areas[self.closed_shells[self.shells]].sum() > 0.99 * self.areas.sum())

    @cached_property
    def volume(self) -> float | None:
        """None for a surface that is not closed. Shells that overlap each count in full."""
        return float(self._shell_volumes @ self._shell_signs) if self.is_closed else None

    @property
    def cavities(self) -> int:
        return int(np.sum(self.closed_shells & (self._shell_volumes * self._shell_signs < 0)))

    @property
    def reversed_shells(self) -> int:
        """How many wind against the largest, be they cavities or just inside out."""
        volumes = self._shell_volumes
        return int(np.sum(self.closed_shells & (volumes * volumes[np.abs(volumes).argmax()] < 0)))

    @property
    def flaws(self) -> int:
        """What a repair would mend: edges that are open, crowded or between faces that wind against each
        other, and faces that are inside out."""
        edges = np.flatnonzero(self.across >= 0)
        starts = self.faces.ravel()
        against = np.sum(starts[edges] == starts[self.across[edges]])
        return int(np.sum(self.across < 0) + against + np.sum(self._shell_signs[self.shells] < 0))

    @cached_property
    def outward_normals(self) -> Array:
        return np.asarray(self.normals * self._shell_signs[self.shells, None])

    @cached_property
    def _shell_volumes(self) -> Array:
        return _shell_volumes(self.vertices, self.faces, self.shells, self.shell_boxes.mean(axis=1))

    @cached_property
    def _shell_signs(self) -> Array:
        """-1 for a shell that is inside out, as a mirrored instance is. A cavity only seems to be."""
        volumes, boxes = self._shell_volumes, self.shell_boxes
        signs = np.where(self.closed_shells & (volumes < 0), -1.0, 1.0)
        for outer in np.argsort(np.abs(volumes))[-100:]:
            within = ((boxes[:, 0] > boxes[outer, 0]) & (boxes[:, 1] < boxes[outer, 1])).all(axis=1)
            signs[within] = signs[outer]
        return signs


def has_three_corners(faces: Array) -> Array:
    a, b, c = faces.T
    return np.asarray((a != b) & (b != c) & (c != a))


@kernel
def root_of(parents: Array, member: int) -> int:
    """In a forest of joined sets."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel
def _slot(a: int, b: int, c: int, slots: int) -> int:
    mixed = (a * 0x2545F4914F6CDD1D + b) * 0x3C6EF372FE94F82B + c
    return (((mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D) >> 20 & 0x7FFFFFFFFF) % slots


@kernel
def _cell(points: Array, number: int, step: float) -> tuple[int, int, int]:
    x, y, z = minus(row(points, number), row(points, 0))
    # The odd offset keeps round coordinates away from the cells' walls.
    return (
        int(np.floor(x / step + 0.4137)),
        int(np.floor(y / step + 0.4137)),
        int(np.floor(z / step + 0.4137)),
    )


@kernel
def grid_cells(points: Array, step: float) -> tuple[Array, Array]:
    """The number of each point's cell in a grid, and the first point in each cell."""
    table = np.full(2 * len(points) + 1, -1, np.int32)
    cells, firsts, count = np.empty(len(points), np.int32), np.empty(len(points), np.int32), 0
    for number in range(len(points)):
        cell = _cell(points, number, step)
        slot = _slot(cell[0], cell[1], cell[2], len(table))
        while table[slot] >= 0 and _cell(points, firsts[table[slot]], step) != cell:
            slot = (slot + 1) % len(table)
        if table[slot] < 0:
            table[slot], firsts[count] = count, number
            count += 1
        cells[number] = table[slot]
    return cells, firsts[:count]


@kernel
def _normals(vertices: Array, faces: Array) -> tuple[Array, Array]:
    normals, areas = np.empty((len(faces), 3)), np.empty(len(faces))
    for face in range(len(faces)):
        origin = row(vertices, faces[face, 0])
        normal = cross(
            minus(row(vertices, faces[face, 1]), origin), minus(row(vertices, faces[face, 2]), origin)
        )
        areas[face] = length(normal) / 2
        for axis in range(3):
            normals[face, axis] = normal[axis] / max(2 * areas[face], 1e-300)
    return normals, areas


@kernel
def _ends(faces: Array, edge: int) -> tuple[int, int]:
    a, b = faces[edge // 3, edge % 3], faces[edge // 3, (edge + 1) % 3]
    return int(min(a, b)), int(max(a, b))


@kernel
def _across(faces: Array) -> Array:
    across, table = np.full(faces.size, OPEN, np.int32), np.full(faces.size * 3 // 2 + 1, -1, np.int32)
    for edge in range(faces.size):
        ends = _ends(faces, edge)
        slot = _slot(ends[0], ends[1], 0, len(table))
        while table[slot] >= 0 and _ends(faces, table[slot]) != ends:
            slot = (slot + 1) % len(table)
        first = table[slot]
        if first < 0:
            table[slot] = edge
        elif across[first] == OPEN:
            across[first], across[edge] = edge, first
        else:
            if across[first] >= 0:
                across[across[first]] = CROWDED
            across[first] = across[edge] = CROWDED
    return across


@kernel
def _shells(faces: Array, vertices: int) -> Array:
    parents = np.arange(vertices)
    for face in range(len(faces)):
        for corner in range(1, 3):
            parents[root_of(parents, faces[face, corner])] = root_of(parents, faces[face, 0])
    numbers, shells, count = np.full(vertices, -1), np.empty(len(faces), np.int64), 0
    for face in range(len(faces)):
        root = root_of(parents, faces[face, 0])
        if numbers[root] < 0:
            numbers[root] = count
            count += 1
        shells[face] = numbers[root]
    return shells


@kernel
def _shell_boxes(vertices: Array, faces: Array, shells: Array) -> Array:
    boxes = np.full((shells.max() + 1, 2, 3), np.inf)
    boxes[:, 1] = -np.inf
    for face in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                place = vertices[faces[face, corner], axis]
                boxes[shells[face], 0, axis] = min(boxes[shells[face], 0, axis], place)
                boxes[shells[face], 1, axis] = max(boxes[shells[face], 1, axis], place)
    return boxes


@kernel
def _shell_volumes(vertices: Array, faces: Array, shells: Array, centres: Array) -> Array:
    volumes = np.zeros(len(centres))
    for face in range(len(faces)):
        centre = row(centres, shells[face])
        a, b = minus(row(vertices, faces[face, 0]), centre), minus(row(vertices, faces[face, 1]), centre)
        volumes[shells[face]] += dot(cross(a, b), minus(row(vertices, faces[face, 2]), centre)) / 6
    return volumes
