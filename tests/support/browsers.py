"""Real browsers, a real server for them to visit, and a check of accessibility."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}
AXE = Path(__file__).parents[2] / ".venv-tools/node_modules/axe-core/axe.min.js"

_FIREFOX_PREFS = {
    # Playwright leaves some calls home on. The server is visited by its number, so no name is needed.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "webgl.force-enabled": True,  # even in software
}
# Playwright cannot emulate media in a stock Firefox, which takes them at its start.
_MEDIA_PREFS = {
    ("color_scheme", "dark"): {"layout.css.prefers-color-scheme.content-override": 0},
    ("reduced_motion", "reduce"): {"ui.prefersReducedMotion": 1},
}
# The hash of an empty style that Playwright adds for a screenshot.
_SCREENSHOT_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="


def launch(playwright, name, prefs=None):
    """A headless browser from the PATH; without one, the test is skipped. ``prefs`` are for Firefox."""
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"needs {name.title()}")
    if name == "chromium":
        return playwright.chromium.launch(executable_path=program)
    return playwright.firefox.launch(
        channel="moz-firefox",  # a stock build, over WebDriver BiDi
        executable_path=program,
        firefox_user_prefs=_FIREFOX_PREFS | (prefs or {}),
        env=os.environ | {"MOZ_WEBGL_FORCE_EGL": "1"},  # which needs no display
    )


def media_prefs(options):
    """The preferences that stand in for these options of a context in Firefox."""
    prefs = {}
    for (option, value), wanted in _MEDIA_PREFS.items():
        if options.get(option) == value:
            prefs |= wanted
    return prefs


def is_playwrights_own(error):
    """Firefox reports what the content security policy blocks as an error of the page, whoever added it."""
    return _SCREENSHOT_STYLE in error.message


def is_elsewhere(url, address):
    """Whether a request leaves the origin of the served address."""
    asked, served = urlsplit(url), urlsplit(address)
    if asked.scheme in {"blob", "data"}:
        return False
    return (asked.scheme, asked.netloc) != (served.scheme, served.netloc)


class Server:
    """Its ``address`` ends in a slash."""

    def __init__(self, process, log):
        self.process, self.address, self._log, self._last_words = process, None, log, ""

    @property
    def port(self):
        return urlsplit(self.address).port

    @property
    def stderr(self):
        """All that it has written so far."""
        if self._log.exists():
            self._last_words = self._log.read_text("utf-8", "replace")
        return self._last_words

    def stop(self):
        """A test may call this early, to see the page without its server."""
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self._last_words = self.stderr  # which outlives the log


@contextlib.contextmanager
def serving(index_folder, port=0):
    """`shapeseek serve` in a process of its own. Port 0 is any free one."""
    command = [sys.executable, "-m", "shapeseek", "serve", "--port", str(port), "--index", index_folder]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder) / "stderr.txt"  # a pipe that nobody reads would fill and block the server
        with (
            log.open("wb") as errors,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
        ):
            server = Server(process, log)
            try:
                link = re.search(r"http://\S+", process.stdout.readline())
                assert link, f"The server did not start: {server.stderr}"
                server.address = link[0]
                yield server
            finally:
                server.stop()


def serious_violations(page):
    """A line for each element in which axe-core finds a serious or critical fault, as the page is now."""
    if not AXE.exists():
        pytest.skip("needs axe-core, which .ci/run installs")
    # A script tag would break the page's content security policy, and so may axe's own fetch of styles.
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text('utf-8')}\n}}")
    run = "async () => (await axe.run({preload: false, resultTypes: ['violations']})).violations"
    return [
        f"{rule['id']} ({node['impact']}) at {node['target'][0]}: {' '.join(node['failureSummary'].split())}"
        for rule in page.evaluate(run)
        for node in rule["nodes"]
        if node["impact"] in {"serious", "critical"}
    ]
