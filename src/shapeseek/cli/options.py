"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from shapeseek.store.filter import Filter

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
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]
Ignore = Annotated[
    list[str] | None,
    Option(
        metavar="PATTERN",
        help="Pass over names like this; may be repeated. They replace the source's earlier ones.",
    ),
]
Preset = Annotated[str | None, Option(metavar="NAME", help="For a new index: fast, default or accurate.")]


def existing_index(folder: Path | None) -> Index:
    from shapeseek.index import Index

    return Index(folder, create=False)


def add_option(command: Callable[..., None], name: str, annotation: Any, default: Any) -> None:
    """Typer reads a command's options from its signature."""
    named = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    option = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
    command.__signature__ = inspect.Signature([*named, option])  # type: ignore[attr-defined]
    command.__annotations__ = command.__annotations__ | {name: annotation}


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that takes ``**filters`` an option for each field of `Filter`."""
    for name, offer in Filter.offers().items():
        kind: Any = list[str] if offer.kind is list else offer.kind
        option = Option(f"--{offer.option.replace('_', '-')}", metavar=offer.metavar, help=offer.help)
        add_option(command, name, Annotated[kind | None, option], None)
    return command


def require_one_form(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise BadParameter("choose one of --csv and --json")
