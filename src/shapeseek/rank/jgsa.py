"""JGSA: Zhang, Li and Ogunbona 2017, "Joint Geometrical and Statistical Alignment for Visual Domain
Adaptation". It is the core of VDA (Liu, Xiang, Li, Nie and Su 2018).

Where the papers are silent this follows the authors' code: the marginal term weighs C, the shift is
divided by the norm of its marginal part, and each stacked eigenvector has unit length.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from shapeseek.arrays import Array
from shapeseek.errors import UsageError
from shapeseek.rank.base import nearest_rows, principal_axes, squared_distances


@dataclass(eq=False)
class JGSA:
    """Learns coupled projections A and B under which a labelled source and an unlabelled target agree."""

    k: int = 30
    """Dimensions of the result; fewer if the problem has fewer positive eigenvalues."""
    beta: float = 0.1
    """Weight of the source's class scatter."""
    coupling: float = 1.0
    """lambda, the weight of the subspace shift |A - B|^2."""
    mu: float = 1.0
    """Weight of the target's variance."""
    iterations: int = 10
    kernel: Literal["primal", "linear", "polynomial", "gaussian"] = "primal"
    gamma: float = 2.0
    """The polynomial's degree, or the Gaussian's sigma times the mean squared distance."""
    keep_unmatched: bool = True
    """Keep the conditional term of a class that no target sample has taken, as the authors do."""

    def fit(self, source: Array, labels: Sequence[object] | Array, target: Array) -> Self:
        """``source`` is (n_s, d) with a label a row; ``target`` is (n_t, d)."""
        source, target = np.asarray(source, np.float64), np.asarray(target, np.float64)
        if len(labels) != len(source) or source.shape[1:] != target.shape[1:] or not len(target):
            raise UsageError("JGSA needs a label for each source row, and target rows of the same length.")
        if self.k < 1 or self.iterations < 1 or self.beta < 0 or self.coupling <= 0 or self.mu <= 0:
            raise UsageError("JGSA needs k, iterations, lambda and mu above 0, and beta of at least 0.")
        self.classes_, classes = np.unique(np.asarray(labels), return_inverse=True)
        guesses = classes[nearest_rows(target, source)]
        both = np.vstack([source, target])
        basis, lengths = self._basis(both)
        source, target = np.split(self._features(both) @ basis, [len(source)])

        means = class_means(source, classes, len(self.classes_))
        solver = _Solver(*self._fixed_terms(source, classes, means, target))
        for _ in range(self.iterations):
            shift = self._distribution_shift(source, means, target, guesses)
            a, b = np.split(solver.leading(shift, self.k), 2)
            scale = np.sqrt(lengths @ (a**2 + b**2))
            a, b = a / scale, b / scale
            earlier, guesses = guesses, classes[nearest_rows(target @ b, source @ a)]
            if (guesses == earlier).all():
                break
        self.source_projection_, self.target_projection_ = basis @ a, basis @ b
        """A and B."""
        self.target_labels_ = self.classes_[guesses]
        """The last pseudo-labels."""
        return self

    def transform_source(self, samples: Array) -> Array:
        return np.asarray(self._features(samples) @ self.source_projection_)

    def transform_target(self, samples: Array) -> Array:
        return np.asarray(self._features(samples) @ self.target_projection_)

    def _basis(self, both: Array) -> tuple[Array, Array]:
        """A basis of the samples' span, outside which the problem is empty, and its squared lengths."""
        if self.kernel == "primal":
            count, dimensions = both.shape
            basis = np.eye(dimensions) if count >= dimensions else principal_axes(both, count)
            return basis, np.ones(basis.shape[1])
        # In the kernel's whitened eigenspace, the K that replaces each I is the identity again.
        self.samples_ = both
        self.sigma_ = self.gamma / max(squared_distances(both, both).mean(), 1e-12)
        self.kernel_means_ = self._gram(both).mean(axis=0)
        values, vectors = np.linalg.eigh(self._features(both))
        kept = values > 1e-10 * values[-1]
        return vectors[:, kept] / np.sqrt(values[kept]), 1 / values[kept]

    def _gram(self, samples: Array) -> Array:
        if self.kernel == "gaussian":
            return np.asarray(np.exp(-squared_distances(samples, self.samples_) / (2 * self.sigma_**2)))
        products = samples @ self.samples_.T
        return np.asarray(products if self.kernel == "linear" else (products + 1) ** self.gamma)

    def _features(self, samples: Array) -> Array:
        if self.kernel == "primal":
            return samples
        gram = self._gram(samples) - self.kernel_means_
        return np.asarray(gram - gram.mean(axis=1, keepdims=True))

    def _fixed_terms(self, source: Array, classes: Array, means: Array, target: Array) -> tuple[Array, Array]:
        """The numerator of the objective, and the part of its denominator that no label changes."""
        # Eq. 2 to 4, 8 and 9 of VDA.
        within, between = source - means[classes], means[classes] - source.mean(axis=0)
        spread = target - target.mean(axis=0) if self.kernel == "primal" else target
        numerator = linalg.block_diag(self.beta * between.T @ between, self.mu * spread.T @ spread)
        coupling = np.array([[1, -1], [-1, 1]]) * self.coupling + np.diag([0, self.mu]) + 1e-9 * np.eye(2)
        denominator = np.kron(coupling, np.eye(source.shape[1]))  # subspace shift, and mu |B|^2
        denominator[: source.shape[1], : source.shape[1]] += self.beta * within.T @ within
        return numerator, denominator

    def _distribution_shift(self, source: Array, means: Array, target: Array, guesses: Array) -> Array:
        """U such that U U' is the marginal plus the conditional shift (VDA, Eq. 5 to 7)."""
        count = len(means)
        conditional = np.hstack([means, -class_means(target, guesses, count)])
        if not self.keep_unmatched:
            conditional = conditional[np.unique(guesses)]
        marginal = np.sqrt(count) * np.append(source.mean(axis=0), -target.mean(axis=0))
        return np.asarray(
            np.vstack([marginal, conditional]).T / np.sqrt(count / len(source) + count / len(target))
        )


def class_means(samples: Array, classes: Array, count: int) -> Array:
    """(count, d); zero for a class with no sample."""
    sums = np.zeros((count, samples.shape[1]))
    np.add.at(sums, classes, samples)
    return np.asarray(sums / np.maximum(np.bincount(classes, minlength=count), 1)[:, None])


class _Solver:
    """Solves N w = phi (D + U U') w for one N and D and many thin U, with one large decomposition.

    In the basis that turns D into I and N into a diagonal, what is left is a diagonal less a low-rank
    term, and Lanczos finds its leading eigenvectors with a few cheap products.
    """

    def __init__(self, numerator: Array, denominator: Array) -> None:
        values, self._basis = linalg.eigh(numerator, denominator, driver="gvd")
        self._live = values > 1e-10 * values[-1]
        if not self._live.any():
            raise UsageError("The samples do not vary, so there is nothing to align.")
        self._roots = np.sqrt(values[self._live])

    def leading(self, shift: Array, k: int) -> Array:
        thin = self._basis.T @ shift
        # Woodbury: the inverse of I + W W' is I - G G'.
        thin = linalg.solve_triangular(
            linalg.cholesky(np.eye(thin.shape[1]) + thin.T @ thin, lower=True), thin.T, lower=True
        ).T
        diagonal, low_rank = self._roots**2, self._roots[:, None] * thin[self._live]
        size, k = len(diagonal), min(k, len(diagonal))
        if size < 10 * k + 100:
            vectors = np.linalg.eigh(np.diag(diagonal) - low_rank @ low_rank.T)[1][:, -k:]
        else:
            operator = LinearOperator(
                (size, size), lambda z: diagonal * z - low_rank @ (z @ low_rank), dtype=float
            )
            vectors = eigsh(operator, k, which="LA", v0=np.ones(size))[1]
        lifted = np.zeros((len(thin), k))
        lifted[self._live] = self._roots[:, None] * vectors[:, ::-1]
        return np.asarray(self._basis @ (lifted - thin @ (thin.T @ lifted)))
