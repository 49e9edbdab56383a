"""VDA's three cross-domain scenarios, on arrays.

Each side is split in half. One half of the source, with its labels, is the gallery; the opposite half
of the target asks. The halves then change places, so every item asks once. In the mixture, source and
target are the halves of both sides pooled. Target labels reach only the scoring.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.baselines import hfa, mstm
from shapeseek.errors import UsageError
from shapeseek.evaluate.scores import Scores, judge, score
from shapeseek.rank.adapter import AdaptedGallery, Adapter
from shapeseek.rank.base import Ranker, mean_views, nearest_rows, squared_distances
from shapeseek.rank.jgsa import JGSA

CrossMethod = Callable[[list[Array], Array, list[Array]], Array]
"""(source sets, source labels, target sets) to (target, source) similarities."""


@dataclass(frozen=True)
class Domain:
    """A labelled collection. The order of its items decides the halves, so it must not follow the labels."""

    name: str
    sets: Sequence[Array]
    labels: Sequence[str]


def scenario_names(first: str, second: str) -> list[str]:
    return [f"{second} searches {first}", f"{first} searches {second}", "mixture"]


def run_scenarios(
    first: Domain, second: Domain, method: CrossMethod, convention: str = "psb"
) -> dict[str, Scores]:
    """A method's scores in each scenario."""
    if min(len(first.sets), len(second.sets)) < 4:
        raise UsageError("The scenarios need at least four labelled items on each side.")
    sets, labels = [*first.sets, *second.sets], np.array([*first.labels, *second.labels])
    in_first, odd = np.arange(len(sets)) < len(first.sets), np.arange(len(sets)) % 2 == 1
    sides = [(in_first, ~in_first), (~in_first, in_first), (True, True)]
    results = {}
    for name, (in_source, in_target) in zip(scenario_names(first.name, second.name), sides, strict=True):
        judgements, asked = [], []
        for half in odd, ~odd:
            source, target = np.flatnonzero(in_source & half), np.flatnonzero(in_target & ~half)
            similarity = method([sets[i] for i in source], labels[source], [sets[i] for i in target])
            asked += list(labels[target])
            judgements += [
                judge(row, labels[source] == labels[i]) for row, i in zip(similarity, target, strict=True)
            ]
        results[name] = score(judgements, asked, convention)
    return results


def without_labels(ranker: Callable[[], Ranker]) -> CrossMethod:
    """Any unsupervised method, fitted to both sides together."""

    def method(source: list[Array], labels: Array, target: list[Array]) -> Array:
        if (initial := ranker().initial) and initial.features:
            raise UsageError(
                "A method that ranks geometry or pictures can seed FLGE only within one collection."
            )
        fitted, gallery = ranker().fit(source + target), np.arange(len(source))
        return np.array([fitted.similarity(views, gallery, i) for i, views in enumerate(target, len(source))])

    return method


def adapted(source: list[Array], labels: Array | None, target: list[Array], **settings: Any) -> Array:
    """What `adapt` does."""
    gallery = AdaptedGallery(Adapter(**settings).fit(source, labels, target), "source").fit(source)
    return np.array([gallery.similarity(views) for views in target])


def plain_jgsa(
    source: list[Array], labels: Array, target: list[Array], k: int | None = None, beta: float = 10
) -> Array:
    """VDA as published: JGSA on unit-length descriptors, then Euclidean distance."""
    first, second = unit(mean_views(source)), unit(mean_views(target))
    jgsa = JGSA(k or len(set(labels)), beta).fit(first, labels, second)
    return -squared_distances(jgsa.transform_target(second), jgsa.transform_source(first))


def by_predicted_class(source: list[Array], labels: Array, target: list[Array]) -> Array:
    """A control: the nearest source item's class comes first, and distance breaks the ties."""
    first, second = unit(mean_views(source)), unit(mean_views(target))
    return np.asarray(3 * (labels[nearest_rows(second, first), None] == labels) + second @ first.T)


CROSS_METHODS: dict[str, CrossMethod] = {
    "adapt": adapted,
    "adapt-unlabelled": lambda source, labels, target, **settings: adapted(source, None, target, **settings),
    "jgsa": plain_jgsa,
    "predicted-class": by_predicted_class,
    "hfa": hfa.across,
    "hfa+flge": hfa.seeding_flge,
    "mstm": mstm.across,
}
SWEEPS: dict[str, list[float]] = {
    "beta": [1e-4, 1e-2, 0.1, 1, 10, 100, 1e4],
    "k": [5, 10, 20, 40, 80, 140, 380],
}
