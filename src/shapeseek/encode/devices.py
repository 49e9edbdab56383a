"""Which processor PyTorch runs on."""

from typing import TYPE_CHECKING

from shapeseek.errors import UsageError
from shapeseek.extras import require

if TYPE_CHECKING:
    import torch


def torch_device(name: str) -> torch.device:
    """``auto`` is CUDA, else Apple's MPS, else the CPU. Any other name is PyTorch's own."""
    require("torch", "torch", "A GPU or training")
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, available in present.items() if available)
    if not present.get(name.partition(":")[0]):
        usable = ", ".join(kind for kind, available in present.items() if available)
        raise UsageError(f"PyTorch finds no device {name!r} here. It has: {usable}.")
    return torch.device(name)
