import re

from meshes import as_stl, bracket, half, posed
from playwright.sync_api import expect

from .visiting import (
    SMALL,
    Held,
    asked,
    button,
    card,
    first_is,
    names,
    problem,
    search,
    set_filter,
    settled,
    upload,
    viewer,
)


def test_words_more_like_this_and_the_keyboard(open_page, demo):
    page = open_page(demo.at())
    settled(page)
    page.keyboard.press("/")
    page.keyboard.type("jet plane\n")
    first_is(page, "airplane")
    expect(page).to_have_title("jet plane · shapeseek")
    openers = page.locator("[data-item]")
    openers.first.focus()
    page.keyboard.press("ArrowRight")
    expect(openers.nth(1)).to_be_focused()

    search(page, "a dog")
    card(page, "dog_1.stl").get_by_text("More like this").click()
    expect(page.locator(".chip")).to_contain_text("dog_1.stl")
    expect(card(page, "dog_1.stl")).to_have_count(0)
    first_is(page, "dog")
    expect(page.locator("[name=text]")).to_have_value("")


def test_a_slow_answer_does_not_replace_a_newer_one(open_page, demo):
    page = open_page(demo.at())
    settled(page)
    held = Held(page, r"api/search\?text=mug")
    search(page, "mug")
    held.wait()
    search(page, "chair")
    first_is(page, "chair")
    held.release()
    # The same question, asked later, is answered no sooner.
    page.evaluate("async () => { await (await fetch('api/search?text=mug')).json(); }")
    assert names(page).first.text_content().startswith("chair")


def test_size_holes_and_the_other_filters(open_page, workshop):
    page = open_page(workshop.at())
    settled(page)
    set_filter(page, "size", "10 40 25")
    expect(names(page)).to_have_text(["brick.stl"])
    button(page, "Remove: Size 10x40x25").click()
    expect(names(page)).to_have_count(len(workshop.index))
    expect(page.locator("[name=size]")).to_have_value("")

    set_filter(page, "hole", "5 mm")
    expect(names(page)).to_have_text(["washer.stl"])
    set_filter(page, "hole", "8,0")
    expect(names(page)).to_have_text(["spacer.stl"])
    set_filter(page, "hole", "2 x 8")
    expect(page.locator(".notes")).to_contain_text("Try loosening the filters")
    set_filter(page, "hole", "")

    set_filter(page, "min_size", "18")
    set_filter(page, "max_size", "20.5")
    expect(names(page)).to_have_text(["washer.stl"])
    page.click(".brand")
    expect(page.locator(".chip")).to_have_count(0)
    page.select_option("[name=format]", "3mf")
    expect(names(page)).to_have_text([re.compile(r"^kit\.3mf")] * 3)


def test_a_typed_size_holds_when_a_result_is_clicked(open_page, workshop):
    page = open_page(workshop.at(), **SMALL)
    page.click("#show-filters")
    page.locator("[name=size]").press_sequentially("40x25x10")  # `fill` is no change to Firefox
    card(page, "brick.stl").locator(".opener").click()
    viewer(page)
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(names(page)).to_have_text(["brick.stl"])
    assert asked(page) == {"size": ["40x25x10"]}


def test_a_bad_filter_is_shown_even_if_its_panel_was_closed(open_page, workshop):
    page = open_page(workshop.at())
    page.click("#show-filters")
    page.fill("[name=min_size]", "big")
    page.click("#show-filters")
    expect(page.locator("#filters")).to_be_hidden()
    page.fill("[name=text]", "washer")
    button(page, "Search").click()
    expect(problem(page)).to_contain_text("A length is a number of millimetres")
    expect(page.locator("[name=min_size]")).to_be_focused()
    expect(page.locator("[name=min_size]")).to_have_attribute("aria-invalid", "true")

    set_filter(page, "min_size", "3")
    first_is(page, "washer")
    expect(problem(page)).to_be_hidden()


def test_the_switch_for_a_piece_finds_what_holds_it(open_page, workshop):
    page = open_page(workshop.at())
    upload(page, {"shard.stl": as_stl(posed(half(bracket(3))))})
    page.get_by_label("It is a piece or a scan").check()
    expect(page.locator(".card:first-child .relation")).to_have_text("holds the query")
    expect(page.locator(".mark")).to_have_count(0)
    first_is(page, "hook.stl")
    assert asked(page)["partial"] == ["true"]
    page.get_by_label("It is a piece or a scan").uncheck()
    expect(page.locator(".mark").first).to_be_visible()
