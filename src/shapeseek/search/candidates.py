"""In a large index, the few items worth scoring. The graph is derived from the store and memory-mapped."""

import threading
from dataclasses import dataclass
from typing import cast

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.ann import NeighbourGraph
from shapeseek.rank.base import Among, InductiveRanker, within
from shapeseek.search.query import Query
from shapeseek.search.rankers import Fitted, Rankers
from shapeseek.store.database import Database
from shapeseek.store.derived import Derived, Saved

GRAPH_FROM = 100_000
METHODS_WITH_GRAPHS = "default", "cosine"
# Newer items than the graph holds are scored exactly. A writer adds them once there are this many.
_MOST_OUTSIDE = 2000
_MOST_CANDIDATES = 5000


@dataclass(frozen=True)
class _Held:
    fitted: Fitted
    graph: NeighbourGraph | None
    saved: Saved | None
    outside: Array
    """The positions of what the graph lacks."""


class Candidates:
    """Each method has a graph in its own space, as the nearest by looks are not those by looks and form."""

    def __init__(self, database: Database, rankers: Rankers) -> None:
        self._rankers, self._derived = rankers, Derived(database)
        self._held: dict[str, _Held] = {}
        self._lock = threading.Lock()

    def narrowed(self, query: Query, fitted: Fitted, allowed: Among, k: int, copies: Array) -> Among:
        """Ascending positions within ``allowed`` that hold the best k, or else ``allowed`` itself.

        Words and pictures lie far from every model, where the graph is no guide, so they are always scanned.
        """
        ranker = fitted.ranker
        if len(fitted.contents) < GRAPH_FROM or fitted.method not in METHODS_WITH_GRAPHS:
            return allowed
        if query.words is not None or query.kind != "shape":
            return allowed
        assert isinstance(ranker, InductiveRanker)
        share = 1 if isinstance(allowed, slice) else len(allowed) / len(fitted.contents)
        wanted = max(k, ranker.short_list)
        held = self._held_for(fitted)
        graph = held.graph
        if (
            graph is None
            or not graph.is_worthwhile
            or wanted > _MOST_CANDIDATES * share
            or share * len(fitted.contents) < GRAPH_FROM / 5
        ):
            return allowed
        count = wanted if share == 1 else int(2 * wanted / share)
        examples = [self._rankers.input_of(ranker, each) for each in (query, *query.liked) if len(each.views)]
        found = fitted.positions(
            np.concatenate([graph.candidates(point, count) for point in ranker.rows(examples)[0]])
        )
        found = within(found, allowed)
        # Too few means that the filter, or removals, took the query's whole neighbourhood.
        if len(found) < max(k, 0.7 * wanted):
            return allowed
        return np.union1d(found, within(np.append(held.outside, copies), allowed))

    def settle(self) -> None:
        """Build or extend the graphs as needed, and save them. For the writer: it can take minutes, so a
        search scans whatever a graph lacks instead."""
        for method in METHODS_WITH_GRAPHS:
            self._settle(self._rankers.get(method, exact=True))

    def close(self) -> None:
        self._held.clear()

    def _settle(self, fitted: Fitted) -> None:
        name, keys = f"graph-{fitted.method}", fitted.contents
        if len(keys) < GRAPH_FROM:
            self._derived.keep_only(name, [])
            return
        held, points = self._load(fitted), cast(InductiveRanker, fitted.ranker).points
        graph, lacking = held.graph, len(held.outside)
        if graph is None or graph.holds_.sum() > 1.3 * (len(keys) - lacking):
            graph = NeighbourGraph().fit(points, keys)
        elif lacking > _MOST_OUTSIDE:
            graph.extend(points, keys)
        else:
            return
        self._derived.save(name, _label(fitted), graph.state())
        self._held.pop(fitted.method, None)

    def _held_for(self, fitted: Fitted) -> _Held:
        with self._lock:
            held = self._held.get(fitted.method)
            is_current = held and held.fitted is fitted
            # One that is missing may have been built since, by a writer that has only now finished.
            if not (held and is_current and held.saved and held.saved.is_unchanged()):
                held = self._held[fitted.method] = self._load(fitted)
            return held

    def _load(self, fitted: Fitted) -> _Held:
        saved = self._derived.load(f"graph-{fitted.method}")
        if saved is None or saved.label != _label(fitted):
            return _Held(fitted, None, None, np.empty(0, int))
        graph = NeighbourGraph().restore(saved.arrays)
        return _Held(fitted, graph, saved, np.flatnonzero(graph.lacks(fitted.contents)))


def _label(fitted: Fitted) -> str:
    """A graph serves only the space that it was built in."""
    return f"{fitted.identity}/{cast(InductiveRanker, fitted.ranker).space_mark()}"
