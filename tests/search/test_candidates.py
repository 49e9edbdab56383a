import shutil
from functools import partialmethod

import numpy as np
import pytest
from synthetic import view_sets
from usearch.index import Index as Graph

from shapeseek import Index
from shapeseek.arrays import unit
from shapeseek.rank import ann
from shapeseek.rank.ann import NeighbourGraph
from shapeseek.search import candidates


@pytest.fixture
def large(index, monkeypatch):
    """An index that uses its graph, and a list that grows each time it does."""
    monkeypatch.setattr(candidates, "GRAPH_FROM", 1000)
    monkeypatch.setattr(candidates, "_MOST_OUTSIDE", 50)
    monkeypatch.setattr(ann, "_ROWS_A_STEP", 10)
    # Several threads build a different graph each time.
    monkeypatch.setattr(Graph, "add", partialmethod(Graph.add, threads=1))
    uses, original = [], NeighbourGraph.candidates
    monkeypatch.setattr(
        NeighbourGraph, "candidates", lambda *arguments: uses.append(1) or original(*arguments)
    )
    vectors = view_sets(60, 50, 1, viewpoint=0)[0][:, 0]
    index.add_vectors(range(0, 3000, 2), vectors[::2], "even")
    index.add_vectors(range(1, 3000, 2), vectors[1::2], "odd")
    return vectors, uses


def test_the_graph_gives_the_exact_results_with_and_without_a_filter(index, large):
    vectors, uses = large
    for query in range(0, 3000, 150):
        exact = np.argsort(-unit(vectors) @ vectors[query])[1:]
        assert [int(hit.id) for hit in index.search(str(query), method="cosine")] == list(exact[:10])
        assert [int(hit.id) for hit in index.search(str(query), 5, "odd", "cosine")] == list(
            exact[exact % 2 == 1][:5]
        )
        assert {int(hit.id) // 50 for hit in index.search(str(query))} == {query // 50}
    assert len(uses) == 60


@pytest.mark.parametrize("count", [5, 100])
def test_items_come_and_go(index, large, count):
    vectors, _ = large
    index.add_vectors([f"new{n}" for n in range(count)], vectors[:count] + 1e-3)
    index.remove("4")
    reopened = Index(index.folder)
    assert reopened.search("3", method="cosine")[0].id == "new3"
    assert "4" not in [hit.id for hit in reopened.search("new4", method="cosine")]
    shutil.rmtree(index.folder / "derived")
    assert Index(index.folder).search("3", method="cosine")[0].id == "new3"


def test_noise_in_the_graph_is_noticed(index, large):
    before, uses = index.search("3", method="cosine"), large[1]
    (file,) = index.folder.glob("derived/*/graph/*/graph_.npy")
    data = bytearray(file.read_bytes())
    data[4096:] = np.random.default_rng(0).bytes(len(data) - 4096)
    file.write_bytes(data)
    assert Index(index.folder).search("3", method="cosine") == before
    assert len(uses) == 1
    index.remove("4")
    assert not file.exists()


def test_a_search_scans_where_the_graph_is_missing_and_only_a_writer_builds_it(index, large):
    before, uses = index.search("3"), large[1]
    shutil.rmtree(index.folder / "derived")
    with Index(index.folder) as reader:
        assert [hit.id for hit in reader.search("3")] == [hit.id for hit in before]
        assert (len(uses), list(index.folder.glob("derived/*/graph"))) == (1, [])
        index.remove("2999")
        reader.search("3")
        assert len(uses) == 2
