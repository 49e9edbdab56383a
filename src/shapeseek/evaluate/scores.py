"""Rankings and labels to a method's scores: per query, per class, micro and macro."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.evaluate.criteria import CRITERIA, Curve, Judgement, convention_named

MISCELLANEOUS = "-1"
"""PSB's label for models of no class: they stay in the gallery and never query."""


@dataclass(frozen=True)
class Scores:
    """How well one method ranked."""

    convention: str
    micro: dict[str, float]
    """Over all queries."""
    macro: dict[str, float]
    """The mean over classes."""
    per_class: dict[str, dict[str, float]]
    per_query: dict[str, Array]
    queries: Array
    """The positions of the queries that the convention admits, as in ``per_query``."""
    curve: Curve


def score(judgements: Iterable[Judgement], labels: Sequence[str] | Array, convention: str = "psb") -> Scores:
    """Score one judgement for each query label."""
    rules, every, labels = convention_named(convention), list(judgements), np.asarray(labels, str)
    queries = np.flatnonzero(
        [rules.admits(j) and label != MISCELLANEOUS for j, label in zip(every, labels, strict=True)]
    )
    if not len(queries):
        hint = " The psb convention needs classes of three or more; plain does not." * (convention == "psb")
        raise UsageError(f"No query has enough items of its class in the gallery.{hint}")
    admitted, labels = [every[query] for query in queries], labels[queries]
    most_relevant = max(len(judgement.ranks) for judgement in admitted)
    rows = [rules.of_query(judgement, most_relevant) for judgement in admitted]
    per_query = {name: np.array([row[name] for row in rows], float) for name in CRITERIA}

    def summary(chosen: Array) -> dict[str, float]:
        pooled = rules.pooled([admitted[i] for i in chosen])[1]
        return {name: float(pooled.get(name, per_query[name][chosen].mean())) for name in CRITERIA}

    per_class = {str(label): summary(np.flatnonzero(labels == label)) for label in np.unique(labels)}
    macro = {name: float(np.mean([each[name] for each in per_class.values()])) for name in CRITERIA}
    micro = summary(np.arange(len(admitted)))
    return Scores(convention, micro, macro, per_class, per_query, queries, rules.pooled(admitted)[0])


def judge(similarity: Array, relevant: Array, itself: int | None = None) -> Judgement:
    """Judge one query's similarities to a gallery. Ties go to the lower position, as in PSB."""
    order = np.argsort(-similarity, kind="stable")
    return Judgement.of(relevant[order[order != itself]], itself is not None)


def score_similarity(
    similarity: Array,
    labels: Sequence[str] | Array,
    gallery_labels: Sequence[str] | Array | None = None,
    convention: str = "psb",
) -> Scores:
    """Score a (queries, gallery) matrix in which larger is closer.

    Without ``gallery_labels`` the set is searched against itself, less the diagonal.
    """
    gallery = np.asarray(labels if gallery_labels is None else gallery_labels)
    judgements = (
        judge(row, gallery == label, query if gallery_labels is None else None)
        for query, (row, label) in enumerate(zip(similarity, labels, strict=True))
    )
    return score(judgements, labels, convention)


def paired_p_value(first: Scores, second: Scores, criterion: str = "FT") -> float:
    """Two-sided p of a paired t-test over the same queries; 1 if they never differ."""
    from scipy.stats import t

    gaps = first.per_query[criterion] - second.per_query[criterion]
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    error = max(gaps.std(ddof=1) / np.sqrt(len(gaps)), 1e-300)
    return float(2 * t.sf(abs(gaps.mean()) / error, len(gaps) - 1))
