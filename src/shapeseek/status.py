"""A summary of what an index holds."""

from dataclasses import dataclass

from shapeseek.encode.recipes import Recipe
from shapeseek.store.records import Failure


@dataclass(frozen=True)
class Status:
    folder: str
    recipe: Recipe | None
    items: int
    collections: dict[str, int]
    formats: list[str]
    failures: list[Failure]
    adaptations: list[tuple[str, str]]
    """(source, target) pairs."""
    unmeasured: int = 0
    """Items that have looks but no geometry yet, as an earlier version indexed them."""
