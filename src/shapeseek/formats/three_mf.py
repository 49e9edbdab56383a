"""3MF, including slicers' projects and beam lattices.

trimesh reads a part file again for each reference to it, which multiplies the copies.
"""

import zipfile
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from urllib.parse import unquote
from xml.parsers import expat

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.errors import ReadError
from shapeseek.formats.model import Model, Piece, TreeGuard, flatten
from shapeseek.formats.shape import Paint, Shape, check_indices
from shapeseek.formats.zips import entry_chunks

_MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000,
}
_PRINTED = {"normal_part", "ModelPart"}

Key = tuple[str, str]
"""A part file and an object's id in it. Ids repeat between part files."""
Attributes = dict[str, str]


@dataclass
class _Object:
    name: str = ""
    is_printed: bool = True
    colour: Key = ("", "")
    vertices: "array[float]" = field(default_factory=lambda: array("d"))
    triangles: "array[int]" = field(default_factory=lambda: array("i"))
    corner_colours: list[Key] = field(default_factory=list)
    beams: list[tuple[int, int, float, float]] = field(default_factory=list)
    components: list[tuple[Key, Array]] = field(default_factory=list)
    left_out: list[slice] = field(default_factory=list)


def read_3mf(data: bytes, colour: bool = False) -> Model:
    """Each object on the plate is a part; if there is only one, each of its components is."""
    package = _Package(data, colour)
    on_plate: dict[Key, list[Array]] = {}
    for key, matrix in package.build:
        on_plate.setdefault(key, []).append(matrix)
    parts = []
    for key, places in on_plate.items():
        if pieces := package.pieces(key):
            if len(package.build) == 1:
                parts = [Piece(p.shape, p.name, [places[0] @ place for place in p.places]) for p in pieces]
            else:
                parts.append(Piece(flatten(pieces), package.objects[key].name, places))
    return Model(flatten(parts, package.notes), package.unit_mm, tuple(parts))


class _Package:
    def __init__(self, data: bytes, colour: bool) -> None:
        self._data, self._colour, self._guard = data, colour, TreeGuard()
        archive = zipfile.ZipFile(BytesIO(data))
        self._entries = {_part_name(entry.filename): entry for entry in archive.infolist()}
        self._read: set[str] = set()
        self._palettes: dict[tuple[str, Key], list[float]] = {}
        self.objects: dict[Key, _Object] = {}
        self.build: list[tuple[Key, Array]] = []
        self.notes: list[str] = []
        self.unit_mm = 1.0

        roots = []
        self._parse(
            "_rels/.rels",
            lambda _, at: roots.append(at["Target"]) if at.get("Type", "").endswith("/3dmodel") else None,
        )
        self._root = _part_name(roots[0] if roots else "3D/3dmodel.model")
        if self._root not in self._entries:
            raise ReadError("no geometry: the package has no model part")
        self._load(self._root)
        for name in ("metadata/model_settings.config", "metadata/slic3r_pe_model.config"):
            self._apply_slicer_roles(name)

    def pieces(self, key: Key) -> list[Piece]:
        """The meshes under an object, each with all its places."""
        places: dict[Key, list[Array]] = {}
        self._collect(key, np.eye(4), 0, places)
        shapes = {leaf: self._shape(leaf) for leaf in places}
        return [
            Piece(shape, self.objects[leaf].name, places[leaf])
            for leaf, shape in shapes.items()
            if not shape.is_cloud
        ]

    def _collect(self, key: Key, matrix: Array, depth: int, places: dict[Key, list[Array]]) -> None:
        self._guard.enter(depth)
        self._load(key[0])
        if key not in self.objects:
            self.notes.append(f"object {key[1]} of {key[0]} is missing")
        elif self.objects[key].is_printed:
            places.setdefault(key, []).append(matrix)
            for child, local in self.objects[key].components:
                self._collect(child, matrix @ local, depth + 1, places)

    def _shape(self, key: Key) -> Shape:
        held = self.objects[key]
        shape = Shape(
            np.frombuffer(held.vertices).reshape(-1, 3),
            np.frombuffer(held.triangles, np.int32).reshape(-1, 3),
        )
        check_indices(shape)
        if self._colour and self._palettes and not shape.is_cloud:
            colours = [self._palettes.get((key[0], each), [0.7] * 3) for each in held.corner_colours]
            shape = Shape(shape.vertices, shape.faces, Paint(np.reshape(colours, (-1, 3, 3))))
        kept = np.ones(len(shape.faces), bool)
        for triangles in held.left_out:
            kept[triangles] = False
        surface = Piece(shape if kept.all() else shape.select(kept), "", [np.eye(4)])
        return (
            flatten([surface, Piece(_beams(shape.vertices, held.beams), "", [np.eye(4)])])
            if held.beams
            else surface.shape
        )

    def _parse(self, name: str, on_element: Callable[[str, Attributes], object]) -> None:
        if name in self._entries:
            parser = expat.ParserCreate()
            parser.StartElementHandler = lambda tag, attributes: on_element(
                tag.rpartition(":")[2], attributes
            )
            for chunk in entry_chunks(BytesIO(self._data), self._entries[name]):
                parser.Parse(chunk)
            parser.Parse(b"", True)

    def _load(self, part: str) -> None:
        if part in self._read:
            return
        self._read.add(part)
        current, group, radius = _Object(), ["", "0"], "0"

        def on_element(tag: str, at: Attributes) -> None:
            nonlocal current, group, radius
            if tag == "vertex" and "z" in at:  # a slice's vertices have no z
                current.vertices.extend((float(at["x"]), float(at["y"]), float(at["z"])))
            elif tag == "triangle":
                current.triangles.extend((int(at["v1"]), int(at["v2"]), int(at["v3"])))
                if self._colour:
                    palette, first = at.get("pid", current.colour[0]), at.get("p1", current.colour[1])
                    current.corner_colours += [(palette, at.get(p, first)) for p in ("p1", "p2", "p3")]
            elif tag == "object":
                printed, default = (
                    at.get("type") not in {"support", "solidsupport"},
                    (at.get("pid", ""), at.get("pindex", "0")),
                )
                self.objects[part, at["id"]] = current = _Object(at.get("name", ""), printed, default)
            elif tag == "component":
                current.components.append(_reference(part, at))
            elif tag == "item" and part == self._root:
                self.build.append(_reference(part, at))
            elif tag == "model" and part == self._root:
                self.unit_mm = _MILLIMETRES[at.get("unit", "millimeter")]
            elif tag == "beamlattice":
                radius = at["radius"]
            elif tag == "beam":
                first = at.get("r1", radius)
                current.beams.append((int(at["v1"]), int(at["v2"]), float(first), float(at.get("r2", first))))
            elif tag in {"basematerials", "colorgroup"}:
                group = [at["id"], "0"]
            elif tag in {"base", "color"} and self._colour:
                rgb = bytes.fromhex(at.get("displaycolor", at.get("color", "#b0b0b0"))[1:7].ljust(6, "0"))
                self._palettes[part, (group[0], group[1])] = [level / 255 for level in rgb]
                group[1] = str(int(group[1]) + 1)

        self._parse(part, on_element)

    def _apply_slicer_roles(self, config: str) -> None:
        """Modifiers, blockers and negative volumes are plain triangles; only the slicer's notes tell."""
        owner, volume, in_volume = _Object(), slice(0), False

        def leave_out(role: str) -> bool:
            if "negative" in role.lower():
                self.notes.append("a negative volume was left out, not subtracted")
            return role not in _PRINTED

        def on_element(tag: str, at: Attributes) -> None:
            nonlocal owner, volume, in_volume
            if tag in {"object", "plate"}:
                owner, in_volume = self.objects.get((self._root, at.get("id", "")), _Object()), False
            elif tag == "part":  # Bambu Studio and OrcaSlicer: a component
                in_volume = True
                if leave_out(at.get("subtype", "normal_part")):
                    owner.components = [each for each in owner.components if each[0][1] != at["id"]]
            elif tag == "volume":  # PrusaSlicer: a run of the object's triangles
                volume, in_volume = slice(int(at["firstid"]), int(at["lastid"]) + 1), True
            elif tag == "metadata":
                key, value = at.get("key"), at.get("value", "")
                if key == "name" and not in_volume:
                    owner.name = value
                elif (key == "volume_type" and leave_out(value)) or (key, value) == ("modifier", "1"):
                    owner.left_out.append(volume)

        self._parse(config, on_element)


def _part_name(path: str) -> str:
    return unquote(path).replace("\\", "/").lstrip("/").lower()


def _reference(part: str, at: Attributes) -> tuple[Key, Array]:
    path = next((value for name, value in at.items() if name.endswith(":path")), part)
    matrix = np.eye(4)
    if at.get("transform"):
        matrix[:3] = np.array(at["transform"].split(), float).reshape(4, 3).T
    return (_part_name(path), at["objectid"]), matrix


def _beams(vertices: Array, beams: list[tuple[int, int, float, float]]) -> Shape:
    """Each beam as a six-sided tube."""
    table = np.array(beams)
    ends = vertices[table[:, :2].astype(int)]
    along = unit(ends[:, 1] - ends[:, 0])
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)]))
    side, following = np.arange(6), np.roll(np.arange(6), -1)
    angles = side[:, None] * np.pi / 3
    ring = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    corners = ends[:, :, None] + table[:, 2:, None, None] * ring[:, None]
    tube = np.vstack([np.c_[side, following, side + 6], np.c_[following, following + 6, side + 6]])
    return Shape(
        corners.reshape(-1, 3),
        (tube + 12 * np.arange(len(table))[:, None, None]).reshape(-1, 3).astype(np.int32),
    )
