import os

import pytest
from fastapi.testclient import TestClient
from meshes import as_stl, bracket, mirrored, pegged, posed

from shapeseek.describe.workers import Workers
from shapeseek.web.app import create_app

ORDER = {
    "twin.stl": "same bytes",
    "turned.obj": "same shape",
    "inches.stl": "scaled",
    "mirror.stl": "mirrored",
    "taller.stl": "near",
    "elsewhere.stl": "near",
}


@pytest.fixture
def query(tiny, write, files, tmp_path):
    """A file outside the index, which has its relatives and some strangers."""
    write("twin.stl", as_stl(pegged()))
    write("turned.obj", posed(pegged()).export(file_type="obj").encode())
    write("inches.stl", as_stl(pegged().apply_scale(1 / 25.4)))
    write("mirror.stl", as_stl(mirrored(pegged())))
    write("taller.stl", as_stl(posed(pegged(height=3.5), 1)))
    write("elsewhere.stl", as_stl(posed(pegged(x=35), 2)))
    for number in range(4):
        write(f"stranger {number}.stl", as_stl(bracket(number)))
    tiny.add(files)
    (path := tmp_path / "query.stl").write_bytes(as_stl(pegged()))
    return path


def test_relatives_come_first_and_in_order(tiny, query):
    hits = tiny.search(query)
    assert [(hit.name, hit.relation) for hit in hits[:6]] == list(ORDER.items())
    assert [hit.copy for hit in hits] == [True] * 3 + [False] * 7
    assert [hit.relation for hit in hits[6:]] == [None] * 4
    assert (hits[2].scale, hits[4].deviation_mm) == pytest.approx((1 / 25.4, 0.5), rel=0.01)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert hits[3].score < hits[1].score == hits[0].score
    assert [hit.name for hit in tiny.search(hits[0].id, 5)] == list(ORDER)[1:]
    assert [hit.name for hit in tiny.search(posed(pegged(), 7), 1, formats="obj")] == ["turned.obj"]
    assert {hit.name: hit.relation for hit in tiny.search(query, method="cosine") if hit.relation} == ORDER


def test_every_interface_shows_the_relation(tiny, query, cli):
    table = cli("search", query, "--index", tiny.folder).stdout
    assert "near, up to 0.5 mm apart" in table and "scaled by 0.03937" in table
    assert [hit["relation"] for hit in cli("search", query, "--json", "--index", tiny.folder)[:6]] == [
        *ORDER.values()
    ]
    assert "mirrored" in tiny.search(query)._repr_html_()
    client = TestClient(create_app(tiny), base_url="http://localhost")
    token = client.post("/api/uploads?name=a.stl", content=as_stl(posed(pegged(), 5))).json()["upload"]
    hits = client.get("/api/search", params={"upload": token}).json()["hits"]
    assert [(hit["relation"], hit["copy"]) for hit in hits[1:4]] == [
        ("same shape", True),
        ("scaled", True),
        ("mirrored", False),
    ]
    ids = {"a": hits[0]["id"], "b": hits[3]["id"]}
    assert client.get("/api/compare", params=ids).json()["relation"] == "mirrored"


@pytest.mark.parametrize("remembered", [False, True])
@pytest.mark.parametrize("name", ["twin.stl", "turned.obj", "taller.stl"])
def test_a_file_that_changed_or_went_is_not_verified(tiny, query, files, cli, name, remembered):
    if remembered:
        tiny.search(query)
    data, status = (files / name).read_bytes(), (files / name).stat()
    for change in lambda path: path.write_bytes(data[::-1]), os.unlink:
        change(files / name)
        if (files / name).exists():
            os.utime(files / name, ns=(status.st_atime_ns, status.st_mtime_ns))
        hits = {hit.name: hit for hit in tiny.search(query)}
        assert (hits[name].relation, hits[name].copy, bool(hits[name].unverified)) == (None, False, True)
        assert hits["mirror.stl"].relation == "mirrored"
    assert f"Not verified: {files / name}" in cli("search", query, "--index", tiny.folder).stderr
    (files / name).write_bytes(data)
    assert {hit.name: hit.relation for hit in tiny.search(query)}[name] == ORDER[name]


def test_nothing_is_a_copy_of_an_item_whose_file_has_gone(tiny, query, files):
    own = tiny.search(query)[0]
    assert tiny.search(own.id)[0].copy
    os.unlink(own.path)
    assert not any(hit.copy for hit in tiny.search(own.id))


def test_a_file_is_not_shown_as_its_own_copy(tiny, query, files):
    assert tiny.search(files / "twin.stl")[0].verdict == "the query itself"
    assert tiny.search(query)[0].verdict == "same bytes"


def test_a_second_search_aligns_nothing(tiny, query, monkeypatch):
    item = tiny.search(query)[0]
    first = tiny.search(item.id)
    tiny.close()
    monkeypatch.setattr(Workers, "call", None)
    assert tiny.search(item.id) == first
