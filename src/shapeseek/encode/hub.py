"""Pretrained weights from the Hugging Face hub, and the graphs built from them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shapeseek.atomic import write_whole
from shapeseek.cache import cache_folder
from shapeseek.errors import EncoderError


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub, pinned so that its vectors never drift."""

    repository: str
    revision: str

    def file(self, name: str = "model.safetensors") -> Path:
        """The cached file. The network is used only if it is not cached."""
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:  # the hub's HTTP client differs between its releases
            raise EncoderError(
                f"The weights of {self.repository} are not on this machine and could not be"
                f" downloaded ({type(error).__name__}). Connect to the internet, unset HF_HUB_OFFLINE"
                f" and run this again. Or run `hf download {self.repository} {name} --revision"
                f" {self.revision}` on another machine and copy its ~/.cache/huggingface folder here."
            ) from error


def cached_graph(name: str, build: Callable[[], bytes]) -> Path:
    """The file of a graph, built on first use."""
    path = cache_folder() / f"{name}.onnx"
    if not path.exists():
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_whole(path, build())
    return path
