import shutil

import numpy as np
import pytest
from meshes import stl

from shapeseek import Index, UsageError


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_bytes(b"junk")])
def test_derived_files_are_rebuilt(index, damage):
    index.add_vectors(range(50), np.random.default_rng(0).normal(size=(50, 8)))
    before = index.search("3")
    for file in list(index.folder.glob("derived/**/*.npy")):
        damage(file)
    assert Index(index.folder).search("3") == before


def overwrite_middle(file, filler):
    """Damage that leaves the size and the header alone."""
    size = file.stat().st_size
    with file.open("r+b") as opened:
        opened.seek(min(128, size // 2))
        opened.write(filler(size - opened.tell()))


@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_damage_to_any_one_file_changes_no_result(index, tmp_path, filler):
    index.add_vectors(range(50), np.random.default_rng(0).normal(size=(50, 8)))
    before = index.search("3"), index.search("3", method="cosine")
    for number, file in enumerate(path for path in index.folder.glob("derived/**/*") if path.is_file()):
        copy = shutil.copytree(index.folder, tmp_path / str(number))
        overwrite_middle(copy / file.relative_to(index.folder), filler)
        with Index(copy) as damaged:
            assert (damaged.search("3"), damaged.search("3", method="cosine")) == before, file


def test_a_large_array_that_is_damaged_while_in_use_is_noticed(index):
    index.add_vectors(range(4200), np.random.default_rng(0).normal(size=(4200, 1024)))
    serving = Index(index.folder)
    before = serving.search("3", method="cosine")
    overwrite_middle(next(index.folder.glob("derived/*/cosine/*/means_.npy")), bytes)
    assert serving.search("3", method="cosine") == before


def test_a_baselines_damaged_features_are_made_again(tiny, write, files):
    for number in range(4):
        write(f"{number}.stl", stl(number))
    tiny.add(files)
    before = tiny.search(files / "0.stl", method="ed")
    for file in tiny.folder.glob("derived/*/descriptors/ed/*.npy"):
        overwrite_middle(file, bytes)
    assert Index(tiny.folder).search(files / "0.stl", method="ed") == before


def test_features_are_not_made_from_a_file_that_has_changed(tiny, write, files):
    write("a.stl", stl(1))
    tiny.add(write("b.stl", stl(2)).parent)
    write("a.stl", stl(3))
    with pytest.raises(UsageError, match=r"a\.stl: it has changed"):
        tiny.search(files / "b.stl", method="ed")
