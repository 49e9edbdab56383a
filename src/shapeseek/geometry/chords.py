"""Chord error: how far a curved surface may lie from the flat facets that stand for it.

Facets of width w that meet at a gentle angle t are chords of an arc, which rises t * w / 8 above them.
So the error is large on a coarse cylinder, small on a fine one, and nil on a flat face.
"""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.geometry.mesh import Mesh, root_of
from shapeseek.geometry.vectors import dot, length, minus, row

# A bend above this is an edge of the design, such as a hexagon's. Exporters stay below it.
_SHARP = np.radians(56)
_LEVEL = np.radians(0.05)
# Above this, only a tiny facet is a chord. A larger one is a side of an octagon, say.
_COARSE, _TINY_MM = np.radians(32), 0.05
# Facets are uneven, so their rise is only a guide. It is trusted to within
# a wide margin while that is small, and then to within a narrow one.
_WIDE_MARGIN, _WIDE_MARGIN_MM, _WIDE_MARGIN_SHARE, _MARGIN = 7.0, 0.025, 2e-4, 1.4
_MOST = 0.01  # of the diameter; facets that would be off by more are the design itself
# A facet this many times larger than those that curve away from it is a flat face beside a fillet.
_FLAT = 12.0


def chord_errors(mesh: Mesh, diameter: float) -> Array:
    """How far the true surface may be from each face."""
    bends, most = _bends(mesh.normals, mesh.across), _MOST * diameter
    rises = _rises(mesh.vertices, mesh.faces, mesh.areas, mesh.across, bends, most)
    errors = np.minimum(
        _WIDE_MARGIN * rises, _MARGIN * rises + max(_WIDE_MARGIN_MM, _WIDE_MARGIN_SHARE * diameter)
    )
    return np.asarray(np.minimum(errors, most) * _are_curved(mesh.areas, mesh.across, bends))


def creases(mesh: Mesh) -> Array:
    """(faces, 3): whether each edge is clearly one of the design."""
    bends = _bends(mesh.normals, mesh.across)
    edges = np.flatnonzero((bends > 1.2 * _SHARP) & np.isfinite(bends))
    are_creases = np.zeros(len(bends), bool)
    are_creases[edges] = are_creases[mesh.across[edges]] = True
    return are_creases.reshape(-1, 3)


@kernel
def _bends(normals: Array, across: Array) -> Array:
    """The angle at each edge. Where two faces share it, only one of them has it; the rest count as sharp."""
    bends = np.full(len(across), np.inf)
    for edge in range(len(across)):
        if across[edge] > edge:
            bends[edge] = np.arccos(min(dot(row(normals, edge // 3), row(normals, across[edge] // 3)), 1.0))
    return bends


@kernel
def _rises(vertices: Array, faces: Array, areas: Array, across: Array, bends: Array, most: float) -> Array:
    """The corners about a vertex form fans, which sharp edges part. A fan has the rise of its most bent
    edge, and a face that of its highest fan. On a ball, the rises at a face's own edges add up to more."""
    fans, rises, highest = np.arange(faces.size), np.zeros(faces.size), np.zeros(len(faces))
    for edge in range(faces.size):
        if bends[edge] < _SHARP:
            face, other = edge // 3, across[edge]
            end, other_end = 3 * face + (edge + 1) % 3, other - other % 3 + (other + 1) % 3
            fans[root_of(fans, edge)] = root_of(fans, other_end)
            fans[root_of(fans, end)] = root_of(fans, other)
            along = minus(row(vertices, faces[face, end % 3]), row(vertices, faces[face, edge % 3]))
            rise = bends[edge] * 2 * min(areas[face], areas[other // 3]) / length(along) / 8
            if rise <= (most if bends[edge] < _COARSE else min(most, _TINY_MM)):
                rises[edge], rises[end] = max(rises[edge], rise), max(rises[end], rise)
                highest[face] += rise
                highest[other // 3] += rise
    for corner in range(faces.size):
        rises[root_of(fans, corner)] = max(rises[root_of(fans, corner)], rises[corner])
    for corner in range(faces.size):
        highest[corner // 3] = max(highest[corner // 3], rises[root_of(fans, corner)])
    return highest


@kernel
def _are_curved(areas: Array, across: Array, bends: Array) -> Array:
    """A facet is a set of triangles in one plane."""
    facets, sizes, largest_beside = np.arange(len(areas)), np.zeros(len(areas)), np.zeros(len(areas))
    for edge in range(len(across)):
        if bends[edge] < _LEVEL:
            facets[root_of(facets, edge // 3)] = root_of(facets, across[edge] // 3)
    for face in range(len(areas)):
        facets[face] = root_of(facets, face)
        sizes[facets[face]] += areas[face]
    for edge in range(len(across)):
        if _LEVEL <= bends[edge] < _SHARP:
            one, other = facets[edge // 3], facets[across[edge] // 3]
            largest_beside[one] = max(largest_beside[one], sizes[other])
            largest_beside[other] = max(largest_beside[other], sizes[one])
    are_curved = np.empty(len(areas), np.bool_)
    for face in range(len(areas)):
        are_curved[face] = sizes[facets[face]] < _FLAT * largest_beside[facets[face]]
    return are_curved
