import re

from playwright.sync_api import expect

from .visiting import asked, button, first_is, names, problem, search, settled, upload

RAW = re.compile(r"Error|Traceback|Input should|Expecting|\[object|undefined|[{}]|/tmp")


def test_an_error_is_seen_wherever_the_page_is_scrolled_to(open_page, demo):
    page = open_page(demo.at(), viewport={"width": 500, "height": 500})
    page.locator(".more").scroll_into_view_if_needed()
    upload(page, {"notes.txt": b"no model"})
    expect(problem(page)).to_contain_text("notes.txt is not a model or a picture")
    expect(problem(page)).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") > 1000
    button(page, "Dismiss").click()
    expect(problem(page)).to_be_hidden()


def test_bad_files_and_addresses_are_explained_in_plain_words(open_page, workshop):
    page = open_page(workshop.at())
    for name, data in {"bad.gltf": b'{"asset": nonsense}', "empty.stl": b"", "bad.png": b"no"}.items():
        upload(page, {name: data})
        expect(problem(page)).to_contain_text(name)
        expect(problem(page)).not_to_contain_text(RAW)

    for wrong in {"min_size": "big"}, {"size": "1x2"}, {"hole": "wide"}, {"text": "a" * 1001}:
        page.goto(workshop.at(**wrong))
        expect(page.locator(".failure")).to_be_visible()
        expect(page.locator(".failure")).not_to_contain_text(RAW)

    page.goto(workshop.at(item="gone"))
    expect(problem(page)).to_contain_text("gone")
    expect(page.locator("#detail")).to_be_hidden()
    assert asked(page) == {}


def test_a_search_that_failed_can_be_tried_again(open_page, workshop):
    page = open_page(workshop.at())
    settled(page)
    page.route(searches := re.compile("api/search"), lambda route: route.fulfill(status=500, body="<html>"))
    search(page, "washer")
    expect(page.locator(".failure")).to_contain_text("shapeseek went wrong")
    expect(names(page)).to_have_count(0)
    page.unroute(searches)
    button(page, "Try again").click()
    first_is(page, "washer")
