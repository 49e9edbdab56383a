"""Approximate nearest neighbours: a usearch graph names a few candidates in place of a scan of millions."""

import threading
from functools import cached_property
from typing import Any, Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import Learned, top

_BATCH = 20_000
_WIDTHS = (32, 48, 64, 96, 128, 192, 256, 512, 1024)
_RECALL, _TRIALS = 0.99, 200
# One step of a walk through the graph costs about as much as scanning this many rows.
_ROWS_A_STEP = 200


class NeighbourGraph(Learned):
    """Holds 8-bit copies of unit-length rows under integer keys. Callers score its candidates exactly.

    Rows are only ever added: a caller passes over the keys that have gone, and starts anew when many have.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def fit(self, rows: Array, keys: Array) -> Self:
        from usearch.index import Index

        sample = rows[:: len(rows) // 10_000 + 1]
        # Image vectors share most of their length; centred, the eight bits go to what differs.
        self.centre_ = sample.mean(axis=0)
        self.scale_ = 127 / max(np.quantile(np.abs(sample - self.centre_), 0.9999), 1e-9)
        self.holds_ = np.zeros(1, bool)
        return self._grown(Index(ndim=rows.shape[1], metric="l2sq", dtype="i8", expansion_add=80), rows, keys)

    def extend(self, rows: Array, keys: Array) -> Self:
        """Add those of the rows that it lacks."""
        from usearch.index import Index

        return self._grown(Index.restore(self.graph_.data, expansion_add=80), rows, keys)

    def lacks(self, keys: Array) -> Array:
        return ~np.take(self.holds_, keys, mode="clip")

    @property
    def is_worthwhile(self) -> bool:
        """False for data with so little structure that a scan is as quick at the same recall."""
        return bool(self.width_)

    def candidates(self, row: Array, count: int) -> Array:
        """Keys among which the ``count`` nearest almost surely are."""
        return self._search(self._viewed, row, max(int(self.width_) + count - 10, int(self.width_)))

    @cached_property
    def _viewed(self) -> Any:
        from usearch.index import Index

        return Index.restore(
            self.graph_.data, view=True, enable_key_lookups=False, expansion_search=_WIDTHS[0]
        )

    def _search(self, graph: Any, row: Array, width: int) -> Array:
        with self._lock:
            return np.asarray(graph.search(self._narrowed(row), width, threads=1).keys, np.int64)

    def _narrowed(self, rows: Array) -> Array:
        return np.asarray(np.clip(np.rint((rows - self.centre_) * self.scale_), -127, 127), np.int8)

    def _grown(self, graph: Any, rows: Array, keys: Array) -> Self:
        new = np.flatnonzero(self.lacks(keys))
        for batch in np.array_split(new, len(new) // _BATCH + 1):
            graph.add(keys[batch].astype(np.uint64), self._narrowed(rows[batch]))
        self.holds_ = np.pad(self.holds_, (0, max(keys.max() + 2 - len(self.holds_), 0)))
        self.holds_[keys] = True
        graph.expansion_search = _WIDTHS[0]
        self.width_ = self._width(graph, rows, keys)
        self.graph_ = np.frombuffer(graph.save(), np.uint8)
        return self

    def _width(self, graph: Any, rows: Array, keys: Array) -> int:
        """The narrowest search that finds the true ten nearest of sample rows; 0 if none pays."""
        trials = rows[:: len(rows) // _TRIALS + 1]
        truth = [keys[top(scores, 11)] for group in np.array_split(trials, 4) for scores in group @ rows.T]
        for width in (width for width in _WIDTHS if width * _ROWS_A_STEP < len(rows)):
            found = (
                np.isin(best, self._search(graph, row, width)).mean()
                for best, row in zip(truth, trials, strict=True)
            )
            if np.mean(list(found)) >= _RECALL:
                return width
        return 0
