"""The pretrained networks that recipes name."""

from dataclasses import dataclass

from shapeseek.encode.hub import Checkpoint
from shapeseek.encode.recipes import WEIGHTS


@dataclass(frozen=True)
class Network:
    """A pretrained vision transformer."""

    checkpoint: Checkpoint
    architecture: str
    """The function in `networks` that builds it."""
    patch: int
    sinks: tuple[int, ...] = ()
    """Grid cells, at 224 pixels, whose tokens grow twenty times larger than the rest."""


NETWORKS = {
    "dinov2-small": Network(Checkpoint("facebook/dinov2-small", WEIGHTS["dinov2-small"]), "dinov2", 14),
    "siglip": Network(
        Checkpoint("google/siglip-base-patch16-224", WEIGHTS["siglip"], has_tokenizer=True),
        "siglip",
        16,
        sinks=(2, 16, 25, 37, 170, 177, 184),
    ),
}


RESNET18 = Checkpoint("microsoft/resnet-18", WEIGHTS["resnet18"])
