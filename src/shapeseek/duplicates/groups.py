"""What a search for duplicates returns."""

from dataclasses import dataclass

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

    @property
    def relation(self) -> str:
        """Everything that differs, in words."""
        words = [f"near, within {self.deviation:.2%}"] * (self.kind == "near") + ["mirrored"] * self.mirrored
        if self.scale != 1:
            words.append(
                f"scaled by {self.scale:.4g}" + f" (a mix-up of {self.unit_mix_up}?)" * bool(self.unit_mix_up)
            )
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
    """Files that could not be read again, with the cause."""

    def __getitem__(self, position: int) -> Group:
        return self.groups[position]

    def __len__(self) -> int:
        return len(self.groups)


def unit_mix_up(scale: float) -> str | None:
    return next(
        (name for factor, name in _MIX_UPS.items() if abs(max(scale, 1 / scale) / factor - 1) < 2e-3), None
    )
