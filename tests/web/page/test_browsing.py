import re

from libraries import LONG_NAME, MANY
from playwright.sync_api import expect

from .visiting import button, card, names, point, without_webgl


def position(page):
    return page.locator("#results .summary [role=status]")


def test_a_list_of_more_than_a_thousand_is_shown_to_its_end(open_page, many):
    page = open_page(many.at(), viewport={"width": 800, "height": 400})
    expect(position(page)).to_have_text("24 of 1,100 items")
    page.locator(".more").focus()
    page.keyboard.press("Enter")
    expect(position(page)).to_have_text("72 of 1,100 items")
    expect(page.locator(".opener").nth(24)).to_be_focused()
    assert page.evaluate("scrollY") > 1000

    page.get_by_text("To the end").click()
    expect(position(page)).to_have_text("1,077 to 1,100 of 1,100 items")
    expect(names(page).last).to_have_text("1099.stl")
    page.get_by_text("Earlier").click()
    expect(names(page).first).to_have_text("1052.stl")

    page.goto(many.at(k=1010))
    expect(position(page)).to_have_text("1,010 of 1,100 items")
    page.click(".more")
    expect(position(page)).to_have_text("1,100 of 1,100 items")
    assert names(page).all_text_contents() == [f"{number:04}.stl" for number in range(MANY)]
    expect(page.locator(".more")).to_have_count(0)


def test_a_thousand_copies_are_three_stacks_and_three_groups(open_page, many):
    page = open_page(many.at(id=many.index.page(0, 1, order="path")[0].id), without_webgl)
    expect(page.locator(".card.stack")).to_have_count(3)
    expect(page.locator(".card")).to_have_count(3)
    page.get_by_text("Indexed in 366 places").click()
    expect(page.locator(".related li")).to_have_count(100)
    page.locator(".related").get_by_text("Show more").click()
    expect(page.locator(".related li")).to_have_count(200)

    page.goto(many.at(view="duplicates", kind="same bytes"))
    expect(page.locator(".group")).to_have_count(3)
    page.get_by_text("Show all 366").click()
    expect(page.locator(".group:has-text('366 items') li")).to_have_count(366)


def test_the_orders(open_page, workshop):
    page = open_page(workshop.at())
    for order, first in {
        "Newest first": "washer.stl",
        "Largest first": LONG_NAME,
        "Smallest first": "spacer.stl",
        "Folder and name": "bracket.stl",
    }.items():
        page.get_by_label("Order").select_option(label=order)
        expect(names(page).first).to_have_text(first)
    expect(position(page)).to_have_text("17 of 17 items")


def test_the_folder_tree_and_a_cards_folder_narrow_the_list(open_page, workshop):
    page = open_page(workshop.at())
    button(page, "Folder tree").click()
    tree = page.locator("#folders")
    expect(tree.get_by_role("link", name="hardware").locator(".count")).to_have_text("3")
    tree.get_by_role("link", name="printer").click()
    expect(position(page)).to_have_text("3 of 3 items")
    tree.get_by_role("link", name="v2").click()
    expect(page.locator(".card .folder")).to_have_text([re.compile("v2$")])
    expect(tree.locator("[aria-current]")).to_contain_text("v2")
    expect(page.locator(".chip")).to_contain_text("In v2")

    expect(tree.get_by_text("backup")).to_have_count(0)
    button(tree, "Folders in old").click()
    expect(tree.get_by_text("backup")).to_be_visible()
    expect(button(tree, "Folders in old")).to_be_focused()
    tree.get_by_text("All folders").click()
    card(page, "washer.stl").locator(".folder").click()
    expect(names(page)).to_have_text(["brick.stl", "spacer.stl", "washer.stl"])


def test_the_maps_enlarged_tile_leaves_its_neighbour_its_click(open_page, demo):
    page = open_page(demo.at(view="map"), without_webgl)
    cells = page.locator(".map a")
    expect(cells).to_have_count(len(demo.index))
    first, neighbour = cells.nth(0), cells.nth(1)
    first.hover()
    x, y = point(neighbour, 0.2)
    enlarged = first.locator(".tile").bounding_box()
    assert x < enlarged["x"] + enlarged["width"]
    page.mouse.click(x, y)
    expect(page.locator("#detail-name")).to_have_text(neighbour.get_attribute("title"))
