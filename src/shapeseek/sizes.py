"""Lengths as people type them: ``40x40x10``, ``4 x 4 x 1 cm``, ``2,5 mm``."""

import math
import re
from collections.abc import Iterable
from typing import Any

from shapeseek.errors import UsageError

Size = tuple[float, ...]
"""Three sides in millimetres, the longest first."""

_UNITS = {"mm": 1, "cm": 10, "m": 1000, "inches": 25.4, "inch": 25.4, "in": 25.4, '"': 25.4, "\u2033": 25.4}
_NUMBER = r"\d{1,9}(?:[.,]\d{1,9})?|\.\d{1,9}"
_LENGTH = rf"({_NUMBER})(?: ?((?a:{'|'.join(_UNITS)})))?"
_BY = r" ?(?:[x*\u00d7]|by) ?"
# Not a part of a word, such as a screw's M3x10x5, or of a longer row of numbers.
_SIZE = re.compile(
    rf"(?<![\w.,*\u00d7-])(?<!\d [x*\u00d7] ){_LENGTH}{_BY}{_LENGTH}{_BY}{_LENGTH}(?!\w|[.,]\w|{_BY}\d)", re.I
)


def size_in(text: str) -> tuple[Size | None, str]:
    """The first size among some words, and the rest of them."""
    spaced = " ".join(text.split())
    found = _SIZE.search(spaced)
    if not found:
        return None, text
    numbers, units, rest = found.groups()[::2], list(found.groups()[1::2]), spaced[found.end() :]
    if units == [None, None, "in"] and rest.strip():  # as in "40 x 40 x 10 in aluminium"
        units, rest = [None] * 3, f" in{rest}"
    sides = [_millimetres(number, unit or units[2]) for number, unit in zip(numbers, units, strict=True)]
    return tuple(sorted(sides, reverse=True)), f"{spaced[: found.start()].strip()}{rest}".strip(" ,;.?")


def checked_size(given: str | Iterable[Any]) -> Size:
    if isinstance(given, str):
        size, rest = size_in(given)
        sides = size if size and not rest else ()
    else:
        sides = tuple(sorted(map(checked_length, given), reverse=True)) if isinstance(given, Iterable) else ()
    if len(sides) != 3:
        raise UsageError(f"A size is three sides, such as 40x40x10, not {given!r:.60}.")
    return sides


def checked_length(given: Any) -> float:
    if found := re.fullmatch(_LENGTH, given.strip(), re.I) if isinstance(given, str) else None:
        return _millimetres(*found.groups())
    try:
        length = float(given)
    except TypeError, ValueError:
        length = math.nan
    if not 0 <= length < math.inf:
        raise UsageError(f"A length is a number of millimetres, such as 5 or 3.2, not {given!r:.60}.")
    return length


def _millimetres(number: str, unit: str | None) -> float:
    """A comma before three digits parts thousands, as no one measures to a micrometre."""
    number = number.replace(",", "" if re.fullmatch(r"[1-9]\d*,\d{3}", number) else ".")
    return float(number) * _UNITS[(unit or "mm").lower()]
