"""What a search for duplicates returns."""

from dataclasses import dataclass, field

from shapeseek.stamps import stamp_at
from shapeseek.store.records import Item

KINDS = ("same bytes", "same shape", "scaled", "mirrored", "near")
"""From the closest relation to the loosest."""
_MIX_UPS = {25.4: "inches and millimetres", 1000.0: "metres and millimetres", 39.37: "inches and metres"}


@dataclass(frozen=True, kw_only=True)
class Duplicate(Item):
    """An item, and how it relates to the first of its group."""

    kind: str
    """``reference`` for the first; otherwise the loosest of `KINDS` that applies."""
    scale: float = 1.0
    mirrored: bool = False
    deviation: float = 0.0
    """The largest gap between the aligned surfaces, as a share of the shape's diameter."""
    unit_mix_up: str | None = None
    unread: tuple[str, ...] = ()
    """What was left out in reading its file or the reference's. It is then ``near`` at best."""

    @property
    def relation(self) -> str:
        """Everything that differs, in words."""
        words = []
        if self.kind == "near":
            words.append(f"near, within {self.deviation:.2%}")
        if self.mirrored:
            words.append("mirrored")
        if self.scale != 1:
            hint = f" (a mix-up of {self.unit_mix_up}?)" if self.unit_mix_up else ""
            words.append(f"scaled by {self.scale:.4g}{hint}")
        if self.unread:
            words.append(f"as far as it was read ({'; '.join(self.unread)})")
        return ", ".join(words) or self.kind


@dataclass(frozen=True)
class Group:
    kind: str
    """The loosest kind among its items."""
    items: list[Duplicate]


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

    def is_current(self) -> bool:
        """Whether none of the files that it speaks of has changed since."""
        return all(stamp_at(path) == stamp for path, stamp in self.stamps.items())

    def __getitem__(self, position: int) -> Group:
        return self.groups[position]

    def __len__(self) -> int:
        return len(self.groups)


def unit_mix_up(scale: float) -> str | None:
    return next(
        (name for factor, name in _MIX_UPS.items() if abs(max(scale, 1 / scale) / factor - 1) < 2e-3), None
    )
