"""MSTM, after Hong, Hu, Wang, Wang and Tao 2016, "Multi-View Object Retrieval via Multi-Scale Topic Models".

Chosen here: dense SIFT on twelve views and 1,000 shared words; topic models of 10, 20, 40 and 80 topics
for each data set; a common dictionary of 100 topic clusters, to which topics belong by degrees; Hellinger
distance. No label is used.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.baselines.codebook import codebook, sift, vocabulary, word_counts
from shapeseek.baselines.subjects import Subject, grey, pictures_of
from shapeseek.rank.base import (
    EVERY,
    Among,
    Features,
    Ranker,
    ViewSets,
    sample_positions,
    views_of,
)

_SHARPNESS = 4


def describe(subject: Subject) -> Array:
    return sift(grey(pictures_of(subject, 128)), step=16)


class MSTM(Ranker):
    """Scores are Bhattacharyya coefficients, which rank as the Hellinger distance does."""

    best_score = 1.0
    features = Features("mstm", describe)

    def __init__(
        self, words: int = 1000, scales: Sequence[int] = (10, 20, 40, 80), common: int = 100
    ) -> None:
        self.words, self.scales, self.common = words, scales, common

    def fit(self, sets: ViewSets, domains: Array | None = None) -> Self:
        """``domains`` gives each item's data set, from 0. An outside query counts as of the first."""
        from sklearn.decomposition import LatentDirichletAllocation

        self.domains_ = np.zeros(len(sets), int) if domains is None else np.asarray(domains)
        self.vocabulary_ = vocabulary(sets, self.words)
        counts = np.array([word_counts(views_of(sets, i), self.vocabulary_) for i in range(len(sets))])
        topics = []
        for domain in range(self.domains_.max() + 1):
            documents = counts[self.domains_ == domain]
            documents = documents[sample_positions(documents, 2000)].astype(np.float64)
            models = (
                LatentDirichletAllocation(scale, max_doc_update_iter=30, random_state=0)
                for scale in self.scales
            )
            topics.append(np.vstack([model.fit(documents).components_ for model in models]))
        self.topics_ = np.array(topics) / np.sum(topics, axis=2, keepdims=True)
        roots = np.sqrt(self.topics_.reshape(-1, counts.shape[1]))
        # A topic is nearest to its own data set's at the other scales, so few clusters hold both sides.
        # Given to its own cluster alone, it would leave the two with almost nothing in common.
        overlap = (roots @ codebook(roots, self.common).T) ** _SHARPNESS
        self.memberships_ = np.array(np.split(overlap / overlap.sum(axis=1, keepdims=True), len(topics)))
        """(data sets, topics, clusters)."""
        self.points_ = np.empty((len(sets), overlap.shape[1]))
        for domain in range(len(topics)):
            self.points_[self.domains_ == domain] = self._points(counts[self.domains_ == domain], domain)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        if member is not None:
            return np.asarray(self.points_[among] @ self.points_[member])
        return np.asarray(
            self.points_[among]
            @ self._points(word_counts(np.float32(1) * query, self.vocabulary_)[None], 0)[0]
        )

    def _points(self, counts: Array, domain: int) -> Array:
        """Square roots of the shares of the common topics. Each scale's shares are folded in by EM."""
        proportions = []
        for topics in np.split(self.topics_[domain], np.cumsum(self.scales)[:-1]):
            shares = np.full((len(counts), len(topics)), 1 / len(topics))
            for _ in range(30):
                shares *= counts / (shares @ topics) @ topics.T / counts.sum(axis=1, keepdims=True)
            proportions.append(shares)
        return np.asarray(np.sqrt(np.hstack(proportions) @ self.memberships_[domain] / len(self.scales)))


def across(source: list[Array], labels: Array, target: list[Array]) -> Array:
    """(target, source) similarities, with topic models of its own for each side."""
    points = MSTM().fit(source + target, np.repeat([0, 1], [len(source), len(target)])).points_
    return np.asarray(points[len(source) :] @ points[: len(source)].T)
