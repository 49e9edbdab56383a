"""Writes the GLB files that the web app's viewer shows. Other glTF viewers open them too."""

import json
import struct
from typing import Any, NamedTuple

import numpy as np

from shapeseek.arrays import Array

_VERTICES, _INDICES = 34962, 34963
_COMPONENTS = {"<f4": 5126, "<u4": 5125, "|u1": 5121}
# From millimetres with +Z up to glTF's metres with +Y up, by columns.
_TO_GLTF = [1e-3, 0, 0, 0, 0, 0, -1e-3, 0, 0, 1e-3, 0, 0, 0, 0, 0, 1]
_GAMMA = 2.2  # glTF's colours are linear


class Patch(NamedTuple):
    """Triangles of one material."""

    vertices: Array
    faces: Array
    material: str
    colour: tuple[int, int, int]
    """From 0 to 255, as on a screen."""
    colours: Array | None = None
    """(vertices, 3) from 0 to 1, as on a screen. They multiply ``colour``."""


class Body(NamedTuple):
    patches: list[Patch]
    extras: dict[str, Any]


def glb(bodies: list[Body], extras: dict[str, Any]) -> bytes:
    """A mesh for each body. ``extras`` are the scene's."""
    chunks: list[bytes] = []
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []
    materials: list[dict[str, Any]] = []

    def accessor(array: Array, kind: str, target: int, **more: Any) -> int:
        start = sum(map(len, chunks))
        chunks.append(array.tobytes())
        views.append({"buffer": 0, "byteOffset": start, "byteLength": array.nbytes, "target": target})
        described = {"componentType": _COMPONENTS[array.dtype.str], "count": len(array), "type": kind}
        accessors.append({"bufferView": len(views) - 1, **described, **more})
        return len(accessors) - 1

    def primitive(patch: Patch) -> dict[str, Any]:
        places = patch.vertices.astype("<f4")
        low, high = places.min(axis=0).tolist(), places.max(axis=0).tolist()
        attributes = {"POSITION": accessor(places, "VEC3", _VERTICES, min=low, max=high)}
        if patch.colours is not None:
            linear = np.pad(np.clip(patch.colours, 0, 1) ** _GAMMA, [(0, 0), (0, 1)], constant_values=1)
            levels = np.rint(255 * linear).astype("u1")
            attributes["COLOR_0"] = accessor(levels, "VEC4", _VERTICES, normalized=True)
        factor = [(level / 255) ** _GAMMA for level in (*patch.colour, 255)]
        look = {"baseColorFactor": factor, "metallicFactor": 0}
        materials.append({"name": patch.material, "doubleSided": True, "pbrMetallicRoughness": look})
        indices = accessor(patch.faces.astype("<u4").ravel(), "SCALAR", _INDICES)
        return {"attributes": attributes, "indices": indices, "material": len(materials) - 1}

    meshes = [
        {
            "primitives": [primitive(patch) for patch in body.patches if len(patch.faces)],
            "extras": body.extras,
        }
        for body in bodies
    ]
    data = b"".join(chunks)
    document = {
        "asset": {"version": "2.0", "generator": "shapeseek"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(meshes))), "extras": extras}],
        "nodes": [{"mesh": number, "matrix": _TO_GLTF} for number in range(len(meshes))],
        "meshes": meshes,
        "materials": materials,
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document, allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON")
    return b"".join([header, text, struct.pack("<I4s", len(data), b"BIN"), data])
