"""The labelled models to train on."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from shapeseek.errors import UsageError
from shapeseek.evaluate.labels import LabelSource, read_labels
from shapeseek.pipeline.location import Location
from shapeseek.sources import scan
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.records import Filter, Item

_HELD_OUT = {"test", "val"}


def labelled_examples(
    catalogue: Catalogue,
    where: Filter,
    sources: list[str],
    labels: LabelSource | Sequence[LabelSource],
    up: str | None,
) -> list[tuple[Callable[[], Location], str]]:
    """For each model, a function that finds it, and its label."""
    for source in sources:
        if not os.path.exists(source):
            raise UsageError(f"{source} does not exist.")
    roots = {found.path: found.root for source in sources for found in scan(source).found}
    items = (
        [Item(path, path, "") for path in roots] if sources else [item for _, item in catalogue.items(where)]
    )
    of = read_labels(labels, items).of
    items = [item for item in items if item.id in of and item.path]

    def find(item: Item) -> Location:
        location = Location(item.location, roots[item.location]) if sources else Location.of(item, catalogue)
        return replace(location, up=up or location.up)

    shared = os.path.commonpath([item.location for item in items]) if items else ""
    return [
        (partial(find, item), of[item.id])
        for item in items
        if not _HELD_OUT & set(Path(item.location.removeprefix(shared).lower()).parts)
    ]
