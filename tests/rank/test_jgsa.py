import numpy as np
import pytest
from plain_jgsa import plain_jgsa
from scipy.spatial.distance import cdist
from synthetic import shifted

from shapeseek.arrays import unit
from shapeseek.rank.jgsa import JGSA


@pytest.mark.parametrize(
    ("dimensions", "each", "kernel"),
    [(20, 20, "primal"), (200, 10, "primal"), (170, 60, "primal"), (30, 10, "linear"), (30, 10, "gaussian")],
)
def test_jgsa_gives_the_distances_of_the_plain_solve(dimensions, each, kernel):
    source, labels, target = shifted(dimensions, each)
    source, target = unit(source.mean(axis=1, dtype=float)), unit(target.mean(axis=1))
    fast = JGSA(k=5, iterations=3, kernel=kernel).fit(source, labels, target)
    ours = cdist(fast.transform_target(target), fast.transform_source(source))
    both, gram = np.vstack([source, target]), None
    if kernel != "primal":
        squared, centring = cdist(both, both, "sqeuclidean"), np.eye(len(both)) - 1 / len(both)
        gram = both @ both.T if kernel == "linear" else np.exp(-squared / (2 * (2 / squared.mean()) ** 2))
        both = gram = centring @ gram @ centring
    a, b = plain_jgsa(source, labels, target, k=5, iterations=3, kernel=gram)
    assert ours == pytest.approx(cdist(both[len(source) :] @ b, both[: len(source)] @ a), rel=1e-3)


def test_jgsa_clamps_k_to_what_the_data_holds():
    source, labels, target = shifted(200, each=4, classes=3)
    assert JGSA(k=100).fit(source[:, 0], labels, target[:, 0]).source_projection_.shape == (200, 2 + 5)
