import shutil
from contextlib import closing
from functools import partialmethod
from unittest import mock

import numpy as np
import pytest
from synthetic import view_sets
from usearch.index import Index as Graph

from shapeseek import Index
from shapeseek.arrays import unit
from shapeseek.geometry.channel import FORM_LENGTH
from shapeseek.rank import ann
from shapeseek.rank.ann import NeighbourGraph
from shapeseek.search import candidates
from shapeseek.store.database import Database
from shapeseek.store.geometry import FORMS_CAME_LATE
from shapeseek.store.reader import Reader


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
    (file,) = index.folder.glob("derived/*/graph-cosine/*/graph_.npy")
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
        assert (len(uses), list(index.folder.glob("derived/*/graph*"))) == (1, [])
        index.remove("2999")
        reader.search("3")
        assert len(uses) == 2


def test_the_default_graph_follows_the_form_where_looks_say_nothing(index, large):
    count, random = 3000, np.random.default_rng(0)
    vectors = 1 + 0.1 * random.normal(size=(count, 32))
    index.remove(collection="even")
    index.remove(collection="odd")
    index.add_vectors(range(count), vectors)
    with closing(Database(index.folder)) as database, database.sole_writer():
        forms = 3 * unit(random.normal(size=(count // 10, FORM_LENGTH))).astype("<f2")
        with database.transaction(write=True):
            for content, item in list(Reader(database).items()):
                database.rows("INSERT INTO forms VALUES (?, ?)", content, forms[int(item.id) // 10].tobytes())
            database.set_setting(FORMS_CAME_LATE, "1")
    index.merge()
    by_graph = [[hit.id for hit in index.search(str(query), 5)] for query in range(0, count, 100)]
    assert len(large[1]) == 30
    with mock.patch.object(candidates, "GRAPH_FROM", 2 * count):
        scanned = [[hit.id for hit in index.search(str(query), 5)] for query in range(0, count, 100)]
    assert np.mean([np.isin(*pair) for pair in zip(by_graph, scanned, strict=True)]) > 0.9


def test_a_graph_of_an_earlier_fit_is_not_used(index, large):
    vectors, uses = large
    with mock.patch.object(candidates.Candidates, "settle"):
        index.add_vectors([f"new{n}" for n in range(1000)], np.roll(vectors[:1000], 1, axis=1))
    assert ({int(hit.id) // 50 for hit in index.search("3")}, uses) == ({0}, [])
    Index(index.folder).merge()
    index.search("3")
    assert len(uses) == 1


def test_replacing_many_vectors_brings_the_graph_up_to_date(index, large):
    vectors, uses = large
    index.add_vectors(range(0, 3000, 2), vectors[::2] + 0.01, "even")
    index.search("3")
    assert len(uses) == 1


def test_a_small_batch_that_makes_a_graph_due_builds_it(index, large, monkeypatch):
    monkeypatch.setattr(candidates, "GRAPH_FROM", 3005)
    index.merge()
    assert not list(index.folder.glob("derived/*/graph*"))
    index.add_vectors([f"new{n}" for n in range(10)], large[0][:10] + 0.01)
    assert len(list(index.folder.glob("derived/*/graph*"))) == 2
