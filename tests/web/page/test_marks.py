import re

from playwright.sync_api import expect

from .visiting import Held, asked, button, card, first_is, names, search, settled, upload


def places(page):
    """Of the cards, on the page."""
    where = "cards => cards.map(card => [card.textContent, card.offsetLeft, card.offsetTop])"
    return page.locator(".card").evaluate_all(where)


def test_quick_ticks_all_hold_and_move_nothing(open_page, demo):
    page = open_page(demo.at(text="a car"))
    first_is(page, "car")
    before, held = places(page), Held(page, "api/search")
    ticked = [page.locator("[data-item]").nth(n).get_attribute("data-item") for n in (1, 2, 3)]
    for count, item in enumerate(ticked, start=1):
        page.click(f".mark.like[data-id='{item}']")
        expect(page.locator("#marked button")).to_have_count(count)
        assert places(page) == before
    expect(page.locator(".mark[aria-pressed=true]")).to_have_count(3)
    assert asked(page)["like"] == ticked
    with page.expect_response(re.compile("&".join(f"like={item}" for item in ticked))):
        held.release()

    # They answered another question.
    search(page, "a mug")
    first_is(page, "mug")
    expect(page.locator("#marks")).to_be_hidden()
    assert asked(page) == {"text": ["a mug"]}


def test_one_cross_can_be_taken_back(open_page, demo):
    page = open_page(demo.at(text="a car"))
    first_is(page, "car")
    first, second = names(page).all_text_contents()[:2]
    for name in first, second:
        button(page, f"Wrong: {name}").click()
        expect(card(page, name)).to_have_count(0)
    button(page, f"Take back “wrong”: {first}").click()
    expect(card(page, first)).to_have_count(1)
    expect(card(page, second)).to_have_count(0)
    button(page, "Clear marks").click()
    expect(card(page, second)).to_have_count(1)
    expect(page.locator("#marks")).to_be_hidden()


def test_after_a_photos_first_car_is_crossed_the_other_cars_lead(open_page, demo):
    page = open_page(demo.at())
    upload(page, {"photo.jpg": demo.index.thumbnail(demo.id("car/car_1.stl"))})
    first_is(page, "car")
    crossed = names(page).first.text_content()
    button(page, f"Wrong: {crossed}").click()
    expect(card(page, crossed)).to_have_count(0)
    settled(page)
    assert [name[:4] for name in names(page).all_text_contents()[:2]] == ["car_"] * 2
