"""When a watched source is scanned whole, to catch what no event tells."""

import math
import os
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from shapeseek.sources import Scan
from shapeseek.sources.walk import has_entries
from shapeseek.store.sources import Source

_SHARE_OF_A_CORE = 1 / 200
_SECONDS_A_FILE = 40e-6
_SECONDS_BETWEEN_LOOKS_FOR_THE_MISSING = 2


@dataclass
class _Round:
    """Some sources that are scanned together."""

    least_seconds: float
    sources: set[Source] = field(default_factory=set)
    due: float = math.inf
    cost: float = 0
    """The processor's time for a scan that finds nothing new."""


class Timetable:
    def __init__(self) -> None:
        self._heard, self._silent = _Round(30), _Round(2)
        self._missing: set[Source] = set()
        self._awaited: Collection[str] = ()
        self._looked_at = 0.0

    def arrange(
        self, sources: Collection[Source], silent: Collection[Source], awaited: Collection[str]
    ) -> None:
        """All are due at once. The system reports no changes of the ``silent``. ``awaited`` are folders that
        will become sources when their drives are back."""
        self._awaited = awaited
        self._missing = {source for source in sources if not os.path.exists(source.path)}
        self._silent.sources = set(silent) - self._missing
        self._heard.sources = set(sources) - self._silent.sources
        for each in self._heard, self._silent:
            each.due = 0 if each.sources else math.inf

    def due(self, grace: float = 0) -> set[Source]:
        """``grace`` is how long a scan may be put off."""
        now = time.monotonic()
        return {
            source
            for each in (self._heard, self._silent)
            if now >= each.due + grace
            for source in each.sources
        }

    def has_one_returned(self) -> bool:
        """Whether a source that was missing is there again."""
        if time.monotonic() >= self._looked_at + _SECONDS_BETWEEN_LOOKS_FOR_THE_MISSING:
            if any(os.path.exists(source.path) for source in self._missing) or any(
                map(has_entries, self._awaited)
            ):
                return True
            self._looked_at = time.monotonic()
        return False

    def note_scans(self, scans: Mapping[Source, Scan], idle: tuple[float, float] | None) -> None:
        """If they found nothing new, ``idle`` has the processor's seconds for them and the clock's."""
        self._missing.update(source for source in scans if not os.path.exists(source.path))
        for each in self._heard, self._silent:
            own = [scans[source] for source in each.sources if source in scans]
            if not own:
                continue
            waited = 0.0
            if idle and len(own) == len(scans):
                each.cost, waited = idle
            files = sum(len(scan.found) + scan.left_out.total() for scan in own)
            pause = max(each.cost, _SECONDS_A_FILE * files) / _SHARE_OF_A_CORE
            each.due = time.monotonic() + max(each.least_seconds, pause, 4 * waited)  # a network is slow
