import csv

import numpy as np
import pytest
from PIL import Image

from shapeseek.reproduce.datasets import load


def test_the_data_sets_own_layouts(tmp_path):
    for name in "apple car cow cup dog horse pear tomato".split():
        for number in range(10):
            (tmp_path / f"eth/{name}{number}/maps").mkdir(parents=True)
    eth = load(tmp_path / "eth")
    assert (eth.name, eth.labels[str(tmp_path / "eth/cow3")], "maps" in eth.ignore) == ("ETH-80", "cow", True)

    for path in "psb/db/0/m1/m1.off", "psb/db/0/m2/m2.off", "net/bed/test/a.off", "net/bed/train/b.off":
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).touch()
    (base := tmp_path / "psb/classification/v1/base").mkdir(parents=True)
    (base / "test.cla").write_text("PSB 1 1 1 cup 0 1 2")
    assert load(tmp_path / "psb").sources == [tmp_path / "psb/db/0/m2/m2.off"]
    assert (load(tmp_path / "net").sources, load(tmp_path / "net").up) == ([tmp_path / "net/bed/test"], "z")


@pytest.fixture
def photo_sets(tmp_path):
    """Two sides of tiny photo sets, whose classes differ in colour and pattern."""
    random = np.random.default_rng(0)
    for side, (name, cells), number, view in (
        (s, kind, n, v)
        for s in "ab"
        for kind in {"fine": 16, "coarse": 3}.items()
        for n in range(4)
        for v in range(2)
    ):
        (folder := tmp_path / side / name / str(number)).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(256, size=(cells, cells, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((96, 96), Image.Resampling.NEAREST).save(folder / f"{view}.png")
    return tmp_path


def test_the_flge_report(cli, photo_sets):
    out = photo_sets / "out"
    cli(
        "reproduce",
        "flge",
        photo_sets / "a",
        "--out",
        out,
        "--backbone",
        "resnet18",
        "--index",
        photo_sets / "cache",
    )
    page = (out / "report.html").read_text()
    assert page.count("data:image/png") == 6
    assert "http" not in page.replace("data:image/png", "").split("base64")[0]
    rows = list(csv.DictReader(next(out.glob("*comparison.csv")).read_text().splitlines()))
    assert {row["method"]: float(row["NN"]) for row in rows}["wbgm"] == 1


def test_the_vda_report(cli, photo_sets):
    pytest.importorskip("cv2")
    out = photo_sets / "out"
    cli(
        "reproduce",
        "vda",
        photo_sets / "a",
        photo_sets / "b",
        "--out",
        out,
        "--backbone",
        "fast",
        "--index",
        photo_sets / "cache",
    )
    assert (out / "report.html").read_text().count("data:image/png") == 5
    rows = csv.DictReader(next(out.glob("*mixture.csv")).read_text().splitlines())
    assert {"hfa", "mstm", "bovf", "mvcnn", "jgsa"} <= {row["method"] for row in rows}
