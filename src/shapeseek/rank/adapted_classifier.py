"""Classes from examples in another collection, which may look different: scans, say, against a catalogue."""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.adapter import Adapter
from shapeseek.rank.base import ViewSets
from shapeseek.rank.example_classifier import ExampleClassifier, Likeness

# A shift that is measured on this many items is half believed.
_HALF_BELIEVED = 10
# At its full weight, the adapter adds this much, and the diffusion yields this share of its own say.
_ADAPTER_SCORE, _SCORE_YIELDED = 0.27, 0.7
_ADAPTER_LOG_ODDS, _LOG_ODDS_YIELDED = 3.5, 0.4
# The share of the classes that the items fill, at which the adapter starts to count and counts in full.
_NARROW, _BROAD = 0.6, 0.85
_CLEAR_MATCH = 0.6
_LEAST_SHARE = 0.55
_LEAST_USUAL = 0.6


class AdaptedClassifier(ExampleClassifier):
    """Adds the `Adapter`'s beliefs to the diffusion's scores.

    The adapter draws two whole distributions together, so it would spread a collection of only chairs
    over every class. It therefore counts only as far as the items fill the classes.
    """

    def fit(self, examples: ViewSets, classes: Array, collection: ViewSets) -> Self:
        super().fit(examples, classes, collection)
        self._adapter = None
        if self._weight and classes.any():
            self._adapter = Adapter().fit(examples, [f"{number:09}" for number in classes], collection)
        return self

    def evidence(self, sets: ViewSets) -> tuple[Array, Array]:
        scores, log_odds = super().evidence(sets)
        if self._adapter is None:
            return scores, log_odds
        beliefs, trust = self._adapter.target_beliefs(sets)
        # Among few classes, any item is firmly believed to be in one, so that says less.
        unremarkable = 0.45 + 1 / beliefs.shape[1]
        support = _ADAPTER_LOG_ODDS * (beliefs.max(axis=1) * (1 + trust) / 2 - unremarkable)
        scores = scores + self._weight * (_ADAPTER_SCORE * beliefs - _SCORE_YIELDED * scores)
        return scores, log_odds + self._weight * (support - _LOG_ODDS_YIELDED * log_odds)

    def _learn_from_sample(self, likeness: Likeness) -> None:
        best, _, strength = likeness.of_best_class()
        coverage = _coverage(best, len(self._starts), len(best))
        self._weight = float(np.clip((coverage - _NARROW) / (_BROAD - _NARROW), 0, 1))
        # The items of another collection may all be less like the examples than those are like each other.
        self._least = min(self._least, _LEAST_SHARE * max(float(np.percentile(strength, 75)), _LEAST_USUAL))
        super()._learn_from_sample(likeness)

    def _shift_between(self, known: Array, others: Array) -> Array:
        """The difference of the means; if classes seem missing, less the part that this would explain."""
        centre = known.mean(axis=0)
        means = np.array([rows.mean(axis=0) for rows in np.split(known, self._starts[1:])]) - centre
        shift = others.mean(axis=0) - centre
        own = np.median((unit(known - centre) @ unit(means).T).max(axis=1))
        cosines = unit(others - others.mean(axis=0)) @ unit(means).T
        matched = cosines.argmax(axis=1)[cosines.max(axis=1) > _CLEAR_MATCH * own]
        if _coverage(matched, len(means), len(others)) >= _BROAD:
            return np.asarray(shift)
        explained = np.linalg.lstsq(means.T, shift, rcond=1e-3)[0] @ means
        return np.asarray((shift - explained) * len(others) / (len(others) + _HALF_BELIEVED))


def _coverage(taken: Array, classes: int, items: int) -> float:
    """The share of the classes that get a fair part of the items: a quarter of an even split."""
    counts = np.bincount(taken, minlength=classes)
    return float(np.minimum(counts / max(items / classes / 4, 1), 1).mean())
