import numpy as np
import pytest
from scipy.spatial import KDTree

from shapeseek.duplicates.neighbours import RADIUS, Neighbours, families


@pytest.mark.parametrize("spread", [0, 0.003, 0.03, 0.3])
def test_close_signatures_are_in_one_family(spread):
    points = np.random.default_rng(0).normal(size=(400, 8)) * spread * 0.5 ** np.arange(8)
    family = np.full(len(points), -1)
    for number, rows in enumerate(families(points)):
        family[rows] = number
    first, second = KDTree(points).query_pairs(RADIUS, output_type="ndarray").T
    assert len(first) and (family[first] == family[second]).all()
    assert set(np.flatnonzero(family >= 0)) == {*first, *second}


def test_every_free_neighbour_comes_in_order_of_distance():
    points = np.random.default_rng(0).normal(size=(300, 8)) * 0.008
    neighbours = Neighbours(points)
    for row in range(len(points)):
        neighbours.is_free[row] = False
        gaps = np.linalg.norm(points - points[row], axis=1)
        expected = [other for other in np.argsort(gaps) if other > row and gaps[other] < RADIUS]
        assert [other for _, other in neighbours.of(row)] == expected
