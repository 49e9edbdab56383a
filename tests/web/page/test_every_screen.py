"""Accessibility and layout, on a walk through all that the page can show."""

import pytest
from browsers import serious_violations
from playwright.sync_api import expect

from .visiting import SMALL, button, card, first_is, go_to, problem, settled, upload, viewer, without_webgl

# What sticks out of the window or its card, and what would have to be scrolled sideways.
OVERFLOWS = """() => {
  const dialog = document.querySelector("dialog[open]");
  const found = [];
  const note = (what, element) => found.push(`${what}: ${element.outerHTML.slice(0, 100)}`);
  for (const element of document.querySelectorAll(dialog ? "dialog[open], dialog[open] *" : "body *")) {
    // The map and the tray of marks scroll by design.
    if (!element.checkVisibility() || element.closest("svg, .map-frame, #marked")) continue;
    const box = element.getBoundingClientRect();
    const frame = element.parentNode.closest(".card, dialog, html").getBoundingClientRect();
    if (box.width && (box.left < frame.left - 1 || box.right > frame.right + 1)) note("sticks out", element);
    const scrolls = getComputedStyle(element).overflowX === "auto";
    if (scrolls && element.scrollWidth > element.clientWidth + 1) note("scrolls sideways", element);
  }
  if (dialog) {
    const { top, bottom } = dialog.getBoundingClientRect();
    const isCut = top < 0 || bottom > innerHeight || dialog.scrollHeight > dialog.clientHeight + 1;
    if (isCut) note("too tall", dialog);
  }
  if (document.documentElement.scrollWidth > innerWidth) note("too wide", document.body);
  return found;
}"""


def opaque(page):
    """Results are pale while newer ones are on their way."""
    settled(page)
    expect(page.locator(".grid")).to_have_css("opacity", "1")


def screens(page, site):
    """Yields the name of each, once it is shown."""
    settled(page)
    button(page, "Filters").click()
    button(page, "Folder tree").click()
    expect(page.locator("#folders")).to_contain_text("hardware")
    upload(page, {"notes.txt": b"no model"})
    expect(problem(page)).to_be_visible()
    yield "browsing, with filters, folders and an error"
    button(page, "Dismiss").click()
    button(page, "Filters").click()
    button(page, "Folder tree").click()

    button(page, "Sketch").click()
    yield "the sketch pad"
    page.keyboard.press("Escape")

    card(page, "kit.3mf [arm]").get_by_role("link", name="kit.3mf", exact=True).click()
    viewer(page)
    expect(page.locator(".related li")).to_have_count(2)
    yield "an assembly"
    page.keyboard.press("Escape")

    page.locator(".card:has-text('v1')").get_by_text("More like this").click()
    first_is(page, "x-end-motor.stl")
    opaque(page)
    yield "results with a badge"

    page.click(".card:has([data-relation=near]) .opener")
    viewer(page, "changes")
    button(page, "Section").click()
    yield "a comparison with a section"
    page.keyboard.press("Escape")

    button(page, "Right: x-end-motor.stl").click()
    button(page, "Wrong: hook.stl").click()
    expect(card(page, "hook.stl")).to_have_count(0)
    expect(page.locator("#marked button")).to_have_count(2)
    opaque(page)
    yield "results with marks"

    for view, content in {"map": ".map a", "duplicates": ".group", "status": ".causes"}.items():
        go_to(page, view)
        expect(page.locator(content).first).to_be_visible()
        yield view

    without_webgl(page)
    page.goto(site.at(id=site.id("printer/v1/x-end-motor.stl"), item=site.id("printer/v2/x-end-motor.stl")))
    page.wait_for_function("() => document.querySelector('.changes')?.naturalWidth")
    yield "a comparison in pictures"

    page.goto(site.at(min_size="big"))
    expect(page.locator(".failure")).to_be_visible()
    yield "a failed search"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(open_page, workshop, scheme):
    page = open_page(workshop.at(), color_scheme=scheme, **SMALL)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)")
    assert (max(background) < 60) == (scheme == "dark")
    faults = [f"{name}: {fault}" for name in screens(page, workshop) for fault in serious_violations(page)]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("width", "height"), [(320, 640), (640, 320)])
def test_nothing_overflows_on_a_phone(open_page, workshop, width, height):
    page = open_page(workshop.at(), viewport={"width": width, "height": height})
    faults = [f"{name}: {fault}" for name in screens(page, workshop) for fault in page.evaluate(OVERFLOWS)]
    assert not faults, "\n".join(faults)
