"""A smaller mesh of the same shape, by merging the vertices in each cell of a grid (Lindstrom 2000)."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.compiled import kernel
from shapeseek.formats import Shape
from shapeseek.geometry.mesh import Mesh, grid_cells, has_three_corners
from shapeseek.geometry.vectors import dot, minus, row


def simplified(mesh: Mesh, most_vertices: int) -> tuple[Shape, float]:
    """The shape, and the size of the cells; 0 if it was small enough as it is."""
    if len(mesh.vertices) <= most_vertices:
        return Shape(mesh.vertices, mesh.faces), 0.0
    # Designs crowd their vertices in a few places, so the cells can be far smaller than an even mesh needs.
    step = np.sqrt(mesh.areas.sum() / most_vertices) / 8
    cells, firsts = grid_cells(mesh.vertices, step)
    while len(firsts) > most_vertices:
        step *= max(np.sqrt(len(firsts) / most_vertices), 1.15)
        cells, firsts = grid_cells(mesh.vertices, step)
    faces = cells[mesh.faces]
    faces = faces[has_three_corners(faces)]
    lowest_first = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    faces = faces[np.sort(np.unique(lowest_first @ [2**40, 2**20, 1], return_index=True)[1])]
    system, pulls = _quadrics(mesh.vertices, mesh.faces, mesh.normals, mesh.areas, cells, firsts)
    shifts = np.clip(np.linalg.solve(system, pulls[..., None])[..., 0], -step, step)
    shape = Shape(mesh.vertices[firsts] + shifts, faces)
    return shape.select(np.ones(len(faces), bool)), float(step)


@kernel
def _quadrics(
    vertices: Array, faces: Array, normals: Array, areas: Array, cells: Array, firsts: Array
) -> tuple[Array, Array]:
    """For each cell, the equations of the place that is closest to its faces' planes, from its first vertex.

    So flat faces stay flat and edges stay sharp.
    """
    system, pulls = np.zeros((len(firsts), 3, 3)), np.zeros((len(firsts), 3))
    for face in range(len(faces)):
        normal, weight = row(normals, face), areas[face] + 1e-300
        for vertex in faces[face]:
            cell = cells[vertex]
            offset = minus(row(vertices, vertex), row(vertices, firsts[cell]))
            for i in range(3):
                pulls[cell, i] += weight * (normal[i] * dot(normal, offset) + 1e-3 * offset[i])
                for j in range(3):
                    system[cell, i, j] += weight * (normal[i] * normal[j] + 1e-3 * (i == j))
    for cell in range(len(firsts)):
        for i in range(3):
            system[cell, i, i] += 1e-300  # a vertex that no face uses
    return system, pulls
