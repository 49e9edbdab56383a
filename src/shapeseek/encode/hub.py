"""Pretrained weights from the Hugging Face hub, and the files made from them."""

import contextlib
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
from shapeseek.leaving import may_be_cut_off
from shapeseek.seals import is_intact, seal

_WEIGHTS, _CONFIG, _TOKENIZER = "model.safetensors", "config.json", "tokenizer.json"
_SECONDS_TO_ANSWER = 3
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub, pinned so that its vectors never drift."""

    repository: str
    revision: str
    has_tokenizer: bool = False

    def file(self, name: str = _WEIGHTS, patient: bool = True) -> Path:
        """The cached file. The network is used only if it is missing or damaged.

        Unless ``patient``, a hub that does not answer at once is given up on.
        """
        _configure_hub()
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(cached, str) and _matches_its_name(Path(cached)):
            return Path(cached)
        is_damaged = isinstance(cached, str)
        if is_damaged:
            _log.warning("The cached %s of %s is damaged. It is downloaded again.", name, self.repository)
        if name == _WEIGHTS and self.has_tokenizer:
            self.file(_TOKENIZER)  # first, so that whoever has the weights has it too
        with may_be_cut_off():
            path = self._download(name, is_damaged, patient)
        if not _matches_its_name(path):
            raise EncoderError(f"{path.resolve()} is damaged. Delete it, and run this again while online.")
        _remove_broken_off_downloads(path)
        return path

    def _download(self, name: str, afresh: bool, patient: bool) -> Path:
        import huggingface_hub as hub

        try:
            if not patient:  # a download would try again for minutes
                address = hub.hf_hub_url(self.repository, name, revision=self.revision)
                hub.get_hf_file_metadata(address, timeout=_SECONDS_TO_ANSWER)
            return Path(
                hub.hf_hub_download(self.repository, name, revision=self.revision, force_download=afresh)
            )
        except Exception as error:  # the hub's HTTP client differs between its releases
            needed = [_WEIGHTS, _CONFIG, _TOKENIZER] if self.has_tokenizer else [_WEIGHTS, _CONFIG]
            raise EncoderError(
                f"Files of {self.repository} are missing or damaged, and could not be downloaded"
                f" ({type(error).__name__}). Connect to the internet, unset HF_HUB_OFFLINE and run this"
                f" again. Or run `hf download {self.repository} {' '.join(needed)} --revision"
                f" {self.revision}` on another machine, and copy its ~/.cache/huggingface/hub folder to"
                f" {hub.constants.HF_HUB_CACHE}."
            ) from error


def _configure_hub() -> None:
    """Its client reads these once, when it is imported."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")  # on Windows; one revision needs none
    # Plain HTTP runs in the calling thread. Xet's native threads are stopped only by a Ctrl-C in that thread.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")


def _matches_its_name(path: Path) -> bool:
    """The hub's cache links to files that are named by their SHA-256, or by Git's hash of a small file."""
    if not path.is_symlink():
        return True  # where there are no links, there is nothing to compare with
    name = path.readlink().name  # only one step: that may link on, to a name of another kind
    if re.fullmatch("[0-9a-f]{64}", name):
        digest = hashlib.sha256()
    elif re.fullmatch("[0-9a-f]{40}", name):
        digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    else:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == name


def _remove_broken_off_downloads(path: Path) -> None:
    """A thread that ends with its process cannot clear up, and the hub's client never comes back to them."""
    # Windows has no link to name the blob, but refuses to delete a download that is still under way.
    blob = path.readlink().name if path.is_symlink() else ""
    for leftover in path.parents[2].glob(f"blobs/{blob}*.incomplete"):
        with contextlib.suppress(OSError):
            leftover.unlink()


def tokenizer_file(checkpoint: Checkpoint, patient: bool = True) -> Path:
    """A copy beside the graphs, where it is found without loading the hub's client."""
    name = f"tokenizer-{checkpoint.revision[:8]}.json"
    return cached_file(name, lambda: checkpoint.file(_TOKENIZER, patient).read_bytes())


def keep_tokenizer(checkpoint: Checkpoint) -> None:
    """So that words can be searched for offline later. Pictures do not need it, so this never fails."""
    if checkpoint.has_tokenizer:
        try:
            tokenizer_file(checkpoint, patient=False)
        except EncoderError as error:
            _log.debug("There is no tokenizer yet: %s", error)


def cached_file(name: str, build: Callable[[], bytes]) -> Path:
    """A file in the cache folder, built on first use and again if it is damaged."""
    path = cache_folder() / name
    if not is_intact(path):
        from filelock import FileLock

        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.ExitStack() as held:
                with may_be_cut_off():  # another process may be downloading
                    held.enter_context(FileLock(path.with_suffix(".lock")))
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
