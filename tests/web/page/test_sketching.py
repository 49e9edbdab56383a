from playwright.sync_api import expect

from .visiting import button, drag, first_is, point, touch

BOTTLE = [(46, 8), (46, 32), (37, 45), (37, 92), (63, 92), (63, 45), (54, 32), (54, 8), (46, 8)]


def has_ink(canvas, across, down):
    read = "(pad, [x, y]) => pad.getContext('2d').getImageData(x * pad.width, y * pad.height, 1, 1).data[0]"
    return canvas.evaluate(read, [across, down]) < 128


def test_a_sketch_survives_an_undone_clear_and_finds_its_kind(open_page, demo):
    page = open_page(demo.at())
    button(page, "Sketch").click()
    canvas = page.locator("#pad canvas")
    expect(button(page, "Search by sketch")).to_be_disabled()
    drag(page, *(point(canvas, x / 100, y / 100) for x, y in BOTTLE))
    button(page, "Clear").click()
    assert not has_ink(canvas, 0.5, 0.92)
    button(page, "Undo").click()
    assert has_ink(canvas, 0.5, 0.92)
    button(page, "Search by sketch").click()
    first_is(page, "bottle")


def test_two_fingers_draw_two_strokes(open_page, workshop):
    page = open_page(workshop.at())
    button(page, "Sketch").click()
    canvas = page.locator("#pad canvas")
    touch(canvas, *([point(canvas, 0.2, down), point(canvas, 0.8, down)] for down in (0.2, 0.5, 0.8)))
    expect(button(page, "Undo")).to_be_enabled()
    assert has_ink(canvas, 0.2, 0.35)
    assert has_ink(canvas, 0.8, 0.35)
    assert not any(has_ink(canvas, 0.5, down) for down in (0.2, 0.35, 0.5, 0.65, 0.8))
