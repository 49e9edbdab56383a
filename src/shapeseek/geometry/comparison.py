"""How two shapes relate, in words and numbers. Kept apart from the aligning, which needs Numba."""

from dataclasses import dataclass

SAME_BYTES, SAME_SHAPE, SCALED, MIRRORED, NEAR = "same bytes", "same shape", "scaled", "mirrored", "near"
PART_OF, CONTAINS, DIFFERENT = "part of", "contains", "different"
RELATIONS = (SAME_BYTES, SAME_SHAPE, SCALED, MIRRORED, NEAR, PART_OF, CONTAINS, DIFFERENT)
"""From the closest to the loosest."""
COPIES = (SAME_BYTES, SAME_SHAPE, SCALED)

NEAR_DEVIATION = 0.01
"""Surfaces that part by no more than this share of the diameter are near."""

Matrix = tuple[tuple[float, ...], ...]
_UNMOVED = ((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.0, 0.0), (0.0, 0.0, 0.0, 1.0))
_MIX_UPS = {25.4: "inches and millimetres", 1000.0: "metres and millimetres", 39.37: "inches and metres"}


@dataclass(frozen=True)
class Comparison:
    """How a first shape relates to a second."""

    relation: str
    """One of `RELATIONS`."""
    scale: float = 1.0
    """The second's size over the first's."""
    mirrored: bool = False
    deviation_mm: float = 0.0
    """The largest gap between the aligned surfaces. For a piece, from its own, less where it was cut."""
    deviation: float = 0.0
    """The same, as a share of the second's diameter."""
    overlap: float = 1.0
    """The share of the smaller surface that lies on the other."""
    shared: tuple[float, float] = (1.0, 1.0)
    """That share of the first's surface, and of the second's."""
    transform: Matrix = _UNMOVED
    """The 4 x 4 matrix, by rows, that takes the first onto the second, in millimetres."""
    volumes_mm3: tuple[float | None, float | None] = (None, None)
    """Of each. None for points, or for a surface that is not closed."""
    triangles: tuple[int, int] = (0, 0)
    bodies: tuple[int, int] = (0, 0)
    """How many connected pieces each has."""
    flaws: tuple[int, int] = (0, 0)
    """How many edges and faces of each a repair would mend."""
    same_file: bool = False
    """Whether the two are one file, perhaps under two names. Neither is then a copy."""
    unread: tuple[str, ...] = ()
    """What the readers left out of either file. The two are then near at best."""

    @property
    def text(self) -> str:
        """The relation, and everything that differs."""
        words = [self.relation] if self.relation not in {SCALED, MIRRORED} else []
        if self.relation == NEAR:
            words.append(f"up to {millimetres(self.deviation_mm)} apart")
        if self.relation in {PART_OF, CONTAINS, DIFFERENT}:
            words.append(f"{self.overlap:.0%} shared")
        if self.mirrored:
            words.append("mirrored")
        if self.scale != 1:
            mix_up = unit_mix_up(self.scale)
            words.append(f"scaled by {self.scale:.4g}" + (f" (a mix-up of {mix_up}?)" if mix_up else ""))
        if self.same_file:
            words.append("as they are one file")
        if self.unread:
            words.append(f"as far as it was read ({'; '.join(self.unread)})")
        return ", ".join(words)


UNRELATED = Comparison(DIFFERENT, overlap=0, shared=(0, 0))
"""For two shapes that were not aligned."""


def millimetres(length: float) -> str:
    return f"{length:.0f} mm" if length >= 100 else f"{round(length, 4):.3g} mm"


def unit_mix_up(scale: float) -> str | None:
    factor = max(scale, 1 / scale)
    return next((name for usual, name in _MIX_UPS.items() if abs(factor / usual - 1) < 2e-3), None)
