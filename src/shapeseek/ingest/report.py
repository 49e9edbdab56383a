"""What an indexing run tells its caller."""

from collections import Counter
from dataclasses import dataclass, field

from shapeseek.store.records import Failure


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
    """How many had their looks already, and gained their geometry."""
    failed: list[Failure] = field(default_factory=list)
    """Every failure under the sources, including those of earlier runs."""
    unsupported: Counter[str] = field(default_factory=Counter)
    """Files of 3D formats that cannot be read, by extension."""
    unreachable: dict[str, str] = field(default_factory=dict)
    """Paths that could not be looked at or read just now, with the cause. Their items are kept."""
    faults: dict[str, str] = field(default_factory=dict)
    """Files at which shapeseek itself went wrong, with the error. Their items are kept, and the
    tracebacks are logged."""
    seconds: float = 0.0
