"""A result before it is a hit."""

from typing import NamedTuple

from shapeseek.geometry.comparison import DIFFERENT, Comparison
from shapeseek.store.records import Item


class Found(NamedTuple):
    content: int
    score: float
    comparison: Comparison | None = None
    unverified: str | None = None
    item: Item | None = None
    """Set if it was found by its name. Otherwise every item of the content is meant."""

    @property
    def is_related(self) -> bool:
        return bool(self.unverified or (self.comparison and self.comparison.relation != DIFFERENT))
