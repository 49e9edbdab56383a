"""What an index keeps of a shape's geometry. All lengths are in millimetres."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from shapeseek.geometry.pair_tables import Pairs

VERSION = 2
"""Raise this when the channel changes its meaning. `index` then measures every model again."""

# Signatures this close may be of one shape. Only their moments count: noise changes the area a lot.
SIGNATURE_MOMENTS, SIGNATURE_RADIUS = 8, 0.03
FORM_LENGTH = 389


class SmallMesh(NamedTuple):
    """The shape itself if it is small, and otherwise a simpler one. It lets a search align many models
    without opening their files."""

    data: bytes
    """Draco about ``centre``, in a zlib stream for its checksum."""
    centre: tuple[float, ...]
    blur: float
    """How far it may be from the real surface."""


@dataclass(frozen=True)
class Geometry:
    radius: float
    """The root mean square distance of its surface from its centroid."""
    triangles: int
    """0 for points."""
    flaws: int
    pairs: Pairs
    mesh: SmallMesh
    facts: dict[str, Any]
    """Values for `Item`'s fields of the same names."""
    boxes: list[tuple[float, ...]]
    """Every three sides that it may be asked for by, each longest first."""
    form: bytes
    """`form.form`, little-endian."""
