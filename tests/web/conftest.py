import contextlib
import shutil
import zipfile

import pytest
from browsers import PROGRAMS, is_elsewhere, is_playwrights_own, launch, media_prefs
from packing import HOSTILE

from shapeseek import Index


@pytest.fixture(scope="module")
def served(with_words, shapes, tmp_path_factory):
    """The demo shapes, and a zip with a copy, a hostile name and a bad file."""
    folder = tmp_path_factory.mktemp("served")
    with zipfile.ZipFile(folder / "extra.zip", "w") as archive:
        archive.write(shapes / "mug/mug_1.stl", HOSTILE)
        archive.writestr("empty.stl", b"")
    with Index(shutil.copytree(with_words.folder, folder / "index")) as index:
        index.add(folder / "extra.zip", collection="zipped")
        yield index


@pytest.fixture(scope="module")
def playwright():
    """While it runs, this thread has an asyncio loop, which other modules' tests must not find."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="module", params=list(PROGRAMS))
def browser(request, playwright):
    with contextlib.closing(launch(playwright, request.param)) as launched:
        yield launched


@pytest.fixture
def open_page(browser, playwright):
    """Visit an address in a new context. The test fails on a script error or a request to another origin.

    ``before`` is given the page ahead of the visit, to add routes or scripts. Other options are those of
    `Browser.new_context`.
    """
    problems = []

    def note_error(event):
        if not is_playwrights_own(event.error):
            problems.append(f"{event.error.message}\n{event.error.stack}")

    def visit(address, before=None, **options):
        def note_request(request):
            if is_elsewhere(request.url, address):
                problems.append(f"A request to {request.url}")

        owner = browser
        if browser.browser_type.name == "firefox" and (prefs := media_prefs(options)):
            owner = opened.enter_context(contextlib.closing(launch(playwright, "firefox", prefs)))
        context = opened.enter_context(contextlib.closing(owner.new_context(**options)))
        context.on("weberror", note_error)
        context.on("request", note_request)
        page = context.new_page()
        if before:
            before(page)
        page.goto(address)
        return page

    with contextlib.ExitStack() as opened:
        yield visit
    assert problems == []
