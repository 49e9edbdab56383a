"""What the store holds and hands out."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shapeseek.arrays import Array
from shapeseek.geometry.channel import Geometry


@dataclass(frozen=True)
class Description:
    """Everything that is kept about one shape or photo set, wherever it was found."""

    views: Array
    """(views, dimensions) float32. Empty until it is encoded."""
    signature: Array | None = None
    thumbnail: bytes | None = None
    """A JPEG."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Values for `Item`'s fields of the same names."""
    geometry: Geometry | None = None


class Looks(NamedTuple):
    """What encoding adds to a `Description`. The encoder may stand the shape up in another pose."""

    views: Array
    thumbnail: bytes | None
    facts: dict[str, Any]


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
    part_name: str = ""
    count: int = 1
    """How often a part occurs in its file."""
    parent: str | None = None
    """For a part, the id of its whole file."""
    size_mm: tuple[float, ...] | None = None
    """The bounding box along the saved axes."""
    unit: str | None = None
    """``declared`` by the file or its format, or ``assumed`` to be millimetres."""
    pose: tuple[float, ...] = ()
    """The rotation, row by row, that stands the shape upright with +Z up."""
    notes: tuple[str, ...] = ()
    """What the reader had to repair or leave out."""
    box_mm: tuple[float, ...] | None = None
    """The three sides that one would measure, whatever the saved pose; the longest first."""
    holes_mm: tuple[float, ...] = ()
    """The diameters of its round holes, ascending."""
    hole_counts: tuple[int, ...] = ()
    """How many holes it has of each of those."""
    volume_mm3: float | None = None
    """None unless its surface is closed."""
    modified: str | None = field(default=None, compare=False)
    """When its file or archive had last been saved, in UTC as ISO 8601. None for a set of photos."""

    @property
    def location(self) -> str:
        """The path, continued into the archive."""
        return f"{self.path}/{self.member}" if self.member else self.path or self.id

    @property
    def name(self) -> str:
        return os.path.basename(self.location) + self._part_label if self.path else self.id

    @property
    def title(self) -> str:
        """The location, and which part of it this is."""
        return self.location + self._part_label

    @property
    def size_text(self) -> str:
        """Such as ``20 x 4.5 x 3 mm``, with a question mark if the unit was assumed."""
        if not self.size_mm:
            return ""
        scale, name = (1000, "m") if max(self.size_mm) >= 10_000 else (1, "mm")
        sides = (
            f"{side / scale:.0f}" if side >= 100 * scale else f"{side / scale:.3g}" for side in self.size_mm
        )
        return f"{' x '.join(sides)} {name}{'?' * (self.unit == 'assumed')}"

    @property
    def _part_label(self) -> str:
        return (
            f" [{self.part_name or f'part {self.part}'}{f' x{self.count}' * (self.count > 1)}]"
            if self.part
            else ""
        )


@dataclass(frozen=True)
class Failure:
    """A file that could not be indexed."""

    path: str
    member: str
    cause: str

    @property
    def location(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path
