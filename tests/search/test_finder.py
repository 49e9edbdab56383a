"""Searching by dimensions and holes."""

import pytest
from fastapi.testclient import TestClient
from meshes import as_stl, box, posed, ring

from shapeseek import UsageError
from shapeseek.web.app import create_app


@pytest.fixture
def sized(tiny, write, files):
    write("askew.stl", as_stl(posed(box([0, 0, 0], [40, 40, 10]))))
    write("about.stl", as_stl(box([0, 0, 0], [10.3, 40.2, 40])))
    write("thicker.stl", as_stl(box([0, 0, 0], [40, 40, 12])))
    write("ring.stl", as_stl(posed(ring(40.1, 5, 10, 64))))
    write("wider.stl", as_stl(ring(30, 5.3) + ring(9, 5.3).apply_translation([18, 0, 0])))
    tiny.add(files)
    return tiny


def names(hits):
    return [hit.name.removesuffix(".stl") for hit in hits]


def test_sides_in_any_order_and_any_pose(sized):
    for hits in (
        sized.search(size=(10, 40, 40)),
        sized.search(size="4x1x4cm"),
        sized.search(text="40 x 40 x 10"),
        sized.search("40 x 40 x 10"),
    ):
        assert names(hits) == ["askew", "ring", "about"]
    assert hits[0].box_mm == pytest.approx((40, 40, 10), abs=1e-3) and hits[0].score == pytest.approx(1)
    assert names(sized.search(size=hits[0].size_mm)) == ["askew"]
    assert sized.search(size=(1, 2, 3)) == []


def test_holes_alone_and_with_other_queries(sized):
    assert names(sized.search(holes=[5])) == names(sized.search(holes=5, size=(40, 40, 10))) == ["ring"]
    assert names(sized.search(holes=[5.3, 5.3])) == ["wider"]
    assert sized.search(holes=[5, 5]) == sized.search(holes=[5, 5.3]) == []
    assert names(sized.search(box([0, 0, 0], [1, 2, 3]), holes=[5.3])) == ["wider"]
    assert [item.name for item in sized.page(0, 9, holes=[5])] == ["ring.stl"]
    with pytest.raises(UsageError, match="Give a model"):
        sized.search(formats="stl")


def test_through_the_command_line_and_the_api(sized, cli):
    (hit,) = cli("search", "--size", "40x10x40", "--hole", "5", "--json", "--index", sized.folder)
    assert hit["holes_mm"] == [pytest.approx(5, abs=1e-3)]
    assert "three sides" in cli("search", "--size", "40x10", "--index", sized.folder, check=False).stderr
    client = TestClient(create_app(sized), base_url="http://localhost")
    assert len(client.get("/api/search", params={"text": "40x40x10"}).json()["hits"]) == 3
    assert len(client.get("/api/search", params={"size": "40x40x10", "hole": 5}).json()["hits"]) == 1
    assert client.get("/api/items", params={"hole": "five"}).status_code == 400


def test_a_size_among_words_filters_them(with_words):
    chair = next(item for item in with_words.items() if item.name == "chair_1.stl")
    assert names(with_words.search(text="a chair {} x {} x {}".format(*chair.box_mm)))[0] == "chair_1"
    assert "chair" in with_words.search(text="a chair 1 x 1 x 1")[0].name
