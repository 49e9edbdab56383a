"""A recipe is everything that decides an item's vectors. An index has exactly one."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from shapeseek.errors import StoreError, UsageError
from shapeseek.render.cameras import CAMERA_ARRAYS, PRESET_ARRAYS

READY_MADE = "vectors"
"""The encoder of an index that holds only vectors made elsewhere."""
OWN_FILE = "onnx"
"""The encoder of an index that keeps a copy of the user's ONNX file."""
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Recipe:
    encoder: str
    weights: str = ""
    """The revision of the encoder's weights."""
    precision: str = "int8"
    cameras: str = "quad"
    size: int = 224
    merge: int = 4
    """The side of the blocks within which background patches merge; 1 for none."""
    poses: int = 3
    """For ``upright-1``: how many likely poses the encoder may be shown before one is chosen."""
    colour: bool = False
    """Whether colour and texture are drawn."""
    pose: str = "upright-1"
    shading: str = "phong-1"
    views: int = 0
    """For ``upright-2``: how many views the likely poses share, unless one is certain or none is."""
    fill: float = 0.9
    """The share of a picture's side that a shape takes. Tokens, and so time, go with its square."""
    register: bool = False
    """Whether SigLIP is given its attention sinks, in place of keeping the cells where it would make them."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Recipe:
        """A recorded recipe. One that this code cannot follow exactly is refused."""
        values = json.loads(text)
        if unknown := _unknown_values(values):
            raise StoreError(
                f"This index's recipe has {', '.join(unknown)}, which this shapeseek does not know."
                " Upgrade shapeseek, or choose another folder with --index."
            )
        return cls(**values)

    @property
    def reads_words(self) -> bool:
        return self.encoder == "siglip"

    @property
    def mixes_poses(self) -> bool:
        """Whether a shape's views are shared out among its likely poses."""
        return self.pose == "upright-2" and self.cameras in PRESET_ARRAYS

    @property
    def name(self) -> str:
        """The preset's name, or else the fields that matter most."""
        for name, preset in PRESETS.items():
            if replace(self, colour=False) == preset:
                return name + " in colour" * self.colour
        if self.encoder == READY_MADE:
            return "ready-made vectors"
        return f"{self.encoder} on {self.cameras}" + " in colour" * self.colour


WEIGHTS = {
    "dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "siglip": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "resnet18": "65a5785d9156231087c481e0c7dd33a5ff6f7e3e",
}

_DINO, _SIGLIP = (Recipe(name, WEIGHTS[name]) for name in ("dinov2-small", "siglip"))

PRESETS = {
    "fast": replace(_DINO, pose="upright-2", views=4, size=168, merge=6),
    "default": replace(_SIGLIP, pose="upright-2", views=5, fill=0.7, merge=7, register=True),
    "accurate": replace(_SIGLIP, pose="upright-2", views=13, cameras="tiers", merge=5, register=True),
    # What those names meant in the first release. An index keeps its own until it is upgraded.
    "fast-1": _DINO,
    "default-1": _SIGLIP,
    "accurate-1": replace(_SIGLIP, cameras="tiers", merge=2, poses=4),
}
_SUCCESSORS = {"fast-1": "fast", "default-1": "default", "accurate-1": "accurate"}


RESNET = Recipe("resnet18", WEIGHTS["resnet18"], "float32", "ring12", merge=1, poses=1)
"""An ImageNet CNN, for comparison with the papers."""


def _unknown_values(values: dict[str, Any]) -> list[str]:
    choices = {
        "encoder": {*WEIGHTS, OWN_FILE, READY_MADE},
        "precision": {"int8", "float32"},
        "cameras": set(CAMERA_ARRAYS),
        "pose": {"upright-1", "upright-2"},
        "shading": {"phong-1"},
    }
    if values["encoder"] in WEIGHTS:
        choices["weights"] = {WEIGHTS[values["encoder"]]}
    names = {field.name for field in fields(Recipe)}
    return [
        f"{name} {value!r}"
        for name, value in values.items()
        if name not in names or (name in choices and value not in choices[name])
    ]


def successor(recipe: Recipe) -> Recipe:
    """Today's form of an earlier preset, with the same choices. Any other recipe is its own."""
    if (earlier := _earlier_preset(recipe)) is None:
        return recipe
    today = replace(PRESETS[_SUCCESSORS[earlier]], colour=recipe.colour)
    return today if recipe.cameras == PRESETS[earlier].cameras else replace(today, cameras=recipe.cameras)


def as_recorded(preset: str | Recipe | None, recorded: Recipe | None) -> str | Recipe | None:
    """To an index that an earlier preset made, that preset's name goes on meaning it."""
    earlier = recorded and _earlier_preset(recorded)
    return earlier if earlier and _SUCCESSORS[earlier] == preset else preset


def _earlier_preset(recipe: Recipe) -> str | None:
    for name in _SUCCESSORS:
        if replace(recipe, colour=False, cameras=PRESETS[name].cameras) == PRESETS[name]:
            return name
    return None


def wished_recipe(recorded: Recipe | None, preset: str | Recipe | None, **changes: Any) -> Recipe:
    """The recipe that a request means. What it leaves as None comes from the index, or the default."""
    if isinstance(preset, str) and preset not in PRESETS:
        raise UsageError(f"Unknown preset {preset!r}. Choose from: {', '.join(_SUCCESSORS.values())}.")
    base = PRESETS[preset] if isinstance(preset, str) else preset or recorded or PRESETS["default"]
    if recorded:
        base = replace(base, colour=recorded.colour)
    wanted = replace(base, **{name: value for name, value in changes.items() if value is not None})
    if recorded and wanted.colour != recorded.colour:  # it also decides which files and parts are equal
        raise UsageError(
            f"This index was made with the recipe '{recorded.name}', not '{wanted.name}'. Whether colour"
            " counts cannot be changed: leave the option out, or use another --index."
        )
    return wanted
