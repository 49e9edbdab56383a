import numpy as np
from meshes import stl
from synthetic import view_sets

from shapeseek import Index
from shapeseek.search import rankers


def test_a_large_index_takes_in_a_few_items_without_learning_again(index, monkeypatch):
    monkeypatch.setattr(rankers, "_ALWAYS_REFIT_UP_TO", 10)
    sets, _ = view_sets(each=10)

    def projection():
        return np.load(next(index.folder.glob("derived/*/default/*/projection_.npy")))

    index.add_vectors(range(50), sets[:50])
    index.search("0")
    before = projection()
    index.add_vectors(range(50, 54), sets[50:54])
    index.remove("51")
    assert {hit.id for hit in Index(index.folder).search("50", k=2)} == {"52", "53"}
    assert np.array_equal(projection(), before)
    index.add_vectors(range(54, 80), sets[54:])
    assert len(index.search("79", k=1000)) == 78
    assert not np.array_equal(projection(), before)


def test_copies_of_a_new_file_do_not_make_the_index_learn_afresh(tiny, write):
    tiny.add(write("first.stl", stl(1)))
    identity = tiny._database.identity
    tiny.add(*(write(f"copy {number}.stl", stl(2)) for number in range(8)))
    assert tiny._database.identity == identity
