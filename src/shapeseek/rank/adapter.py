"""Search between two collections that look different, built on JGSA.

JGSA alone collapses each class to a point and sends every target item to some class. So here its
space only says which class an item is likely in. That opinion counts as far as the item resembles
the class at all, and plain similarity orders the items within a class.
"""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import (
    EVERY,
    Among,
    InductiveRanker,
    Learned,
    ViewSets,
    batches,
    dot_among,
    fingerprints,
    mean_views,
    place_in_class,
    views_of,
)
from shapeseek.rank.local_diffusion import LocalDiffusion, diffused_similarity
from shapeseek.rank.whitening import Whitening, learning_positions

Side = Literal["source", "target"]

_MOST_ITEMS = 5000
_CLASS_SHARE = 0.6
_SHARPNESS = 10
# Resemblance to a class, as a share of the usual, at which trust in it starts and is complete.
_DOUBTFUL, _CERTAIN = 0.35, 0.75


class Adapter(Learned):
    """Maps a source and a target collection into one space, where the dot product ranks.

    ``k`` defaults to the number of classes, and ``beta`` to the value that makes the source's class
    scatter five times the target's variance. Neither looks at a target label. With a ``space``, items are
    first placed in that, as it learns from both sides; the sets then have its form's columns.
    """

    def __init__(
        self, k: int | None = None, beta: float | None = None, space: LocalDiffusion | None = None
    ) -> None:
        self.k, self.beta, self.space = k, beta, space
        self.form_columns = space.form_columns if space else 0
        self._looks = slice(-self.form_columns or None)

    def fit(self, source: ViewSets, labels: Sequence[str | None] | Array | None, target: ViewSets) -> Self:
        """A label may be None. With fewer than two classes, each side is only centred."""
        samples = [
            [views_of(side, i) for i in learning_positions(side, _MOST_ITEMS // 2)]
            for side in (source, target)
        ]
        both = samples[0] + samples[1]
        # What only one side has, as models have forms and photos do not, would keep them apart.
        if self.space and all(np.mean([self._has_form(each) for each in side]) > 0.5 for side in samples):
            self.space.learn(both)
            self.axes_ = Whitening().fit(self.space.transform(both)).axes_
        else:
            self.space = None
            self.axes_ = Whitening().fit([unit(views[:, self._looks]) for views in both]).axes_
        self.centres_ = np.array([self._means(sample).mean(axis=0) for sample in samples])
        given = {
            place: str(label)
            for place, label in enumerate([] if labels is None else labels)
            if label is not None
        }
        known = np.array(list(given), int)
        names, classes = np.unique(np.array(list(given.values()), str), return_inverse=True)
        self.class_count_ = len(names) if len(names) > 1 else 0
        if self.class_count_:
            marks = self._marks(source)[known]
            order = np.lexsort((classes, marks))
            self.known_, self.known_classes_ = marks[order], classes[order]
            chosen = order[place_in_class(classes[order]) < max(_MOST_ITEMS // len(names), 2)]
            labelled = self._plain([views_of(source, i) for i in known[chosen]], 0)
            self._align(labelled, classes[chosen], self._plain(samples[1], 1))
        return self

    def transform(self, sets: ViewSets, side: Side) -> Array:
        """(items, components) points no longer than 1, for items of one side, seen or not."""
        index = int(side == "target")
        plain = self._plain(sets, index)
        if not self.class_count_:
            return plain
        beliefs, trust = self._beliefs_and_trust(plain, index)
        beliefs *= trust[:, None]
        if side == "source":  # an item that came with a label keeps it
            marks = self._marks(sets)
            at = np.minimum(np.searchsorted(self.known_, marks), len(self.known_) - 1)
            given = self.known_[at] == marks
            beliefs[given] = self.known_classes_[at[given], None] == np.arange(self.class_count_)
        return np.hstack([_CLASS_SHARE**0.5 * beliefs, (1 - _CLASS_SHARE) ** 0.5 * plain], dtype=np.float32)

    def target_beliefs(self, sets: ViewSets) -> tuple[Array, Array]:
        """(items, classes) chances, in the order of the labels' names; and how far to trust each row."""
        return self._beliefs_and_trust(self._plain(sets, 1), 1)

    def _beliefs_and_trust(self, plain: Array, side: int) -> tuple[Array, Array]:
        beliefs, resemblance = self._beliefs(plain, side)
        trust = (resemblance / self.usual_resemblance_[side] - _DOUBTFUL) / (_CERTAIN - _DOUBTFUL)
        return beliefs, np.clip(trust, 0.1, 1)

    def _plain(self, sets: ViewSets, side: int) -> Array:
        return unit((self._means(sets) - self.centres_[side]) @ self.axes_)

    def _means(self, sets: ViewSets) -> Array:
        if self.space:
            return self.space.transform(sets)
        return np.concatenate([mean_views([each[:, self._looks] for each in some]) for some in batches(sets)])

    def _has_form(self, views: Array) -> bool:
        return bool(views[0, self._looks.stop :].any())

    def _marks(self, sets: ViewSets) -> Array:
        """By looks alone, as an item may gain its form later."""
        return fingerprints(sets, self._looks.stop)

    def _beliefs(self, plain: Array, side: int) -> tuple[Array, Array]:
        """Class probabilities in JGSA's space, and the plain resemblance to the likeliest class."""
        aligned = unit(plain @ self.projections_[side] - self.aligned_centre_)
        odds = np.exp(_SHARPNESS * aligned @ self.aligned_classes_.T)
        resemblance = np.einsum("ij,ij->i", plain, self.plain_classes_[odds.argmax(axis=1)])
        return odds / odds.sum(axis=1, keepdims=True), resemblance

    def _align(self, source: Array, classes: Array, target: Array) -> None:
        from shapeseek.rank.jgsa import JGSA, class_means

        means = class_means(source, classes, self.class_count_)
        between = np.square(means[classes] - source.mean(axis=0)).sum()
        balanced = 5 * max(np.square(target - target.mean(axis=0)).sum(), 1) / max(between, 1e-9)
        self.beta_ = float(balanced if self.beta is None else self.beta)
        jgsa = JGSA(self.k or self.class_count_, self.beta_, keep_unmatched=False).fit(
            source, classes, target
        )
        self.projections_ = np.array([jgsa.source_projection_, jgsa.target_projection_], np.float32)
        """JGSA's A and B."""
        aligned = source @ self.projections_[0]
        self.aligned_centre_ = aligned.mean(axis=0)
        self.aligned_classes_ = unit(class_means(unit(aligned - self.aligned_centre_), classes, len(means)))
        self.plain_classes_ = unit(means)
        own = np.median(self._beliefs(source, 0)[1])
        # The floor keeps a target that shares no class from being judged against its own best guesses.
        usual = [own, max(np.percentile(self._beliefs(target, 1)[1], 75), 0.65 * own)]
        self.usual_resemblance_ = np.maximum(usual, 1e-6)


class AdaptedGallery(InductiveRanker):
    """Ranks one side of a fitted `Adapter` for queries from the other."""

    best_score = 1.0
    learns = False
    per_item = ("points_",)
    points_: Array

    def __init__(self, adapter: Adapter, gallery: Side) -> None:
        self._adapter, self._gallery, self.form_columns = adapter, gallery, adapter.form_columns

    def fit(self, sets: ViewSets) -> Self:
        return self._hold(sets)

    def rows(self, sets: ViewSets) -> tuple[Array]:
        return (self._adapter.transform(sets, self._gallery),)

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        point = self._adapter.transform([query], "target" if self._gallery == "source" else "source")[0]
        return (dot_among if self._adapter.class_count_ else diffused_similarity)(self.points_, point, among)
