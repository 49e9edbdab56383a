import shutil
import subprocess
import sys

import pytest
from packing import HOSTILE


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
