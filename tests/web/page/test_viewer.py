import re
from typing import NamedTuple

import numpy as np
import pytest
from meshes import as_stl, box
from playwright.sync_api import expect

from .visiting import (
    SMALL,
    Held,
    button,
    card,
    coloured,
    drag,
    pixels,
    point,
    touch,
    until,
    upload,
    viewer,
    without_webgl,
)

CUT = 214, 196, 160


class Camera(NamedTuple):
    azimuth: float
    elevation: float
    zoom: float
    x: float
    y: float
    z: float

    @classmethod
    def of(cls, view):
        return cls(*map(float, view.get_attribute("data-camera").split(",")))


def becomes(view, is_wanted):
    until(view.page, lambda: is_wanted(Camera.of(view)))


def only_panned(camera, home):
    return camera[:3] == home[:3] and camera[3:] != home[3:]


def covered(view):
    """Where it is not the background."""
    picture = pixels(view)
    return np.abs(picture - picture[-10, 10]).max(axis=-1) > 25


def test_the_mouse_turns_zooms_and_moves_what_is_drawn(open_page, workshop):
    page = open_page(workshop.at(item=workshop.id("brackets/hook.stl")), **SMALL)
    view = viewer(page)
    button(page, "Dimensions").click()
    expect(view.locator(".side")).to_have_count(0)
    home, (x, y), at_home = Camera.of(view), point(view), covered(view)
    assert 0.03 < at_home.mean() < 0.6

    drag(page, (x, y), (x + 100, y + 40))
    becomes(view, lambda camera: camera.azimuth < home.azimuth - 20 and camera.elevation > home.elevation)
    assert Camera.of(view)[2:] == home[2:]
    assert (covered(view) != at_home).mean() > 0.02
    button(page, "Reset view").click()
    becomes(view, lambda camera: camera == home)

    page.mouse.move(x, y)
    page.mouse.wheel(0, -200)
    becomes(view, lambda camera: camera.zoom > 1.2)
    assert covered(view).mean() > 1.3 * at_home.mean()
    button(page, "Reset view").click()
    becomes(view, lambda camera: camera == home)

    drag(page, (x, y), (x + 40, y), button="right")
    becomes(view, lambda camera: only_panned(camera, home))
    assert covered(view)[40:].nonzero()[1].mean() - at_home[40:].nonzero()[1].mean() == pytest.approx(
        40, abs=6
    )


def test_keys_work_as_soon_as_it_opens_and_so_do_fingers(open_page, workshop):
    page = open_page(workshop.at(), has_touch=True, **SMALL)
    card(page, "hook.stl").locator(".opener").focus()
    page.keyboard.press("Enter")
    view = viewer(page)
    home = Camera.of(view)
    for key, is_wanted in {
        "ArrowRight": lambda camera: camera == home._replace(azimuth=home.azimuth - 15),
        "ArrowDown": lambda camera: camera == home._replace(elevation=home.elevation + 15),
        "+": lambda camera: camera.zoom > 1,
        "-": lambda camera: camera.zoom < 1,
        "Shift+ArrowLeft": lambda camera: only_panned(camera, home),
    }.items():
        page.keyboard.press(key)
        becomes(view, is_wanted)
        page.keyboard.press("0")
        becomes(view, lambda camera: camera == home)

    canvas, (x, y) = view.locator("canvas"), point(view)
    touch(canvas, *([(x - gap, y), (x + gap, y)] for gap in (40, 60, 80)))
    becomes(view, lambda camera: camera[:3] == pytest.approx((*home[:2], 2), abs=0.02))
    page.keyboard.press("0")
    touch(canvas, *([(x - 50, y + down), (x + 50, y + down)] for down in (0, 20, 40)))
    becomes(view, lambda camera: camera[:3] == pytest.approx(home[:3], abs=0.02) and camera.z > 0.05)
    touch(canvas, *([(x + across, y)] for across in (0, 40, 80)))
    becomes(view, lambda camera: camera.azimuth < home.azimuth - 20)


def test_an_upload_has_dimensions_and_can_be_cut(open_page, workshop):
    def cut_share():
        return coloured(pixels(view), CUT).mean()

    page = open_page(workshop.at(), **SMALL)
    upload(page, {"mine.stl": as_stl(box([0, 0, 0], [33, 22, 11.5]))})
    page.click(".chip a")
    view = viewer(page)
    assert sorted(view.locator(".side").all_text_contents()) == ["11.5 mm", "22 mm", "33 mm"]
    assert cut_share() < 0.002

    button(page, "Section").click()
    until(page, lambda: cut_share() > 0.02, tries=20)
    across = cut_share()
    button(page, "Z").click()
    until(page, lambda: abs(cut_share() - across) > 0.01, tries=20)
    half = covered(view).mean()
    page.get_by_label("Where the section cuts").fill("-0.8")
    until(page, lambda: covered(view).mean() < 0.9 * half, tries=20)
    button(page, "Flip").click()
    until(page, lambda: cut_share() < 0.002 and covered(view).mean() > half, tries=20)
    button(page, "Section").click()
    expect(page.get_by_label("Where the section cuts")).to_be_hidden()


def test_a_rough_model_turns_until_the_full_one_comes(open_page, workshop):
    page = open_page(workshop.at(), **SMALL)
    held = Held(page, r"api/scenes/\w+\?$")
    card(page, "brick.stl").locator(".opener").click()
    view = viewer(page, "rough")
    expect(view.locator(".side")).to_contain_text(["≈"] * 3)
    home = Camera.of(view)
    page.keyboard.press("ArrowLeft")
    becomes(view, lambda camera: camera != home)
    turned = Camera.of(view)
    held.release()
    assert Camera.of(viewer(page)) == turned
    assert sorted(view.locator(".side").all_text_contents()) == ["10 mm", "25 mm", "40 mm"]

    view.locator("canvas").evaluate(
        "c => c.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()"
    )
    expect(page.locator("#detail canvas[data-frames='24']")).to_be_visible()


def test_without_webgl_pictures_turn(open_page, workshop):
    page = open_page(workshop.at(item=workshop.id("brackets/hook.stl")), without_webgl)
    canvas = page.locator("#detail canvas[data-frames='24']")
    expect(canvas).to_have_attribute("data-frame", "0")
    expect(page.locator(".remarks")).to_contain_text("no WebGL")
    expect(page.locator(".view")).to_have_count(0)
    before = pixels(canvas)
    page.keyboard.press("ArrowRight")
    expect(canvas).to_have_attribute("data-frame", "1")
    x, y = point(canvas)
    drag(page, (x, y), (x + 70, y))
    expect(canvas).to_have_attribute("data-frame", re.compile("^[5-7]$"))
    assert np.abs(pixels(canvas) - before).mean() > 1
