"""3MF, including slicers' projects and beam lattices.

trimesh reads a part file again for each reference to it, which multiplies the copies.
"""

from dataclasses import replace
from xml.parsers.expat import ExpatError

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.lattices import TRIANGLES_A_BEAM, tubes
from shapeseek.formats.model import Model, Piece, TreeGuard, flatten
from shapeseek.formats.shape import Paint, Shape, check_size, without_stray_faces
from shapeseek.formats.slicers import Plate, Project
from shapeseek.formats.three_mf_objects import Key, ModelPart, Object
from shapeseek.formats.three_mf_package import Package
from shapeseek.formats.zips import UNPACKING_ERRORS

_MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000,
}
_ONLY_GCODE = "no geometry: a sliced 3MF, which holds only G-code; save the project instead"

Places = dict[Key, list[Array]]


def read_3mf(data: bytes, colour: bool = False) -> Model:
    """Each object of the build is a part, and then each plate. A lone object's components are its parts."""
    package = Package(data)
    name = package.root()
    if name is None:
        raise ReadError(_ONLY_GCODE if package.has_gcode() else "no geometry: the package has no model part")
    root = ModelPart(package, name, colour)
    if root.unit not in _MILLIMETRES:
        raise ReadError(f"an unknown unit: {root.unit[:40]}")
    project, scene = Project(package, root.objects), _Scene(package, {name: root}, colour)
    on_plate: Places = {}
    for key, matrix in root.build:
        on_plate.setdefault(key, []).append(matrix)
    objects = scene.pieces(on_plate)
    if not objects and package.has_gcode():
        raise ReadError(_ONLY_GCODE)
    notes, unit_mm = [*root.notes, *project.notes, *scene.notes], _MILLIMETRES[root.unit]
    if len(root.build) == 1:
        place = root.build[0][1]
        parts = [
            replace(p, places=[place @ at for at in p.places]) for each in objects.values() for p in each
        ]
        return Model(flatten(parts, notes), unit_mm, tuple(parts))
    by_id = {key: Piece(flatten(pieces), scene[key].name, on_plate[key]) for key, pieces in objects.items()}
    parts = list(by_id.values())
    whole = flatten(parts, notes)
    plates = [(plate.name, copies) for plate in project.plates if (copies := _on(plate, name, by_id))]
    if len(plates) > 1:  # a plate with one object is that object, and a lone plate is the whole
        parts += [Piece(flatten(copies), title, [np.eye(4)]) for title, copies in plates if len(copies) > 1]
    return Model(whole, unit_mm, tuple(parts))


def _on(plate: Plate, root: str, objects: dict[Key, Piece]) -> list[Piece]:
    """One piece for each copy."""
    copies = [(objects.get((root, number)), copy) for number, copy in dict.fromkeys(plate.instances)]
    return [
        replace(piece, places=[piece.places[copy]])
        for piece, copy in copies
        if piece and 0 <= copy < len(piece.places)
    ]


class _Scene:
    """The objects of all part files, each file read when something first refers to it."""

    def __init__(self, package: Package, parts: dict[str, ModelPart | None], colour: bool) -> None:
        self._package, self._parts, self._colour, self._guard = package, parts, colour, TreeGuard()
        self.notes: list[str] = []

    def __getitem__(self, key: Key) -> Object:
        part = self._part(key[0])
        if part and key[1] in part.objects:
            return part.objects[key[1]]
        self.notes.append(f"object {key[1]} of {key[0]} is missing")
        return Object(is_printed=False)

    def pieces(self, on_plate: Places) -> dict[Key, list[Piece]]:
        """For each object that has any, the meshes under it, each with all its places there."""
        leaves: dict[Key, Places] = {key: {} for key in on_plate}
        for key, places in leaves.items():
            self._collect(key, np.eye(4), 0, places)
        check_size(
            sum(
                len(on_plate[key]) * len(places) * _triangles(self[leaf])
                for key in leaves
                for leaf, places in leaves[key].items()
            )
        )
        shapes = {leaf: self._shape(leaf) for leaf in {leaf: 0 for each in leaves.values() for leaf in each}}
        pieces = {
            key: [
                Piece(shapes[leaf], self[leaf].name, at)
                for leaf, at in each.items()
                if not shapes[leaf].is_cloud
            ]
            for key, each in leaves.items()
        }
        return {key: each for key, each in pieces.items() if each}

    def _part(self, name: str) -> ModelPart | None:
        if name not in self._parts and name in self._package:
            self._parts[name] = None
            try:
                self._parts[name] = part = ModelPart(self._package, name, self._colour)
                self.notes += part.notes
            except (ReadError, ExpatError, *UNPACKING_ERRORS) as error:
                self.notes.append(f"{name} was left out: {error}")
        return self._parts.get(name)

    def _collect(self, key: Key, matrix: Array, depth: int, places: Places) -> None:
        self._guard.enter(depth)
        held = self[key]
        if held.is_printed:
            self.notes += held.notes
            places.setdefault(key, []).append(matrix)
            for child, local in held.components:
                self._collect(child, matrix @ local, depth + 1, places)

    def _shape(self, key: Key) -> Shape:
        held, part = self[key], self._part(key[0])
        vertices = np.frombuffer(held.vertices).reshape(-1, 3)
        shape = Shape(vertices, np.frombuffer(held.triangles, np.int32).reshape(-1, 3))
        if part and any(each and each.palettes for each in self._parts.values()) and not shape.is_cloud:
            colours = [part.palettes.get(each, [0.7] * 3) for each in held.corner_colours]
            shape = replace(shape, paint=Paint(np.reshape(colours, (-1, 3, 3))))
        if held.left_out and not shape.is_cloud:
            kept = np.ones(len(shape.faces), bool)
            for triangles in held.left_out:
                kept[triangles] = False
            shape = Shape(vertices, shape.faces[kept], shape.paint and shape.paint.select(kept))
        shape = without_stray_faces(shape)
        if held.beams:
            return flatten([Piece(each, "", [np.eye(4)]) for each in (shape, tubes(vertices, held.beams))])
        return shape


def _triangles(held: Object) -> int:
    return max(len(held.triangles) // 3, len(held.vertices) // 9) + TRIANGLES_A_BEAM * len(held.beams)
