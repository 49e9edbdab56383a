import re
import socket
from contextlib import ExitStack

import pytest
import trimesh
from browsers import serving
from libraries import write_all
from meshes import as_stl, bracket, stl
from playwright.sync_api import expect

from .visiting import (
    SMALL,
    Held,
    asked,
    button,
    coloured,
    fact,
    first_is,
    is_chromium,
    pixels,
    problem,
    search,
    settled,
    until,
    upload,
    viewer,
)


@pytest.fixture
def photos(demo):
    return {f"{n}.jpg": demo.index.thumbnail(demo.id(f"chair/chair_{n}.stl")) for n in (1, 2, 3)}


def drop(page, path):
    """As from a file manager. Only Chromium can be made to."""
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(path)]}
    for kind in "dragEnter", "dragOver", "drop":
        event = {"type": kind, "x": 300, "y": 300, "data": data | {"dragOperationsMask": 1}}
        session.send("Input.dispatchDragEvent", event)


def test_a_gltf_with_its_bin(open_page, workshop):
    files = trimesh.exchange.gltf.export_gltf(bracket(3).apply_scale(0.001), merge_buffers=True)
    page = open_page(workshop.at())
    upload(page, {"model.gltf": files["model.gltf"]})
    expect(problem(page)).to_contain_text(".bin")
    upload(page, files)
    first_is(page, "hook.stl")
    expect(page.locator(".card:first-child .relation")).to_have_text("same shape")
    expect(page.locator(".chip")).to_contain_text("model.gltf")
    expect(problem(page)).to_be_hidden()


def test_an_obj_has_the_colour_of_its_mtl(open_page, workshop):
    model = "mtllib paint.mtl\nusemtl paint\n" + bracket(3).export(file_type="obj")
    page = open_page(workshop.at(), **SMALL)
    upload(page, {"paint.mtl": b"newmtl paint\nKd 1 0 1\n", "painted.obj": model.encode()})
    first_is(page, "hook.stl")
    page.click(".chip a")
    expect(page.locator("#detail-name")).to_have_text("painted.obj")
    expect(fact(page, "Held")).to_be_visible()
    view = viewer(page)
    until(page, lambda: coloured(pixels(view), (255, 0, 255)).mean() > 0.02, tries=20)


def test_several_photos_are_one_query_and_several_models_are_not(open_page, demo, photos):
    page = open_page(demo.at())
    upload(page, photos)
    expect(page.locator(".chip")).to_contain_text("3 photos")
    first_is(page, "chair")
    expect(page.get_by_label("It is a piece or a scan")).to_have_count(0)
    upload(page, {"a.stl": stl(1), "b.stl": stl(2)})
    expect(problem(page)).to_contain_text("These are 2 models")
    first_is(page, "chair")


def test_a_folder_is_chosen_or_dropped(open_page, demo, photos, tmp_path):
    page = open_page(demo.at())
    if not is_chromium(page):
        pytest.skip("Firefox cannot be handed a folder")
    folder = write_all(tmp_path / "chair", photos | {".DS_Store": b"litter", "._1.jpg": b"litter"})
    page.set_input_files("#directory", folder)
    first_is(page, "chair")
    button(page, "Remove: 3 photos").click()
    expect(page.locator(".score")).to_have_count(0)

    drop(page, folder)
    expect(page.locator(".chip")).to_contain_text("3 photos")
    first_is(page, "chair")
    expect(page.locator("#drop")).to_be_hidden()
    (empty := tmp_path / "empty").mkdir()
    drop(page, empty)
    expect(problem(page)).to_contain_text("That folder is empty.")


def test_a_quarter_of_an_stl_is_called_damaged(open_page, workshop):
    whole = as_stl(bracket(3).subdivide().subdivide())
    page = open_page(workshop.at())
    upload(page, {"cut.stl": whole[: len(whole) // 4]})
    expect(page.locator(".notes")).to_contain_text(re.compile("truncated|cut short"))
    page.get_by_text("Search for what is left of it as a piece.").click()
    expect(page.locator(".card:first-child .relation")).to_have_text("holds the query")
    first_is(page, "hook.stl")


def test_a_slow_upload_gives_way_to_a_newer_search_and_can_be_cancelled(open_page, workshop):
    page = open_page(workshop.at())
    settled(page)
    busy = page.locator(".alert.busy")
    for interrupt in lambda: search(page, "washer"), button(busy, "Cancel").click:
        held = Held(page, r"api/uploads\?")
        upload(page, {"slow.stl": as_stl(bracket(3))})
        expect(busy).to_contain_text("Reading slow.stl")
        held.wait()
        interrupt()
        held.release()
        expect(busy).to_be_hidden()
        assert asked(page) == {"text": ["washer"]}
        first_is(page, "washer")
        expect(problem(page)).to_be_hidden()


def test_stalled_uploads_do_not_block_the_page_or_fill_the_log(open_page, workshop):
    page = open_page(workshop.at())
    start = b"POST /api/uploads?name=a.stl HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\nsolid"

    def is_taken():
        """It may be told to try again, until the others have been silent for a while."""
        with page.expect_response(re.compile(r"api/uploads\?")) as answer:
            upload(page, {"hook.stl": as_stl(bracket(3))})
        return answer.value.ok

    with ExitStack() as stalled:
        for _ in range(32):
            stalled.enter_context(socket.create_connection(("127.0.0.1", workshop.server.port))).sendall(
                start
            )
        until(page, is_taken, tries=100)
        first_is(page, "hook.stl")
    search(page, "washer")
    settled(page)
    assert "Traceback" not in workshop.server.stderr


def test_after_a_restart_a_dead_upload_is_dropped(open_page, changing):
    page = open_page(changing.at())
    upload(page, {"mine.stl": stl(1)})
    expect(page.locator(".chip")).to_contain_text("mine.stl")
    settled(page)
    changing.server.stop()
    search(page, "a")
    expect(page.locator(".failure")).to_contain_text("The server does not answer")

    with serving(changing.index.folder, changing.server.port):
        search(page, "b copy")
        expect(problem(page)).to_contain_text("Your upload is no longer held")
        first_is(page, "b")
        expect(page.locator(".chip")).to_have_count(0)
        assert "upload" not in asked(page)
