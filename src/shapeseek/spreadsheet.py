"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any


def write_csv(file: IO[str], headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headings)
    writer.writerows(map(_inert, row) for row in rows)


def save_csv(path: Path, headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        write_csv(file, headings, rows)


def _inert(cell: Any) -> Any:
    dangerous = isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(("\t", "\r"))
    )
    return f"'{cell}" if dangerous else cell
