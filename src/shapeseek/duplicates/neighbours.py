"""Which signatures are close, in time that grows with their number even when most are alike."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shapeseek.arrays import Array
from shapeseek.geometry.channel import SIGNATURE_RADIUS as RADIUS


def families(signatures: Array) -> list[Array]:
    """Sets of two or more rows, such that close rows are in one set. Each is a job of its own."""
    if len(signatures) < 2:
        return []
    points = _untied(signatures)
    rows = np.flatnonzero(np.isfinite(KDTree(points).query(points, [2], distance_upper_bound=RADIUS)[0]))
    if not len(rows):
        return []
    # Listing the close pairs would be quadratic. So centres, a radius apart, own the points around them.
    # Of two close points, one is then within two radii of the other's centre.
    points, tree = points[rows], KDTree(points[rows])
    owner, links = np.full(len(rows), -1), []
    for centre in range(len(rows)):
        if owner[centre] < 0:
            around = np.array(tree.query_ball_point(points[centre], 2 * RADIUS))
            links += [(centre, other) for other in np.unique(owner[around]) if other >= 0]
            near = around[np.linalg.norm(points[around] - points[centre], axis=1) <= RADIUS]
            owner[near[owner[near] < 0]] = centre
            links.append((centre, centre))
    graph = sparse.coo_array((np.ones(len(links), bool), np.transpose(links)), (len(rows),) * 2)
    family = connected_components(graph)[1][owner]
    order = np.argsort(family, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(family[order])) + 1)


class Neighbours:
    """Hands out the close rows that are still free, the nearest first."""

    def __init__(self, signatures: Array) -> None:
        self._points, self.is_free = _untied(signatures), np.ones(len(signatures), bool)
        self._index_the_free()

    def of(self, row: int) -> Iterator[tuple[float, int]]:
        """(distance, row)."""
        if self._passed_over > len(self._rows):
            self._index_the_free()
        given, count = set(), 8
        while True:
            gaps, places = self._tree.query(self._points[row], count, distance_upper_bound=RADIUS)
            close = np.isfinite(gaps)
            for gap, other in zip(gaps[close].tolist(), self._rows[places[close]].tolist(), strict=True):
                if other not in given:
                    given.add(other)
                    if self.is_free[other]:
                        yield gap, other
                    else:
                        self._passed_over += 1
            if not close.all():
                return
            count *= 4

    def _index_the_free(self) -> None:
        self._rows, self._passed_over = np.flatnonzero(self.is_free), 0
        self._tree = KDTree(self._points[self._rows])


def _untied(signatures: Array) -> Array:
    """A k-d tree cannot split equal points, and would search them all for each."""
    points = signatures.astype(np.float64)
    points[:, 0] += np.linspace(0, 1e-9, len(points))
    return points
