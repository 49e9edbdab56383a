"""Fine-tuning MVCNN on labelled models. It needs the ``torch`` extra, and no index."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapeseek.atomic import writing_to
from shapeseek.extras import require
from shapeseek.paths import PathLike, absolute
from shapeseek.progress import Progress
from shapeseek.train.examples import Example
from shapeseek.train.settings import Settings

if TYPE_CHECKING:
    from shapeseek.train.loop import Training


def train(
    examples: Sequence[Example], out: PathLike, device: str, progress: Progress, **settings: Any
) -> Training:
    """Write the trained network to ``out`` as ONNX. ``settings`` are the fields of `Settings`."""
    require("transformers", "torch", "Training")
    from shapeseek.train.loop import run

    with writing_to(out):
        return run(examples, Path(absolute(out)), Settings(**settings), device, progress)
