"""What an indexing run tells its caller."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from shapeseek.sources.passing_over import split_counts
from shapeseek.store.records import Failure

_log = logging.getLogger(__name__)


@dataclass
class Report:
    """The outcome of `Index.add`, counted in models and photo sets."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    unchanged: int = 0
    removed: int = 0
    encoded: int = 0
    """How many needed the encoder. Copies and renamed files do not."""
    measured: int = 0
    """How many were listed already, and gained their geometry."""
    restored: int = 0
    """Earlier removals that were undone, as their source was named."""
    failed: list[Failure] = field(default_factory=list)
    """Every failure under the sources, including those of earlier runs."""
    unsupported: Counter[str] = field(default_factory=Counter)
    """Files of 3D formats that cannot be read, by extension."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """All other files that are not indexed, by reason."""
    unreachable: dict[str, str] = field(default_factory=dict)
    """Paths that could not be looked at or read just now, with the cause. Their items are kept."""
    faults: dict[str, str] = field(default_factory=dict)
    """Files at which shapeseek itself went wrong, with the error. Their items are kept, and the
    tracebacks are logged."""
    seconds: float = 0.0

    @property
    def has_changes(self) -> bool:
        return any((self.added, self.updated, self.moved, self.removed, self.encoded, self.measured))

    def count_left_out(self, left_out: Mapping[str, int]) -> None:
        if left_out:
            unsupported, passed_over = split_counts(left_out)
            self.unsupported.update(unsupported)
            self.passed_over.update(passed_over)

    def note_fault(self, name: str, error: Exception) -> None:
        """Only the first of a kind is logged as an error."""
        level = logging.DEBUG if str(error) in self.faults.values() else logging.ERROR
        _log.log(level, "shapeseek went wrong at %s: %s", name, error, exc_info=error)
        self.faults[name] = str(error)
