"""This folder is a package so that its files can share browsers and servers, which all stop at its end."""

import contextlib
import shutil

import libraries
import pytest
from browsers import PROGRAMS, is_elsewhere, is_playwrights_own, launch, media_prefs, serving
from meshes import stl
from playwright.sync_api import expect, sync_playwright

from shapeseek import Index

from .visiting import Site

PATIENCE = 20_000  # milliseconds


@pytest.fixture(scope="package")
def playwright():
    """While it runs, this thread has an asyncio loop, which other tests must not find."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="package", params=list(PROGRAMS))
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
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        if before:
            before(page)
        page.goto(address)
        return page

    with contextlib.ExitStack() as opened:
        yield visit
    assert problems == []


@contextlib.contextmanager
def site_of(files, encoder):
    with Index(files.with_name("index"), encoder=encoder) as index:
        index.add(files)
        with serving(index.folder) as server:
            yield Site(server, index, files)


@pytest.fixture(scope="package")
def demo(with_words, shapes, tmp_path_factory):
    """The demo shapes, for searches by words and pictures. Tests must not change it."""
    folder = shutil.copytree(with_words.folder, tmp_path_factory.mktemp("demo") / "index")
    with Index(folder) as index, serving(folder) as server:
        yield Site(server, index, shapes)


@pytest.fixture(scope="package")
def workshop(tiny_encoder, tmp_path_factory):
    """`libraries.workshop`. Tests must not change it."""
    with site_of(libraries.workshop(tmp_path_factory.mktemp("site") / "workshop"), tiny_encoder) as site:
        yield site


@pytest.fixture(scope="package")
def many(tiny_encoder, tmp_path_factory):
    """`libraries.many`. Tests must not change it."""
    with site_of(libraries.many(tmp_path_factory.mktemp("site") / "many"), tiny_encoder) as site:
        yield site


@pytest.fixture(scope="package")
def linked(assembly, tiny_encoder, tmp_path_factory):
    """`libraries.linked`. Tests must not change it."""
    files = libraries.linked(tmp_path_factory.mktemp("site") / "linked", assembly)
    with site_of(files, tiny_encoder) as site:
        yield site


@pytest.fixture
def changing(tiny_encoder, tmp_path):
    """Two pairs of copies, on a server of their own. A test may change or stop it."""
    files = {"a.stl": stl(1), "a copy.stl": stl(1), "b.stl": stl(30), "b copy.stl": stl(30)}
    with site_of(libraries.write_all(tmp_path / "changing", files), tiny_encoder) as site:
        yield site
