"""What a search for duplicates returns."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from shapeseek.errors import UsageError
from shapeseek.geometry.comparison import NEAR, RELATIONS, Comparison
from shapeseek.stamps import stamp_at
from shapeseek.store.records import Item

KINDS = RELATIONS[: RELATIONS.index(NEAR) + 1]
"""From the closest relation to the loosest."""
_CONTROL = re.compile("[\x00-\x1f\x7f\x85\x9b\u2028\u2029]")


@dataclass(frozen=True, kw_only=True)
class Duplicate(Item):
    """An item, and how it relates to the first of its group."""

    kind: str
    """``reference`` for the first, the best to keep; otherwise the loosest of `KINDS` that applies."""
    scale: float = 1.0
    mirrored: bool = False
    deviation: float = 0.0
    """The largest gap between the aligned surfaces, as a share of the shape's diameter."""
    deviation_mm: float = 0.0
    unit_mix_up: str | None = None
    unread: tuple[str, ...] = ()
    """What was left out in reading its file or the reference's. It is then ``near`` at best."""
    spare: bool = False
    """Whether it is a whole, loose file whose loss costs nothing."""
    reason: str = ""
    """Why it is spare, or why not."""
    keeper: str | None = None
    """For a spare file, the id of the item that makes it so."""
    size_bytes: int | None = None
    """Of a whole, loose file."""

    @property
    def relation(self) -> str:
        """Everything that differs, in words."""
        return Comparison(self.kind, self.scale, self.mirrored, self.deviation_mm, unread=self.unread).text

    @property
    def advice(self) -> str:
        if self.spare or self.kind == "reference":
            return "spare" if self.spare else "keeper"
        return f"keep: {self.reason}"


@dataclass(frozen=True)
class Group:
    kind: str
    """The loosest kind among its items."""
    items: list[Duplicate]
    spare_bytes: int = 0
    """What deleting its spare files would free."""

    @property
    def keeper(self) -> Duplicate:
        return self.items[0]


@dataclass(frozen=True)
class Duplicates:
    """The groups, closest kinds first. It can be used as a list of them."""

    groups: list[Group]
    verified: int
    """The pairs whose geometry was compared."""
    unchecked: dict[str, str]
    """Files that were left out as they have changed or cannot be read, with the cause."""
    given_up: int = 0
    """Shapes with so many look-alikes that only the nearest were compared."""
    stamps: dict[str, str] = field(default_factory=dict, repr=False)
    """Of the files that were looked at."""

    @property
    def spare(self) -> list[str]:
        """The paths of the spare files."""
        return list(self._spare_sizes())

    @property
    def spare_bytes(self) -> int:
        return sum(self._spare_sizes().values())

    def spare_lines(self) -> tuple[bytes, list[str]]:
        """The paths as their very bytes, one a line; and those that are left out for a control character.
        One that is escaped, or that a reader would split, could name another file."""
        odd = [path for path in self.spare if _CONTROL.search(path)]
        return b"".join(os.fsencode(path) + b"\n" for path in self.spare if not _CONTROL.search(path)), odd

    def _spare_sizes(self) -> dict[str, int]:
        return {
            item.location: item.size_bytes or 0 for group in self.groups for item in group.items if item.spare
        }

    def is_current(self) -> bool:
        """Whether none of the files that it speaks of has changed since."""
        return all(stamp_at(path) == stamp for path, stamp in self.stamps.items())

    def __getitem__(self, position: int) -> Group:
        return self.groups[position]

    def __len__(self) -> int:
        return len(self.groups)


def checked_kinds(given: str | Iterable[str]) -> tuple[str, ...]:
    """All of them, if none is named. A hyphen or an underscore may stand for a space."""
    names = [given] if isinstance(given, str) else list(given)
    kinds = tuple(name.strip().lower().replace("-", " ").replace("_", " ") for name in names)
    for name, kind in zip(names, kinds, strict=True):
        if kind not in KINDS:
            raise UsageError(f"Unknown kind {name!r:.60}. Choose from: {', '.join(KINDS)}.")
    return kinds or KINDS
