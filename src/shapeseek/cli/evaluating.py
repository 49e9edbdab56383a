"""Commands that use labels."""

from typing import Annotated

from typer import Option

from shapeseek.cli.options import Collection, IndexFolder, Json, existing_index
from shapeseek.cli.output import print_json, print_table, say

Labels = Annotated[
    list[str], Option(metavar="folders|FILE", help="Class folders, a .cla file or a CSV of path,label.")
]


def evaluate(
    labels: Labels,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="A method to score; may be repeated.")
    ] = None,
    convention: Annotated[str, Option(metavar="NAME", help="The formulas: psb, plain, flge or vda.")] = "psb",
    collection: Collection = None,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Score the ranking against class labels."""
    with existing_index(folder) as index:
        result = index.evaluate(labels, method or "default", convention, collection=collection)
    if result.absent:
        say(
            f"{len(result.absent):,} labelled models are absent and left out: {', '.join(result.absent[:10])}"
        )
    if as_json:
        print_json(result.as_dict())
        return
    first = next(iter(result.scores.values()))
    print(f"Convention {convention}, {len(first.queries):,} queries")
    print_table(["method", *first.micro], [(name, *s.micro.values()) for name, s in result.scores.items()])
