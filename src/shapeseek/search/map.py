"""A 2D map of a collection: similar items near each other, each in a cell of its own."""

import numpy as np

from shapeseek.arrays import Array
from shapeseek.rank.base import squared_distances
from shapeseek.search.rankers import Rankers
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

_MOST_ITEMS = 500


def map_of(reader: Reader, rankers: Rankers, where: Filter) -> list[tuple[Item, int, int]]:
    """(item, column, row) for a sample of the items."""
    shown = dict(reader.items(where, reader.contents(where, limit=_MOST_ITEMS)))
    if not shown:
        return []
    cells = grid_layout(rankers.points(list(shown))).tolist()
    return [(item, column, row) for item, (column, row) in zip(shown.values(), cells, strict=True)]


def grid_layout(points: Array) -> Array:
    """(points, 2) column and row. t-SNE places the points, and an assignment spreads them over a grid."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.manifold import TSNE

    rows = int(np.ceil(np.sqrt(len(points) * 1.25 / 1.6)))
    cells = np.indices((int(np.ceil(len(points) * 1.25 / rows)), rows)).reshape(2, -1).T
    if len(points) < 5 or not np.ptp(points, axis=0).any():
        return np.asarray(cells[: len(points)])
    padded = np.pad(points, [(0, 0), (0, 1)])  # t-SNE starts from two principal components
    flat = TSNE(perplexity=min(30, (len(points) - 1) / 5), max_iter=400, random_state=0).fit_transform(padded)
    flat = (flat - flat.min(axis=0)) / (np.ptp(flat, axis=0) + 1e-9) * cells.max(axis=0)
    return np.asarray(cells[linear_sum_assignment(squared_distances(flat, cells.astype(float)))[1]])
