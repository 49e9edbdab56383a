"""Which items a search or a listing may return.

A filter is a field here and a test in `Filter.condition`. `Index`, the command line and the web API
take their parameters from the fields.
"""

import json
import os
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from shapeseek.paths import absolute, spellings

_SYNONYMS = {"step": "stp", "stp": "step", "iges": "igs", "igs": "iges"}
_LONGEST_SIDE = "(SELECT max(value) FROM json_each(facts, '$.size_mm'))"


class Offer(NamedTuple):
    """How a filter is offered on the command line and in the web API."""

    option: str
    kind: type
    """`str`, `float`, or `list` for text that may be repeated."""
    metavar: str
    help: str


def _offered(option: str, kind: type, metavar: str, help: str) -> Any:
    return field(default=None, metadata={"offer": Offer(option, kind, metavar, help)})


@dataclass(frozen=True)
class Filter:
    collection: str | None = _offered("collection", str, "NAME", "Only this collection.")
    folder: str | None = _offered("folder", str, "DIR", "Only items under this folder.")
    formats: tuple[str, ...] | None = _offered("format", list, "EXT", "Only this format; may be repeated.")
    min_size: float | None = _offered("min_size", float, "MM", "Least length of the longest side, in mm.")
    max_size: float | None = _offered("max_size", float, "MM", "Greatest length of the longest side, in mm.")

    @classmethod
    def of(cls, folder: Any = None, formats: Any = None, **others: Any) -> Self:
        """From values as callers write them: a relative path, one format or several, ``.STL``."""
        names = [formats] if isinstance(formats, str) else formats or ()
        return cls(
            folder=None if folder is None else absolute(folder),
            formats=tuple(name.lower().lstrip(".") for name in names) or None,
            **others,
        )

    @classmethod
    def offers(cls) -> dict[str, Offer]:
        return {each.name: each.metadata["offer"] for each in fields(cls)}

    def condition(self) -> tuple[str, list[Any]]:
        """SQL on the tables items, contents and files, and its parameters."""
        tests: list[tuple[str, list[Any]]] = []
        if self.collection is not None:
            # The plus keeps SQLite from walking a whole collection to find a few contents.
            tests.append(("+items.collection = ?", [self.collection]))
        if self.folder is not None:
            tests.append(path_under(*spellings(self.folder)))
        if self.formats:
            names = [*self.formats, *(_SYNONYMS[name] for name in self.formats if name in _SYNONYMS)]
            tests.append(("format IN (SELECT value FROM json_each(?))", [json.dumps(names)]))
        if self.min_size is not None:
            tests.append((f"{_LONGEST_SIDE} >= ?", [self.min_size]))
        if self.max_size is not None:
            tests.append((f"{_LONGEST_SIDE} <= ?", [self.max_size]))
        return " AND ".join(sql for sql, _ in tests) or "1", [
            value for _, values in tests for value in values
        ]


def path_under(*folders: str) -> tuple[str, list[Any]]:
    """SQL for a file at or below one of these paths, in ranges that the index of paths serves."""
    parameters = []
    for folder in folders:
        below = os.fsencode(os.path.join(folder, ""))
        parameters += [os.fsencode(folder), below, below[:-1] + bytes([below[-1] + 1])]
    return f"({' OR '.join(['path = ? OR (path >= ? AND path < ?)'] * len(folders))})", parameters
