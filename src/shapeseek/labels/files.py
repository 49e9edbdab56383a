"""Reading label files: PSB's ``.cla``, and CSV as people save it."""

import csv
import io
from pathlib import Path

from shapeseek.errors import UsageError

_PATH_HEADINGS = ("path", "file", "filename", "file name", "id")
_LABEL_HEADINGS = ("label", "class", "category")


def read_cla(file: Path) -> list[tuple[str, str]]:
    """(model number, class) pairs in the order of the file, which is that of PSB's matrices."""
    tokens = iter(_text(file).split())
    try:
        if next(tokens).upper() != "PSB":
            raise UsageError(f"{file} is not a .cla file: it does not begin with PSB.")
        _, classes, models = next(tokens), int(next(tokens)), int(next(tokens))
        pairs = []
        for _ in range(classes):
            name, _, count = next(tokens), next(tokens), int(next(tokens))
            for _ in range(count):
                pairs.append((str(int(next(tokens))), name))  # noqa: PERF401
    except (StopIteration, ValueError) as error:
        raise UsageError(f"{file} is cut short, or a class's count is wrong. {error}") from None
    if len(pairs) != models or next(tokens, None):
        raise UsageError(f"{file} says {classes} classes and {models} models, but lists others.")
    return pairs


def read_csv(file: Path) -> list[tuple[str, str]]:
    """(path, label) pairs. Rows above the heading row are skipped, and so are empty labels."""
    text = _text(file)
    try:
        tables = [
            [
                [cell.strip() for cell in row]
                for row in csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)
            ]
            for mark in ",;\t|"
        ]
    except csv.Error as error:
        raise UsageError(f"{file} is not a CSV file: {error}.") from None
    for table in tables:
        for number, row in enumerate(table):
            headings = [cell.lower() for cell in row]
            columns = [
                next((headings.index(name) for name in names if name in headings), None)
                for names in (_PATH_HEADINGS, _LABEL_HEADINGS)
            ]
            if columns[0] is not None and columns[1] is not None:
                body = [line for line in table[number + 1 :] if line != row]
                return _pairs(body, columns[0], columns[1])
    if pairs := max((_pairs(table, 0, 1) for table in tables), key=len):
        return pairs
    raise UsageError(f"{file} needs two columns, path and label.")


def _pairs(rows: list[list[str]], path: int, label: int) -> list[tuple[str, str]]:
    return [
        (row[path], row[label]) for row in rows if len(row) > max(path, label) and row[path] and row[label]
    ]


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read the labels in {file}: {error.strerror}.") from None
