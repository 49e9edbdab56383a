"""FLGE's label estimation (Eq. 10 and 11): which pairs are alike and which are not, without labels."""

import numpy as np

from shapeseek.arrays import Array


def estimate_labels(
    distances: Array,
    context: Array | None,
    k2: int,
    soft: bool = True,
    negative_ranks: tuple[int, int] | None = None,
) -> Array:
    """(items, items): y > 0 for alike, -1 for unlike, 0 for unknown.

    ``distances`` gives the ranking R0. ``context``, the Jaccard distance, gives R*; its many ties are
    broken by ``distances``. Without it R* is R0. ``negative_ranks`` departs from Eq. 11: negatives
    are then the items at those ranks, which are hard enough to teach something.
    """
    count = len(distances)
    k2, rows = min(k2, (count - 1) // 2), np.arange(count)[:, None]
    labels = np.zeros((count, count))
    if k2 == 0:
        return labels
    others = np.where(np.eye(count, dtype=bool), np.inf, distances)
    initial = refined = np.argsort(others, axis=1, kind="stable")[:, :-1]
    if context is not None:
        refined = initial[rows, np.argsort(context[rows, initial], axis=1, kind="stable")]

    def marked(columns: Array) -> Array:
        mask = np.zeros((count, count), bool)
        mask[rows, columns] = True
        return mask

    # Eq. 10 compares softplus(d) with a mean of d, which few pairs could pass; here d meets d.
    threshold = distances[rows, initial[:, :k2]].mean(axis=1, keepdims=True)
    close = marked(refined[:, :k2])
    positive = marked(initial[:, :k2]) & close & (distances < threshold)
    if negative_ranks is None:
        negative = farthest = marked(refined[:, -k2:])
        for neighbour in refined[:, :k2].T:
            negative = negative | farthest[neighbour]
    else:
        first, last = negative_ranks
        first = min(first, count // 2)
        negative = marked(refined[:, first:last])
    # Eq. 11 lets a pair be both alike and unlike; such a pair is never a negative here.
    labels[negative & ~close & ~positive.T & ~np.eye(count, dtype=bool)] = -1
    labels[positive] = np.exp(-np.logaddexp(0, distances[positive])) if soft else 1  # Eq. 5 and 10
    return labels
