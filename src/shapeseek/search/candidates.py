"""In a large index, the few items worth scoring. The graph is derived from the store and memory-mapped."""

import threading

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.ann import NeighbourGraph
from shapeseek.rank.base import Among, within
from shapeseek.search.query import Query
from shapeseek.search.rankers import Fitted, Rankers
from shapeseek.store.database import Database
from shapeseek.store.derived import Derived, Saved

GRAPH_FROM = 100_000
# Newer items than the graph holds are scored exactly. A writer adds them once there are this many.
_MOST_OUTSIDE = 2000
_MOST_CANDIDATES = 5000


class Candidates:
    def __init__(self, database: Database, rankers: Rankers) -> None:
        self._database, self._rankers, self._derived = database, rankers, Derived(database)
        self._held: tuple[str, NeighbourGraph | None, Array] | None = None
        self._saved: Saved | None = None
        self._lock = threading.Lock()

    def narrowed(self, query: Query, fitted: Fitted, allowed: Among, k: int, copies: Array) -> Among:
        """Ascending positions within ``allowed`` that hold the best k, or else ``allowed`` itself.

        Words lie far from every picture, where the graph is no guide, so they are always scanned.
        """
        short_list = fitted.ranker.short_list
        if len(fitted.contents) < GRAPH_FROM or short_list is None or query.words is not None:
            return allowed
        share = 1 if isinstance(allowed, slice) else len(allowed) / len(fitted.contents)
        wanted = max(k, short_list)
        graph, outside = self._graph_for(fitted)
        if (
            graph is None
            or not graph.is_worthwhile
            or wanted > _MOST_CANDIDATES * share
            or share * len(fitted.contents) < GRAPH_FROM / 5
        ):
            return allowed
        count = wanted if share == 1 else int(2 * wanted / share)
        examples = [each.views for each in (query, *query.liked) if len(each.views)]
        found = fitted.positions(
            np.concatenate([graph.candidates(unit(views.mean(axis=0)), count) for views in examples])
        )
        found = within(found, allowed)
        # Too few means that the filter, or removals, took the query's whole neighbourhood.
        if len(found) < max(k, 0.7 * wanted):
            return allowed
        return np.union1d(found, within(np.append(outside, copies), allowed))

    def settle(self) -> None:
        """Build or extend the graph as needed, and save it. For the writer: it can take minutes, so a search
        scans whatever the graph lacks instead."""
        plain, rows = self._rankers.mean_vectors(exact=True)
        if len(plain.contents) < GRAPH_FROM:
            self._derived.keep_only("graph", [])
            return
        graph = self._load()
        lacking = int(graph.lacks(plain.contents).sum()) if graph else 0
        if graph is None or graph.holds_.sum() > 1.3 * (len(rows) - lacking):
            graph = NeighbourGraph().fit(rows, plain.contents)
        elif lacking > _MOST_OUTSIDE:
            graph.extend(rows, plain.contents)
        else:
            return
        self._derived.save("graph", self._database.identity, graph.state())
        self._held = None

    def close(self) -> None:
        self._held = self._saved = None

    def _graph_for(self, fitted: Fitted) -> tuple[NeighbourGraph | None, Array]:
        """The graph, and the positions of what it does not hold."""
        with self._lock:
            held = self._held
            if (
                held is None
                or held[0] != fitted.generation
                or (self._saved and not self._saved.is_unchanged())
            ):
                graph = self._load()
                outside = fitted.contents[graph.lacks(fitted.contents)] if graph else fitted.contents
                held = self._held = fitted.generation, graph, outside
            return held[1], fitted.positions(held[2])

    def _load(self) -> NeighbourGraph | None:
        self._saved = saved = self._derived.load("graph")
        return (
            NeighbourGraph().restore(saved.arrays)
            if saved and saved.label == self._database.identity
            else None
        )
