"""Scores to hits: filters, copies first, and the items behind each content."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import EVERY, Among, top
from shapeseek.search.fitted import Fitted, Rankers
from shapeseek.search.query import Query
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.records import Filter, Item

_FILTERS_REMEMBERED = 32


@dataclass(frozen=True, kw_only=True)
class Hit(Item):
    """An item in a search's results."""

    score: float
    """Larger is closer. Scores compare within one search and one method."""
    copy: bool = False
    """Whether it is the query's own shape, in any pose and size."""


@dataclass(frozen=True)
class Ranking:
    """The best contents for a query, best first."""

    contents: Array
    scores: Array
    copies: int
    """How many of the first are copies of the query."""


class Searcher:
    """Ranks an index's items. Call it inside a transaction."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.rankers = Rankers(catalogue)

    def hits(self, query: Query, k: int, where: Filter, method: str) -> list[Hit]:
        method = self.route(query, method, where.collection)
        fitted = self.rankers.get(method)
        ranking = self.rank(query, method, self._allowed(fitted, where), k + 1)
        items = defaultdict(list)
        for content, item in self._catalogue.items(where, ranking.contents):
            if query.item is None or item.id != query.item.id:
                items[content].append(item)
        hits = [
            Hit(**vars(item), score=float(score), copy=place < ranking.copies)
            for place, (content, score) in enumerate(zip(ranking.contents, ranking.scores, strict=True))
            for item in sorted(items[content], key=lambda item: item.location != query.path)
        ]
        return hits[:k]

    def route(self, query: Query, method: str, gallery: str | None) -> str:
        """The name of the ranker that serves a method for this query and gallery."""
        adapted = self.rankers.adapted() if method == "default" and gallery else {}
        return next(
            (adapted[side, gallery] for side in query.sides if gallery and (side, gallery) in adapted), method
        )

    def rank(self, query: Query, method: str, among: Among, k: int) -> Ranking:
        """The first k of the gallery positions ``among``, which must ascend."""
        fitted = self.rankers.get(method)
        contents = fitted.contents[among]
        if not len(contents):
            return Ranking(contents, np.empty(0), 0)
        member = None if query.content is None else int(fitted.positions([query.content])[0])
        scores = fitted.ranker.similarity(query.views, among, None if member == -1 else member)

        same = [] if query.content is None else [query.content]
        if query.signature is not None and method != "cosine":
            same += self._catalogue.with_signature(query.signature)
        copies = _places(fitted.positions(list(dict.fromkeys(same))), among)
        best = fitted.ranker.best_score
        rest = top(scores, k + len(copies))
        places = np.append(copies, rest[~np.isin(rest, copies)])[:k]
        ranked = np.minimum(scores[places], scores.max() if best is None else best)
        ranked[: len(copies)] = scores.max() if best is None else best
        return Ranking(contents[places], ranked, len(copies))

    def _allowed(self, fitted: Fitted, where: Filter) -> Among:
        if where == Filter():
            return EVERY
        allowed = fitted.allowed.get(where)
        if allowed is None:
            if len(fitted.allowed) >= _FILTERS_REMEMBERED:
                fitted.allowed.clear()
            allowed = fitted.allowed[where] = np.sort(fitted.positions(self._catalogue.contents(where)))
        return allowed


def _places(positions: Array, among: Among) -> Array:
    """Where gallery positions stand within ``among``, leaving out those that it lacks."""
    positions = positions[positions >= 0]
    if isinstance(among, slice):
        return positions
    places = np.minimum(np.searchsorted(among, positions), len(among) - 1)
    return np.asarray(places[among[places] == positions])
