"""Encoders: pictures in, unit vectors out."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.encode.devices import torch_device
from shapeseek.encode.hub import Checkpoint, cached_file, keep_tokenizer
from shapeseek.encode.onnx_file import OnnxEncoder, is_copy_of
from shapeseek.encode.patches import as_tokens
from shapeseek.encode.pretrained import NETWORKS, RESNET18
from shapeseek.encode.recipes import OWN_FILE, Recipe
from shapeseek.encode.runtime import open_session
from shapeseek.errors import EncoderError, UsageError
from shapeseek.extras import is_installed

# Raise this when the graphs change, so that cached ones are built again.
_GRAPH_REVISION = 3

Encode = Callable[[Array], Array]
"""An `Encoder.encode`, which a worker calls in its parent process."""


class Encoder(Protocol):
    """What the pipeline needs of a network. `encode` may be called from many threads at once."""

    pools_views: bool
    """Whether all of an item's views go in together and give one vector."""

    def encode(self, images: Array) -> Array:
        """(views, size, size, 3) uint8 to (views, dimensions) float32, or one row if pooled."""


def graph_file(checkpoint: Checkpoint, architecture: str, *arguments: int) -> Path:
    """One of the graphs in `networks`, which is built and cached on first use."""

    parts = architecture, checkpoint.revision[:8], *map(int, arguments), f"v{_GRAPH_REVISION}"
    stem = "-".join(map(str, parts))

    @cache
    def build() -> tuple[bytes, bytes]:
        file = checkpoint.file()
        from shapeseek.encode import graph, networks

        return graph.with_weights_apart(getattr(networks, architecture)(file, *arguments), f"{stem}.weights")

    cached_file(f"{stem}.weights", lambda: build()[1])
    return cached_file(f"{stem}.onnx", lambda: build()[0])


def is_quantised(precision: str) -> bool:
    """Where 8-bit products would come out wrong, a transformer runs in float32."""
    return precision == "int8" and integers_are_exact()


@cache
def integers_are_exact() -> bool:
    """Try the largest 8-bit product that the graphs can hold on this processor. Some saturate."""

    def build() -> bytes:
        from shapeseek.encode.graph import Graph

        graph = Graph(quantised=True)
        return graph.serialise(
            graph.linear_of_spiky(graph.input("x", [8, 768]), np.ones((768, 64)), np.zeros(64))
        )

    session = open_session(cached_file(f"integer-check-v{_GRAPH_REVISION}.onnx", build))
    return bool(np.allclose(session.run(None, {"x": np.ones((8, 768), np.float32)})[0], 768, rtol=1e-4))


def open_encoder(recipe: Recipe, own_file: Path, device: str = "cpu") -> Encoder:
    if device == "auto" and (
        recipe.encoder not in NETWORKS or not is_installed("torch") or torch_device(device).type == "cpu"
    ):
        device = "cpu"
    if recipe.encoder not in NETWORKS:
        if device != "cpu":
            raise UsageError(
                "Only the presets run on another device; ONNX files and resnet18 run on the CPU."
            )
        if recipe.encoder != OWN_FILE:
            return OnnxEncoder(graph_file(RESNET18, "resnet18"))
        if not is_copy_of(own_file, recipe):
            raise EncoderError(
                f"{own_file} is missing or damaged. To restore it, index again with --encoder and the"
                " original file."
            )
        return OnnxEncoder(own_file)
    encoder = _open_transformer(recipe, device)
    keep_tokenizer(NETWORKS[recipe.encoder].checkpoint)
    return encoder


def _open_transformer(recipe: Recipe, device: str) -> Encoder:
    if device == "cpu":
        return TransformerEncoder(recipe)
    chosen = torch_device(device.removeprefix("torch-"))
    from shapeseek.encode.torch_encoder import TorchEncoder

    return TorchEncoder(recipe, chosen)


class TransformerEncoder:
    """Runs one picture at a time, so a vector never depends on what was encoded beside it."""

    pools_views = False

    def __init__(self, recipe: Recipe) -> None:
        network = NETWORKS[recipe.encoder]
        self._merging = network.merging(recipe)
        arguments = [recipe.size // network.patch, is_quantised(recipe.precision)]
        if recipe.register:
            arguments.append(True)
        self._session = open_session(graph_file(network.checkpoint, network.architecture, *arguments))

    def encode(self, images: Array) -> Array:
        feeds = (as_tokens(image, *self._merging) for image in images)
        return unit(np.array([self._session.run(None, feed)[0].ravel() for feed in feeds]))
