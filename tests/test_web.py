"""The API and its guards in process, then the page in headless Chromium against a real server."""

import io
import shutil
import subprocess
import sys
import zipfile

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from shapeseek import Index
from shapeseek.web import uploads
from shapeseek.web.app import create_app

HOSTILE = "<img src=x onerror=document.title='hacked'>.stl"


@pytest.fixture(scope="module")
def served(with_words, shapes, tmp_path_factory):
    """The demo shapes, and a zip with a copy, a hostile name and a bad file."""
    folder = tmp_path_factory.mktemp("served")
    with zipfile.ZipFile(folder / "extra.zip", "w") as archive:
        archive.write(shapes / "mug/mug_1.stl", HOSTILE)
        archive.writestr("empty.stl", b"")
    with Index(shutil.copytree(with_words.folder, folder / "index")) as index:
        index.add(folder / "extra.zip", collection="zipped")
        yield index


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
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
    for body in bytes(11), iter([bytes(6), bytes(6)]):
        assert client.post("/api/uploads?name=a.stl", content=body).status_code == 413


def test_progress_shows_while_indexing(index, library):
    client, states = TestClient(create_app(Index(index.folder)), base_url="http://localhost"), []
    index.add(
        library, progress=lambda done, total: states.append(client.get("/api/status").json()["indexing"])
    )
    assert states == [None, [1, 3], [2, 3], None]


@pytest.fixture(scope="module")
def site(served):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "shapeseek", "serve", "--port", "0", "--index", served.folder]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            yield playwright.chromium.launch(executable_path=chromium), server.stdout.readline().split()[2]
        finally:
            server.terminate()


@pytest.fixture
def page(site):
    browser, address = site
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
    page.goto(address)
    page.wait_for_selector(".card")
    yield page
    page.close()
    assert problems == []


def first_is(page, name):
    page.wait_for_selector(f".card:first-child .score ~ .name:has-text('{name}')")


def test_words_more_like_this_marks_and_the_back_button(page):
    page.keyboard.press("/")
    page.keyboard.type("jet plane\n")
    first_is(page, "airplane")
    page.click(".card:has-text('dog_') >> text=More like this")
    first_is(page, "dog")
    rejected = page.inner_text(".card .name")
    page.click(".card [title=Wrong]")
    page.wait_for_selector("text=0 marked right, 1 wrong")
    assert rejected not in page.inner_text(".grid")
    page.go_back()
    page.go_back()
    first_is(page, "airplane")
    page.reload()
    first_is(page, "airplane")
    assert page.input_value("[name=text]") == "jet plane"


def test_an_upload_opens_beside_a_model_that_turns(page, shapes):
    page.set_input_files("#file", shapes / "car/car_2.stl")
    first_is(page, "car_2")
    page.focus("[data-item]")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    page.wait_for_selector("#detail figure:has-text('Your query')")
    page.hover("#detail canvas[data-frames='24']")
    page.mouse.down()
    page.mouse.move(1100, 300, steps=3)
    assert page.get_attribute("#detail canvas", "data-frame") != "0"
    page.mouse.up()
    with page.expect_download() as download:
        page.click("text=Download")
    assert download.value.suggested_filename in {"car_1.stl", "car_3.stl"}
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "item=" not in url)


def test_the_sketch_pad(page):
    page.click("#draw")
    box = page.locator("#pad canvas").bounding_box()
    outline = [(46, 8), (46, 32), (37, 45), (37, 92), (63, 92), (63, 45), (54, 32), (54, 8), (46, 8)]
    for number, (x, y) in enumerate(outline):
        page.mouse.move(box["x"] + x * box["width"] / 100, box["y"] + y * box["height"] / 100)
        if number == 0:
            page.mouse.down()
    page.mouse.up()
    page.click("#pad-search")
    first_is(page, "bottle")


def test_filters_duplicates_map_and_failures_show_names_as_text(page):
    page.click("#show-filters")
    page.select_option("[name=collection]", "zipped")
    page.wait_for_selector(".card:only-child")
    assert page.inner_text(".card .name") == HOSTILE
    page.click(".brand")
    page.click("nav >> text=Duplicates")
    page.wait_for_selector(".group:has-text('same bytes') .card:nth-child(2)")
    page.click("nav >> text=Map")
    page.wait_for_selector(".map a:nth-child(36)")
    page.click("nav >> text=Status")
    page.wait_for_selector("text=extra.zip/empty.stl")
    assert "hacked" not in page.title()


def test_it_fits_a_phone_and_follows_dark_mode(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"
