"""Small models for tests."""

import numpy as np
import trimesh
from packing import zipped

from shapeseek.formats import Shape
from shapeseek.formats.stl import stl_bytes


def shape_of(mesh):
    return Shape(np.array(mesh.vertices), np.array(mesh.faces))


def block(number):
    """A small mesh with no symmetry. Each number gives another shape, of another length."""
    random = np.random.default_rng(number)
    body = trimesh.creation.box(bounds=[[0, 0, 0], [20 + number, *random.uniform(4, 15, 2)]])
    low = random.uniform(1, 3, 3)
    return body + trimesh.creation.box(bounds=[low, low + random.uniform([1, 1, 15], [9, 9, 16])])


def stl(number):
    return stl_bytes(block(number).triangles)


def plate(*parts):
    """A 3MF of (name, mesh) parts, side by side."""
    objects = build = ""
    for number, (name, mesh) in enumerate(parts, start=1):
        vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in mesh.vertices)
        triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in mesh.faces)
        geometry = f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"
        objects += f'<object id="{number}" name="{name}">{geometry}</object>'
        build += f'<item objectid="{number}" transform="1 0 0 0 1 0 0 0 1 0 {30 * number} 0"/>'
    model = f'<model unit="millimeter"><resources>{objects}</resources><build>{build}</build></model>'
    return zipped({"3D/3dmodel.model": model})


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


def ring(outer, inner, height=8, sections=32):
    """By its diameters."""
    return trimesh.creation.annulus(inner / 2, outer / 2, height, sections)


def pegged(x=10, y=10, height=3, thickness=4):
    """A plate with a tall corner post, so that it has a hand, and a small peg."""
    peg = box([x, y, thickness], [x + 2, y + 2, thickness + height])
    return box([0, 0, 0], [80, 50, thickness]) + box([60, 2, thickness], [76, 12, 20]) + peg


def posed(mesh, seed=0):
    turn = trimesh.transformations.random_rotation_matrix(np.random.default_rng(seed).random(3))
    return mesh.copy().apply_transform(turn).apply_translation([40, -70, 12])


def mirrored(mesh):
    return mesh.copy().apply_scale([-1, 1, 1])


def as_stl(mesh):
    return stl_bytes(mesh.triangles)


def bracket(number):
    """One closed surface of flat faces, with no symmetry. Each number gives another."""
    random = np.random.default_rng(number)
    return trimesh.convex.convex_hull(random.normal(size=(25, 3)) * [15, 10, 6])


def half(mesh, normal=(1, 0.3, 0.2)):
    """Cut through its middle, and left open."""
    normal = np.divide(normal, np.linalg.norm(normal))
    cut = trimesh.intersections.slice_faces_plane(mesh.vertices, mesh.faces, normal, mesh.centroid)
    return trimesh.Trimesh(*cut[:2])


def cloud(mesh, count=4000, noise=0.0):
    points = trimesh.sample.sample_surface(mesh, count, seed=0)[0]
    return Shape(points + np.random.default_rng(0).normal(0, noise, points.shape))


def extents(model):
    """In millimetres."""
    return np.ptp(model.shape.vertices, axis=0) * (model.unit_mm or 1)
