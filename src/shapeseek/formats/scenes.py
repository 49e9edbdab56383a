"""trimesh's own objects, and the formats that only it reads: 3DXML and XAML."""

from io import BytesIO
from typing import Any

import numpy as np
import trimesh

from shapeseek.errors import ReadError
from shapeseek.formats.model import Piece, flatten, painted
from shapeseek.formats.picture import picture_pixels
from shapeseek.formats.shape import Shape


def read_scene(data: bytes, suffix: str, colour: bool = False) -> Shape:
    try:
        scene = trimesh.load_scene(BytesIO(data), file_type=suffix[1:], process=False)
    except MemoryError, ImportError:
        raise
    except Exception as error:  # trimesh reports a damaged file with any kind of exception
        raise ReadError(f"not a readable {suffix[1:].upper()} file: it is damaged or incomplete") from error
    return from_trimesh(scene, colour)


def from_trimesh(geometry: Any, colour: bool = False) -> Shape:
    """A mesh, point cloud or scene in world space. Lines are dropped."""
    scene = geometry if isinstance(geometry, trimesh.Scene) else trimesh.Scene(geometry)
    pieces = {
        name: Piece(_shape(part, colour))
        for name, part in scene.geometry.items()
        if isinstance(part, trimesh.Trimesh | trimesh.PointCloud)
    }
    for matrix, name in (scene.graph[node] for node in scene.graph.nodes_geometry):
        if name in pieces:
            pieces[name].places.append(matrix)
    return flatten(list(pieces.values()))


def _shape(part: Any, colour: bool) -> Shape:
    shape = Shape(np.asarray(part.vertices), np.asarray(getattr(part, "faces", ()), np.int32).reshape(-1, 3))
    if not colour or not part.visual.kind:
        return shape
    if part.visual.kind != "texture":
        return painted(shape, part.visual.vertex_colors / 255) if len(part.visual.vertex_colors) else shape
    material = part.visual.material
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if image is None or part.visual.uv is None:
        return painted(shape, material.main_color / 255)
    return painted(shape, [1, 1, 1], part.visual.uv, picture_pixels(image))
