"""The ranking by looks, which searches and evaluation share."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import EVERY, Among, places_among, top
from shapeseek.search import candidates
from shapeseek.search.candidates import Candidates
from shapeseek.search.names import NameIndex
from shapeseek.search.query import Query
from shapeseek.search.rankers import Fitted, Rankers
from shapeseek.search.scoring import Scorer
from shapeseek.store.adaptations import Adaptations
from shapeseek.store.filter import Filter
from shapeseek.store.geometry import FORMS_CAME_LATE
from shapeseek.store.reader import Reader

_FILTERS_REMEMBERED = 32


@dataclass(frozen=True)
class Ranking:
    """The best contents for a query, best first."""

    contents: Array
    scores: Array
    best: float
    """The score of a perfect match."""
    weak: bool = False

    def followed_by(self, other: Ranking) -> Ranking:
        """What only the other has comes last, and its scores are moved to below these."""
        is_new = ~np.isin(other.contents, self.contents)
        scores = other.scores[is_new] - other.best + self.scores.min(initial=self.best)
        contents = np.append(self.contents, other.contents[is_new])
        return Ranking(contents, np.append(self.scores, scores), self.best, self.weak)


class Searcher:
    """Ranks an index's items. Call it inside a transaction."""

    def __init__(self, reader: Reader, rankers: Rankers) -> None:
        self._reader, self.rankers = reader, rankers
        self.candidates, self.names = Candidates(reader.database, rankers), NameIndex(reader.database)

    def learn(self) -> None:
        """Prepare what a search with no options can need. For the writer, outside a transaction."""
        database = self._reader.database
        Adaptations(database).drop_unused()
        if database.setting(FORMS_CAME_LATE):
            with database.transaction(write=True):
                database.renew("generation", "identity")
                database.set_setting(FORMS_CAME_LATE, "")
        with database.transaction():
            extent = self._extent()
            self.names.settle()
            if self._reader.has_looks():
                self.rankers.settle(["default", "cosine"])
                self.candidates.settle()
        database.set_setting("learned at", "{} {}".format(*extent))

    def close(self) -> None:
        for each in self.rankers, self.candidates, self.names:
            each.close()

    def has_outgrown_its_learning(self) -> bool:
        """Whether a tenth of the items are new or replaced since, or a graph has become due."""
        count, _, newest = (self._reader.database.setting("learned at") or "0").partition(" ")
        count_now, newest_now = self._extent()
        is_due = int(count) < candidates.GRAPH_FROM <= count_now
        return is_due or max(newest_now - int(newest or count), count_now - int(count)) > 0.1 * int(count)

    def _extent(self) -> tuple[int, int]:
        """How many items there are, and the last content's key. No key is used twice."""
        return self._reader.count(), self._reader.database.value("SELECT max(key) FROM contents") or 0

    def route(self, query: Query, method: str, gallery: str | None) -> str:
        """The name of the ranker that serves a method for this query and gallery."""
        if method != "default" or gallery is None:
            return method
        adapted = self.rankers.adapted()
        return next((adapted[side, gallery] for side in query.sides if (side, gallery) in adapted), method)

    def rank(self, query: Query, fitted: Fitted, among: Among, k: int, for_search: bool = False) -> Ranking:
        """The first k of the gallery positions ``among``, which must ascend.

        ``for_search`` lets the graph narrow a large gallery, and judges whether the matches are weak.
        Without it, equal signatures stand in for the copies that a search would verify and put first.
        """
        same = fitted.positions(self._copies(query, fitted.ranker.copies_first and not for_search))
        if for_search:
            among = self.candidates.narrowed(query, fitted, among, k, same)
        contents = fitted.contents[among]
        if not len(contents):
            return Ranking(contents, np.empty(0), 1)
        scored = Scorer(self._reader, self.rankers, fitted, among).score(query, for_search)
        scores, copies = scored.scores, places_among(same, among)
        rest = top(scores, k + len(copies))
        places = np.concatenate([copies, rest[~np.isin(rest, copies)]])[:k] if len(copies) else rest
        best = scores.max() if fitted.ranker.best_score is None else fitted.ranker.best_score
        ranked = scores[places] if query.is_refined else np.minimum(scores[places], best)
        ranked[: len(copies)] = best
        return Ranking(contents[places], ranked, float(best), scored.weak)

    def _copies(self, query: Query, by_signature: bool) -> list[int]:
        if query.is_refined:
            return []
        same = [] if query.content is None else [query.content]
        if query.signature is not None and by_signature:
            same += self._reader.with_signature(query.signature)
        return list(dict.fromkeys(same))

    def allowed(self, fitted: Fitted, where: Filter) -> Among:
        if where == Filter():
            return EVERY
        allowed = fitted.allowed.get(where)
        if allowed is None:
            if len(fitted.allowed) >= _FILTERS_REMEMBERED:
                fitted.allowed.clear()
            positions = fitted.positions(self._reader.contents_unordered(where))
            allowed = fitted.allowed[where] = np.unique(positions[positions >= 0])
        return allowed
