"""The API and its guards in process, then the page in headless Chromium against a real server."""

import io

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from shapeseek import Index
from shapeseek.web import intake
from shapeseek.web.app import create_app


@pytest.fixture
def client(served):
    return TestClient(create_app(served), base_url="http://localhost")


def test_searches_by_words_id_and_upload(client, shapes):
    first = client.get("/api/search", params={"text": "chair", "k": 3}).json()["hits"][0]
    assert [
        hit["name"][:5]
        for hit in client.get("/api/search", params={"id": first["id"], "k": 2}).json()["hits"]
    ] == ["chair"] * 2
    token = client.post("/api/uploads?name=mine.STL", content=(shapes / "dog/dog_2.stl").read_bytes()).json()[
        "upload"
    ]
    assert client.get("/api/search", params={"upload": token}).json()["hits"][0]["name"] == "dog_2.stl"
    assert "/api/search" in client.get("/openapi.json").json()["paths"]


def test_pictures_and_the_original_come_from_inside_an_archive(client, shapes):
    (item,) = client.get("/api/items?collection=zipped").json()
    original = client.get(f"/api/originals/{item['id']}")
    assert original.content == (shapes / "mug/mug_1.stl").read_bytes()
    assert "<" not in original.headers["content-disposition"]
    assert Image.open(io.BytesIO(client.get(f"/api/turntables/{item['id']}").content)).size == (24 * 400, 400)


def test_only_indexed_items_are_served(client, shapes):
    path = shapes / "dog/dog_1.stl"
    for address in f"/api/search?id={path}", f"/api/originals/{path}", "/..%2fapp.py", "/api/uploads/none":
        assert client.get(address).status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 400),
        ({"Host": "localhost.example:80"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.get("/api/status", headers=headers).status_code == status


def test_a_token_is_needed_once_there_is_one(served):
    client = TestClient(create_app(served, token="open-sesame"), base_url="http://nas.example")
    assert [client.get(path).status_code for path in ("/", "/api/status", "/?token=wrong")] == [401] * 3
    assert client.get("/api/status", headers={"Authorization": "Bearer open-sesame"}).status_code == 200
    assert client.get("/?token=open-sesame").status_code == client.get("/api/status").status_code == 200


def test_bad_uploads_get_their_cause(client, monkeypatch):
    assert client.post("/api/uploads?name=a.exe", content=b"x").status_code == 415
    assert (
        client.post("/api/uploads?name=a.stl", content=b"").json()["detail"]
        == "a.stl: no geometry: the file is empty"
    )
    monkeypatch.setattr(intake, "MAX_UPLOAD_BYTES", 10)
    for body in bytes(11), iter([bytes(6), bytes(6)]):
        assert client.post("/api/uploads?name=a.stl", content=body).status_code == 413


def test_progress_shows_while_indexing(index, library):
    client, states = TestClient(create_app(Index(index.folder)), base_url="http://localhost"), []
    index.add(
        library, progress=lambda done, total: states.append(client.get("/api/status").json()["indexing"])
    )
    assert states == [[0, 3], [1, 3], [2, 3], [3, 3]] * 2 and index.progress() is None
