"""What `Index.classify` returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from shapeseek.store.records import Item


@dataclass(frozen=True, kw_only=True)
class Suggestion(Item):
    """An item with its class."""

    label: str | None
    """None for "none of these"."""
    confidence: float
    """The estimated chance, from 0 to 1, that ``label`` is right, be it a class or None."""
    runner_up: str | None = None
    """The likeliest other class; for "none of these", the nearest one."""
    given: bool = False
    """Whether the label came with the item, and is no suggestion."""


class Suggestions(list[Suggestion]):
    """A list in order of path."""

    def __init__(
        self,
        suggestions: Iterable[Suggestion],
        classes: list[str],
        without_looks: int = 0,
        examples: int = 0,
        absent: int = 0,
    ) -> None:
        super().__init__(suggestions)
        self.classes = classes
        """The names that were on offer, sorted."""
        self.without_looks = without_looks
        """How many items were left out, as they have no view vectors yet."""
        self.examples = examples
        """How many labelled items there were to learn from."""
        self.absent = absent
        """How many labelled models the index does not hold."""
