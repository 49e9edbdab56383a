import shutil

import numpy as np
import pytest

from shapeseek import UsageError


def test_remove_takes_ids_paths_and_collections(index, library):
    index.add(library)
    index.add(library / "mug.stl", collection="kitchen")
    assert index.remove(index.items("default")[0].id) == 1
    assert index.remove(library / "mug.stl", collection="default") == 1
    assert index.remove(collection="kitchen") == 1
    assert [hit.name for hit in index.search(library / "car.stl")] == ["chair.stl"]
    assert index.add(library).added == 2
    with pytest.raises(UsageError, match="matches nothing"):
        index.remove("no-such-id")


def test_a_retry_takes_just_the_failures(cli, index, library, shapes):
    (library / "broken.stl").write_bytes(b"")
    index.add(library, collection="mine")
    for name in "broken.stl", "new.stl":
        shutil.copy(shapes / "dog/dog_1.stl", library / name)
    report = cli("index", "--retry", "--json", "--index", index.folder)
    assert (report["added"], report["failed"], report["items"]) == (1, [], 4)


@pytest.mark.parametrize(
    ("ids", "vectors", "cause"),
    [
        ("ab", [[1, 2]], "2 ids"),
        ("aa", [[1, 2]] * 2, "twice"),
        ("ab", [[1, 2], [np.nan, 1]], "finite"),
        ("ab", [[1, 2], [1]], "dimensions"),
    ],
)
def test_bad_vectors_are_refused_whole(index, ids, vectors, cause):
    with pytest.raises(UsageError, match=cause):
        index.add_vectors(ids, vectors)
    assert len(index) == 0
