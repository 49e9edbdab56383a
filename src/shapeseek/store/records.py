"""What the store holds and hands out."""

import os
from dataclasses import dataclass, field
from typing import Any

from shapeseek.arrays import Array


@dataclass(frozen=True)
class Description:
    """Everything that is kept about one shape or photo set, wherever it was found."""

    views: Array
    """(views, dimensions) float32."""
    signature: Array | None = None
    thumbnail: bytes | None = None
    """A JPEG."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Values for `Item`'s fields of the same names."""


@dataclass(frozen=True)
class Item:
    """One searchable thing."""

    id: str
    path: str | None
    """Absolute. None for a ready-made vector."""
    collection: str
    member: str = ""
    """Its place in the archive at ``path``, if that is one."""
    part: int = 0
    """0 for a whole file; from 1 for the distinct parts of a plate or an assembly."""
    format: str = ""
    """The file's extension, or ``photos``."""
    pose: tuple[float, ...] = ()
    """The rotation, row by row, that stands the shape upright with +Z up."""
    notes: tuple[str, ...] = ()
    """What the reader had to repair or leave out."""

    @property
    def location(self) -> str:
        """The path, continued into the archive."""
        return f"{self.path}/{self.member}" if self.member else self.path or self.id

    @property
    def name(self) -> str:
        return os.path.basename(self.location) if self.path else self.id


@dataclass(frozen=True)
class Failure:
    """A file that could not be indexed."""

    path: str
    member: str
    cause: str

    @property
    def location(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path


@dataclass(frozen=True)
class Filter:
    """Which items a search may return."""

    collection: str | None = None
