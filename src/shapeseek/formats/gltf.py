"""glTF 2 and GLB scenes.

trimesh drops GPU instances and does not know meshopt, and in both cases raises no error.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.errors import ReadError
from shapeseek.formats.companions import Companions
from shapeseek.formats.damage import ZERO_TAIL, ends_in_zeros
from shapeseek.formats.draco import decode_draco
from shapeseek.formats.gltf_buffers import Document
from shapeseek.formats.model import Model, Piece, TreeGuard, flatten, painted
from shapeseek.formats.picture import read_picture
from shapeseek.formats.shape import Shape, check_size, without_stray_faces

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_DRAWN = {_POINTS, _TRIANGLES, _STRIP, _FAN}
_METRE = 1000.0
# Open CASCADE names a bare body after its kind; the product above it has the real name.
_NO_NAME = ("", "SOLID", "SHELL", "COMPOUND", "FACE")
# The extensions that are read, and those that cannot change a shape.
_KNOWN_EXTENSIONS = re.compile(
    r"KHR_draco_mesh_compression|KHR_mesh_quantization|EXT_mesh_gpu_instancing|\w+_meshopt_compression"
    r"|[A-Z0-9]+_(?:materials?|textures?|lights?|techniques|animation|xmp|audio)(?:_\w+)?"
)


def read_gltf(data: bytes, companions: Companions, colour: bool = False, notes: Sequence[str] = ()) -> Model:
    """Each mesh that the scene places is one of the model's parts."""
    scene = _Scene(Document(data, companions), colour)
    pieces = scene.pieces()
    if ends_in_zeros(data) and any(_ends_in_a_point(piece.shape) for piece in pieces):
        scene.notes.append(ZERO_TAIL)
    return Model(flatten(pieces, [*notes, *scene.notes]), _METRE, tuple(pieces))


def _ends_in_a_point(shape: Shape) -> bool:
    """As a mesh does whose last indices or positions are zeros."""
    return len(shape.faces) > 2 and not np.ptp(shape.vertices[shape.faces[-2:]], axis=(0, 1)).any()


def _matrices(translation: Array, rotation: Array, scale: Array) -> Array:
    """(n, 4, 4) from rows of translations, (x, y, z, w) quaternions and scales."""
    quaternions = unit(rotation.astype(np.float64))
    cross = np.cross(np.eye(3), quaternions[:, None, :3])
    turns = np.eye(3) + 2 * quaternions[:, 3, None, None] * cross + 2 * cross @ cross
    matrices = np.tile(np.eye(4), (max(len(translation), len(rotation), len(scale)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns * scale[:, None], translation
    return matrices


_AT_REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


class _Use(NamedTuple):
    """A mesh as a node shows it."""

    mesh: int
    skin: int | None = None
    morph_weights: tuple[float, ...] = ()


class _Scene:
    def __init__(self, document: Document, colour: bool) -> None:
        self._document, self._json, self._colour = document, document.json, colour
        self._guard = TreeGuard()
        self.notes = [
            f"needs the glTF extension {name}, which is not read"
            for name in self._json.get("extensionsRequired", ())
            if not _KNOWN_EXTENSIONS.fullmatch(name)
        ]
        self._world: dict[int, Array] = {}
        self._placed: dict[_Use, list[Array]] = {}
        self._names: dict[int, str] = {}
        self._textures: dict[int, Array | None] = {}

    def pieces(self) -> list[Piece]:
        nodes, scenes = self._json.get("nodes", []), self._json.get("scenes")
        children = {child for node in nodes for child in node.get("children", ())}
        orphans = [number for number in range(len(nodes)) if number not in children]
        for root in scenes[self._json.get("scene", 0)].get("nodes", []) if scenes else orphans:
            self._visit(root, np.eye(4), 0, "")
        if not nodes:
            self._placed = {_Use(mesh): [np.eye(4)] for mesh in range(len(self._json.get("meshes", ())))}
        check_size(sum(len(places) * self._triangles(use.mesh) for use, places in self._placed.items()))
        pieces = []
        for use, places in self._placed.items():
            mesh = self._json["meshes"][use.mesh]
            shapes = filter(None, (self._primitive(each, use) for each in mesh.get("primitives", ())))
            if primitives := [Piece(shape, "", [np.eye(4)]) for shape in shapes if len(shape.vertices)]:
                pieces.append(Piece(flatten(primitives), self._names.get(use.mesh, ""), places))
        return pieces

    def _triangles(self, mesh: int) -> int:
        """As the file declares them, so that the limit is checked before any is made."""
        total = 0
        for primitive in self._json["meshes"][mesh].get("primitives", ()):
            mode, positions = primitive.get("mode", _TRIANGLES), primitive["attributes"].get("POSITION")
            if positions is not None and mode in _DRAWN:
                vertices, corners = (
                    self._json["accessors"][number]["count"]
                    for number in (positions, primitive.get("indices", positions))
                )
                total += max(vertices // 3, corners if mode in {_STRIP, _FAN} else corners // 3)
        return total

    def _visit(self, number: int, parent: Array, depth: int, name: str) -> None:
        self._guard.enter(depth)
        node = self._json["nodes"][number]
        name = name if node.get("name", "") in _NO_NAME else str(node["name"])
        if "matrix" in node:
            local = np.array(node["matrix"], float).reshape(4, 4).T
        else:
            local = _matrices(*(np.array([node.get(name, rest)], float) for name, rest in _AT_REST.items()))[
                0
            ]
        self._world[number] = world = parent @ local
        if "mesh" in node:
            self._names.setdefault(node["mesh"], name)
            # A skinned mesh stands where its joints put it, whatever its own node says.
            places = (np.eye(4) if "skin" in node else world)[None]
            if instancing := node.get("extensions", {}).get("EXT_mesh_gpu_instancing"):
                given = {key.lower(): at for key, at in instancing["attributes"].items()}
                columns = [
                    self._document.accessor(given[n]) if n in given else np.array([rest])
                    for n, rest in _AT_REST.items()
                ]
                self._guard.enter(depth, max(map(len, columns)))
                places = world @ _matrices(*columns)
            weights = node.get("weights") or self._json["meshes"][node["mesh"]].get("weights") or ()
            use = _Use(node["mesh"], node.get("skin"), tuple(weights) if any(weights) else ())
            self._placed.setdefault(use, []).extend(places)
        for child in node.get("children", ()):
            self._visit(child, world, depth + 1, name)

    def _primitive(self, primitive: dict[str, Any], use: _Use) -> Shape | None:
        """None for lines."""
        mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
        if "POSITION" not in attributes or mode not in _DRAWN:
            return None
        packed = primitive.get("extensions", {}).get("KHR_draco_mesh_compression")
        unpacked, draco = (
            decode_draco(bytes(self._document.view(packed["bufferView"]))) if packed else (None, None)
        )

        def attribute(name: str) -> Array | None:
            if name not in attributes:
                return None
            decoded = (
                draco.get_attribute_by_unique_id(packed["attributes"][name])["data"]
                if draco and name in packed["attributes"]
                else None
            )
            return self._document.accessor(attributes[name], decoded)

        vertices = np.asarray(attribute("POSITION"), np.float64).reshape(-1, 3)
        for weight, target in zip(use.morph_weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                vertices = vertices + np.float64(weight) * self._document.accessor(target["POSITION"])
        if use.skin is not None:
            joints, weights = attribute("JOINTS_0"), attribute("WEIGHTS_0")
            if joints is not None and weights is not None:
                vertices = self._posed(vertices, self._json["skins"][use.skin], joints, weights)
        shape = Shape(vertices)
        if unpacked:
            shape = replace(shape, faces=unpacked.faces)
        elif mode != _POINTS:
            given = "indices" in primitive
            order = (
                self._document.accessor(primitive["indices"]).ravel() if given else np.arange(len(vertices))
            )
            if len(order) < 3:
                return None
            first = np.full(len(order) - 2, order[0]) if mode == _FAN else order[:-2]
            faces = np.column_stack([first, order[1:-1], order[2:]])[:: 3 if mode == _TRIANGLES else 1]
            shape = replace(shape, faces=faces.astype(np.int32))
        if self._colour:
            try:
                return self._painted(shape, primitive, attribute)
            except LookupError, TypeError, ValueError:
                self.notes.append("an ill-formed material was left out")
        return without_stray_faces(shape)

    def _painted(
        self, shape: Shape, primitive: dict[str, Any], attribute: Callable[[str], Array | None]
    ) -> Shape:
        material = self._json["materials"][primitive["material"]] if "material" in primitive else {}
        if glossy := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            picture, factor = glossy.get("diffuseTexture"), glossy.get("diffuseFactor", [1, 1, 1])
        else:
            surface = material.get("pbrMetallicRoughness", {})
            picture, factor = surface.get("baseColorTexture"), surface.get("baseColorFactor", [1, 1, 1])
        tints = attribute("COLOR_0")
        linear = np.array(factor[:3]) * (1 if tints is None else tints[:, :3])
        uv = attribute(f"TEXCOORD_{picture.get('texCoord', 0)}") if picture else None
        if uv is not None:
            transform = picture.get("extensions", {}).get("KHR_texture_transform", {})
            uv = (uv * transform.get("scale", 1) + transform.get("offset", 0)) * [1, -1]  # v runs downward
        return painted(
            shape, np.abs(linear) ** (1 / 2.2), uv, self._texture(picture["index"]) if picture else None
        )

    def _posed(self, vertices: Array, skin: dict[str, Any], joints: Array, weights: Array) -> Array:
        self.notes.append("skinned: drawn in the pose in which it was saved")
        bones = np.array([self._world.get(joint, np.eye(4)) for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            bones = (
                bones
                @ self._document.accessor(skin["inverseBindMatrices"])
                .reshape(-1, 4, 4)
                .swapaxes(1, 2)[: len(bones)]
            )
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
        blended = sum(bones[joints[:, i], :3] * weights[:, i, None, None] for i in range(joints.shape[1]))
        return np.asarray(np.einsum("vij,vj->vi", blended, np.c_[vertices, np.ones(len(vertices))]))

    def _texture(self, number: int) -> Array | None:
        if number not in self._textures:
            self._textures[number] = None
            try:
                texture = self._json["textures"][number]
                # WebP and AVIF pictures are named in an extension.
                places = [texture, *texture.get("extensions", {}).values()]
                image = self._json["images"][next(at["source"] for at in places if "source" in at)]
                data = (
                    self._document.fetch(image["uri"])
                    if "uri" in image
                    else self._document.view(image["bufferView"])
                )
                self._textures[number] = read_picture(BytesIO(data))
            except (ReadError, KeyError, StopIteration) as error:
                self.notes.append(f"a texture was left out: {error}")
        return self._textures[number]
