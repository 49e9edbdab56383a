"""FBX, 3DS and Collada, through Assimp."""

import tempfile
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.collada_holes import without_holes
from shapeseek.formats.companions import Companions
from shapeseek.formats.model import Model, Piece, TreeGuard, flatten, painted
from shapeseek.formats.shape import Shape

_STEPS = assimp_py.Process_Triangulate | assimp_py.Process_SortByPType | assimp_py.Process_GlobalScale


def read_with_assimp(data: bytes, suffix: str, companions: Companions, colour: bool = False) -> Model:
    """Assimp turns FBX and Collada into metres with +Y up. 3DS has no unit."""
    # Alone in a folder, the file can lead Assimp to no other.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model" + suffix)
        # For a scene with no mesh Assimp repeats its last message, so that is first set to a known one.
        known = _import(file.with_suffix(".empty"), b"")
        scene = _import(file, without_holes(data) if suffix == ".dae" else data)
    if isinstance(scene, str):
        raise ReadError("no geometry: the scene holds no mesh" if scene == known else scene)
    notes = ["skinned: drawn in its bind pose"] * (
        b"<skin " in data or (b"Cluster" in data and b"Deformer" in data)
    )
    pieces = [Piece(_shape(mesh, scene, companions, notes if colour else None)) for mesh in scene.meshes]
    _place(scene.root_node, np.eye(4), 0, pieces, TreeGuard())
    return Model(
        flatten([p for p in pieces if not p.shape.is_cloud], notes), None if suffix == ".3ds" else 1000.0
    )


def _import(file: Path, data: bytes) -> Any:
    """The scene, or Assimp's reason for giving none."""
    file.write_bytes(data)
    try:
        return assimp_py.import_file(str(file), _STEPS)
    except (RuntimeError, ValueError) as error:
        return str(error).partition(f"{file}': ")[2].replace(str(file.parent), "") or str(error)


def _place(node: Any, parent: Array, depth: int, pieces: list[Piece], guard: TreeGuard) -> None:
    guard.enter(depth)
    matrix = parent @ np.array(node.transformation)
    for mesh in node.mesh_indices:
        pieces[mesh].places.append(matrix)
    for child in node.children:
        _place(child, matrix, depth + 1, pieces, guard)


def _shape(mesh: Any, scene: Any, companions: Companions, notes: list[str] | None) -> Shape:
    """Paint is read only if there is a list for notes about it."""
    vertices = np.array(mesh.vertices, np.float64).reshape(-1, 3)
    if not mesh.num_faces or mesh.num_indices != 3 * mesh.num_faces:
        return Shape(vertices)
    shape = Shape(vertices, np.array(mesh.indices, np.int32).reshape(-1, 3))
    if notes is None:
        return shape
    material = scene.materials[mesh.material_index]
    files = material.get("TEXTURES", {}).get(assimp_py.TextureType_DIFFUSE)
    if files and mesh.texcoords and (texture := companions.picture(files[0], notes)) is not None:
        return painted(
            shape, [1, 1, 1], np.array(mesh.texcoords[0]).reshape(len(vertices), -1)[:, :2], texture
        )
    if mesh.colors:
        return painted(shape, np.array(mesh.colors[0]).reshape(len(vertices), -1))
    return painted(shape, material.get("COLOR_DIFFUSE", [0.7] * 3))
