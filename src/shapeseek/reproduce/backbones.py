"""An index for each backbone, kept so that a second run starts from cached vectors."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shapeseek.encode.recipes import PRESETS
from shapeseek.index import Index
from shapeseek.progress import Progress
from shapeseek.reproduce.datasets import Dataset

USUAL_BACKBONES = ("default", "resnet18")


@dataclass(frozen=True)
class Bench:
    """Where the indexes live, and how their views are made."""

    cache: Path
    backbones: Sequence[str] = USUAL_BACKBONES
    """Presets, ``resnet18``, or ONNX files."""
    cameras: str | None = None
    progress: Progress | None = None

    def index(self, backbone: str, collections: dict[str, Dataset]) -> Index:
        identity = [
            PRESETS.get(backbone, backbone),
            self.cameras,
            *(sorted(map(str, each.sources)) for each in collections.values()),
        ]
        folder = self.cache / hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]
        is_preset = backbone in PRESETS
        index = Index(
            folder,
            preset=backbone if is_preset else None,
            encoder=None if is_preset else backbone,
            cameras=self.cameras,
        )
        for name, dataset in collections.items():
            dataset.add_to(index, name, progress=self.progress)
        return index


def heading(backbone: str, index: Index) -> str:
    if backbone == "resnet18":
        return "ResNet-18 (ImageNet, the nearest match to AlexNet)"
    return f"{index.recipe.encoder} ({Path(backbone).name})"
