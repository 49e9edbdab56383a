"""The default ranking: whitened looks beside the form, then diffusion over the query's own neighbourhood.

The graph is built for each query from its short list. So there is no graph to keep up to date, the
cost does not grow with the gallery, and a query from outside is treated exactly like a member.
"""

from collections.abc import Callable
from typing import ClassVar, Self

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
    principal_axes,
    reranked,
    top,
    views_of,
)
from shapeseek.rank.graphs import diffusions
from shapeseek.rank.whitening import Whitening, learning_positions, whitening_by_neighbours

SHORT_LIST = 160
_COMPONENTS, _FLOOR = 160, 0.3
# More views average away the camera, but not a doubtful pose.
_MOST_AVERAGED = 5
_FORM_COMPONENTS, _FORM_WEIGHT = 64, 0.48
# Among shapes of one form, what little differs is noise, and must not be scaled up.
_LEAST_FORM = 0.7
# Neighbours, and how far a diffusion spreads over them: to smooth the points, and then to score them.
_SMOOTHING, _SCORING = (4, 0.8), (7, 0.93)
_SMOOTHED_WEIGHT, _ENOUGH_NODES = 1.5, 150
_DIRECT_SHARE = 0.2
# An index's gallery is in a hash's order, so its first rows are a fair sample of what is not a match.
BACKGROUND = 512
_TOO_FEW_TO_JUDGE = 20
_GOOD_MATCH = 0.46


class LocalDiffusion(InductiveRanker):
    """Scores are 0.8 x the likeness of two items' diffusions + 0.2 x their whitened cosine."""

    best_score = 1.0
    short_list = SHORT_LIST
    per_item: ClassVar[tuple[str, ...]] = ("points_",)
    points_: Array

    def __init__(self, form_columns: int = 0, uprightness: Array | None = None) -> None:
        """``uprightness`` times a view is the logarithm of its weight."""
        self.form_columns, self._uprightness = form_columns, uprightness

    def fit(self, sets: ViewSets) -> Self:
        self.learn(sets)
        return self._hold(sets)

    def learn(self, sets: ViewSets) -> None:
        """All that `transform` needs, with no gallery."""
        sample = [views_of(sets, position) for position in learning_positions(sets)]
        width = sample[0].shape[1] - self.form_columns
        averaged = np.inf if self._uprightness is None else _MOST_AVERAGED
        whitening = Whitening(_COMPONENTS, _FLOOR, averaged).fit([unit(views[:, :width]) for views in sample])
        self.centre_, self.projection_ = whitening.centre_, whitening.axes_
        forms = np.array([views[0, width:] for views in sample if views[0, width:].any()])
        self.form_centre_ = forms.mean(axis=0) if len(forms) else np.zeros(0, np.float32)
        self.form_axes_ = np.zeros((0, 0), np.float32)
        if len(forms):
            self.form_axes_ = principal_axes(forms - self.form_centre_, _FORM_COMPONENTS).astype(np.float32)
        joined, looks = self._joined(sample), slice(self.projection_.shape[1])
        # Only looks have a style. Neighbours that differ in form may be of two families of parts.
        styles = whitening_by_neighbours(joined)[looks, looks]
        shrinking = np.linalg.norm(joined[:, looks] @ styles) / max(np.linalg.norm(joined[:, looks]), 1e-9)
        self.mixing_ = np.eye(joined.shape[1], dtype=np.float32)
        self.mixing_[looks, looks] = styles / (shrinking or 1)

    def transform(self, sets: ViewSets) -> Array:
        """(items, components) unit-length points. The sets may come with or without the form's columns."""
        return unit(self._joined(sets) @ self.mixing_)

    def by_looks(self, sets: ViewSets) -> Array:
        """(items, components) unit-length points that owe nothing to the form."""
        width = len(self.centre_)
        looks = [views_of(sets, position)[:, :width] for position in range(len(sets))]
        return unit((mean_views(looks, self._weights) - self.centre_) @ self.projection_)

    def _weights(self, views: Array) -> Array:
        """A thing is best known upright, so its views of other poses count for less."""
        if self._uprightness is None:
            return np.ones(len(views), np.float32)
        return np.asarray(np.exp(views @ self._uprightness))

    def _joined(self, sets: ViewSets, form_weight: float = _FORM_WEIGHT) -> Array:
        """Looks beside form, at unit length. What has no form, such as a photo, gets the usual one."""
        forms = np.zeros((len(sets), len(self.form_centre_)), np.float32)
        for position in range(len(sets) if len(self.form_centre_) else 0):
            if (form := views_of(sets, position)[0, len(self.centre_) :]).any():
                forms[position] = form - self.form_centre_
        forms = forms @ self.form_axes_
        forms /= np.maximum(np.linalg.norm(forms, axis=1, keepdims=True), _LEAST_FORM)
        return unit(np.hstack([self.by_looks(sets), form_weight * forms]))

    def rows(self, sets: ViewSets) -> tuple[Array, ...]:
        return (self.transform(sets),)

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        return diffused_similarity(self.points_, self.transform([query])[0], among)

    def photo_similarity(self, query: Array, among: Among, views_at: Callable[[Array], ViewSets]) -> Array:
        """No diffusion, which would favour the class over the very object; half goes to the best view."""
        scores = dot_among(self.points_, self.transform([query])[0], among)
        near = top(scores, SHORT_LIST)
        stored, bounds = packed(views_at(near))
        mean = self.by_looks(np.split(stored, bounds[1:-1])) @ self.by_looks([query])[0]
        best = np.maximum.reduceat(self.by_looks(stored) @ self.by_looks(query).T, bounds[:-1]).mean(axis=1)
        return reranked(scores, near, (mean + best) / 2)

    def is_weak(self, query: Array, best: Array, evidence: float = 0) -> bool:
        """Whether the best few are too unlike a model. A picture, which has no form, is never very like one:
        for that, they must also fail to stand out from its likeness to the gallery at large."""
        if len(self.points_) < _TOO_FEW_TO_JUDGE:
            return False
        point = self.transform([query])[0]
        closest = (self.points_[best] @ point).max(initial=-1)
        if len(self.form_centre_) and query[:, len(self.centre_) :].any():
            return bool(closest + evidence < _GOOD_MATCH)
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
        # Smoothed, points lose what is peculiar to them, and so choose better neighbours.
        nodes = unit(nodes + _SMOOTHED_WEIGHT * unit(_diffused(nodes, *_SMOOTHING) @ nodes))
        reach = _diffused(nodes, *_SCORING)
        scores[near] += (1 - _DIRECT_SHARE) * (reach[1:] @ reach[0])
    return np.asarray(scores)


def _diffused(nodes: Array, neighbours: int, spread: float) -> Array:
    similarity = nodes @ nodes.T
    np.fill_diagonal(similarity, -np.inf)
    # A small library has few of each kind, and more neighbours than that would join kinds.
    k = min(max(int(neighbours * min(len(nodes) / _ENOUGH_NODES, 1) ** 0.5), 2), len(nodes) - 1)
    chosen = (similarity >= np.partition(similarity, -k, axis=1)[:, -k, None]).astype(np.float32)
    return diffusions(np.maximum(similarity, 0) ** 3 * (chosen + chosen.T), spread)
