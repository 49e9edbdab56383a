"""The command that lists duplicates."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from shapeseek.cli.options import Collection, Csv, IndexFolder, Json, existing_index
from shapeseek.cli.output import print_csv, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from shapeseek.duplicates.groups import Duplicates

_COLUMNS = """kind scale mirrored deviation unit_mix_up id collection path member part_name deviation_mm spare
    reason keeper size_bytes""".split()


def duplicates(
    collection: Collection = None,
    against: Annotated[
        str | None,
        Option(metavar="NAME", help="Only groups that span --collection and this one, which is kept."),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        Option(
            "--kind",
            metavar="KIND",
            help="same-bytes, same-shape, scaled, mirrored or near; may be repeated.",
        ),
    ] = None,
    spare: Annotated[
        bool, Option("--spare", help="Print only the paths of the files that can go at no cost, one a line.")
    ] = False,
    as_csv: Csv = False,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """List models that are the same shape. Nothing is ever deleted."""
    if spare + as_csv + as_json > 1:
        raise BadParameter("choose one of --spare, --csv and --json")
    with existing_index(folder) as index, progress_bar("Comparing") as progress:
        found = index.duplicates(collection, against, kinds=kinds or (), rehash=spare, progress=progress)
    for name, cause in sorted(found.unchecked.items()):
        say(f"Left out {name}: {cause}")
    if found.given_up:
        say(f"{found.given_up:,} shapes have so many look-alikes that only the nearest were compared.")
    numbered = [(number, item) for number, group in enumerate(found.groups, start=1) for item in group.items]
    if spare:
        _print_paths(found)
    elif as_json:
        print_json([asdict(group) for group in found.groups])
    elif as_csv:
        rows = ([number, *(getattr(item, name) for name in _COLUMNS)] for number, item in numbered)
        print_csv(["group", *_COLUMNS], rows)
    elif numbered:
        print_table(
            ["group", "relation", "advice", "id", "path"],
            [(number, item.relation, item.advice, item.id, item.title) for number, item in numbered],
        )
    say(
        f"{len(found):,} groups; {found.verified:,} pairs were compared by their geometry."
        f" {len(found.spare):,} spare files take {_in_units(found.spare_bytes)}."
    )


def _print_paths(found: Duplicates) -> None:
    lines, left_out = found.spare_lines()
    for path in left_out:
        say(f"Left out {path}: its name has a control character. --json lists it.")
    sys.stdout.flush()
    sys.stdout.buffer.write(lines)


def _in_units(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
