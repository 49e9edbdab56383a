"""An image encoder in the user's own ONNX file, such as one that `shapeseek train` wrote."""

import hashlib
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.encode.recipes import IMAGENET_MEAN, IMAGENET_STD, OWN_FILE, Recipe
from shapeseek.encode.runtime import open_session
from shapeseek.errors import EncoderError


class OnnxEncoder:
    """The graph takes (batch, 3, size, size) float32 and gives a vector a picture.

    Its metadata may set ``mean`` and ``std`` (three numbers each, for pixels from 0 to 1; ImageNet's
    by default), ``cameras``, and ``pools_views`` (``true`` if it turns all views into one vector).
    """

    def __init__(self, file: Path) -> None:
        self._session = open_session(file)
        inputs, notes = self._session.get_inputs(), self._session.get_modelmeta().custom_metadata_map
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type != "tensor(float)":
            raise EncoderError(f"{file} must have one float32 input of shape (batch, 3, size, size).")
        self._input, side = inputs[0].name, inputs[0].shape[-1]
        outputs = self._session.get_outputs()
        self._output = next((each for each in outputs if len(each.shape or ()) == 2), outputs[0]).name
        self._mean = np.array(notes["mean"].split() if "mean" in notes else IMAGENET_MEAN, np.float32)
        self._std = np.array(notes["std"].split() if "std" in notes else IMAGENET_STD, np.float32)
        self.size: int = side if isinstance(side, int) else 224
        self.cameras: str = notes.get("cameras", "ring12")
        self.pools_views = notes.get("pools_views") == "true"

    def encode(self, images: Array) -> Array:
        pixels = ((images / np.float32(255) - self._mean) / self._std).transpose(0, 3, 1, 2)
        return unit(
            np.vstack([self._run(batch) for batch in (pixels[None] if self.pools_views else pixels[:, None])])
        )

    def _run(self, batch: Array) -> Array:
        try:
            (output,) = self._session.run([self._output], {self._input: batch})
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise EncoderError(f"The encoder failed on pictures of shape {batch.shape}: {error}") from error
        if not np.isfinite(output).all():
            raise EncoderError("The encoder gave values that are not finite.")
        # Token and feature-map outputs are averaged over their positions.
        return np.asarray(output.mean(axis={3: (1,), 4: (2, 3)}.get(output.ndim, ())), np.float32)


def recipe_for(file: Path) -> tuple[Recipe, bytes]:
    """The recipe of an ONNX file, and the whole model for the index to keep."""
    import onnx

    encoder = OnnxEncoder(file)
    model = onnx.load(file, "protobuf").SerializeToString()  # with any weights that lie beside it
    weights = weights_name(model)
    return Recipe(OWN_FILE, weights, "float32", encoder.cameras, encoder.size, merge=1, poses=1), model


def weights_name(model: bytes) -> str:
    return hashlib.sha256(model).hexdigest()[:32]


def is_copy_of(file: Path, recipe: Recipe) -> bool:
    """Whether an index's copy of the user's encoder is the one that its recipe names."""
    try:
        return weights_name(file.read_bytes()) == recipe.weights
    except OSError:
        return False
