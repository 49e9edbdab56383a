"""The default ranking: within-item whitening, then diffusion over the query's own neighbourhood.

The graph is built for each query from its short list. So there is no graph to keep up to date, the
cost does not grow with the gallery, and a query from outside is treated exactly like a member.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import (
    EVERY,
    Among,
    InductiveRanker,
    ViewSets,
    dot_among,
    mean_views,
    packed,
    reranked,
    top,
)
from shapeseek.rank.whitening import Whitening, learning_sample

SHORT_LIST = 160
_NEIGHBOURS = 6
_SPREAD = 0.9
_DIRECT_SHARE = 0.2
# An index's gallery is in a hash's order, so its first rows are a fair sample of what is not a match.
BACKGROUND = 512
_TOO_FEW_TO_JUDGE = 20


class LocalDiffusion(InductiveRanker):
    """Scores are 0.8 x the likeness of two items' diffusions + 0.2 x their whitened cosine."""

    best_score = 1.0
    short_list = SHORT_LIST
    per_item = ("points_",)
    points_: Array

    def fit(self, sets: ViewSets) -> Self:
        whitening = Whitening().fit(learning_sample(sets))
        self.centre_, self.projection_ = whitening.centre_, whitening.axes_
        return self._hold(sets)

    def transform(self, sets: ViewSets) -> Array:
        """(items, components) unit-length points."""
        return unit((mean_views(sets) - self.centre_) @ self.projection_)

    def rows(self, sets: ViewSets) -> tuple[Array]:
        return (self.transform(sets),)

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        return diffused_similarity(self.points_, self.transform([query])[0], among)

    def photo_similarity(self, query: Array, among: Among, views_at: Callable[[Array], ViewSets]) -> Array:
        """No diffusion, which would favour the class over the very object; half goes to the best view."""
        scores = dot_among(self.points_, self.transform([query])[0], among)
        near = top(scores, SHORT_LIST)
        stored, bounds = packed(views_at(near))
        likeness = self.transform(unit(stored)) @ self.transform(query).T
        best = np.maximum.reduceat(likeness, bounds[:-1]).mean(axis=1)
        return reranked(scores, near, (scores[near] + best) / 2)

    def is_weak(self, query: Array, best: Array) -> bool:
        """Whether the best few fail to stand out from this query's likeness to the gallery at large."""
        if len(self.points_) < _TOO_FEW_TO_JUDGE:
            return False
        point = self.transform([query])[0]
        closest = (self.points_[best] @ point).max(initial=-1)
        background = np.sort(self.points_[:BACKGROUND] @ point)
        low, usual = background[len(background) // 6], background[len(background) // 2]
        return bool(closest - usual < 4 * (usual - low) and closest < 0.5)

    def embedding(self, sets: ViewSets) -> Array:
        return self.transform(sets)


def diffused_similarity(points: Array, query: Array, among: Among = EVERY) -> Array:
    """Scores of the unit-length ``points[among]`` for a unit-length query."""
    direct = dot_among(points, query, among)
    near = top(direct, SHORT_LIST)
    # The query's own point would be a second node in one place, and take up its neighbours.
    same, near = near[direct[near] > 1 - 1e-5], near[direct[near] <= 1 - 1e-5]
    scores = _DIRECT_SHARE * direct
    scores[same] += 1 - _DIRECT_SHARE
    if len(near):
        nodes = np.vstack([query, points[among][near] if isinstance(among, slice) else points[among[near]]])
        reach = _diffusions(nodes @ nodes.T)
        scores[near] += (1 - _DIRECT_SHARE) * (reach[1:] @ reach[0])
    return np.asarray(scores)


def _diffusions(similarity: Array) -> Array:
    """Unit-length rows of (I - a S)^-1, for the normalised neighbour graph S (Zhou et al. 2003)."""
    np.fill_diagonal(similarity, -np.inf)
    k = min(_NEIGHBOURS, len(similarity) - 1)
    chosen = (similarity >= np.partition(similarity, -k, axis=1)[:, -k, None]).astype(np.float32)
    weights = np.maximum(similarity, 0) ** 3 * (chosen + chosen.T)
    scale = (weights.sum(axis=1) + 1e-9) ** -0.5
    return unit(
        np.linalg.inv(np.eye(len(weights), dtype=np.float32) - _SPREAD * weights * scale * scale[:, None])
    )
