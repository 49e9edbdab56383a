"""Commands that search."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from shapeseek.cli.indexing import summary
from shapeseek.cli.options import Collection, IndexFolder, Json, Preset, existing_index
from shapeseek.cli.output import print_json, print_table, printable, progress_bar, say

if TYPE_CHECKING:
    from shapeseek.search.searcher import Hit


def search(
    query: Annotated[
        list[str], Argument(metavar="FILE|FOLDER|ID", help="A model, photos of one object, or an item's id.")
    ],
    k: Annotated[int, Option("-k", min=1, metavar="N", help="How many results.")] = 10,
    collection: Collection = None,
    method: Annotated[str, Option(metavar="NAME", help="How to rank.")] = "default",
    side: Annotated[
        str | None, Option(metavar="NAME", help="The collection that an outside query is like; see adapt.")
    ] = None,
    under: Annotated[
        str | None, Option("--folder", metavar="DIR", help="Only items under this folder.")
    ] = None,
    formats: Annotated[
        list[str] | None, Option("--format", metavar="EXT", help="Only this format; may be repeated.")
    ] = None,
    min_size: Annotated[float | None, Option(metavar="MM", help="Least length of the longest side.")] = None,
    max_size: Annotated[
        float | None, Option(metavar="MM", help="Greatest length of the longest side.")
    ] = None,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Find the items most like a query."""
    with existing_index(folder) as index:
        hits = index.search(
            query[0] if len(query) == 1 else query,
            k,
            collection,
            method,
            side=side,
            folder=under,
            formats=formats or (),
            min_size=min_size,
            max_size=max_size,
        )
    if as_json:
        print_json([asdict(hit) for hit in hits])
    else:
        _print_hits(hits)


def demo(preset: Preset = None, folder: IndexFolder = None) -> None:
    """Generate a few shapes, index them and show a search."""
    import platformdirs

    from shapeseek.demo import generate
    from shapeseek.index import Index

    # The demo has its own index, so that its shapes never turn up among the user's.
    home = platformdirs.user_data_path("shapeseek") / "demo"
    with Index(folder or home / f"index-{preset or 'default'}", preset=preset) as index:
        shapes = (index.folder if folder else home) / "shapes"
        query = generate(shapes)[0]
        say(f"Indexing generated shapes in {shapes}")
        with progress_bar("Indexing") as progress:
            say(summary(index.add(shapes, collection="demo", progress=progress), len(index)))
        print(f"Most like {query.name}:")
        _print_hits(index.search(query, k=8, collection="demo"))
        print(f"\nTry your own: shapeseek search MODEL --index '{printable(index.folder)}'")


def _print_hits(hits: "list[Hit]") -> None:
    if not hits:
        say("No items to show.")
        return
    rows = [
        (place, hit.score, hit.id, hit.size_text, hit.title if hit.path else "")
        for place, hit in enumerate(hits, 1)
    ]
    print_table(["#", "score", "id", "size", "path"], rows)
