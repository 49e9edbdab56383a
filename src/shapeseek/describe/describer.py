"""Turns files, shapes and pictures into descriptions, for indexing and for queries alike."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.channels import Wanted, describe, rehearse
from shapeseek.describe.loading import Fingerprint, fingerprint, is_parsed_for_hashing
from shapeseek.describe.unpacker import Unpacker
from shapeseek.describe.workers import ReaderDied, Workers, usable_cores
from shapeseek.encode.encoders import Encoder, open_encoder
from shapeseek.encode.recipes import READY_MADE, Recipe
from shapeseek.encode.text import TextEncoder
from shapeseek.errors import InternalError, Unreachable, UsageError
from shapeseek.formats.kinds import CAD_SUFFIXES
from shapeseek.sources.location import Location
from shapeseek.store.records import Description

_PROMPTS = ("{}", "a 3d model of a {}")


class Describer:
    """Holds one recipe's encoder and the workers that read for it. Threads may share it."""

    def __init__(self, recipe: Recipe, own_file: Path, device: str = "cpu") -> None:
        if recipe.encoder == READY_MADE:
            raise UsageError(
                "This index holds ready-made vectors and has no encoder for files or pictures."
                " Search it by id or by vector, and index files in another folder."
            )
        self.recipe, self._own_file, self._device = recipe, own_file, device
        # A model that waits for a GPU leaves its core free for another.
        self.threads = usable_cores() * (1 if device == "cpu" else 2)
        """How many models to have under way at once."""
        self.workers = Workers(self.threads)
        self.unpacker = Unpacker(self.workers)
        self._encoder: Encoder | None = None
        self._words: tuple[TextEncoder, Array] | None = None
        self._loading, self._loading_words = threading.Lock(), threading.Lock()

    @property
    def encoder(self) -> Encoder:
        with self._loading:
            if self._encoder is None:
                self._encoder = open_encoder(self.recipe, self._own_file, self._device)
            return self._encoder

    def encode_words(self, text: str) -> Array:
        """A vector for the pictures that words describe, less a little of what any object has."""
        if not self.recipe.reads_words:
            raise UsageError(
                f"This index ({self.recipe.name}) cannot search text. For that, make one with the default"
                " preset, in another folder: shapeseek index FOLDER --preset default --index NEW_FOLDER"
            )
        with self._loading_words:
            if self._words is None:
                tower = TextEncoder()
                self._words = (
                    tower,
                    tower.encode([prompt.format("object") for prompt in _PROMPTS]).mean(axis=0),
                )
        tower, anything = self._words
        return np.asarray(
            tower.encode([prompt.format(text) for prompt in _PROMPTS]).mean(axis=0) - 0.4 * anything
        )

    def warm_up(self) -> None:
        """Start the workers and load the networks."""
        with ThreadPoolExecutor(self.threads) as pool:
            for _ in range(min(self.threads, 4)):
                pool.submit(self.workers.call, rehearse, self.recipe, helper=self.encode)
        if self.recipe.reads_words:
            self.encode_words("object")

    def fingerprint(self, location: Location) -> Fingerprint:
        with self.unpacker.opened(location) as ready:
            try:
                return self.workers.call(fingerprint, ready, self.recipe.colour)
            except ReaderDied as error:
                if is_parsed_for_hashing(location.suffix, self.recipe.colour):
                    raise
                raise Unreachable(f"fetching its bytes failed: {error}") from error  # as on a stalled share

    def describe(self, location: Location, wanted: Wanted) -> list[Description]:
        """Describe a file and its parts, on one core."""
        with self.unpacker.opened(location) as ready:
            return self._describe(ready, wanted, self.encode)

    def describe_query(self, location: Location, looks: bool = True) -> Description:
        """Describe a whole file as soon as possible."""
        if not looks:
            return self._describe(location, Wanted(False, frozenset([0])), self.encode)[0]
        with ThreadPoolExecutor(1) as loader:
            loader.submit(lambda: self.encoder)  # it loads while the worker reads
            return self._describe(location, Wanted(parts=False), self.encode_in_parallel)[0]

    def _describe(
        self, location: Location, wanted: Wanted, encode: Callable[[Array], Array]
    ) -> list[Description]:
        try:
            return self.workers.call(describe, location, self.recipe, wanted, helper=encode)
        except ReaderDied:
            self._require_sound_workers()
            if location.suffix not in CAD_SUFFIXES:
                raise
        return self.workers.call(describe, replace(location, coarse=True), self.recipe, wanted, helper=encode)

    def _require_sound_workers(self) -> None:
        """Before a file is blamed for a crash, see that a harmless shape does not end in one too."""
        try:
            self.workers.call(rehearse, self.recipe, helper=self.encode)
        except ReaderDied as error:
            raise InternalError(f"Worker processes fail even on a simple shape: {error}.") from error

    def encode(self, images: Array) -> Array:
        return self.encoder.encode(images)

    def encode_in_parallel(self, images: Array) -> Array:
        if self.encoder.pools_views:
            return self.encode(images)
        with ThreadPoolExecutor(usable_cores()) as pool:
            return np.vstack(list(pool.map(self.encode, images[:, None])))

    def close(self) -> None:
        self.workers.close()
        self.unpacker.close()
