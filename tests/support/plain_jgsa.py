"""JGSA written the direct way, one 2d x 2d eigenproblem an iteration, to hold the fast form to."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist


def plain_jgsa(source, labels, target, k=30, beta=0.1, iterations=10, kernel=None):
    """A and B. With a centred ``kernel`` matrix, they apply to its rows."""
    classes, guesses = np.unique(labels), labels[cdist(target, source).argmin(axis=1)]
    spread = target - target.mean(axis=0)
    if kernel is not None:
        source, target = np.split(kernel, [len(source)])
        spread = target
    eye = np.eye(source.shape[1]) if kernel is None else kernel
    means = np.array([source[labels == c].mean(axis=0) for c in labels])
    within, between = source - means, means - source.mean(axis=0)
    numerator = linalg.block_diag(beta * between.T @ between, spread.T @ spread)
    fixed = np.block([[eye + beta * within.T @ within, -eye], [-eye, 2 * eye]]) + 1e-9 * np.eye(2 * len(eye))
    for _ in range(iterations):
        gaps = [np.sqrt(len(classes)) * np.append(source.mean(axis=0), -target.mean(axis=0))]
        for c in classes:
            taken = target[guesses == c]
            gaps.append(np.append(source[labels == c].mean(axis=0), -taken.sum(axis=0) / max(len(taken), 1)))
        shift = np.transpose(gaps) @ gaps / (len(classes) * (1 / len(source) + 1 / len(target)))
        last = len(numerator) - 1
        vectors = linalg.eigh(numerator, fixed + shift, subset_by_index=(last - k + 1, last))[1][:, ::-1]
        a, b = np.split(vectors / np.linalg.norm(vectors, axis=0), 2)
        guesses = labels[cdist(target @ b, source @ a).argmin(axis=1)]
    return a, b
