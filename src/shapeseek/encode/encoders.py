"""Encoders: pictures in, unit vectors out."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.encode.hub import Checkpoint, cached_graph
from shapeseek.encode.patches import as_tokens
from shapeseek.encode.recipes import WEIGHTS
from shapeseek.encode.runtime import open_session

# Raise this when the graphs change, so that cached ones are built again.
_GRAPH_REVISION = 1


class Encoder(Protocol):
    """What the pipeline needs of a network. `encode` may be called from many threads at once."""

    pools_views: bool
    """Whether all of an item's views go in together and give one vector."""

    def encode(self, images: Array) -> Array:
        """(views, size, size, 3) uint8 to (views, dimensions) float32, or one row if pooled."""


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
        Checkpoint("google/siglip-base-patch16-224", WEIGHTS["siglip"]),
        "siglip",
        16,
        sinks=(2, 16, 25, 37, 170, 177, 184),
    ),
}


def open_network(checkpoint: Checkpoint, architecture: str, precision: str, *grid: int) -> Any:
    """A session for one of the graphs in `networks`, which is built and cached on first use."""

    def build() -> bytes:
        weights = checkpoint.file()
        from shapeseek.encode import networks

        return getattr(networks, architecture)(weights, *grid, precision == "int8")  # type: ignore[no-any-return]

    name = "-".join(
        map(str, [architecture, checkpoint.revision[:8], *grid, precision, f"v{_GRAPH_REVISION}"])
    )
    return open_session(cached_graph(name, build))


class TransformerEncoder:
    """Runs one picture at a time, so a vector never depends on what was encoded beside it."""

    pools_views = False

    def __init__(self, name: str, size: int = 224, merge: int = 1, precision: str = "int8") -> None:
        self._network, self._merge = NETWORKS[name], merge
        self._session = open_network(
            self._network.checkpoint, self._network.architecture, precision, size // self._network.patch
        )

    def encode(self, images: Array) -> Array:
        feeds = (as_tokens(image, self._network.patch, self._merge, self._network.sinks) for image in images)
        return unit(np.array([self._session.run(None, feed)[0].ravel() for feed in feeds]))
