"""What a visitor does on the page, and sees there."""

import contextlib
import io
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
from browsers import Server
from PIL import Image
from playwright.sync_api import Error, expect

from shapeseek import Index

# WebGL is drawn in software, so each pixel costs time.
SMALL = {"viewport": {"width": 760, "height": 460}}
WITHOUT_WEBGL = """{
  const original = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind.startsWith("webgl") ? null : original.call(this, kind, ...rest);
  };
}"""


class Site(NamedTuple):
    server: Server
    index: Index
    files: Path

    def at(self, **parameters):
        return f"{self.server.address}?{urlencode(parameters, doseq=True)}"

    def id(self, path):
        """Of the whole file at this path among its files."""
        return next(i.id for i in self.index.items() if Path(i.path) == self.files / path and not i.parent)


def without_webgl(page):
    page.add_init_script(WITHOUT_WEBGL)


def is_chromium(page):
    return page.context.browser.browser_type.name == "chromium"


def asked(page):
    """The parameters in the address."""
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def until(page, condition, tries=400):
    """Wait for something that only Python can see, and return it."""
    for _ in range(tries):
        if found := condition():
            return found
        page.wait_for_timeout(50)
    raise AssertionError("The page never came to this.")


class Held:
    """Keeps the requests that match a pattern from the server, until they are released."""

    def __init__(self, page, pattern):
        self._page, self._routes, self._is_holding = page, [], True
        page.route(re.compile(pattern), self._take)

    def _take(self, route):
        self._routes.append(route)
        if not self._is_holding:
            self.release()

    def wait(self):
        until(self._page, lambda: self._routes)

    def release(self):
        self._is_holding = False
        while self._routes:
            with contextlib.suppress(Error):  # the page may have given it up
                self._routes.pop(0).continue_()


def names(page):
    return page.locator(".card .name")


def card(page, name):
    return page.locator(".card").filter(has=page.get_by_text(name, exact=True))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def problem(page):
    return page.locator(".alert.problem")


def fact(within, term):
    """What a list of definitions says of a term."""
    return within.locator(f"dt:text-is('{term}') + dd")


def first_is(page, name):
    """Among the results of a search, as only those have a score."""
    expect(page.locator(".card:first-child:has(.score) .name")).to_contain_text(name)


def settled(page):
    expect(page.locator("#results .summary")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def search(page, words):
    page.fill("[name=text]", words)
    page.press("[name=text]", "Enter")


def set_filter(page, name, text):
    if page.is_hidden("#filters"):
        page.click("#show-filters")
    page.fill(f"[name={name}]", text)
    page.press(f"[name={name}]", "Enter")


def go_to(page, view):
    page.click(f"header nav [data-view={view}]")
    expect(page.locator(f"#{view}-page")).to_be_visible()


def back(page):
    """Playwright's own waits for a load, which Firefox does not report within one document."""
    page.evaluate("history.back()")


def come_back_to_the_window(page):
    page.evaluate("document.dispatchEvent(new Event('visibilitychange')), dispatchEvent(new Event('focus'))")


def upload(page, files):
    """From their names and bytes."""
    given = [{"name": name, "mimeType": "application/octet-stream", "buffer": files[name]} for name in files]
    page.set_input_files("#file", given)


def viewer(page, shows="models"):
    view = page.locator("#detail .view")
    expect(view).to_have_attribute("data-shows", shows)
    return view


def point(element, across=0.5, down=0.5):
    box = element.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def drag(page, *points, button="left"):
    page.mouse.move(*points[0])
    page.mouse.down(button=button)
    for each in points[1:]:
        page.mouse.move(*each)
    page.mouse.up(button=button)


def touch(element, *moments):
    """Each moment has a point for each finger. Firefox has no touchscreen, so it gets the events alone."""
    page = element.page
    if is_chromium(page):
        session = page.context.new_cdp_session(page)
        for number, fingers in enumerate([*moments, []]):
            kind = "touchEnd" if not fingers else "touchMove" if number else "touchStart"
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return
    send = """(element, moments) => {
      element.setPointerCapture = () => {};
      const all = (type, fingers) => fingers.forEach(([clientX, clientY], finger) => element.dispatchEvent(
        new PointerEvent(type, {clientX, clientY, pointerId: 10 + finger, buttons: 1, bubbles: true})));
      moments.forEach((fingers, number) => all(number ? "pointermove" : "pointerdown", fingers));
      all("pointerup", moments.at(-1));
      delete element.setPointerCapture;
    }"""
    element.evaluate(send, [[list(finger) for finger in fingers] for fingers in moments])


def pixels(element):
    """As they are on the screen."""
    expect(element).to_be_visible()  # or it has no box, and the whole window would be taken
    shot = element.page.screenshot(clip=element.bounding_box(), caret="initial")
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), float)


def coloured(picture, colour):
    """Where it has this colour, in any light."""
    brightness = picture.max(axis=-1, keepdims=True)
    off = np.abs(picture / np.maximum(brightness, 1) - np.divide(colour, max(colour))).max(axis=-1)
    return (off < 0.08) & (brightness[..., 0] > 50)
