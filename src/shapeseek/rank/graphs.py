"""Steps on a dense graph of a few thousand nodes at most, which rankers and classifiers share."""

import numpy as np

from shapeseek.arrays import Array, unit


def strongest(similarity: Array, k: int) -> tuple[Array, Array]:
    """The columns and the values of each row's k largest entries, in no order."""
    k = min(k, similarity.shape[1])
    columns = np.argpartition(similarity, -k, axis=1)[:, -k:]
    return columns, np.take_along_axis(similarity, columns, axis=1)


def weighted_rows(rows: Array, chosen: Array, weights: Array) -> Array:
    """For each line of ``chosen`` and ``weights``, the weighted mean of those rows."""
    total = sum(weights[:, [place]] * rows[chosen[:, place]] for place in range(chosen.shape[1]))
    return np.asarray(total / weights.sum(axis=1, keepdims=True))


def diffusions(weights: Array, spread: float) -> Array:
    """Unit-length rows of (I - a S)^-1, where S is the symmetric ``weights``, normalised, and a is the
    ``spread`` (Zhou et al. 2003)."""
    scale = (weights.sum(axis=1) + 1e-9) ** -0.5
    steps = (spread * weights * scale * scale[:, None]).astype(np.float32, copy=False)
    return unit(np.linalg.inv(np.eye(len(steps), dtype=np.float32) - steps))
