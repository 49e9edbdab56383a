"""How closely two shapes match. Kept apart from the alignment, which needs Numba."""

from dataclasses import dataclass

# Deviations are the largest gap between the surfaces, as a share of the shape's diameter.
SAME = 2e-4
NEAR = 1e-2


@dataclass(frozen=True)
class Match:
    """How a second shape relates to a first."""

    scale: float
    """The second's size over the first's."""
    mirrored: bool
    deviation: float
    unread: tuple[str, ...] = ()
    """What the readers left out of either file, and was therefore not compared."""
