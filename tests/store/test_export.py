import csv

import numpy as np
import pytest
from PIL import Image

from shapeseek import UsageError


def test_csv_cells_cannot_be_formulas(index, tmp_path):
    index.add_vectors(["=1+1", "@x"], np.eye(2))
    index.export(tmp_path / "out")
    assert [row[0] for row in csv.reader((tmp_path / "out/items.csv").read_text().splitlines())] == [
        "id",
        "'=1+1",
        "'@x",
    ]


def test_export_round_trips_and_never_overwrites(indexed, index, tmp_path):
    out = tmp_path / "out"
    assert indexed.export(out) == 36
    index.add_vectors(np.load(out / "ids.npy"), np.load(out / "vectors.npy"))
    row = next(csv.DictReader((out / "items.csv").read_text().splitlines()))
    original, copy = (
        [hit.id for hit in each.search(row["id"], method="cosine")] for each in (indexed, index)
    )
    assert original == copy
    assert Image.open(out / row["thumbnail"]).size == (224, 224)
    with pytest.raises(UsageError, match="never overwrites"):
        indexed.export(out)
