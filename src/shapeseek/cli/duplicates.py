"""The command that lists duplicates."""

import sys
from dataclasses import asdict
from typing import Annotated

from typer import Option

from shapeseek.cli.options import Collection, IndexFolder, Json, existing_index
from shapeseek.cli.output import print_json, print_table, progress_bar, say
from shapeseek.spreadsheet import write_csv


def duplicates(
    collection: Collection = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Only groups that span --collection and this one.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """List models that are the same shape. Nothing is ever deleted."""
    with existing_index(folder) as index, progress_bar("Comparing") as progress:
        found = index.duplicates(collection, against, progress=progress)
    for name, cause in sorted(found.unchecked.items()):
        say(f"Left out {name}: {cause}")
    if found.given_up:
        say(f"{found.given_up:,} shapes have so many look-alikes that only the nearest were compared.")
    numbered = [(number, item) for number, group in enumerate(found.groups, start=1) for item in group.items]
    if as_json:
        print_json([asdict(group) for group in found.groups])
    elif as_csv:
        fields = "kind scale mirrored deviation unit_mix_up id collection path member part_name".split()
        write_csv(
            sys.stdout,
            ["group", *fields],
            ([n, *(getattr(item, name) for name in fields)] for n, item in numbered),
        )
    elif numbered:
        print_table(
            ["group", "relation", "id", "path"],
            [(n, item.relation, item.id, item.title) for n, item in numbered],
        )
    say(f"{len(found):,} groups; {found.verified:,} pairs were compared by their geometry.")
