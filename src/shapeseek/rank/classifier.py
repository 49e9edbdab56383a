"""What the classifiers share: scores become a class, a runner-up and a confidence."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import ViewSets, batches

NO_CLASS = -1
SAMPLE = 2000
"""How many of a collection's items a classifier needs to see its structure."""

_VIEWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Guess:
    best: int
    """A class's number, or `NO_CLASS` for none of them."""
    runner_up: int
    """The likeliest class other than ``best``; `NO_CLASS` if there is no other."""
    confidence: float
    """The estimated chance that ``best`` is right."""


class Classifier(ABC):
    """Once fitted, it judges each item on its own, so memory does not grow with their number."""

    sharpness: ClassVar[float]
    """The log odds of one class against another, for each unit by which its score leads."""

    @abstractmethod
    def evidence(self, sets: ViewSets) -> tuple[Array, Array]:
        """(items, classes) scores, and the (items,) log odds of being in any of the classes."""

    def guess(self, sets: ViewSets) -> Iterator[Guess]:
        for batch in batches(sets, _VIEWS_AT_ONCE):
            scores, log_odds = self.evidence(batch)
            chances = 1 / np.exp(self.sharpness * (scores - scores.max(axis=1, keepdims=True))).sum(axis=1)
            belonging = (1 + np.tanh(log_odds / 2)) / 2
            for order, chance, belongs in zip(_first_two(scores), chances, belonging, strict=True):
                if belongs >= 0.5:
                    yield Guess(order[0], order[1], float(belongs * chance))
                else:
                    yield Guess(NO_CLASS, order[0], float(1 - belongs))


def _first_two(scores: Array) -> list[list[int]]:
    first = scores.argmax(axis=1)
    if scores.shape[1] == 1:
        second = np.full(len(scores), NO_CLASS)
    else:
        second = np.where(np.arange(scores.shape[1]) == first[:, None], -np.inf, scores).argmax(axis=1)
    pairs: list[list[int]] = np.column_stack([first, second]).tolist()
    return pairs
