"""Commands that run the web app."""

import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from shapeseek.cli.indexing import keep_current, stop_on_sigterm
from shapeseek.cli.logs import log
from shapeseek.cli.options import Ignore, IndexFolder, Preset
from shapeseek.cli.output import printable, say
from shapeseek.cli.progress import stages
from shapeseek.cli.reports import summary
from shapeseek.cli.tables import print_hits
from shapeseek.store.drives import is_on_network

if TYPE_CHECKING:
    from shapeseek.index import Index

Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
OpenBrowser = Annotated[bool, Option("--open", help="Open the web app in a browser.")]


def serve(
    sources: Annotated[
        list[str] | None, Argument(metavar="[SOURCE]...", help="Also index these, and keep them current.")
    ] = None,
    port: Port = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Beyond loopback, a token is required.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="SHAPESEEK_TOKEN", help="Default: a new one, when one is needed.")
    ] = None,
    browser: OpenBrowser = False,
    collection: Annotated[str | None, Option(metavar="NAME", help="The collection for the sources.")] = None,
    ignore: Ignore = None,
    preset: Preset = None,
    folder: IndexFolder = None,
) -> None:
    """Search in a web browser, or through a JSON API."""
    from shapeseek.index import Index

    if not sources and (collection or ignore):
        raise BadParameter("--collection and --ignore are options of a source, so name one")
    with Index(folder, preset=preset, create=bool(sources)) as index:
        index.check_sources(*sources or (), collection=collection)
        options = {"collection": collection, "ignore": ignore or None}
        _serve(index, host, port, token, browser, sources or [], options)


def _serve(
    index: Index,
    host: str,
    port: int,
    token: str | None,
    browser: bool,
    sources: list[str],
    options: dict[str, Any],
) -> None:
    import webbrowser

    from shapeseek.web.app import serve

    stop = threading.Event()

    def watch() -> None:
        try:
            keep_current(index, sources, options, stop)
        except Exception as error:  # searches go on, whatever it was
            if not stop.is_set():
                log.error("The index is no longer kept current: %s", error, exc_info=error)

    watcher = threading.Thread(target=watch, daemon=True)

    def ready(link: str) -> None:
        print(f"Serving at {link} (Ctrl-C stops)", flush=True)
        if sources:
            watcher.start()
        if browser:  # a text browser would not return
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    stop_on_sigterm()  # Uvicorn passes the signal on when it has stopped
    try:
        serve(index, host, port, token, ready)
    finally:
        stop.set()
        if watcher.is_alive():
            watcher.join(2)


def demo(preset: Preset = None, browser: OpenBrowser = False, folder: IndexFolder = None) -> None:
    """Generate a few shapes, index them and show a search."""
    import platformdirs

    from shapeseek.demo import generate
    from shapeseek.index import Index

    # The demo has its own index, so that its shapes never turn up among the user's.
    home = platformdirs.user_data_path("shapeseek") / "demo"
    if folder is None and is_on_network(home):
        home = Path(tempfile.mkdtemp(prefix="shapeseek-demo-"))
    with Index(folder or home / f"index-{preset or 'default'}", preset=preset) as index:
        shapes = (index.folder if folder else home) / "shapes"
        query = generate(shapes)[0]
        say(f"Indexing generated shapes in {shapes}")
        with stages() as shown:
            report = index.add(shapes, collection="demo", **shown.callbacks)
        say(summary(report, len(index)))
        print(f"Most like {query.name}:")
        print_hits(index.search(query, k=8, collection="demo"))
        print(f'\nTry your own: shapeseek search MODEL --index "{printable(index.folder)}"')
        if browser:
            _serve(index, "127.0.0.1", 0, None, True, [], {})
        else:
            print("Or look at it in a browser: shapeseek demo --open")
