"""Uploads of several files, and uploads that stall or break off."""

import errno
import io
import socket
import tempfile
import time

import httpx
import pytest
import trimesh
from browsers import serving
from fastapi.testclient import TestClient
from meshes import as_stl, bracket, stl
from packing import zipped
from PIL import Image

from shapeseek.web import intake, uploaded_files
from shapeseek.web.app import create_app

TRIANGLE = b"v 0 0 0\nv 9 0 0\nv 0 7 3\nf 1 2 3\n"


@pytest.fixture
def client(tiny, write):
    tiny.add(write("a.stl", as_stl(bracket(1))))
    return TestClient(create_app(tiny), base_url="http://localhost")


def send(client, files):
    return client.post("/api/uploads", files=[("file", each) for each in files.items()])


def photo(colour):
    Image.new("RGB", (60, 40), colour).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def test_a_gltf_finds_its_buffer_in_another_folder(client):
    exported = trimesh.exchange.gltf.export_gltf(trimesh.Scene(bracket(1)), merge_buffers=True)
    model, (buffer,) = exported.pop("model.gltf").replace(b'"uri":"', b'"uri":"../data/'), exported
    assert f"needs ../data/{buffer}. Add such" in send(client, {"a.gltf": model}).json()["detail"]
    files = {
        "kit/scene/a.gltf": model,
        f"kit/data/{buffer}": exported[buffer],
        "kit/preview.jpg": photo("red"),
    }
    upload = send(client, files | {"kit/scene/._a.gltf": b"litter"}).json()
    assert (upload["name"], upload["is_model"], upload["unit"]) == ("a.gltf", True, "declared")
    as_a_zip = client.post("/api/uploads?name=kit.zip", content=zipped(files)).json()
    assert as_a_zip | {"upload": upload["upload"]} == upload
    assert client.get(f"/api/uploads/{upload['upload']}/details").json() == upload
    (hit,) = client.get("/api/search", params={"upload": upload["upload"]}).json()["hits"]
    found = client.get("/api/compare", params={"upload": upload["upload"], "b": hit["id"]}).json()
    assert hit["relation"] == found["relation"] == "scaled"


@pytest.mark.parametrize(("count", "kind"), [(3, "photo"), (12, "shape")])
def test_a_folder_of_photos_is_one_query(client, count, kind):
    files = {f"cup/{number}.JPG": photo((20 * number, 90, 0)) for number in range(count)}
    upload = send(client, files | {"cup/Thumbs.db": b"x"}).json()
    assert (upload["name"], upload["kind"], upload["is_model"]) == (f"{count} photos", kind, False)
    assert client.get("/api/search", params={"upload": upload["upload"]}).json()["hits"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.stl": stl(1), "b.obj": TRIANGLE}, "These are 2 models (a.stl, b.obj)"),
        ({"a.txt": b"", "b.mtl": b""}, "no model or picture"),
        ({"a.7z": b"7z"}, "Unpack it"),
        ({"a.zip": b"PK"}, "not a readable archive"),
        ({"a.zip": zipped({"a.stl": stl(1), "b.stl": stl(2)})}, "These are 2 models"),
        (
            {"x/a.gltf": b'{"asset": {"version": "2.0"}, "meshes": [{"a" 1}]}'},
            "a.gltf: not a valid GLTF file: its text",
        ),
        ({"a.jpg": photo("red"), "b.jpg": b"junk"}, "2 photos: "),
        ({"a/../b.stl": stl(1), "a/b.stl": stl(2)}, "Two of the files"),
        ({"n" * 300 + ".stl": stl(1)}, "cannot be a file's name"),
    ],
)
def test_what_is_no_query_gets_its_cause_in_plain_words(client, files, cause):
    answer = send(client, files)
    assert answer.status_code in {400, 415, 422} and cause in answer.json()["detail"]
    assert "Error" not in answer.text and tempfile.gettempdir() not in answer.text


def test_a_name_cannot_lead_out_of_the_uploads_folder(client, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(room := tmp_path / "room"))
    room.mkdir()
    assert send(client, {"../../escaped.stl": stl(1)}).json()["name"] == "escaped.stl"
    assert list(tmp_path.rglob("escaped.stl")) == []


def test_damage_is_told_at_once_and_with_each_search(client):
    whole = as_stl(trimesh.creation.icosphere())
    upload = send(client, {"a.stl": whole[: len(whole) // 4]}).json()
    found = client.get("/api/search", params={"upload": upload["upload"]}).json()
    assert "truncated" in upload["notes"][0] and "truncated" in found["notes"][0]


def test_a_form_that_is_cut_short_or_too_many_files_are_refused(client):
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.stl"\r\n\r\n' + stl(1)
    for kind in "multipart/form-data; boundary=x", "multipart/form-data":
        answer = client.post("/api/uploads", content=body, headers={"Content-Type": kind})
        assert answer.json() == {"detail": "The form is damaged or cut short."}
    assert "at most 2,000 files" in send(client, {f"{n}.txt": b"" for n in range(2001)}).json()["detail"]


def test_a_name_in_too_many_folders_is_refused(client):
    assert send(client, {"a/" * 50 + "part.stl": stl(1)}).status_code == 200
    assert "at most 50 folders deep" in send(client, {"a/" * 400 + "part.stl": stl(1)}).json()["detail"]


def test_a_full_disk_is_not_blamed_on_the_upload(client, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(uploaded_files, "open", full, raising=False)
    answer = send(client, {"part.stl": stl(1)})
    assert answer.status_code == 503 and "No space left" in answer.json()["detail"]


def test_a_form_has_the_same_limit(client, monkeypatch):
    monkeypatch.setattr(intake, "MAX_UPLOAD_BYTES", 100)
    assert send(client, {"a.stl": bytes(60), "b.mtl": bytes(60)}).status_code == 413


def test_stalled_uploads_make_way_and_broken_ones_log_nothing(client, tiny):
    head = b"POST /api/uploads?name=a.stl HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\nsome"
    with (
        serving(tiny.folder) as server,
        httpx.Client(base_url=server.address, trust_env=False, timeout=60) as real,
    ):
        stalled = [
            socket.create_connection(("127.0.0.1", server.port), 60) for _ in range(intake.MAX_AT_ONCE)
        ]
        for each in stalled:
            each.sendall(head)
        real.get("api/status")
        time.sleep(1.2)
        assert real.post("api/uploads?name=a.stl", content=stl(1)).status_code == 200
        assert stalled[0].recv(100).startswith(b"HTTP/1.1 408")
        for each in stalled:
            each.close()
        assert real.post("api/uploads?name=a.stl", content=stl(2)).status_code == 200
    assert "Traceback" not in server.stderr
