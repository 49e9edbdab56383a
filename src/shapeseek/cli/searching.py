"""Commands that search."""

import signal
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shapeseek.cli.indexing import summary, unmeasured_note
from shapeseek.cli.options import IndexFolder, Json, Preset, existing_index, with_filters
from shapeseek.cli.output import print_json, print_table, printable, progress_bar, say
from shapeseek.store.drives import is_on_network

if TYPE_CHECKING:
    from shapeseek.index import Index
    from shapeseek.search.hits import Hit


@with_filters
def search(
    query: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE|FOLDER|ID]", help="A model, a sketch, photos of one object, or an item's id."
        ),
    ] = None,
    text: Annotated[
        str | None, Option(metavar="WORDS", help="Search by words, or refine a query with them.")
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="The query is a piece or a scan: find the models that hold it.")
    ] = False,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many results.")] = 10,
    method: Annotated[str, Option(metavar="NAME", help="How to rank.")] = "default",
    side: Annotated[
        str | None, Option(metavar="NAME", help="The collection that an outside query is like; see adapt.")
    ] = None,
    sketch: Annotated[
        bool | None, Option("--sketch/--photo", help="What a picture is. Default: judged by its look.")
    ] = None,
    like: Annotated[
        list[str] | None, Option(metavar="ID", help="A result that was right; may be repeated.")
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="ID", help="A result that was wrong; may be repeated.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="FILE.png", help="Also write a contact sheet.")] = None,
    as_json: Json = False,
    index_folder: IndexFolder = None,
    **filters: Any,
) -> None:
    """Find the items most like a query."""
    with existing_index(index_folder) as index:
        hits = index.search(
            query[0] if query and len(query) == 1 else query or None,
            k,
            method=method,
            text=text,
            sketch=sketch,
            like=like or (),
            unlike=unlike or (),
            side=side,
            partial=partial,
            **filters,
        )
        if sheet:
            hits.save_sheet(sheet)
    if partial and (not hits or hits[0].weak):
        say("No model holds this piece at its true size. A file that names no unit is read as millimetres.")
    elif hits and hits[0].weak:
        say("Nothing is a good match; these are only the nearest.")
    if hits.unmeasured:
        say(unmeasured_note(hits.unmeasured))
    for hit in hits:
        if hit.unverified:
            say(f"Not verified: {hit.title}: {hit.unverified}")
    if as_json:
        print_json([asdict(hit) for hit in hits])
    else:
        _print_hits(hits)


Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
OpenBrowser = Annotated[bool, Option("--open", help="Open the web app in a browser.")]


def serve(
    port: Port = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Beyond loopback, a token is required.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="SHAPESEEK_TOKEN", help="Default: a new one, when one is needed.")
    ] = None,
    browser: OpenBrowser = False,
    folder: IndexFolder = None,
) -> None:
    """Search in a web browser, or through a JSON API."""
    with existing_index(folder) as index:
        _serve(index, host, port, token, browser)


def _serve(index: "Index", host: str, port: int, token: str | None, browser: bool) -> None:
    import threading
    import webbrowser

    from shapeseek.web.app import serve

    def ready(link: str) -> None:
        print(f"Serving at {link} (Ctrl-C stops)", flush=True)
        if browser:  # a text browser would not return
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    # Uvicorn passes the signal on when it has stopped. Dying of it would leave unpacked archives behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    serve(index, host, port, token, ready)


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
        with progress_bar("Indexing") as progress:
            say(summary(index.add(shapes, collection="demo", progress=progress), len(index)))
        print(f"Most like {query.name}:")
        _print_hits(index.search(query, k=8, collection="demo"))
        print(f"\nTry your own: shapeseek search MODEL --index '{printable(index.folder)}'")
        if browser:
            _serve(index, "127.0.0.1", 0, None, True)
        else:
            print("Or look at it in a browser: shapeseek demo --open")


def _print_hits(hits: "list[Hit]") -> None:
    if not hits:
        say("No items to show.")
        return
    columns: dict[str, list[Any]] = {
        "#": list(range(1, len(hits) + 1)),
        "score": [hit.score for hit in hits],
        "id": [hit.id for hit in hits],
        "size": [hit.size_text for hit in hits],
        "relation": [hit.verdict for hit in hits],
        "path": [hit.title if hit.path else "" for hit in hits],
    }
    if not any(columns["relation"]):
        del columns["relation"]
    print_table(list(columns), list(zip(*columns.values(), strict=True)))
