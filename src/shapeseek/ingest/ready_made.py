"""Checks on vectors that were made elsewhere."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError


def checked_sets(ids: Sequence[str], vectors: Any, dimensions: int | None) -> Iterator[Array]:
    """Each id's (views, dimensions) float32 array. Raises at the first that cannot be used."""
    if len(ids) != len(vectors):
        raise UsageError(f"There are {len(ids)} ids for {len(vectors)} vectors.")
    if len(set(ids)) < len(ids):
        raise UsageError(f"The id {Counter(ids).most_common(1)[0][0]!r} is given twice.")
    for item_id, given in zip(ids, vectors, strict=True):
        try:
            views = np.asarray(given, np.float32)
        except TypeError, ValueError:
            raise UsageError(f"The vector of {item_id!r} is not an array of numbers.") from None
        if views.ndim not in {1, 2} or views.size == 0:
            raise UsageError("Vectors must have the shape (n, d) or (n, views, d).")
        dimensions = dimensions or views.shape[-1]
        if views.shape[-1] != dimensions:
            raise UsageError(f"{item_id!r} has {views.shape[-1]} dimensions; the index has {dimensions}.")
        if not np.isfinite(np.vdot(views, views)):
            raise UsageError(f"The vector of {item_id!r} is not finite, or too long for float32.")
        views = views.reshape(-1, dimensions)
        if not np.einsum("ij,ij->i", views, views).all():
            raise UsageError(f"A vector of {item_id!r} is zero in float32, and so has no direction.")
        yield views
