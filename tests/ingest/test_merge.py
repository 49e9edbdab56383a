import shutil

import numpy as np
import pytest
from comparing import same_index

from shapeseek import Index, UsageError


def test_merged_halves_equal_the_whole(cli, indexed, shapes, index, tmp_path):
    for name, gone in {"a": "chair", "b": "mug"}.items():
        Index(shutil.copytree(indexed.folder, tmp_path / name)).remove(shapes / gone)
    assert "36 new" in cli("merge", tmp_path / "a", tmp_path / "b", "--index", index.folder).stdout
    assert same_index(index, indexed)
    assert index.refresh().unchanged == 36
    Index(tmp_path / "other").add_vectors(["x"], np.ones((1, 384)))
    with pytest.raises(UsageError, match="another recipe"):
        index.merge(tmp_path / "other")
