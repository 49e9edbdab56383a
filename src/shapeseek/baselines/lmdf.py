"""LMDF, after Guo, Wang, Xu, Zha and Lu 2015, "Learning Multi-view Deep Features for Small Object Retrieval
in Surveillance Scenarios". It is a method for pictures; its "views" are two kinds of feature.

Departures: each feature is averaged over the cameras; a histogram of the eleven basic colours stands in
for the colour-naming network; each gets 256 bits and the same weight. Where a feature is the same for
the whole gallery, its bits carry nothing.
"""

from typing import Self

import numpy as np
from PIL import ImageColor

from shapeseek.arrays import Array, unit
from shapeseek.baselines.subjects import Subject, pictures_of
from shapeseek.formats import Shape
from shapeseek.rank.base import EVERY, Among, Features, Ranker, ViewSets, nearest_rows, views_of

_NAMES = "black blue saddlebrown grey green orange pink purple red white yellow".split()
_COLOURS, _BITS = np.array([ImageColor.getrgb(name) for name in _NAMES], np.float32), 256


def describe(subject: Subject) -> Array:
    """(1, 11): the share of each basic colour. A shape with no paint, or one shade of grey, is all grey."""
    paint = subject.paint if isinstance(subject, Shape) else None
    if isinstance(subject, Shape) and not (paint and (paint.textures or np.ptp(paint.colours) > 0)):
        return np.eye(len(_NAMES), dtype=np.float32)[[_NAMES.index("grey")]]
    pixels = pictures_of(subject, 64)[:, 12:-12, 12:-12].reshape(-1, 3).astype(np.float32)
    pixels = pixels[pixels.min(axis=1) < 255] if isinstance(subject, Shape) else pixels
    counts = np.bincount(nearest_rows(np.vstack([pixels, _COLOURS]), _COLOURS), minlength=len(_NAMES))
    return np.asarray(counts / counts.sum(), np.float32)[None]


class LMDF(Ranker):
    """Takes view vectors with the colour shares as eleven more columns. Scores are negative Hamming
    shares."""

    best_score = 0.0
    features = Features("lmdf", describe, beside_views=True, colour=True)

    def fit(self, sets: ViewSets) -> Self:
        features = np.array([self._features(views_of(sets, i)) for i in range(len(sets))])
        self.centre_ = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.planes_ = np.random.default_rng(0).normal(size=(features.shape[1], _BITS))
        self.codes_ = self._codes(features)
        return self

    def similarity(self, query: Array, among: Among = EVERY, member: int | None = None) -> Array:
        differing = np.bitwise_count(self.codes_[among] ^ self._codes(self._features(query)[None]))
        return np.asarray(differing.sum(axis=1) / (-2.0 * _BITS))

    @staticmethod
    def _features(rows: Array) -> Array:
        return np.append(unit(rows[:, : -len(_NAMES)]).mean(axis=0), rows[:, -len(_NAMES) :].mean(axis=0))

    def _codes(self, features: Array) -> Array:
        kinds = slice(-len(_NAMES)), slice(-len(_NAMES), None)
        return np.packbits(
            np.hstack([(features - self.centre_)[:, kind] @ self.planes_[kind] > 0 for kind in kinds]), axis=1
        )
