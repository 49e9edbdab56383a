import numpy as np
import pytest

from shapeseek import Index


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"junk")])
def test_derived_files_are_rebuilt(index, damage):
    index.add_vectors(range(50), np.random.default_rng(0).normal(size=(50, 8)))
    before = index.search("3")
    for file in list(index.folder.glob("derived/**/*.npy")):
        damage(file)
    assert Index(index.folder).search("3") == before
