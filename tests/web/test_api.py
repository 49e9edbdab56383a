"""The API and its guards in process."""

import io

import pytest
from fastapi.testclient import TestClient
from meshes import stl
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


@pytest.mark.parametrize(
    ("address", "detail"),
    [
        ("items?k=many", "`k` must be a whole number."),
        ("items?k=1001", "`k` must be at most 1,000."),
        ("items?min_size=-1", "`min_size` must be at least 0."),
        ("items?max_size=inf", "`max_size` must be a number."),
        ("search?partial=perhaps", "`partial` must be true or false."),
        ("search?text=" + "a" * 1001, "`text` may have at most 1,000 characters."),
        ("search?text=a&method=flge", "`method` must be one of: default, cosine, taught."),
        ("search?" + "like=a&" * 51, "`like` may be given at most 50 times."),
        ("compare?a=x", "`b` is needed."),
        ("compare?b=x", "Give either `a` or `upload` to compare with `b`."),
    ],
)
def test_a_bad_parameter_is_named_in_plain_words(client, address, detail):
    answer = client.get(f"/api/{address}")
    assert (answer.status_code, answer.json()) == (400, {"detail": detail})


def test_a_page_says_how_many_there_are_and_where_each_lies(client, served, shapes):
    answer = client.get("/api/items", params={"order": "path", "folder": "mug", "k": 1})
    (item,) = answer.json()
    assert answer.headers["x-total-count"] == "3" and item["name"] == "mug_1.stl"
    assert (item["folder"], item["short_folder"]) == (str(shapes / "mug"), f"{shapes.name}/mug")
    places = client.get(f"/api/places/{item['id']}").json()
    assert item["places"] == 2 and [place["unverified"] for place in places] == [None, None]
    assert sum(folder["items"] for folder in client.get("/api/folders").json()["folders"]) == len(served)


def test_a_picture_is_cached_only_under_an_address_that_changes_with_it(tiny, write):
    client, versions = TestClient(create_app(tiny), base_url="http://localhost"), []
    for number in 1, 2:
        tiny.add(write("a.stl", stl(number)))
        (item,) = client.get("/api/items").json()
        versions.append(item["picture"])
    caching = [
        client.get(f"/api/thumbnails/{item['id']}?v={v}").headers["cache-control"] for v in ("", *versions)
    ]
    assert caching[:2] == ["no-cache"] * 2 and "max-age" in caching[2]
