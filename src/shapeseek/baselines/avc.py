"""AVC, after Ansary, Daoudi and Vandeborre 2007, "A Bayesian 3-D Search Engine Using Adaptive Views
Clustering".

Departures: it ranks the index's view vectors, as FLGE's comparison does, not Zernike moments of 320
silhouettes. X-means runs on ten principal components, as its BIC fails in hundreds of dimensions. The
likelihood's temperature is a tenth of the median view distance, not 1.
"""

import numpy as np
from scipy.special import logsumexp

from shapeseek.arrays import Array
from shapeseek.baselines.view_clusters import Summarised
from shapeseek.rank.base import EVERY, Among, principal_axes
from shapeseek.rank.set_distances import view_distances

_MOST_CLUSTERS = 40


def _bic(clusters: list[Array]) -> float:
    """Of spherical Gaussians with one shared variance (Pelleg and Moore 2000)."""
    sizes, dimensions = np.array([len(each) for each in clusters]), clusters[0].shape[1]
    count, error = sizes.sum(), sum(np.square(each - each.mean(axis=0)).sum() for each in clusters)
    variance = max(error / (dimensions * (count - len(sizes))), 1e-10)
    likelihood = (
        sizes @ np.log(sizes / count) - count * dimensions / 2 * np.log(variance) - error / (2 * variance)
    )
    return float(likelihood - len(sizes) * (dimensions + 1) / 2 * np.log(count))


def _halves(points: Array) -> Array:
    """A 2-means split as a mask, begun along the principal axis."""
    centred = points - points.mean(axis=0)
    side = centred @ principal_axes(centred, 1)[:, 0] > 0
    for _ in range(10):
        if side.all() or not side.any():
            break
        first, second = points[side].mean(axis=0), points[~side].mean(axis=0)
        earlier, side = side, (points - (first + second) / 2) @ (first - second) > 0
        if (side == earlier).all():
            break
    return np.asarray(side)


def x_means(points: Array) -> list[Array]:
    """Split clusters in two for as long as that raises their BIC."""
    done, pending = list[Array](), [np.arange(len(points))]
    while pending:
        members = pending.pop(0)
        side = (
            _halves(points[members])
            if len(members) > 2 and len(done) + len(pending) + 2 <= _MOST_CLUSTERS
            else None
        )
        halves = [] if side is None or side.all() or not side.any() else [members[side], members[~side]]
        if halves and _bic([points[half] for half in halves]) > _bic([points[members]]):
            pending += halves
        else:
            done.append(members)
    return done


class AVC(Summarised):
    """Scores are the log of the posterior probability of each model, given the query's views."""

    def summarise(self, views: Array) -> tuple[Array, Array]:
        centred = views - views.mean(axis=0)
        points = centred @ principal_axes(centred, 10)
        clusters = x_means(points)
        gaps = (np.square(points[each] - points[each].mean(axis=0)).sum(axis=1).round(6) for each in clusters)
        central = [each[gap.argmin()] for each, gap in zip(clusters, gaps, strict=True)]
        return views[central], np.array([len(each) for each in clusters]) / len(views)

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        views, shares = self._summary(query, member)
        closeness = np.exp(
            -view_distances(views, self.views_).astype(np.float64) / max(0.1 * self.sigma_, 0.01)
        )
        prior = np.diff(self.bounds_) / len(self.views_)
        likelihood = np.log(prior * np.add.reduceat(self.weights_ * closeness, self.bounds_[:-1], axis=1))
        posterior = likelihood - logsumexp(likelihood, axis=1, keepdims=True)
        return np.asarray(logsumexp(posterior, axis=0, b=shares[:, None])[among])
