"""Visual words: k-means centres, and SIFT descriptors to count them in."""

import warnings
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.extras import require
from shapeseek.rank.base import ViewSets, nearest_rows, sample_positions, views_of

_MOST_DESCRIPTORS = 50_000


def codebook(points: Array, words: int) -> Array:
    """Up to ``words`` k-means centres, the same on every run."""
    from sklearn.cluster import KMeans

    start = np.unique(points, axis=0)
    start = start[np.random.default_rng(0).permutation(len(start))[:words]]
    with warnings.catch_warnings(action="ignore"):  # about points that coincide
        return np.asarray(
            KMeans(len(start), init=start, n_init=1, max_iter=15).fit(points).cluster_centers_, np.float32
        )


def vocabulary(sets: ViewSets, words: int) -> Array:
    """A codebook of descriptors drawn evenly from the items, with about twenty to a word at least."""
    positions = sample_positions(sets, 2000)
    each = (views_of(sets, position) for position in positions)
    sample = np.concatenate([rows[:: len(rows) * len(positions) // _MOST_DESCRIPTORS + 1] for rows in each])
    return codebook(sample, min(words, len(sample) // 20 + 1))


def word_counts(descriptors: Array, words: Array) -> Array:
    return np.bincount(nearest_rows(descriptors, words), minlength=len(words)).astype(np.float32)


def sift(images: Array | list[Array], step: int | None = None) -> Array:
    """(descriptors, 128) uint8 of grey images: at interest points, or on a grid with this step."""
    require("cv2", "baselines", "SIFT")
    import cv2

    cv2.setNumThreads(1)
    detector: Any = cv2.SIFT.create()
    found = []
    for image in images:
        if step is None:
            found.append(detector.detectAndCompute(image, None)[1])
        else:
            grid = [
                cv2.KeyPoint(x, y, step / 3, 0)
                for y in range(step, len(image), step)
                for x in range(step, len(image), step)
            ]
            found.append(detector.compute(image, grid)[1])
    rows = np.vstack([np.empty((0, 128)), *(each for each in found if each is not None)]).astype(np.uint8)
    return rows[rows.any(axis=1)] if rows.any() else np.zeros((1, 128), np.uint8)
