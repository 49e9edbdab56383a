"""What slicers' side files say of a 3MF project: names, plates, and which meshes are only helpers."""

from dataclasses import dataclass, field

from shapeseek.errors import ReadError
from shapeseek.formats.three_mf_objects import Object, Reference
from shapeseek.formats.three_mf_package import Attributes, Package
from shapeseek.formats.zips import UNPACKING_ERRORS

_SIDE_FILES = ("metadata/model_settings.config", "metadata/slic3r_pe_model.config")
_PRINTED = {"normal_part", "ModelPart"}
_DAMAGED = "the slicer's settings are truncated or damaged, so its helpers may be drawn"


@dataclass
class Plate:
    name: str
    instances: list[tuple[str, int]] = field(default_factory=list)
    """Each an object's id, and which of that object's items in the build."""


class Project:
    """Reading it names the objects and takes the helpers out of them."""

    def __init__(self, package: Package, objects: dict[str, Object]) -> None:
        self.plates: list[Plate] = []
        self.notes: list[str] = []
        for name in filter(package.__contains__, _SIDE_FILES):
            try:
                self._read(package.side_file(name), objects)
            except (ReadError, KeyError, *UNPACKING_ERRORS):
                self.notes.append(_DAMAGED)

    def _read(self, tags: list[tuple[str, Attributes]], objects: dict[str, Object]) -> None:
        if tags and tags[-1][0] != "/config":
            self.notes.append(_DAMAGED)
        starts = [at for at, (tag, _) in enumerate(tags) if tag in {"object", "plate"}]
        for start, end in zip(starts, [*starts[1:], len(tags)], strict=False):
            tag, at = tags[start]
            if tag == "plate":
                self._read_plate(tags[start + 1 : end])
            elif at.get("id") in objects:
                self._read_object(tags[start + 1 : end], objects[at["id"]])

    def _read_object(self, tags: list[tuple[str, Attributes]], owner: Object) -> None:
        """Bambu Studio and OrcaSlicer list components as parts; PrusaSlicer runs of triangles as volumes."""
        roles: list[tuple[str, str]] = []
        volume = None
        for tag, at in tags:
            key, value = at.get("key"), at.get("value", "")
            if tag == "part":
                roles.append((at["id"], at.get("subtype", "normal_part")))
            elif tag == "volume":
                volume = slice(int(at["firstid"]), int(at["lastid"]) + 1)
            elif key == "name" and not roles and not volume:
                owner.name = value
            elif volume and (
                (key == "volume_type" and self._is_helper(value)) or (key, value) == ("modifier", "1")
            ):
                owner.left_out.append(volume)
        owner.components = [
            component
            for position, component in enumerate(owner.components)
            if not self._is_helper(_role(component, position, roles))
        ]

    def _is_helper(self, role: str) -> bool:
        if "negative" in role.lower():
            self.notes.append("a negative volume was left out, not subtracted")
        return role not in _PRINTED

    def _read_plate(self, tags: list[tuple[str, Attributes]]) -> None:
        self.plates.append(plate := Plate(f"plate {len(self.plates) + 1}"))
        for _, at in tags:
            key, value = at.get("key"), at.get("value", "")
            if key == "plater_name" and value:
                plate.name = value
            elif key == "object_id":
                plate.instances.append((value, 0))
            elif key == "instance_id" and plate.instances:
                plate.instances[-1] = plate.instances[-1][0], int(value)


def _role(component: Reference, position: int, roles: list[tuple[str, str]]) -> str:
    """By position first, as the slicer does: a helper may share its mesh, and so its id, with a real part."""
    (_, mesh), _ = component
    return next(
        (role for part, role in [*roles[position : position + 1], *roles] if part == mesh), "normal_part"
    )
