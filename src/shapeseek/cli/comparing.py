"""The command that compares two models."""

import contextlib
import tempfile
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from shapeseek.cli.options import IndexFolder, Json, existing_index
from shapeseek.cli.output import print_json, printable
from shapeseek.errors import UsageError

if TYPE_CHECKING:
    from shapeseek.geometry.comparison import Comparison


def compare(
    first: Annotated[str, Argument(metavar="A", help="A model's file or an item's id.")],
    second: Annotated[str, Argument(metavar="B", help="Another, such as a later revision.")],
    picture: Annotated[
        str | None,
        Option(metavar="OUT.png", help="Also draw both, with added and removed material in colour."),
    ] = None,
    as_json: Json = False,
    folder: IndexFolder = None,
) -> None:
    """Say how two models relate, and what changed. Files need no index."""
    from shapeseek.index import Index

    with contextlib.ExitStack() as held:
        try:
            index = existing_index(folder)
        except UsageError:
            index = Index(held.enter_context(tempfile.TemporaryDirectory(prefix="shapeseek-")))
        found = held.enter_context(index).compare(first, second, picture)
    if as_json:
        print_json(asdict(found))
    else:
        for name, text in _lines(found).items():
            print(f"{name:<11}{printable(text)}")


def _lines(found: Comparison) -> dict[str, str]:
    from shapeseek.geometry.comparison import millimetres

    ours, theirs = found.volumes_mm3
    volumes = [
        f"{name} " + ("is not closed" if volume is None else _volume(volume, 5))
        for name, volume in (("A", ours), ("B", theirs))
    ]
    if ours and theirs and abs(theirs / ours - 1) >= 5e-5:
        volumes.append(f"{_volume(theirs - ours, 3, '+')} ({theirs / ours - 1:+.2%})")
    rows = ["".join(f"{round(value, 4) + 0:>11.4f}" for value in row) for row in found.transform[:3]]
    return {
        "Relation": found.text,
        "Deviation": f"{millimetres(found.deviation_mm)} ({found.deviation:.2%} of B's diameter)",
        "Overlap": "{:.1%} of A's surface, {:.1%} of B's".format(*found.shared),
        "Volume": ", ".join(volumes),
        "A onto B": rows[0],
        "": rows[1],
        " ": rows[2],
    }


def _volume(amount: float, digits: int, sign: str = "") -> str:
    return f"{float(f'{amount:.{digits}g}'):{sign},.15g} mm³"
