"""Pretrained weights from the Hugging Face hub, and the graphs built from them."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shapeseek.atomic import write_whole
from shapeseek.cache import cache_folder
from shapeseek.errors import EncoderError
from shapeseek.seals import is_intact, seal

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub, pinned so that its vectors never drift."""

    repository: str
    revision: str

    def file(self, name: str = "model.safetensors") -> Path:
        """The cached file. The network is used only if it is missing or damaged."""
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(cached, str) and _matches_its_name(Path(cached)):
            return Path(cached)
        is_damaged = isinstance(cached, str)
        if is_damaged:
            _log.warning("The cached %s of %s is damaged. It is downloaded again.", name, self.repository)
        try:
            path = Path(
                hf_hub_download(self.repository, name, revision=self.revision, force_download=is_damaged)
            )
        except Exception as error:  # the hub's HTTP client differs between its releases
            raise EncoderError(
                f"The weights of {self.repository} are missing or damaged, and could not be"
                f" downloaded ({type(error).__name__}). Connect to the internet, unset HF_HUB_OFFLINE"
                f" and run this again. Or run `hf download {self.repository} {name} --revision"
                f" {self.revision}` on another machine and copy its ~/.cache/huggingface folder here."
            ) from error
        if not _matches_its_name(path):
            raise EncoderError(f"{path.resolve()} is damaged. Delete it, and run this again while online.")
        return path


def _matches_its_name(path: Path) -> bool:
    """The hub's cache links to files that are named by their SHA-256, or by Git's hash of a small file."""
    target = path.resolve()
    if re.fullmatch("[0-9a-f]{64}", target.name):
        digest = hashlib.sha256()
    elif re.fullmatch("[0-9a-f]{40}", target.name):
        digest = hashlib.sha1(b"blob %d\0" % target.stat().st_size, usedforsecurity=False)
    else:
        return True  # where there are no links, there is nothing to compare with
    with target.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == target.name


def cached_graph(name: str, build: Callable[[], bytes]) -> Path:
    """The file of a graph, built on first use and again if it is damaged."""
    path = cache_folder() / f"{name}.onnx"
    if not is_intact(path):
        from filelock import FileLock

        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not is_intact(path):
                    _log.debug("Building %s", path)
                    write_whole(path, build())
                    seal(path)
        except OSError as error:
            raise EncoderError(
                f"The encoder could not be built in {path.parent}: {error}. SHAPESEEK_CACHE names another"
                " folder."
            ) from error
    return path
