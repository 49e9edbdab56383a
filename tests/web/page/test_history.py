from playwright.sync_api import expect

from .visiting import (
    asked,
    back,
    button,
    card,
    first_is,
    go_to,
    names,
    search,
    settled,
    until,
    without_webgl,
)


def test_each_step_back_changes_what_is_shown(open_page, demo):
    page = open_page(demo.at(), without_webgl)
    settled(page)
    search(page, "jet plane")
    first_is(page, "airplane")
    page.click("#show-filters")
    page.locator("[name=folder]").press_sequentially("mug")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_count(3)
    for name in "mug_1.stl", "mug_2.stl":
        card(page, name).locator(".opener").click()
        expect(page.locator("#detail-name")).to_have_text(name)
        button(page.locator("#detail"), "Close").click()
        expect(page.locator("#detail")).to_be_hidden()
    button(page, "Right: mug_3.stl").click()
    expect(page.locator("#marks")).to_be_visible()

    back(page)
    first_is(page, "airplane")
    assert asked(page) == {"text": ["jet plane"]}
    expect(page.locator("[name=folder]")).to_have_value("")
    page.reload()
    first_is(page, "airplane")
    expect(page.locator("[name=text]")).to_have_value("jet plane")
    back(page)
    expect(page.locator("#results .summary")).to_contain_text(f"24 of {len(demo.index)} items")
    expect(page.locator("[name=text]")).to_have_value("")


def test_leafing_through_items_is_one_step_and_has_an_address(open_page, demo):
    page = open_page(demo.at(text="a mug"), without_webgl)
    first_is(page, "mug")
    shown, title = names(page).all_text_contents(), page.locator("#detail-name")
    page.click(".opener")
    expect(title).to_have_text(shown[0])
    expect(button(page, "Previous item")).to_be_disabled()
    page.keyboard.press("]")
    expect(title).to_have_text(shown[1])
    button(page, "Next item").click()
    expect(title).to_have_text(shown[2])
    address = page.evaluate("location.href")
    back(page)
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator(".opener").nth(2)).to_be_focused()

    # Whoever was sent the address has no step to go back to.
    page.goto(address)
    expect(title).to_have_text(shown[2])
    page.keyboard.press("Escape")
    until(page, lambda: asked(page) == {"text": ["a mug"]})
    first_is(page, "mug")


def test_a_list_is_found_as_it_was_left(open_page, demo):
    def is_where_it_was():
        first_is(page, "airplane")
        until(page, lambda: abs(page.evaluate("scrollY") - depth) < 2)

    page = open_page(demo.at(text="jet plane"), viewport={"width": 800, "height": 500})
    link = page.get_by_text("More like this").nth(15)
    link.evaluate("link => link.scrollIntoView({block: 'center'})")
    depth = page.evaluate("scrollY")
    assert depth > 1000
    link.click()
    expect(page.locator(".chip")).to_be_visible()
    until(page, lambda: page.evaluate("scrollY") == 0)
    back(page)
    is_where_it_was()

    # A real click would scroll up to the tab first.
    page.dispatch_event("[data-view=status]", "click")
    expect(page.locator("#status-page")).to_contain_text("No failures")
    go_to(page, "search")
    is_where_it_was()
    expect(page.locator("[name=text]")).to_have_value("jet plane")

    page.evaluate("scrollBy(0, 200)")
    depth += 200
    until(page, lambda: abs(page.evaluate("history.state?.positions?.at(-1)[1] ?? 0") - depth) < 2)
    page.reload()
    is_where_it_was()
