"""FLGE: Su, Li, Nie, Song and Liu 2019, "Unsupervised Feature Learning With Graph Embedding for
View-Based 3D Model Retrieval". docs/ranking.md explains each departure from the paper."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import (
    EVERY,
    Among,
    InductiveRanker,
    Ranker,
    ViewSets,
    batches,
    dot_among,
    mean_views,
    packed,
    principal_axes,
    sample_positions,
    set_means,
    squared_distances,
    views_of,
)
from shapeseek.rank.hull import hull_distance, hull_weights
from shapeseek.rank.pair_labels import Pairs, estimate_labels, graded_pairs
from shapeseek.rank.whitening import Whitening, learning_sample


@dataclass(eq=False)
class FLGE(InductiveRanker):
    """Learns a projection from pairs that it labels itself. The defaults are the best form found;
    `FLGE.paper` gives the published one.

    The projection applies to any views, seen or not. Large galleries are learned from a sample.
    """

    k1: int = 4
    """Neighbours from which each item's set grows."""
    k2: int = 40
    """Length of the top list, and of the paper's bottom list."""
    rounds: int = 3
    """T. With 0 nothing is learned: the ablation GI."""
    refine: bool = True
    """Use the Jaccard ranking R*. False gives the ablation GI+LM."""
    hull: Literal["mean", "point", "pairwise"] = "mean"
    """The reading of Eq. 4. ``pairwise`` builds the graph only; the final ranking uses hull points."""
    initial: Ranker | None = None
    """Another method, whose ranking starts the first round: the paper's "X+Our"."""
    match_views: bool = True
    """Order the first graph by matching views, not by Eq. 5."""
    graded: bool = True
    """Weighted sets and pairs in place of Eq. 6, 7, 10 and 11, and mu of Eq. 12 midway between the kinds."""
    whiten: bool = True
    """Start from the within-item whitening, and compare directions only. The paper starts from I."""
    components: int = 128
    """Principal components to learn in. Whitening keeps more if the features need them."""
    scale: float = 15.0
    """The mean squared distance between items, to which features are scaled."""
    pull: float = 0.4
    """Toward the starting metric, divided by the number of items: few items teach little."""
    steps: int = 30
    most_items: int = 2000

    best_score = 0.0
    per_item = ("points_", "lengths_")
    points_: Array = field(init=False, repr=False)
    lengths_: Array = field(init=False, repr=False)

    @classmethod
    def paper(cls, **changes: object) -> Self:
        """The paper's equations and settings, with the repairs that they need to run."""
        settings = {"k1": 10, "k2": 20, "hull": "point", "match_views": False, "graded": False}
        settings |= {"whiten": False, "components": 600, "scale": 100.0, "pull": 0.0, "steps": 300}
        return cls(**settings | changes)  # type: ignore[arg-type]

    def fit(self, sets: ViewSets, initial_sets: ViewSets | None = None) -> Self:
        """``initial_sets`` is what the ``initial`` method ranks, if that is not the same views."""
        sample, seed = learning_sample(sets, self.most_items), None
        if self.initial is not None and self.rounds:
            own = (
                sample
                if initial_sets is None
                else [views_of(initial_sets, i) for i in sample_positions(sets, len(sample))]
            )
            seed = -self.initial.fit(own).similarity_matrix(own)
        return self.learn(sample, seed)._hold(sets)

    def learn(self, sample: list[Array], seed_distances: Array | None = None) -> Self:
        """Learn the projection from unit-length views, without taking them as the gallery."""
        if self.whiten:
            whitening = Whitening(self.components).fit(sample)
            self.centre_, axes = whitening.centre_, whitening.axes_
        else:
            self.centre_ = mean_views(sample).mean(axis=0)
            axes = principal_axes(mean_views(sample) - self.centre_, self.components)
        views = [(each - self.centre_) @ axes for each in sample]
        means = set_means(*packed(views)).astype(np.float64)  # Eq. 12 learns on mean views
        means = unit(means) if self.whiten else means
        gain = np.sqrt(self.scale / max(2 * means.var(axis=0).sum(), 1e-12))
        factor = self._rounds(sample, axes * gain, means * gain, seed_distances)
        self.projection_ = (axes * gain @ factor).astype(np.float32)
        """P of Eq. 14, (dimensions, components), for centred unit-length views."""
        return self

    def transform(self, sets: ViewSets) -> Array:
        """(items, components): points whose squared Euclidean distance is Eq. 14."""
        return self._points(sets, self.projection_)

    def embedding(self, sets: ViewSets) -> Array:
        return self.transform(sets)

    def rows(self, sets: ViewSets) -> tuple[Array, Array]:
        points = self.transform(sets)
        return points, np.einsum("ij,ij->i", points, points)

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        (point,), (length,) = self.rows([query])
        return np.asarray(2 * dot_among(self.points_, point, among) - self.lengths_[among] - length)

    def state(self) -> dict[str, Array]:
        return {name: value for name, value in super().state().items() if not name.startswith("initial.")}

    def _points(self, sets: ViewSets, projection: Array) -> Array:
        if self.hull == "mean":
            centred = mean_views(sets) - self.centre_
        else:
            every = (unit(views) - self.centre_ for batch in batches(sets) for views in batch)
            centred = np.array([hull_weights(views) @ views for views in every], np.float32)
        return unit(centred @ projection) if self.whiten else centred @ projection

    def _set_distances(self, sample: list[Array], projection: Array) -> Array:
        """D_R of Eq. 5. Its softplus is monotone, so it matters only in the soft labels."""
        if self.hull == "pairwise":
            views = [unit((each - self.centre_) @ projection) for each in sample]
            distances = np.zeros((len(views), len(views)))
            for i, j in zip(*np.triu_indices(len(views), 1), strict=True):
                distances[i, j] = distances[j, i] = hull_distance(views[i], views[j])
            return distances
        points = self._points(sample, projection).astype(np.float64)
        return squared_distances(points, points)

    def _first_graph(self, sample: list[Array], distances: Array, seed: Array | None) -> Array:
        """R0 of the first round. Another method and the matched views have an equal say in it."""
        from shapeseek.rank.rank_graph import matched_views, reordered

        graphs = [] if seed is None else [reordered(distances, seed)]
        if self.match_views:
            # Not whitened: matching already discounts viewpoint, and whitening then only costs.
            matched = matched_views([views - self.centre_ for views in sample], distances)
            graphs.append(reordered(distances, matched))
        return np.mean(graphs, axis=0) if graphs else distances

    def _pairs(self, distances: Array) -> Pairs:
        from shapeseek.rank.neighbours import Neighbours, reciprocal_jaccard
        from shapeseek.rank.rank_graph import soft_jaccard

        if not self.graded:
            context = reciprocal_jaccard(distances, self.k1) if self.refine else None
            return Pairs.of_labels(estimate_labels(distances, context, self.k2))
        if self.refine:
            return graded_pairs(distances, soft_jaccard(distances, self.k1), self.k2)
        near = Neighbours.of_matrix(distances, self.k1).matrix(self.k1).toarray()
        return graded_pairs(distances, 1 - near, self.k2)  # Eq. 8

    def _rounds(self, sample: list[Array], axes: Array, means: Array, seed: Array | None) -> Array:
        from shapeseek.rank.psd_metric import PairLoss, minimise

        factor, plain = np.eye(means.shape[1]), squared_distances(means, means)
        bias = plain.sum() / max(plain.size - len(plain), 1)  # mu of Eq. 12
        self.rounds_done_ = 0
        """Fewer than ``rounds`` if the gallery was too small to give pairs of both kinds."""
        for done in range(self.rounds):
            distances = self._set_distances(sample, axes @ factor)
            pairs = self._pairs(distances if done else self._first_graph(sample, distances, seed))
            if not pairs.has_both_kinds:
                break
            if self.graded and done == 0:
                bias = pairs.weights @ plain[pairs.first, pairs.second] / 2
            factor = minimise(PairLoss(means, pairs, bias, self.pull / len(means)), factor, self.steps)
            self.rounds_done_ = done + 1
        return factor
