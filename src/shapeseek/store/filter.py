"""Which items a search or a listing may return.

A filter is a field here and a test in `Filter.condition`. `Index`, the command line and the web API
take their parameters from the fields.
"""

import json
import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from shapeseek.errors import UsageError
from shapeseek.paths import spellings, upwards
from shapeseek.sizes import checked_length, checked_size
from shapeseek.store.schema import LISTED, LONGEST_SIDE, SAVED_BOXES

_SYNONYMS = {"step": "stp", "stp": "step", "iges": "igs", "igs": "iges"}
_HOLE_WITHIN_MM = 0.101
_MOST_HOLES = 50
_LONGEST_PATH = 4096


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
    folder: str | None = _offered("folder", str, "DIR", "Only items under this folder: its path or its name.")
    formats: tuple[str, ...] | None = _offered("format", list, "EXT", "Only this format; may be repeated.")
    min_size: float | None = _offered("min_size", float, "MM", "Least length of the longest side, in mm.")
    max_size: float | None = _offered("max_size", float, "MM", "Greatest length of the longest side, in mm.")
    size: tuple[float, ...] | None = _offered(
        "size", str, "AxBxC", "Three sides in mm, in any order and any saved pose."
    )
    holes: tuple[float, ...] | None = _offered("hole", list, "MM", "A hole's diameter; may be repeated.")

    @classmethod
    def of(
        cls, folder: Any = None, formats: Any = None, size: Any = None, holes: Any = None, **others: Any
    ) -> Self:
        """From values as callers write them: a `Path`, one format or several, ``.STL``."""
        names = [formats] if isinstance(formats, str) else formats or ()
        diameters = holes if isinstance(holes, Iterable) and not isinstance(holes, str) else [holes]
        diameters = () if holes is None else tuple(map(checked_length, diameters))
        if folder is not None and (len(str(folder)) > _LONGEST_PATH or "\0" in str(folder)):
            raise UsageError(f"{str(folder)!r:.60} cannot be a folder's name or path.")
        if len(diameters) > _MOST_HOLES:
            raise UsageError(f"More than the limit of {_MOST_HOLES} holes were asked for.")
        return cls(
            folder=None if folder is None else os.fspath(folder),
            formats=tuple(name.lower().lstrip(".") for name in names) or None,
            size=None if size is None else checked_size(size),
            holes=diameters or None,
            **others,
        )

    @classmethod
    def offers(cls) -> dict[str, Offer]:
        return {each.name: each.metadata["offer"] for each in fields(cls)}

    def condition(self, version: int) -> tuple[str, list[Any]]:
        """SQL on the tables items, contents and files of an index of this format, and its parameters."""
        tests: list[tuple[str, list[Any]]] = []
        if self.collection is not None:
            # The plus keeps SQLite from walking a whole collection to find a few contents.
            tests.append(("+items.collection = ?", [self.collection]))
        if self.folder is not None:
            tests.append(_in_folder(self.folder))
        if self.formats:
            names = [*self.formats, *(_SYNONYMS[name] for name in self.formats if name in _SYNONYMS)]
            tests.append((f"format {LISTED}", [json.dumps(names)]))
        if self.min_size is not None or self.max_size is not None:
            sql = f"{LONGEST_SIDE} BETWEEN ? AND ?"
            if version > 2:  # which has an index of them
                sql = f"content IN (SELECT key FROM contents WHERE {sql})"
            tests.append((sql, [self.min_size or 0, math.inf if self.max_size is None else self.max_size]))
        if self.size is not None:
            sql = "a BETWEEN ? AND ? AND b BETWEEN ? AND ? AND c BETWEEN ? AND ?"
            limits = [side + sign * _leeway(side) for side in self.size for sign in (-1, 1)]
            tests.append((f"content IN (SELECT content FROM {_boxes(version)} WHERE {sql})", limits))
        for diameter, count in Counter(self.holes or ()).items():
            sql = "diameter BETWEEN ? AND ? GROUP BY +content HAVING sum(count) >= ?"
            limits = [diameter - _HOLE_WITHIN_MM, diameter + _HOLE_WITHIN_MM]
            tests.append(
                (f"content IN (SELECT content FROM {_holes(version)} WHERE {sql})", [*limits, count])
            )
        return " AND ".join(sql for sql, _ in tests) or "1", [
            value for _, values in tests for value in values
        ]

    def needs_only_items(self, version: int) -> bool:
        """Whether its condition can do without the other tables, which is several times quicker."""
        rest = replace(self, collection=None, formats=None, size=None, holes=None)
        return (replace(rest, min_size=None, max_size=None) if version > 2 else rest) == Filter()

    def misfit(self, version: int) -> tuple[str, list[Any]]:
        """SQL for how far an item is from the size and the holes, as a sum of shares; and its parameters."""
        terms, parameters = ["0"], []
        if self.size is not None:
            gap = "min(abs(a - ?) + abs(b - ?) + abs(c - ?)) / ?"
            terms.append(f"(SELECT {gap} FROM {_boxes(version)} AS own WHERE own.content = items.content)")
            parameters += [*self.size, sum(self.size) or 1]
        for diameter in self.holes or ():
            gap = "min(abs(diameter - ?)) / ?"
            terms.append(f"(SELECT {gap} FROM {_holes(version)} AS own WHERE own.content = items.content)")
            parameters += [diameter, diameter + _HOLE_WITHIN_MM]
        return " + ".join(terms), parameters


def _in_folder(folder: str) -> tuple[str, list[Any]]:
    """A name, or several such as ``mk3/extruder``, may lie anywhere in a path and inside an archive."""
    if os.path.isabs(folder):
        condition, parameters = path_under(*spellings(folder))
        if archive := next(filter(os.path.isfile, upwards(os.path.dirname(folder))), None):
            inside = folder[len(archive) + 1 :].replace(os.sep, "/") + "/"
            condition = f"({condition} OR (path = ? AND instr(member || '/', ?) = 1))"
            parameters += [os.fsencode(archive), os.fsencode(inside).decode(errors="replace")]
        return condition, parameters
    name = os.fsencode(folder).decode(errors="replace").replace("\\", "/").strip("/")
    forms = dict.fromkeys(unicodedata.normalize(form, f"/{name}/") for form in ("NFC", "NFD"))
    tests = " OR ".join(["CAST(path AS TEXT) || iif(member = '', '', '/' || member) GLOB ?"] * len(forms))
    return f"({tests})", [f"*{''.join(map(_in_any_case, form))}*" for form in forms]


def _in_any_case(sign: str) -> str:
    """As a pattern for GLOB, in which only brackets make a sign plain."""
    if sign == "/":
        return "[/\\]"
    cases = "".join(case for case in dict.fromkeys((sign, sign.lower(), sign.upper())) if len(case) == 1)
    return f"[{cases}]" if len(cases) > 1 or sign in "*?[" else sign


def _leeway(side: float) -> float:
    """People round to whole millimetres, and large things to 2%."""
    return max(0.02 * side, min(0.501, 0.1 * side), 0.01)


def _boxes(version: int) -> str:
    return "boxes" if version > 1 else f"({SAVED_BOXES})"


def _holes(version: int) -> str:
    return "holes" if version > 1 else "(SELECT 0 AS content, 0 AS diameter, 0 AS count LIMIT 0)"


def path_under(*folders: str) -> tuple[str, list[Any]]:
    """SQL for a file at or below one of these paths, in ranges that the index of paths serves."""
    parameters = []
    for folder in folders:
        below = os.fsencode(os.path.join(folder, ""))
        parameters += [os.fsencode(folder), below, below[:-1] + bytes([below[-1] + 1])]
    return f"({' OR '.join(['path = ? OR (path >= ? AND path < ?)'] * len(folders))})", parameters
