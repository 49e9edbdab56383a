"""The same pipeline on Dask workers (the ``cluster`` extra). They read and encode; this process writes."""

import os
import threading
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from shapeseek.describe.describer import Describer
from shapeseek.describe.loading import Fingerprint
from shapeseek.describe.shelf import Slot
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import JobFault, UsageError
from shapeseek.extras import require
from shapeseek.sources.location import Location
from shapeseek.store.records import Description, Looks

_MOST_UNDER_WAY = 1024
_on_this_worker: dict[tuple[Recipe, Path, str], Describer] = {}
_starting = threading.Lock()


class ClusterDescriber(Describer):
    """Workers must see the sources at the same paths, and have this version of shapeseek."""

    is_local = False

    def __init__(self, recipe: Recipe, own_file: Path, device: str, scheduler: str) -> None:
        require("distributed", "cluster", "Indexing on a cluster")
        from distributed import Client

        super().__init__(recipe, own_file, device)
        try:
            self._client = Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler answers at {scheduler}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=600)
        except TimeoutError:
            self.close()
            raise UsageError(f"No worker joined the scheduler at {scheduler} within ten minutes.") from None
        # Twice the cluster's threads hides the round trips, and leaves room for workers that join late.
        self.threads = min(max(2 * sum(self._client.nthreads().values()), 16), _MOST_UNDER_WAY)

    def fingerprint(self, location: Location) -> Fingerprint:
        return self._remotely("fingerprint", location)  # type: ignore[no-any-return]

    def measure(self, location: Location, slot: Slot | None = None) -> list[Description]:
        return self._remotely("measure", location)  # type: ignore[no-any-return]

    def look(self, location: Location, parts: Collection[int]) -> dict[int, Looks]:
        return self._remotely("look", location, parts)  # type: ignore[no-any-return]

    def close(self) -> None:
        self._client.close()
        super().close()

    def _remotely(self, step: str, location: Location, *more: Any) -> Any:
        """Dask gives a dead worker's tasks to another."""
        from distributed import KilledWorker

        task = _Task((self.recipe, self._own_file, self._device), step, location, more)
        try:
            return self._client.submit(task, pure=False).result()
        except KilledWorker as error:
            raise JobFault("several cluster workers died while they had it") from error


class _Task:
    """A plain object, as Dask would take dataclasses among a task's arguments apart."""

    def __init__(
        self, setup: tuple[Recipe, Path, str], step: str, location: Location, more: tuple[Any, ...]
    ) -> None:
        self._setup, self._step, self._location, self._more = setup, step, location, more
        self._exists = os.path.exists(location.path)

    def __call__(self) -> Any:
        location = self._location
        if self._exists and not os.path.exists(location.path):
            raise UsageError(
                f"A cluster worker cannot see {location.path}. Mount the sources at the same path everywhere."
            )
        # The writer may have unpacked it on a disk of its own.
        if location.entry and not os.path.exists(location.entry.container.path):
            location = replace(location, entry=None)
        with _starting:
            if self._setup not in _on_this_worker:
                _on_this_worker[self._setup] = Describer(*self._setup)
        return getattr(_on_this_worker[self._setup], self._step)(location, *self._more)
