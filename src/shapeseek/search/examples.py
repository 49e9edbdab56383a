"""A fair sample of labelled items, for whatever learns from labels."""

from collections import defaultdict

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.rank.base import place_in_class
from shapeseek.store.records import Item

_MOST_CLASSES = 2000
_MOST_EXAMPLES = 2000

Entries = list[tuple[int, Item]]
"""Items with their contents."""


class Examples:
    """``contents`` and their ``classes``, which ascend and are places in ``names``."""

    def __init__(self, labelled: Entries, label_of: dict[str, str], in_order: Array) -> None:
        """``in_order`` is `Reader.contents`."""
        self.names = sorted({label_of[item.id] for _, item in labelled})
        require_few(len(self.names))
        numbers, classes_of = {name: number for number, name in enumerate(self.names)}, defaultdict(set)
        for content, item in labelled:
            classes_of[content].add(numbers[label_of[item.id]])
        self.class_of_copy = {content: min(found) for content, found in classes_of.items() if len(found) == 1}
        # In a hash's order, so the first of a class are a fair sample, whatever their names.
        self.labelled = in_order[np.isin(in_order, list(classes_of))]
        pairs = np.array([(content, number) for content in self.labelled for number in classes_of[content]])
        pairs = pairs[np.argsort(pairs[:, 1], kind="stable")]
        places = place_in_class(pairs[:, 1])
        most_of_a_class = np.searchsorted(np.bincount(places).cumsum(), _MOST_EXAMPLES, side="right")
        self.contents, self.classes = pairs[places < most_of_a_class].T


def require_few(classes: int) -> None:
    if classes > _MOST_CLASSES:
        raise UsageError(f"There are {classes:,} classes, and the limit is {_MOST_CLASSES:,}.")
