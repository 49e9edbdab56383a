"""The labelled models to train on."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from shapeseek.arguments import checked_up
from shapeseek.describe.locator import Locator
from shapeseek.errors import UsageError
from shapeseek.labels.folders import without_held_out
from shapeseek.labels.matching import AnyLabels, read_labels
from shapeseek.paths import PathLike, absolute
from shapeseek.sources import scan
from shapeseek.sources.location import Location
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item

Example = tuple[Callable[[], Location], str]
"""A function that finds a model, and its label."""


def examples_under(sources: Sequence[PathLike], labels: AnyLabels, up: str | None) -> list[Example]:
    paths, up = [absolute(source) for source in sources], checked_up(up)
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
    roots = {found.path: found.root for path in paths for found in scan(path).found}

    def find(item: Item) -> Location:
        return Location(item.location, roots[item.location], up=up or "auto")

    return _labelled([Item(path, path, "") for path in roots], labels, find)


def examples_in(reader: Reader, where: Filter, labels: AnyLabels, up: str | None) -> list[Example]:
    up, locator = checked_up(up), Locator(reader)

    def find(item: Item) -> Location:
        location = locator.locate(item)
        return replace(location, up=up or location.up)

    return _labelled([item for _, item in reader.items(where)], labels, find)


def _labelled(items: list[Item], labels: AnyLabels, find: Callable[[Item], Location]) -> list[Example]:
    of = read_labels(labels, items).of
    items = [item for item in items if item.id in of and item.path]
    return [(partial(find, item), of[item.id]) for item in without_held_out(items)]
