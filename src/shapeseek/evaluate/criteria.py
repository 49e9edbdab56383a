"""Retrieval criteria. The same names mean different formulas in different papers, so each
convention is spelled out here and named with every result.

Throughout, H(n) is the number of relevant items in the first n, and R the number in all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError

CRITERIA = ("NN", "FT", "ST", "F", "E", "DCG", "ANMRR", "AUC", "mAP")
_RECALL_LEVELS = np.arange(1, 21) / 20


@dataclass(frozen=True)
class Judgement:
    """Where one query's relevant items stand in its ranking, the query itself left out."""

    ranks: Array
    """Ascending, from 1."""
    length: int
    in_gallery: bool = True
    """Whether the query belongs to the set that it searches."""

    @classmethod
    def of(cls, relevant: Sequence[int] | Array, in_gallery: bool = True) -> Judgement:
        """From a ranking's relevance, such as ``[1, 0, 1, 0]``."""
        return cls(np.flatnonzero(relevant).astype(np.int32) + 1, len(relevant), in_gallery)

    def hits(self, n: int) -> int:
        return int(np.searchsorted(self.ranks, n, side="right"))

    def f_score(self, n: int) -> float:
        """The harmonic mean of precision and recall at n: 2 H(n) / (n + R)."""
        n = min(n, self.length)
        return 2 * self.hits(n) / (n + len(self.ranks))

    def precisions(self) -> Array:
        return np.asarray(np.arange(1, len(self.ranks) + 1) / self.ranks)

    def dcg(self, depth: int) -> float:
        """Gain to a depth over the ideal gain, where ranks 1 and 2 both weigh 1."""
        ideal = np.arange(1, len(self.ranks) + 1)
        gain, ideal_gain = (
            (1 / np.log2(np.maximum(ranks, 2))).sum() for ranks in (self.ranks[: self.hits(depth)], ideal)
        )
        return float(gain / ideal_gain)

    def counting_query(self) -> Judgement:
        """The list with the query back in first place."""
        return Judgement(np.append(1, self.ranks + 1), self.length + 1, False)


Curve = tuple[Array, Array]
"""Recall and precision."""


@dataclass(frozen=True)
class Convention:
    """One community's formulas."""

    description: str
    of_query: Callable[[Judgement, int], dict[str, float]]
    """The criteria of one query, given the largest R of any."""
    pooled: Callable[[Sequence[Judgement]], tuple[Curve, dict[str, float]]]
    """The precision-recall curve, and the criteria that are not means over queries."""
    fewest_relatives: int = 1
    """A member of the gallery with fewer relevant items than this is not used as a query."""

    def admits(self, judgement: Judgement) -> bool:
        return len(judgement.ranks) >= (self.fewest_relatives if judgement.in_gallery else 1)


def _psb_precision(query: Judgement) -> Array:
    """Precision at each recall level, linear between hits; NaN below the first recall step."""
    recall = np.arange(1, len(query.ranks) + 1) / len(query.ranks)
    precision = np.interp(_RECALL_LEVELS, recall, query.precisions())
    return np.where(recall[0] - 1e-9 <= _RECALL_LEVELS, precision, np.nan)


def _psb(query: Judgement, most_relevant: int) -> dict[str, float]:
    relevant = len(query.ranks)
    # MPEG-7: an item past rank K costs 1.25 K.
    horizon, best = min(4 * relevant, 2 * most_relevant), (relevant + 1) / 2
    mean_rank = np.where(query.ranks <= horizon, query.ranks, 1.25 * horizon).mean()
    return {
        "NN": query.hits(1),
        "FT": query.hits(relevant) / relevant,
        "ST": query.hits(2 * relevant) / relevant,
        "F": query.f_score(20),
        "E": query.f_score(32),
        "DCG": query.dcg(query.length),
        "ANMRR": (mean_rank - best) / (1.25 * horizon - best),
        "AUC": np.nanmean(_psb_precision(query)),
        "mAP": query.precisions().mean(),
    }


def _psb_pooled(queries: Sequence[Judgement]) -> tuple[Curve, dict[str, float]]:
    precision = np.array([_psb_precision(query) for query in queries])
    reached = ~np.isnan(precision).all(axis=0)
    return (_RECALL_LEVELS[reached], np.nanmean(precision[:, reached], axis=0)), {}


def _tianjin(query: Judgement, most_relevant: int) -> dict[str, float]:
    relevant = len(query.ranks)
    # Looks no further than rank R: each place there that holds no hit costs K + 1.
    horizon, found = min(4 * relevant, 2 * most_relevant), query.hits(relevant)
    mean_rank = (query.ranks[:found].sum() + (relevant - found) * (horizon + 1)) / relevant
    return {
        "NN": query.hits(1),
        "FT": found / relevant,
        "ST": query.hits(2 * relevant - 1) / relevant,
        "E": query.f_score(32),
        "DCG": query.dcg(relevant),
        "ANMRR": (mean_rank - (relevant + 1) / 2) / (horizon + 0.5 - relevant / 2),
        "mAP": query.precisions().mean(),
    } | _tianjin_pooled([query])[1]


def _tianjin_pooled(queries: Sequence[Judgement]) -> tuple[Curve, dict[str, float]]:
    """Hits are summed over queries before precision and recall are taken."""
    length = max(query.length for query in queries)
    ranks = np.concatenate([query.ranks for query in queries])
    hits = np.cumsum(np.bincount(ranks - 1, minlength=length))
    recall, precision = hits / len(ranks), hits / (len(queries) * np.arange(1, length + 1))
    n = min(20, length)
    f_score = 2 * hits[n - 1] / (n * len(queries) + len(ranks))
    return (recall, precision), {"F": f_score, "AUC": float(np.trapezoid(precision, recall))}


def _flge(query: Judgement, most_relevant: int) -> dict[str, float]:
    """The query counts toward the class size C = R + 1, and in F, ANMRR and AUC as a hit."""
    if not query.in_gallery:
        raise UsageError("The flge convention is for a set searched against itself. Use vda.")
    relevant = len(query.ranks)
    return _tianjin(query.counting_query(), most_relevant + 1) | {
        "NN": query.hits(1),
        "FT": query.hits(relevant) / (relevant + 1),
        "ST": query.hits(2 * relevant) / (relevant + 1),
        "E": query.f_score(32),
        "DCG": query.dcg(relevant),
        "mAP": query.precisions().mean(),
    }


CONVENTIONS = {
    "psb": Convention(
        "Princeton Shape Benchmark; classes of one or two give no queries", _psb, _psb_pooled, 2
    ),
    "plain": Convention("PSB's formulas, for every query that has a relevant item", _psb, _psb_pooled),
    "flge": Convention(
        "FLGE's tables; the query counts in its class of C, so FT and ST reach at most (C-1)/C",
        _flge,
        lambda queries: _tianjin_pooled([query.counting_query() for query in queries]),
    ),
    "vda": Convention(
        "the VDA group's cross-domain script; DCG and ANMRR stop at rank R", _tianjin, _tianjin_pooled
    ),
}


def convention_named(name: str) -> Convention:
    if name not in CONVENTIONS:
        raise UsageError(f"Unknown convention {name!r}. Choose from: {', '.join(CONVENTIONS)}.")
    return CONVENTIONS[name]
