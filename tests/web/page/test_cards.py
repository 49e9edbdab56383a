import re

from libraries import HOSTILE_FOLDER, LONG_NAME
from meshes import stl
from packing import HOSTILE
from playwright.sync_api import expect

from .visiting import (
    SMALL,
    button,
    card,
    come_back_to_the_window,
    fact,
    go_to,
    names,
    pixels,
    search,
    until,
    upload,
    viewer,
    without_webgl,
)


def test_cards_tell_namesakes_relatives_and_copies_apart(open_page, workshop):
    page = open_page(workshop.at(text="x-end-motor"), without_webgl)
    folders = card(page, "x-end-motor.stl").locator(".folder")
    expect(folders).to_have_count(2)
    assert {text[-10:].replace("\\", "/") for text in folders.all_text_contents()} == {
        "printer/v1",
        "printer/v2",
    }
    page.get_by_text("More like this").first.click()
    expect(page.locator(".card:first-child .relation")).to_have_text("near")
    expect(page.locator(".card:first-child")).to_contain_text("up to about 3 mm apart")

    name = card(page, LONG_NAME).locator(".name")
    assert name.evaluate("n => n.scrollWidth <= n.clientWidth && n.scrollHeight <= n.clientHeight")

    card(page, "bracket_large.stl").get_by_text("More like this").click()
    stack = page.locator(".card.stack:has([data-relation=scaled])")
    expect(stack).to_contain_text("scaled by 0.5")
    expect(names(page).filter(has_text=re.compile(r"^bracket( copy)?\.stl"))).to_have_count(1)
    stack.get_by_text("Indexed in 2 places").click()
    expect(page.locator(".related li")).to_contain_text(["This one", "same bytes"])


def test_an_assembly_lists_its_parts_and_a_part_says_whose_it_is(open_page, workshop):
    page = open_page(workshop.at(format="3mf"), without_webgl)
    expect(card(page, "kit.3mf [arm]")).to_contain_text("Part of kit.3mf")
    page.get_by_text("2 parts").click()
    expect(page.locator(".related .name")).to_have_text(["arm", "foot"])
    page.locator(".related").get_by_text("foot").click()
    expect(page.locator("#detail-name")).to_have_text("kit.3mf [foot]")
    fact(page, "Part of").get_by_role("link").click()
    expect(page.locator("#detail-name")).to_have_text("kit.3mf")


def test_a_file_that_is_indexed_again_gets_its_new_picture(open_page, changing):
    def picture():
        image = card(page, "a.stl").locator("img")
        until(page, lambda: image.evaluate("image => image.complete && image.naturalWidth"))
        return pixels(image)

    page = open_page(changing.at())
    before, size = picture(), card(page, "a.stl").get_by_text("mm?").text_content()
    (changing.files / "a.stl").write_bytes(stl(90))
    changing.index.refresh()
    come_back_to_the_window(page)
    expect(card(page, "a.stl")).not_to_contain_text(size)
    assert abs(picture() - before).mean() > 3
    page.reload()
    assert abs(picture() - before).mean() > 3


def test_hostile_names_stay_text_on_every_screen(open_page, workshop):
    def shows_as_text(selector, name=HOSTILE):
        expect(page.locator(selector).filter(has_text=name).first).to_be_visible()
        expect(page.locator("img[src=x], img[src=y]")).to_have_count(0)
        assert page.title() != "hacked"

    page = open_page(workshop.at(folder=workshop.files / "odd.zip"), **SMALL)
    expect(names(page)).to_have_text([HOSTILE] * 2)
    shows_as_text(".card .folder", HOSTILE_FOLDER)
    button(page, "Folder tree").click()
    shows_as_text("#folders a", HOSTILE_FOLDER)
    upload(page, {HOSTILE: stl(1)})
    shows_as_text(".chip")
    page.click(".card:has(.score) .opener")
    viewer(page, "changes")
    for selector in "#detail-name", ".captions p", ".about dd", ".related li":
        shows_as_text(selector)
    page.keyboard.press("Escape")
    upload(page, {HOSTILE: b""})
    shows_as_text(".alert.problem")
    search(page, HOSTILE)
    go_to(page, "map")
    expect(page.locator(".map").get_by_title(HOSTILE).first).to_be_visible()
    go_to(page, "duplicates")
    shows_as_text(".group .name")
    go_to(page, "status")
    shows_as_text(".causes li")


def test_no_file_stays_the_same_bytes_once_it_has_changed(open_page, changing):
    ids = {item.name: item.id for item in changing.index.items()}
    page = open_page(
        changing.at(id=ids["a.stl"], item=ids["a copy.stl"]), viewport={"width": 700, "height": 500}
    )
    claims = page.locator("[data-relation='same bytes']")
    expect(claims).to_have_count(3)  # on the card, for the comparison, and among the places
    (changing.files / "a copy.stl").write_bytes((changing.files / "b.stl").read_bytes())
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_role("link", name="Download the file as it is now")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("could not be compared")
    expect(claims).to_have_count(0)
