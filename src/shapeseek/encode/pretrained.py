"""The pretrained networks that recipes name."""

from dataclasses import dataclass

from shapeseek.encode.hub import Checkpoint
from shapeseek.encode.recipes import WEIGHTS, Recipe


@dataclass(frozen=True)
class Register:
    """A ready-made attention sink, as in Jiang et al. 2025, "Vision transformers don't need trained
    registers". A network that is given one needs none of its own among the background's tokens."""

    block: int
    neuron: int
    """In that block's MLP. A sink is all but a multiple of what this neuron writes."""
    activation: float
    count: int
    """How many sinks a whole picture usually has."""


SIGLIP_REGISTER = Register(block=5, neuron=2442, activation=280, count=4)


@dataclass(frozen=True)
class Network:
    """A pretrained vision transformer."""

    checkpoint: Checkpoint
    architecture: str
    """The function in `networks` that builds it."""
    patch: int
    sinks: tuple[int, ...] = ()
    """Grid cells, at 224 pixels, whose tokens grow twenty times larger than the rest."""

    def merging(self, recipe: Recipe) -> tuple[int, int, tuple[int, ...]]:
        """What `patches.merged_cells` takes beside a picture."""
        return self.patch, recipe.merge, () if recipe.register else self.sinks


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
