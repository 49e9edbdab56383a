import numpy as np

from shapeseek.arrays import unit
from shapeseek.rank.ann import NeighbourGraph


def test_no_graph_is_used_where_it_would_miss_neighbours():
    rows = unit(np.random.default_rng(0).normal(size=(8000, 128))).astype(np.float32)
    assert not NeighbourGraph().fit(rows, np.arange(8000)).is_worthwhile
