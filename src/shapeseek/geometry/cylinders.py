"""Round holes and pins, found among a mesh's facets. Their vertices lie on the true cylinder, so its
radius is exact however coarse the mesh."""

from typing import NamedTuple, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.mesh import Mesh
from shapeseek.geometry.vectors import (
    Vector,
    cross,
    direction,
    dot,
    length,
    minus,
    row,
    stepped,
    tangents,
    times,
)

_COARSEST = np.radians(46)  # an octagon is a coarse circle; a hexagon holds a nut
_SECTORS = 72
# A slot's end is half a circle. A teardrop, as holes are drawn for printing, is three quarters.
_LEAST_ROUND = 0.62
_MOST_ARCS, ARC_COLUMNS = 20_000, 11


class Cylinders(NamedTuple):
    """A row for each."""

    centres: Array
    axes: Array
    radii: Array
    lengths: Array
    are_holes: Array
    usual_sags: Array
    """How far its usual facet lies within the true cylinder."""
    deepest_sags: Array
    """The same for its widest, which may be a flat."""

    @classmethod
    def of(cls, arcs: Array) -> Self:
        return cls(arcs[:, :3], arcs[:, 3:6], arcs[:, 6], arcs[:, 7], arcs[:, 8] > 0, arcs[:, 9], arcs[:, 10])


def cylinders(mesh: Mesh) -> Cylinders:
    """Those that go most of the way round, in one piece or several."""
    surface = mesh.vertices, mesh.faces, mesh.outward_normals, mesh.across, np.zeros(len(mesh.faces), bool)
    # Exact ones first, as with any slack a short one would run on into the fillets beside it.
    exact, uneven = _arcs(*surface, 0.03, _LEAST_ROUND), _arcs(*surface, 1.0, 1 / 8)
    arcs, sectors = (np.vstack(both) for both in zip(exact, uneven, strict=True))
    covered = _joined(arcs, sectors)
    is_open = covered < _SECTORS  # a wide facet at an arc's end is only the next face
    arcs[is_open, 10] = arcs[is_open, 9]
    return Cylinders.of(arcs[covered > _LEAST_ROUND * _SECTORS])


@kernel
def _radial(point: Vector, centre: Vector, axis: Vector) -> Vector:
    offset = minus(point, centre)
    return stepped(offset, axis, -dot(offset, axis))


@kernel
def _circle(vertices: Array, chosen: Array, axis: Vector) -> tuple[Vector, float]:
    """The centre and radius that fit some vertices as seen along an axis (Kasa's least squares)."""
    (first, second), mean = tangents(axis), (0.0, 0.0, 0.0)
    for vertex in chosen:
        mean = stepped(mean, row(vertices, vertex), 1 / len(chosen))
    xx = xy = yy = xz = yz = 0.0
    for vertex in chosen:
        offset = minus(row(vertices, vertex), mean)
        x, y = dot(offset, first), dot(offset, second)
        z = x * x + y * y
        xx, xy, yy, xz, yz = xx + x * x, xy + x * y, yy + y * y, xz + x * z, yz + y * z
    twice = 2 * (xx * yy - xy * xy)
    x, y = (xz * yy - yz * xy) / twice, (yz * xx - xz * xy) / twice
    radius = np.sqrt(x * x + y * y + (xx + yy) / len(chosen))
    return stepped(stepped(mean, first, x), second, y), float(radius)


@kernel
def _lies_on(
    vertices: Array,
    faces: Array,
    face: int,
    normal: Vector,
    centre: Vector,
    axis: Vector,
    radius: float,
    sag: float,
    slack: float,
) -> bool:
    """``normal`` must point away from the axis. Where a mesh was cut, a vertex may lie on a chord."""
    if abs(dot(normal, axis)) > 0.12 * slack:
        return False
    for corner in range(3):
        radial = _radial(row(vertices, faces[face, corner]), centre, axis)
        distance = length(radial)
        is_off = not -0.004 * slack - sag < distance / radius - 1 < 0.004 * slack
        if is_off or dot(radial, normal) < distance * np.cos(_COARSEST / 1.9):
            return False
    return True


@kernel
def _refitted(
    vertices: Array, faces: Array, normals: Array, across: Array, region: Array, marks: Array, axis: Vector
) -> tuple[Vector, Vector, float]:
    """The axis, centre and radius that the bent edges within a region give."""
    ends, count, total = np.empty(6 * len(region), np.int64), 0, (0.0, 0.0, 0.0)
    for face in region:
        for edge in range(3 * face, 3 * face + 3):
            if across[edge] >= 0 and marks[across[edge] // 3] == marks[face]:
                bend = cross(row(normals, face), row(normals, across[edge] // 3))
                if length(bend) > 2e-3:
                    total = stepped(total, bend, 1.0 if dot(bend, axis) > 0 else -1.0)
                    ends[count], ends[count + 1] = faces[face, edge % 3], faces[face, (edge + 1) % 3]
                    count += 2
    centre, radius = _circle(vertices, ends[:count], direction(total))
    return direction(total), centre, radius


@kernel
def _arcs(
    vertices: Array, faces: Array, normals: Array, across: Array, is_taken: Array, slack: float, least: float
) -> tuple[Array, Array]:
    """Grow a region from each gently bent edge, and take those that cover ``least`` of a circle.

    Returns `Cylinders`' columns, and each one's sectors.
    """
    arcs, sectors, found = np.empty((_MOST_ARCS, ARC_COLUMNS)), np.zeros((_MOST_ARCS, _SECTORS), np.bool_), 0
    marks, mark = np.zeros(len(faces), np.int64), 0
    region, seeds = np.empty(len(faces), np.int64), np.empty(3, np.int64)
    for edge in range(faces.size):
        face, neighbour = edge // 3, across[edge] // 3
        if across[edge] < edge or (marks[face] and marks[neighbour]) or is_taken[face] or is_taken[neighbour]:
            continue
        cosine = dot(row(normals, face), row(normals, neighbour))
        if not np.cos(_COARSEST) < cosine < 1 - 2e-6 or found == _MOST_ARCS:
            continue
        axis = direction(cross(row(normals, face), row(normals, neighbour)))
        seeds[0], seeds[1] = faces[face, edge % 3], faces[face, (edge + 2) % 3]
        seeds[2] = faces[neighbour, (across[edge] + 2) % 3]
        hollow = dot(row(normals, face), minus(row(vertices, seeds[2]), row(vertices, seeds[0]))) > 0
        centre, radius = _circle(vertices, seeds, axis)
        sag, size = 1 - np.sqrt((1 + cosine) / 2), 0
        for _ in range(6):
            mark, before, size, done = mark + 1, size, 1, 0
            region[0], marks[face] = face, mark
            while done < size:
                for side in range(3 * region[done], 3 * region[done] + 3):
                    other = across[side] // 3
                    if other >= 0 and marks[other] != mark and not is_taken[other]:
                        normal = times(row(normals, other), -1.0 if hollow else 1.0)
                        if _lies_on(vertices, faces, other, normal, centre, axis, radius, sag, slack):
                            region[size], marks[other] = other, mark
                            size += 1
                done += 1
            if size < 6 or abs(size - before) <= before // 20:
                break
            axis, centre, radius = _refitted(vertices, faces, normals, across, region[:size], marks, axis)
        grown, arc = region[:size], arcs[found]
        if (
            size >= 6
            and _measured(vertices, faces, normals, grown, centre, axis, arc, sectors[found]) >= least
        ):
            arc[6], arc[8] = radius, hollow
            arc[9], arc[10] = _sags(vertices, faces, normals, grown, centre, axis, radius)
            is_taken[grown] = True
            found += 1
    return arcs[:found], sectors[:found]


@kernel
def _measured(
    vertices: Array,
    faces: Array,
    normals: Array,
    region: Array,
    centre: Vector,
    axis: Vector,
    arc: Array,
    sectors: Array,
) -> float:
    """Fill in an arc's middle, axis, length and sectors. Returns its share of a circle; 0 for a cone."""
    axis = times(axis, 1.0 if dot(axis, (0.83, 0.47, 0.29)) > 0 else -1.0)  # so that arcs share their sectors
    (first, second), low, high, tilt = tangents(axis), np.inf, -np.inf, 0.0
    sectors[:] = False
    for face in region:
        tilt += dot(row(normals, face), axis) / len(region)
        start, least, most = 0.0, 0.0, 0.0
        for corner in range(3):
            offset = minus(row(vertices, faces[face, corner]), centre)
            low, high = min(low, dot(offset, axis)), max(high, dot(offset, axis))
            place = np.arctan2(dot(offset, second), dot(offset, first)) / (2 * np.pi) * _SECTORS
            start = place if corner == 0 else start
            step = (place - start + _SECTORS / 2) % _SECTORS - _SECTORS / 2
            least, most = min(least, step), max(most, step)
        for sector in range(round(start + least), round(start + most)):
            sectors[sector % _SECTORS] = True
    for i in range(3):
        arc[i], arc[3 + i] = centre[i] + axis[i] * (low + high) / 2, axis[i]
    arc[7] = high - low
    return float(sectors.sum() / _SECTORS) if abs(tilt) < 0.02 else 0.0


@kernel
def _sags(
    vertices: Array, faces: Array, normals: Array, region: Array, centre: Vector, axis: Vector, radius: float
) -> tuple[float, float]:
    sags = np.empty(len(region))
    for place, face in enumerate(region):
        across = direction(_radial(row(normals, face), (0.0, 0.0, 0.0), axis))
        farthest = 0.0
        for corner in range(3):
            farthest = max(farthest, abs(dot(across, minus(row(vertices, faces[face, corner]), centre))))
        sags[place] = radius - farthest
    sags = sags[np.argsort(sags)]
    return sags[len(sags) * 2 // 3], sags[-1]


@kernel
def _joined(arcs: Array, sectors: Array) -> Array:
    """How many sectors each arc covers together with the others of its cylinder; 0 for those others."""
    order, covered = np.argsort(arcs[:, 6]), np.full(len(arcs), -1)
    for place, arc in enumerate(order):
        if covered[arc] == 0:
            continue
        axis, radius = (arcs[arc, 3], arcs[arc, 4], arcs[arc, 5]), arcs[arc, 6]
        for other in order[place + 1 :]:
            if arcs[other, 6] > 1.005 * radius:
                break
            along = abs(dot(minus(row(arcs, other), row(arcs, arc)), axis))
            if (
                along < 0.499 * (arcs[arc, 7] + arcs[other, 7])
                and arcs[arc, 8] == arcs[other, 8]
                and dot(axis, (arcs[other, 3], arcs[other, 4], arcs[other, 5])) > 0.999
                and length(_radial(row(arcs, other), row(arcs, arc), axis)) < 0.02 * radius
            ):
                if sectors[other].sum() > sectors[arc].sum():  # the longer arc has the truer fit
                    arcs[arc] = arcs[other]
                sectors[arc] |= sectors[other]
                covered[other] = 0
        covered[arc] = sectors[arc].sum()
    return covered
