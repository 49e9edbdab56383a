"""Small models for tests."""

import numpy as np
import trimesh
from packing import zipped

from shapeseek.demo.solids import stl_bytes
from shapeseek.formats import Shape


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
