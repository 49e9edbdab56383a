"""CSV that is safe to open in a spreadsheet."""

import codecs
import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any


def write_csv(file: IO[bytes], headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """In UTF-8, but for a file name that is not valid text, which keeps its bytes.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    text = codecs.getwriter("utf-8")(file, sys.getfilesystemencodeerrors())
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headings)
    writer.writerows(map(_inert, row) for row in rows)


def save_csv(path: Path, headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("wb") as file:
        write_csv(file, headings, rows)


def _inert(cell: Any) -> Any:
    dangerous = isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(("\t", "\r"))
    )
    return f"'{cell}" if dangerous else cell
