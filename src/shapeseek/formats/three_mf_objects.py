"""The objects and the build that one model part of a 3MF package declares."""

import math
import re
from array import array
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np

from shapeseek.arrays import Array
from shapeseek.formats.lattices import Beam
from shapeseek.formats.three_mf_package import Attributes, Package, part_name

Key = tuple[str, str]
"""A part file and an object's id in it. Ids repeat between part files."""
Reference = tuple[Key, Array]
"""An object, and the matrix that places it."""

_CURA_HELPERS = {"anti_overhang_mesh", "support_mesh", "infill_mesh", "cutting_mesh"}
_KNOWN_EXTENSIONS = re.compile(
    r"/(?:core|material|production|slice|beamlattice|booleanoperations|trianglesets)/"
)


@dataclass
class Object:
    name: str = ""
    is_printed: bool = True
    colour: Key = ("", "")
    vertices: array[float] = field(default_factory=lambda: array("d"))
    triangles: array[int] = field(default_factory=lambda: array("i"))
    corner_colours: list[Key] = field(default_factory=list)
    beams: list[Beam] = field(default_factory=list)
    components: list[Reference] = field(default_factory=list)
    left_out: list[slice] = field(default_factory=list)
    """Runs of triangles that are a slicer's helpers."""
    notes: list[str] = field(default_factory=list)


class ModelPart:
    def __init__(self, package: Package, name: str, colour: bool) -> None:
        self.objects: dict[str, Object] = {}
        self.build: list[Reference] = []
        self.palettes: dict[Key, list[float]] = {}
        """By the ids of a group and of a colour in it."""
        self.unit = "millimeter"
        self.notes: list[str] = []
        self._name, self._colour, self._object = name, colour, Object()
        self._palette, self._palette_size, self._radius, self._is_union = "", 0, "0", True
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._on_element
        try:
            package.parse(name, self._parser)
        finally:
            del self._parser  # it refers back to this, which would keep the meshes until a collection

    def _on_element(self, tag: str, at: Attributes) -> None:
        tag, current = tag.rpartition(":")[2], self._object
        if tag == "vertex":
            try:
                current.vertices.extend((float(at["x"]), float(at["y"]), float(at["z"])))
            except KeyError, ValueError:
                current.vertices.extend(_number(at.get(axis, "")) for axis in "xyz")
        elif tag == "triangle":
            try:
                current.triangles.fromlist([int(at["v1"]), int(at["v2"]), int(at["v3"])])
            except KeyError, ValueError, OverflowError:
                current.triangles.extend((-1, -1, -1))
            if self._colour:
                palette, first = at.get("pid", current.colour[0]), at.get("p1", current.colour[1])
                current.corner_colours += [(palette, at.get(p, first)) for p in ("p1", "p2", "p3")]
        elif tag == "beam":
            first = at.get("r1", self._radius)
            current.beams.append((int(at["v1"]), int(at["v2"]), float(first), float(at.get("r2", first))))
        else:
            self._on_rare_element(tag, at)

    def _on_rare_element(self, tag: str, at: Attributes) -> None:
        current = self._object
        match tag:
            case "model":
                self.unit = at.get("unit") or self.unit
                needed = [
                    at.get(f"xmlns:{prefix}", prefix) for prefix in at.get("requiredextensions", "").split()
                ]
                self.notes += [
                    f"needs the 3MF extension {name}, which is not read"
                    for name in needed
                    if not _KNOWN_EXTENSIONS.search(name)
                ]
            case "object":
                is_printed = at.get("type") not in {"support", "solidsupport"}
                colour = at.get("pid", ""), at.get("pindex", "0")
                self.objects[at["id"]] = self._object = Object(at.get("name", ""), is_printed, colour)
            case "slicestack":
                self._parser.StartElementHandler, self._parser.EndElementHandler = None, self._after_slices
            case "component":
                current.components.append(self._reference(at))
            case "item":
                self.build.append(self._reference(at))
            case "booleanshape":
                current.components.append(self._reference(at))
                self._is_union = at.get("operation", "union") == "union"
                if not self._is_union:
                    current.notes.append(
                        f"a boolean {at['operation']} was not applied; its base is drawn whole"
                    )
            case "boolean" if self._is_union:
                current.components.append(self._reference(at))
            case "beamlattice":
                self._radius = at["radius"]
                if at.get("clippingmode", "none") != "none":
                    current.notes.append("a beam lattice is drawn whole, not clipped")
            case "metadata" if at.get("name", "").removeprefix("cura:") in _CURA_HELPERS:
                self._read_cura_mark()
            case "basematerials" | "colorgroup":
                self._palette, self._palette_size = at["id"], 0
            case "base" | "color" if self._colour:
                if code := re.match(r"#([\dA-Fa-f]{6})", at.get("displaycolor", at.get("color", ""))):
                    rgb = [level / 255 for level in bytes.fromhex(code[1])]
                    self.palettes[self._palette, str(self._palette_size)] = rgb
                self._palette_size += 1

    def _after_slices(self, tag: str) -> None:
        if tag.endswith("slicestack"):
            self._parser.StartElementHandler, self._parser.EndElementHandler = self._on_element, None

    def _read_cura_mark(self) -> None:
        """Cura marks a helper by a setting whose text is ``True``. Text is listened for only here."""
        text: list[str] = []

        def on_end(_: str) -> None:
            if "".join(text).strip().lower() in {"true", "1"}:
                self._object.is_printed = False
            self._parser.CharacterDataHandler = self._parser.EndElementHandler = None

        self._parser.CharacterDataHandler, self._parser.EndElementHandler = text.append, on_end

    def _reference(self, at: Attributes) -> Reference:
        paths = [
            part_name(value) for name, value in at.items() if name.rpartition(":")[2] == "path" and value
        ]
        matrix = np.eye(4)
        if at.get("transform"):
            matrix[:3] = np.reshape([_number(word) for word in at["transform"].split()], (4, 3)).T
        return (paths[0] if paths else self._name, at["objectid"]), matrix


def _number(text: str) -> float:
    """Some programs write their locale's decimal comma. What is no number is NaN, and costs its faces."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
