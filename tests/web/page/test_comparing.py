import re

import numpy as np
from meshes import as_stl, bracket, half, posed
from playwright.sync_api import expect

from .visiting import (
    SMALL,
    Held,
    button,
    card,
    coloured,
    fact,
    first_is,
    pixels,
    until,
    upload,
    viewer,
    without_webgl,
)

ADDED, REMOVED, FITS = (0, 170, 135), (235, 80, 30), (70, 125, 240)


def revisions(workshop):
    first, second = (workshop.id(f"printer/{version}/x-end-motor.stl") for version in ("v1", "v2"))
    return workshop.at(id=first, item=second)


def panes(view):
    picture = pixels(view)
    width = picture.shape[1] // 2
    return picture[:, :width], picture[:, -width:]


def changes_in(picture):
    """Which colours of change it has."""
    return {colour for colour in (ADDED, REMOVED) if coloured(picture, colour).sum() >= 5}


def test_two_revisions_side_by_side_and_overlaid(open_page, workshop):
    def are_aligned():
        """The second was saved in another pose."""
        left, right = (np.abs(pane - pane[-10, 20]).max(axis=-1)[60:] > 25 for pane in panes(view))
        return (left & right).sum() > 0.85 * (left | right).sum()

    page = open_page(revisions(workshop), viewport={"width": 1000, "height": 470})
    view, verdict = viewer(page, "changes"), page.locator(".verdict")
    expect(verdict.locator(".relation")).to_have_text("near")
    expect(fact(verdict, "Deviation")).to_have_text("3 mm")
    expect(verdict.locator(".key li")).to_have_text(["Removed: only in the query", "Added: only in this one"])
    captions = view.locator(".captions p")
    expect(captions).to_have_text([re.compile(r"^Query: v1 . x-end-motor\.stl"), re.compile("^v2")])
    assert sorted(view.locator(".gap").all_text_contents()) == ["2 mm", "3 mm"]
    button(page, "Gaps").click()
    button(page, "Dimensions").click()
    expect(view.locator("text")).to_have_count(0)
    assert list(map(changes_in, panes(view))) == [{REMOVED}, {ADDED}]
    assert are_aligned()

    camera = view.get_attribute("data-camera")
    page.keyboard.press("ArrowDown")
    expect(view).not_to_have_attribute("data-camera", camera)
    assert are_aligned()

    button(page, "Overlaid").click()
    expect(captions).to_have_text([re.compile("v1.* over .*v2")])
    picture = pixels(view)
    red, green, blue = np.moveaxis(picture, -1, 0)
    # They are seen through here, so the grey behind them mixes in.
    assert (red - np.maximum(green, blue) > 50).sum() >= 5
    assert (np.minimum(green, blue) - red > 50).sum() >= 5


def test_a_copy_has_no_colours_and_a_stranger_is_not_forced_to_fit(open_page, workshop):
    page = open_page(workshop.at(), **SMALL)
    upload(page, {"mine.stl": as_stl(posed(bracket(3)))})
    first_is(page, "hook.stl")
    held = Held(page, r"api/compare\?")
    page.click(".opener")
    verdict = page.locator(".verdict")
    expect(viewer(page, "aligned").locator(".captions p")).to_have_text(["Query: mine.stl", "hook.stl"])
    expect(verdict).to_have_text("Aligning them…")
    held.release()
    view = viewer(page, "changes")
    expect(verdict.locator(".relation")).to_have_text("same shape")
    expect(fact(verdict, "Deviation")).to_have_text("0 mm")
    assert changes_in(pixels(view)) == set()

    page.keyboard.press("Escape")
    card(page, "spacer.stl").locator(".opener").click()
    expect(verdict).to_contain_text("They share too little to be aligned")
    viewer(page)
    expect(button(page, "Overlaid")).to_be_hidden()


def test_a_piece_is_shown_where_it_fits(open_page, workshop):
    page = open_page(workshop.at(), **SMALL)
    upload(page, {"shard.stl": as_stl(posed(half(bracket(3))))})
    page.get_by_label("It is a piece or a scan").check()
    expect(page.locator(".mark")).to_have_count(0)
    page.click(".card:has([data-relation='part of']) .opener")
    view = viewer(page, "changes")
    expect(page.locator(".verdict")).to_contain_text("This one holds the query")
    expect(button(page, "Overlaid")).to_have_attribute("aria-pressed", "true")
    until(page, lambda: coloured(pixels(view), FITS).mean() > 0.005, tries=20)
    assert changes_in(pixels(view)) == set()


def test_without_webgl_the_changes_are_a_picture(open_page, workshop):
    page = open_page(revisions(workshop), without_webgl, viewport={"width": 1280, "height": 1000})
    expect(fact(page, "Deviation")).to_have_text("3 mm")
    expect(page.locator("#detail canvas[data-frames='24']")).to_have_count(2)
    picture = page.locator("img.changes")
    until(page, lambda: picture.evaluate("image => image.complete && image.naturalWidth"))
    expect(picture).to_be_visible()
    picture.scroll_into_view_if_needed()
    assert changes_in(pixels(picture)) == {ADDED, REMOVED}
