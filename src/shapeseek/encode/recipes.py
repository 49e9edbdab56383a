"""A recipe is everything that decides an item's vectors. An index has exactly one."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from shapeseek.errors import StoreError, UsageError
from shapeseek.render.cameras import CAMERA_ARRAYS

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
    """How many likely poses the encoder may be shown before one is chosen. An askew model gets all six."""
    colour: bool = False
    """Whether colour and texture are drawn."""
    pose: str = "upright-1"
    shading: str = "phong-1"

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

PRESETS = {
    "fast": Recipe("dinov2-small", WEIGHTS["dinov2-small"]),
    "default": Recipe("siglip", WEIGHTS["siglip"]),
    "accurate": Recipe("siglip", WEIGHTS["siglip"], cameras="tiers", merge=2, poses=4),
}


RESNET = Recipe("resnet18", WEIGHTS["resnet18"], "float32", "ring12", merge=1, poses=1)
"""An ImageNet CNN, for comparison with the papers."""


def _unknown_values(values: dict[str, Any]) -> list[str]:
    choices = {
        "encoder": {*WEIGHTS, OWN_FILE, READY_MADE},
        "precision": {"int8", "float32"},
        "cameras": set(CAMERA_ARRAYS),
        "pose": {"upright-1"},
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


def wished_recipe(recorded: Recipe | None, preset: str | Recipe | None, **changes: Any) -> Recipe:
    """The recipe that a request means. What it leaves as None comes from the index, or the default."""
    if isinstance(preset, str) and preset not in PRESETS:
        raise UsageError(f"Unknown preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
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
