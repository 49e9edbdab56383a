"""Turns files, shapes and pictures into descriptions, for indexing and for queries alike."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe import channels
from shapeseek.describe.loading import Fingerprint, fingerprint, is_parsed_for_hashing
from shapeseek.describe.shelf import Slot
from shapeseek.describe.unpacker import Unpacker
from shapeseek.describe.workers import ReaderDied, Workers, usable_cores
from shapeseek.encode.encoders import Encode, Encoder, open_encoder
from shapeseek.encode.recipes import READY_MADE, Recipe
from shapeseek.encode.text import TextEncoder
from shapeseek.errors import InternalError, Unreachable, UsageError
from shapeseek.formats.kinds import CAD_SUFFIXES
from shapeseek.leaving import finishing_first
from shapeseek.sources.location import Location
from shapeseek.store.records import Description, Looks

_PROMPTS = ("{}", "a 3d model of a {}")


class Describer:
    """Holds one recipe's encoder and the workers that read for it. Threads may share it."""

    is_local = True
    """Whether its workers are on this machine, and use its encoder."""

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
        self._encoder: Future[Encoder] | None = None
        self._words: tuple[TextEncoder, Array] | None = None
        self._loading, self._loading_words = threading.Lock(), threading.Lock()

    @property
    def encoder(self) -> Encoder:
        return self.start_loading().result()

    def start_loading(self) -> Future[Encoder]:
        """Have the encoder downloaded and opened in the background. After a failure it tries anew."""
        with self._loading:
            if self._encoder is None or (self._encoder.done() and self._encoder.exception()):
                self._encoder = Future()
                # A daemon, as a download must not keep a stopped command alive.
                threading.Thread(target=self._load, args=[self._encoder], daemon=True).start()
            return self._encoder

    def _load(self, encoder: Future[Encoder]) -> None:
        try:
            with finishing_first():
                encoder.set_result(open_encoder(self.recipe, self._own_file, self._device))
        except Exception as error:
            encoder.set_exception(error)

    def encode_words(self, text: str) -> Array:
        """A vector for the pictures that words describe, less a little of what any object has."""
        tower, anything = self._text_tower()
        return np.asarray(
            tower.encode([prompt.format(text) for prompt in _PROMPTS]).mean(axis=0) - 0.4 * anything
        )

    def knows_words(self, text: str) -> bool:
        """Whether each is a common word, and so no slip or fragment."""
        tower = self._text_tower()[0]
        nothing = tower.token_ids("")[1:]
        return all(tower.token_ids(word)[1:] == nothing for word in text.split())

    def _text_tower(self) -> tuple[TextEncoder, Array]:
        """With its vector for any object."""
        if not self.recipe.reads_words:
            raise UsageError(
                f"This index ({self.recipe.name}) cannot tell what words describe. The default preset can:"
                " shapeseek index --upgrade --preset default"
            )
        with self._loading_words, finishing_first():
            if self._words is None:
                tower = TextEncoder()
                self._words = (
                    tower,
                    tower.encode([prompt.format("object") for prompt in _PROMPTS]).mean(axis=0),
                )
        return self._words

    def start_a_worker(self) -> None:
        self.workers.call(channels.rehearse, self.recipe)

    def warm_up(self) -> None:
        """Start the workers and load the networks."""
        with ThreadPoolExecutor(self.threads) as pool:
            for _ in range(min(self.threads, 4)):
                pool.submit(self.workers.call, channels.rehearse, self.recipe, helper=self.encode)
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

    def measure(self, location: Location, slot: Slot | None = None) -> list[Description]:
        """All but the looks of a file and its parts, on one core. It needs no encoder."""
        with self.unpacker.opened(location) as ready:
            return self._read(channels.measure, ready, slot)

    def look(self, location: Location, parts: Collection[int]) -> dict[int, Looks]:
        """The looks of some parts of a file, on one core."""
        with self.unpacker.opened(location) as ready:
            return self._read(channels.look, ready, parts, encode=self.encode)

    def look_on_shelf(self, slot: Slot, parts: Collection[int]) -> dict[int, Looks]:
        return self.workers.call(channels.look_on_shelf, slot, self.recipe, parts, helper=self.encode)

    def describe_query(self, location: Location, looks: bool = True) -> Description:
        """Describe one shape or photo set as soon as possible."""
        if looks:
            self.start_loading()  # while the worker reads
        encode = self.encode_in_parallel if looks else None
        with self.unpacker.opened(location) as ready:
            return self._read(channels.describe_whole, ready, encode=encode)

    def _read[Result](
        self, job: Callable[..., Result], location: Location, *more: Any, encode: Encode | None = None
    ) -> Result:
        try:
            return self.workers.call(job, location, self.recipe, *more, helper=encode)
        except ReaderDied:
            self._require_sound_workers()
            if location.suffix not in CAD_SUFFIXES:
                raise
        return self.workers.call(job, replace(location, coarse=True), self.recipe, *more, helper=encode)

    def _require_sound_workers(self) -> None:
        """Before a file is blamed for a crash, see that a harmless shape does not end in one too."""
        try:
            self.start_a_worker()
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
