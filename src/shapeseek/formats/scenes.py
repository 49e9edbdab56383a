"""Formats that trimesh reads: PLY, glTF and GLB, and trimesh's own objects."""

import json
from io import BytesIO
from typing import Any

import numpy as np
import trimesh

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.picture import picture_pixels
from shapeseek.formats.shape import Paint, Shape

# trimesh returns wrong geometry for these without an error, so they are refused by name.
_UNREAD_EXTENSIONS = {
    "KHR_draco_mesh_compression": "extensionsRequired",
    "EXT_meshopt_compression": "extensionsRequired",
    "KHR_meshopt_compression": "extensionsRequired",
    "EXT_mesh_gpu_instancing": "extensionsUsed",
}


def read_scene(data: bytes, kind: str, companions: Companions, colour: bool = False) -> Shape:
    """Read with trimesh; ``kind`` is the file's extension without its dot."""
    try:
        if kind != "ply":
            _refuse_unread_extensions(data)
        scene = trimesh.load_scene(
            BytesIO(data),
            file_type=kind,
            resolver=companions,  # type: ignore[arg-type]
            process=False,
            skip_materials=not colour,
        )
        return from_trimesh(scene, colour)
    except (ReadError, MemoryError):
        raise
    except Exception as error:  # trimesh reports a damaged file with any kind of exception
        raise ReadError(f"not a readable {kind.upper()} file: {error!r}") from error


def _refuse_unread_extensions(data: bytes) -> None:
    if data.startswith(b"glTF"):
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    header = json.loads(data)
    for extension, listing in _UNREAD_EXTENSIONS.items():
        if extension in header.get(listing, ()):
            raise ReadError(f"the glTF extension {extension} is not supported")


def from_trimesh(geometry: Any, colour: bool = False) -> Shape:
    """Flatten to world space. Lines are dropped, and points count only where no surface does."""
    scene = geometry if isinstance(geometry, trimesh.Scene) else trimesh.Scene(geometry)
    nodes = [scene.graph[name] for name in scene.graph.nodes_geometry]
    placed = [(matrix, scene.geometry[name]) for matrix, name in nodes]
    surfaces = [(matrix, part) for matrix, part in placed if len(getattr(part, "faces", ()))]
    chosen: list[tuple[Array, Any]] = surfaces or [
        (matrix, part)
        for matrix, part in placed
        if isinstance(part, trimesh.PointCloud | trimesh.Trimesh) and len(part.vertices)
    ]
    if not chosen:
        raise ReadError("no geometry: the file holds no surface and no points")
    vertices = np.vstack([part.vertices @ m[:3, :3].T + m[:3, 3] for m, part in chosen])
    parts = [part for _, part in chosen]
    if not surfaces:
        colours = np.vstack([_vertex_colours(part) for part in parts]) if colour else None
        return Shape(vertices, paint=None if colours is None else Paint(colours))
    offsets = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    faces = np.vstack([part.faces + offset for part, offset in zip(parts, offsets, strict=True)])
    return Shape(vertices, faces.astype(np.int32), _paint(parts) if colour else None)


def _vertex_colours(part: Any) -> Array:
    if part.visual.kind in {"vertex", "face"} and len(part.visual.vertex_colors):
        return np.asarray(part.visual.vertex_colors[:, :3] / 255)
    material = getattr(part.visual, "material", None)
    return np.full((len(part.vertices), 3), 0.7 if material is None else material.main_color[:3] / 255)


def _paint(parts: list[Any]) -> Paint:
    colours, uvs, texture_of_face = [], [], []
    textures: dict[int, Array] = {}
    for part in parts:
        material, uv = getattr(part.visual, "material", None), getattr(part.visual, "uv", None)
        image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        if image is None or uv is None:
            texture, uv, tint = -1, np.zeros((len(part.vertices), 2)), _vertex_colours(part)
        else:
            if id(image) not in textures:
                textures[id(image)] = picture_pixels(image)
            texture, tint = list(textures).index(id(image)), np.ones((len(part.vertices), 3))
        colours.append(tint[part.faces])
        uvs.append(uv[part.faces])
        texture_of_face.append(np.full(len(part.faces), texture))
    return Paint(np.vstack(colours), np.vstack(uvs), np.hstack(texture_of_face), tuple(textures.values()))
