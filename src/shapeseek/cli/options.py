"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from shapeseek.index import Index

IndexFolder = Annotated[
    Path | None,
    Option("--index", metavar="DIR", help="The index. Default: $SHAPESEEK_INDEX, else your data folder."),
]
Collection = Annotated[str | None, Option(metavar="NAME", help="Only this collection.")]
Labels = Annotated[
    list[str],
    Option(
        metavar="folders|FILE", help="Class folders, a .cla file or a CSV of path,label; may be repeated."
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="For a new index: fast, default or accurate.")]


def existing_index(folder: Path | None) -> "Index":
    from shapeseek.index import Index

    return Index(folder, create=False)
