"""The neighbour graph, merging, a Dask cluster, and PyTorch devices."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from synthetic import view_sets

from shapeseek import Index, UsageError
from shapeseek.arrays import unit
from shapeseek.encode.encoders import NETWORKS, TransformerEncoder, integers_are_exact
from shapeseek.formats import read_shape
from shapeseek.rank import graph
from shapeseek.rank.graph import NeighbourGraph
from shapeseek.render import camera_array, render
from shapeseek.search import narrowing


@pytest.fixture
def large(index, monkeypatch):
    """An index that uses its graph, and a list that grows each time it does."""
    monkeypatch.setattr(narrowing, "GRAPH_FROM", 1000)
    monkeypatch.setattr(narrowing, "_MOST_OUTSIDE", 50)
    monkeypatch.setattr(graph, "_ROWS_A_STEP", 10)
    uses, candidates = [], NeighbourGraph.candidates
    monkeypatch.setattr(
        NeighbourGraph, "candidates", lambda *arguments: uses.append(1) or candidates(*arguments)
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


def test_no_graph_is_used_where_it_would_miss_neighbours():
    rows = unit(np.random.default_rng(0).normal(size=(8000, 128))).astype(np.float32)
    assert not NeighbourGraph().fit(rows, np.arange(8000)).is_worthwhile


def same_index(first, second):
    vectors = all(np.array_equal(first.vectors(item.id), second.vectors(item.id)) for item in first.items())
    return first.items() == second.items() and vectors


def test_merged_halves_equal_the_whole(cli, indexed, shapes, index, tmp_path):
    for name, gone in {"a": "chair", "b": "mug"}.items():
        Index(shutil.copytree(indexed.folder, tmp_path / name)).remove(shapes / gone)
    assert "36 new" in cli("merge", tmp_path / "a", tmp_path / "b", "--index", index.folder).stdout
    assert same_index(index, indexed)
    assert index.add(shapes).unchanged == 36
    Index(tmp_path / "other").add_vectors(["x"], np.ones((1, 384)))
    with pytest.raises(UsageError, match="another recipe"):
        index.merge(tmp_path / "other")


def test_a_cluster_survives_the_death_of_a_worker(indexed, shapes, index, tmp_path):
    distributed = pytest.importorskip("distributed")
    common = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]

    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *common], stderr=subprocess.DEVNULL
        )

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        report = index.add(
            shapes, scheduler=address, progress=lambda done, total: done == 8 and processes[1].kill()
        )
    finally:
        for process in processes:
            process.kill()
    assert (report.added, report.failed) == (36, [])
    assert same_index(index, indexed)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_gpu_path_matches_the_cpus_from_many_threads(name, shapes):
    torch = pytest.importorskip("torch")
    from shapeseek.encode.devices import torch_device
    from shapeseek.encode.torch_encoder import TorchEncoder

    images = render(read_shape(shapes / "dog/dog_1.stl"), camera_array("quad")).images
    device = torch_device("auto")
    with ThreadPoolExecutor(3) as pool:
        ours = np.vstack(
            list(pool.map(TorchEncoder(NETWORKS[name], 4, device).encode, np.split(images, [1, 3])))
        )
    exact = TransformerEncoder(name, merge=4, precision="float32").encode(images)
    assert (ours * exact).sum(axis=1).min() > (0.9999 if device == torch.device("cpu") else 0.995)
    assert (ours * TransformerEncoder(name, merge=4).encode(images)).sum(axis=1).min() > 0.95


def test_indexing_through_pytorch_and_a_missing_device(library, indexed, tmp_path):
    pytest.importorskip("torch")
    with Index(tmp_path / "index", preset="fast", device="torch-cpu") as index:
        index.add(library)
        for item in index.items():
            assert indexed.search(index.vectors(item.id))[0].name.startswith(item.name[:3])
    with pytest.raises(UsageError, match="no device 'tpu'"):
        Index(tmp_path / "other", preset="fast", device="tpu").add(library)


def test_this_processor_multiplies_the_largest_integers_exactly():
    assert integers_are_exact()
