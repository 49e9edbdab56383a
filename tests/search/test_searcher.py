import shutil

import numpy as np
import pytest
from PIL import Image

from shapeseek import Index, UsageError
from shapeseek.arrays import unit
from shapeseek.formats import read_shape
from shapeseek.render import camera_array, render


def test_a_file_finds_itself_and_an_id_leaves_itself_out(indexed, shapes):
    first, *rest = indexed.search(shapes / "lamp/lamp_2.stl", k=3)
    assert (first.path, first.score) == (str(shapes / "lamp/lamp_2.stl"), 1)
    assert {hit.name for hit in rest} == {"lamp_1.stl", "lamp_3.stl"}
    assert indexed.search(first.id, k=2) == rest


@pytest.mark.parametrize("suffix", [".stl", ".obj", ".off", ".ply", ".glb"])
def test_a_turned_copy_in_any_format_finds_its_original(indexed, shapes, turned, tmp_path, suffix):
    turned(shapes / "table/table_2.stl", seed=len(suffix)).export(tmp_path / f"q{suffix}")
    hits = indexed.search(tmp_path / f"q{suffix}")
    assert (hits[0].name, hits[0].copy, hits[1].copy) == ("table_2.stl", True, False)


def test_meshes_images_and_vectors_are_queries(indexed, shapes, turned):
    path = shapes / "car/car_1.stl"
    image = render(read_shape(path), camera_array("quad")[:1]).images[0]
    vectors = indexed.vectors(indexed.search(path)[0].id)
    for query in turned(path), read_shape(path), image, Image.fromarray(image), vectors, list(vectors[0]):
        assert indexed.search(query)[0].name.startswith("car")


def test_of_two_identical_files_each_finds_itself_first(index, library):
    shutil.copy(library / "mug.stl", library / "another.stl")
    index.add(library)
    assert [hit.name for hit in index.search(library / "mug.stl", k=2)] == ["mug.stl", "another.stl"]
    assert [hit.name for hit in index.search(library / "another.stl", k=2)] == ["another.stl", "mug.stl"]


@pytest.mark.parametrize("shape", [(200, 16), (200, 3, 16)])
def test_cosine_is_plain_cosine_of_the_means(index, shape):
    vectors = np.random.default_rng(0).normal(size=shape)
    index.add_vectors(range(200), vectors)
    means = unit(vectors.reshape(200, -1, 16).mean(axis=1))
    hits = index.search(means[7], k=500, method="cosine")
    assert [int(hit.id) for hit in hits] == list(np.argsort(-means @ means[7]))
    assert [hit.score for hit in hits] == pytest.approx(np.sort(means @ means[7])[::-1], abs=1e-5)


def test_collections_filter_and_changes_show_at_once(index):
    index.add_vectors(["a", "b"], [[1, 0], [1, 0.1]])
    assert [hit.id for hit in index.search("a")] == ["b"]
    Index(index.folder).add_vectors(["c"], [[0, 1]], collection="other")
    assert [hit.id for hit in index.search("a", collection="other")] == ["c"]
    with pytest.raises(UsageError, match="default, other"):
        index.search("a", collection="typo")
