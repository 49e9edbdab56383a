"""The regularised affine hull of a view set (FLGE, Eq. 4).

The paper names the hull but gives no objective for its coefficients, so both readings are here.
"""

import numpy as np

from shapeseek.arrays import Array


def hull_weights(views: Array, ridge: float = 1.0) -> Array:
    """Weights, summing to 1, of the hull point nearest the origin. Centre the views first.

    Views that repeat each other share their weight. A large ``ridge`` gives the plain mean.
    """
    gram = views.astype(np.float64) @ views.T
    weights = np.linalg.solve(
        gram + (ridge * np.trace(gram) / len(views) + 1e-12) * np.eye(len(views)), np.ones(len(views))
    )
    return np.asarray(weights / weights.sum())


def hull_distance(first: Array, second: Array, ridge: float = 0.1) -> float:
    """The squared gap between two hulls of unit-length views, as in Ye et al. 2017 (DGM).

    It minimises |Xa - Yb|^2 + (sum a - 1)^2 + (sum b - 1)^2 + ridge (|a|^2 + |b|^2).
    """
    joined = np.vstack([first, -second]).astype(np.float64)
    gram, side = joined @ joined.T, np.arange(len(joined)) < len(first)
    weights = np.linalg.solve(
        gram + (side == side[:, None]) + ridge * np.eye(len(joined)), np.ones(len(joined))
    )
    return float(weights @ gram @ weights)
