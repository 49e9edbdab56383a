"""What a training run is asked to do."""

from dataclasses import dataclass

from shapeseek.errors import UsageError


@dataclass(frozen=True)
class Settings:
    backbone: str = "resnet18"
    """``resnet18``, ``resnet50`` or ``alexnet``."""
    weights: str | None = None
    """A file of torchvision's AlexNet weights."""
    epochs: int = 4
    """With 0, the backbone is exported untrained."""
    layers: str = "last"
    """``last`` tunes the last stage on cached features, which suits a CPU; ``all`` tunes everything."""
    learning_rate: float = 5e-4
    shapes_a_step: int = 8
    size: int = 224

    def __post_init__(self) -> None:
        if self.layers not in {"last", "all"} or self.epochs < 0:
            raise UsageError("Layers must be last or all, and epochs at least 0.")
