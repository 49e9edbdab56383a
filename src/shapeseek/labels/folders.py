"""Classes from the folders that files are sorted into."""

import os
from collections import defaultdict
from collections.abc import Container, Iterable
from itertools import zip_longest
from pathlib import Path

from shapeseek.errors import UsageError
from shapeseek.paths import shared_length
from shapeseek.store.records import Item

_HELD_OUT = {"test", "val"}
SPLITS = {"train", *_HELD_OUT}

Sorted = list[tuple[Item, str]]
"""Items with the names of their class folders."""


def class_folders(items: list[Item]) -> Sorted:
    """In each collection, the class is the first level of folders at which the items' paths differ.

    A level is passed over only if all its names are those of splits: "Train" may well be a class.
    """
    return [pair for collection in _by_collection(items) for pair in _first_difference(collection)]


def example_folders(items: list[Item], chosen: Container[str]) -> Sorted:
    """The class folders to learn from, when the items with the ``chosen`` ids are to be classified."""
    found = _deliberately_sorted(items)
    labelled = {item.id for item, _ in found}
    if found and any(item.id in chosen and item.id not in labelled for item in items):
        return found
    # Nothing would be left to suggest, so the chosen items' folders are no classes: "inbox", say.
    others = [item for item in items if item.id not in chosen]
    found = _deliberately_sorted(others) or class_folders(others) or found
    if items and not found:
        raise UsageError(
            "No files are sorted into class folders. Put some examples into a folder for each class and"
            " index again, or choose the items to classify with --collection or --folder."
        )
    return found


def without_held_out(items: list[Item], sources: Iterable[str] = ()) -> list[Item]:
    """Less those in a folder named ``test`` or ``val``, unless it holds them all or lies above a source."""
    paths = {item.id: Path(item.location).parts for item in items if item.path}
    shared = shared_length(list(paths.values()))
    above = {folder.parts for source in sources for folder in Path(source).parents}

    def is_held_out(parts: tuple[str, ...]) -> bool:
        depths = range(shared, len(parts) - 1)
        return any(parts[at].lower() in _HELD_OUT and parts[: at + 1] not in above for at in depths)

    return [item for item in items if not is_held_out(paths.get(item.id, ()))]


def _deliberately_sorted(items: list[Item]) -> Sorted:
    """Less the archives that lie loose, and the collections that are all in one folder."""
    found = []
    for collection in _by_collection(items):
        pairs = _first_difference(collection)
        if len(pairs) < len(collection) or len({name for _, name in pairs}) > 1:
            found += [(item, name) for item, name in pairs if not _is_archive(item, name)]
    return found


def _is_archive(item: Item, name: str) -> bool:
    return bool(item.member) and name == os.path.basename(item.path or "")


def _by_collection(items: list[Item]) -> list[list[Item]]:
    collections = defaultdict(list)
    for item in items:
        collections[item.collection].append(item)
    return [collections[name] for name in sorted(collections)]


def _first_difference(items: list[Item]) -> Sorted:
    folders = [Path(item.location).parent.parts for item in items]
    levels = [set(names) - {None} for names in zip_longest(*folders)]
    named = [depth for depth, names in enumerate(levels) if not {name.lower() for name in names} <= SPLITS]
    depth = next((depth for depth in named if len(levels[depth]) > 1), max(named, default=0))
    return [(item, parts[depth]) for item, parts in zip(items, folders, strict=True) if len(parts) > depth]
