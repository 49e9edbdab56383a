from meshes import stl
from playwright.sync_api import expect

from .visiting import come_back_to_the_window, fact, go_to, names


def test_sources_what_was_passed_over_and_failures(open_page, workshop):
    page = open_page(workshop.at(view="status"))
    source = page.locator(".source")
    expect(source.locator("h3")).to_have_text(str(workshop.files))
    expect(fact(source, "Holds")).to_have_text("17 items in the collection default")
    expect(fact(source, "Last scanned")).not_to_contain_text("Not to its end")
    expect(page.locator(".panel:has(h2:text-is('Passed over')) dt")).to_contain_text([".sldprt", ".txt"])
    expect(page.locator("#status-badge")).to_have_text("2")
    expect(page.locator(".causes li")).to_contain_text(["broken.gltf", "the file is empty"])
    expect(page.locator(".causes")).not_to_contain_text("Error")

    source.get_by_role("link").click()
    expect(page.locator(".chip")).to_contain_text("In workshop")
    expect(names(page)).to_have_count(17)


def test_failures_stay_current_although_the_items_do_not_change(open_page, changing):
    page = open_page(changing.at(view="status"))
    status, bad = page.locator("#status-page"), changing.files / "bad.stl"
    expect(status).to_contain_text("No failures")
    bad.write_bytes(b"")
    changing.index.refresh()
    expect(status).to_contain_text("1 file could not be indexed")  # with no action of the visitor's
    expect(page.locator("#status-badge")).to_have_text("1")

    go_to(page, "search")
    bad.write_bytes(stl(7))
    changing.index.refresh()
    go_to(page, "status")
    expect(status).to_contain_text("No failures")
    expect(status).to_contain_text("5 items")
    expect(page.locator("#status-badge")).to_be_hidden()

    changing.server.stop()
    come_back_to_the_window(page)
    expect(status).to_contain_text("This is what it last said.")
