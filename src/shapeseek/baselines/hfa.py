"""HFA, after Li, Duan, Xu and Tsang 2014, "Learning With Augmented Features for Supervised and
Semi-Supervised Heterogeneous Domain Adaptation".

It is a classifier that needs some labelled target samples, and VDA does not say how it retrieves with
it. Here `across` takes as those the confident half of the target's nearest-neighbour pseudo-labels, and
describes each model by its one-against-rest decision values. The multiple-kernel weights follow the
usual multiplicative update.
"""

from typing import Self

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import mean_views, sample_positions, squared_distances
from shapeseek.rank.flge import FLGE
from shapeseek.rank.whitening import learning_sample


class HFA:
    """The two domains may have different features, even different numbers of them."""

    def __init__(self, trace: float = 100.0, cost: float = 1.0, rounds: int = 5) -> None:
        self.trace, self.cost, self.rounds = trace, cost, rounds

    def fit(self, source: Array, source_labels: Array, target: Array, target_labels: Array) -> Self:
        from scipy.linalg import block_diag

        self.samples_ = source, target
        self.widths_ = [max(squared_distances(each, each).mean(), 1e-12) for each in self.samples_]
        spectra = [np.linalg.eigh(self._kernel(each, side)) for side, each in enumerate(self.samples_)]
        root = block_diag(
            *((vectors * np.sqrt(values.clip(1e-6))) @ vectors.T for values, vectors in spectra)
        )
        labels = np.concatenate([source_labels, target_labels])
        self.classes_ = np.unique(labels)
        solved = [self._one_against_rest(root, np.where(labels == name, 1, -1)) for name in self.classes_]
        # f(x) = k(x)' K^-1/2 (I + H) K^1/2 (alpha * y) + b, with k(x) zero in the other domain.
        self.coefficients_ = np.split(
            np.linalg.solve(root, np.transpose([w for w, _ in solved])), [len(source)]
        )
        self.offsets_ = np.array([offset for _, offset in solved])
        return self

    def decision_values(self, samples: Array, is_target: bool) -> Array:
        """(samples, classes)."""
        return np.asarray(
            self._kernel(samples, int(is_target)) @ self.coefficients_[is_target] + self.offsets_
        )

    def _kernel(self, samples: Array, side: int) -> Array:
        return np.asarray(
            np.exp(-squared_distances(samples.astype(np.float64), self.samples_[side]) / self.widths_[side])
        )

    def _one_against_rest(self, root: Array, signs: Array) -> tuple[Array, float]:
        """H = trace * sum of theta_r h_r h_r'. Each round adds the most violated h, and weighs them anew."""
        from sklearn.svm import SVC

        if len(set(signs)) < 2:
            return np.zeros(len(root)), float(signs[0])
        directions, theta, plain = unit(root @ signs)[None], np.ones(1), root @ root
        for done in range(1, self.rounds + 1):
            for _ in range(3):
                lifted, used = directions @ root, theta
                svm = SVC(C=self.cost, kernel="precomputed", tol=1e-6).fit(
                    plain + self.trace * (lifted.T * theta) @ lifted, signs
                )
                pull = root[:, svm.support_] @ svm.dual_coef_[0]
                theta = theta * (np.abs(directions @ pull) + 1e-12)
                theta /= theta.sum()
            if done < self.rounds:
                directions, theta = (
                    np.vstack([directions, unit(pull)]),
                    np.append(theta * done, 1) / (done + 1),
                )
        return pull + self.trace * directions.T @ (used * (directions @ pull)), float(svm.intercept_[0])


def _decisions(source: list[Array], labels: Array, target: list[Array]) -> Array:
    first, second = unit(mean_views(source)), unit(mean_views(target))
    likeness = second @ first.T
    guesses, confidence = labels[likeness.argmax(axis=1)], likeness.max(axis=1)
    sure = np.array(
        [
            level >= np.median(confidence[guesses == name])
            for level, name in zip(confidence, guesses, strict=True)
        ]
    )
    model = HFA().fit(first, labels, second[sure], guesses[sure])
    return np.vstack([model.decision_values(first, False), model.decision_values(second, True)])


def across(source: list[Array], labels: Array, target: list[Array]) -> Array:
    """(target, source) similarities."""
    values = _decisions(source, labels, target)
    return -squared_distances(values[len(source) :], values[: len(source)])


def seeding_flge(source: list[Array], labels: Array, target: list[Array]) -> Array:
    """FLGE on both sides together, started from HFA's ranking."""
    both = source + target
    values = _decisions(source, labels, target)[
        sample_positions(both, len(sample := learning_sample(both, 2000)))
    ]
    points = FLGE().learn(sample, squared_distances(values, values)).transform(both)
    return -squared_distances(points[len(source) :], points[: len(source)])
