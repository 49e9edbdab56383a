import csv
import shutil

import numpy as np
import pytest
import trimesh

from shapeseek import Index


@pytest.fixture(scope="module")
def planted(shapes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    for name in "chair mug car lamp house".split():
        shutil.copy(shapes / name / f"{name}_1.stl", folder / f"{name}.stl")
    (copies := folder / "z copies").mkdir()
    shutil.copy(folder / "chair.stl", copies / "=chair.stl")
    trimesh.load_mesh(folder / "mug.stl").apply_transform(np.eye(4)[[1, 2, 0, 3]]).export(copies / "mug.obj")
    trimesh.load_mesh(folder / "car.stl").apply_scale(1 / 25.4).export(copies / "car.stl")
    lamp = trimesh.load_mesh(folder / "lamp.stl")
    lamp.vertices += np.random.default_rng(0).normal(size=lamp.vertices.shape) * 0.03
    lamp.export(copies / "lamp.off")
    hand = trimesh.creation.box([9, 5, 2]) + trimesh.creation.box(bounds=[[2, 1, 1], [4, 2, 5]])
    hand.export(folder / "hand.stl")
    hand.apply_scale([-1, 1, 1]).export(copies / "hand.stl")
    with Index(tmp_path_factory.mktemp("index"), preset="fast") as index:
        index.add(*folder.glob("*.stl"))
        index.add(copies, collection="copies")
        yield index


def test_each_kind_of_duplicate_is_named(planted):
    groups = planted.duplicates()
    assert [(group.kind, group.items[0].name) for group in groups] == [
        ("same bytes", "chair.stl"),
        ("same shape", "mug.stl"),
        ("scaled", "car.stl"),
        ("mirrored", "hand.stl"),
        ("near", "lamp.stl"),
    ]
    assert groups[2].items[1].relation == "scaled by 0.03937 (a mix-up of inches and millimetres?)"
    assert 2e-4 < groups[4].items[1].deviation < 0.003


def test_within_and_between_collections(planted, indexed):
    assert len(planted.duplicates("default", against="copies")) == 5
    assert len(planted.duplicates("copies")) == len(indexed.duplicates()) == 0


def test_table_json_and_csv(cli, planted):
    assert "mirrored" in cli("duplicates", "--index", planted.folder).stdout
    assert {"id", "path"} <= set(cli("duplicates", "--json", "--index", planted.folder)[0]["items"][0])
    assert (
        len(list(csv.DictReader(cli("duplicates", "--csv", "--index", planted.folder).stdout.splitlines())))
        == 10
    )
