"""BoVF, after Ohbuchi, Osada, Furuya and Banno 2008, "Salient Local Visual Features for Shape-Based 3D Model
Retrieval": a bag of SIFT features from 42 depth images.

Departures: the depth images have a mild perspective, where the original's are orthographic. For a photo
set the photos stand in for them. Each bin of a histogram gets a small count, so that no log is of 0.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array
from shapeseek.baselines.codebook import sift, vocabulary, word_counts
from shapeseek.baselines.subjects import Subject, grey, pictures_of
from shapeseek.formats import Shape
from shapeseek.rank.base import EVERY, Among, Features, Ranker, ViewSets, views_of
from shapeseek.render import camera_array
from shapeseek.render.views import Stage


def describe(subject: Subject) -> Array:
    if isinstance(subject, Shape):
        return sift(Stage(subject, steady=True).depth_images(camera_array("ico42"), 256))
    return sift(grey(pictures_of(subject, 256)))


class BoVF(Ranker):
    """Scores are the negative symmetric Kullback-Leibler divergence of word histograms."""

    best_score = 0.0
    features = Features("bovf", describe)

    def __init__(self, words: int = 1200) -> None:
        self.words = words

    def fit(self, sets: ViewSets) -> Self:
        self.vocabulary_ = vocabulary(sets, self.words)
        self.histograms_ = np.array([self._histogram(views_of(sets, i)) for i in range(len(sets))])
        self.logs_ = np.log(self.histograms_)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        own = self._histogram(np.asarray(query, np.float32)) if member is None else self.histograms_[member]
        return np.asarray(
            -np.einsum("ij,ij->i", self.histograms_[among] - own, self.logs_[among] - np.log(own))
        )

    def _histogram(self, descriptors: Array) -> Array:
        counts = word_counts(descriptors, self.vocabulary_)
        return np.asarray((counts / counts.sum() + 0.1 / len(counts)) / 1.1)
