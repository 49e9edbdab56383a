"""Rankings in other tools' formats: PSB's ``.matrix`` and TREC's runs."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import numpy as np

from shapeseek.arrays import Array
from shapeseek.errors import UsageError

TREC_DEPTH = 1000


def read_matrix(file: Path, models: int) -> Array:
    """(models, models) float32 distances, a row a query, in the order of the label file."""
    try:
        if (size := file.stat().st_size) != 4 * models**2:
            raise UsageError(
                f"{file} has {size:,} bytes, but a matrix of {models:,} models has {4 * models**2:,}."
            )
        return np.memmap(file, "<f4", "r", shape=(models, models))
    except OSError as error:
        raise UsageError(f"Cannot read the matrix {file}: {error.strerror}.") from None


def write_matrix(file: Path, rankings: Iterable[Array], places: Array, models: int) -> None:
    """Write each item's rank as its distance, which keeps the ranking exactly.

    ``places`` is each item's row and column. Models with no item are farthest from everything.
    """
    absent = ((row, np.empty(0, int)) for row in np.setdiff1d(np.arange(models), places))
    with file.open("wb") as matrix:  # not memory-mapped, which would meet a full disk as a fatal signal
        for row, order in chain(zip(places, rankings, strict=True), absent):
            distances = np.full(models, models, "<f4")
            distances[row], distances[places[order]] = 0, np.arange(1, len(order) + 1)
            matrix.seek(int(row) * distances.nbytes)
            matrix.write(distances.tobytes())


def write_trec_run(
    file: Path, name: str, queries: Sequence[str], gallery: Sequence[str], rankings: Iterable[Array]
) -> None:
    documents = [quote(item_id) for item_id in gallery]
    with file.open("w", encoding="utf-8", newline="\n") as run:
        for query, order in zip(map(quote, queries), rankings, strict=True):
            for rank, item in enumerate(order[:TREC_DEPTH], start=1):
                run.write(f"{query} Q0 {documents[item]} {rank} {TREC_DEPTH + 1 - rank} {quote(name, '+')}\n")


def write_trec_qrels(
    file: Path, queries: Sequence[str], gallery: Sequence[str], labels: dict[str, str]
) -> None:
    classes: dict[str, list[str]] = {}
    for item_id in gallery:
        classes.setdefault(labels[item_id], []).append(item_id)
    with file.open("w", encoding="utf-8", newline="\n") as qrels:
        for query in queries:
            relevant = (other for other in classes.get(labels[query], ()) if other != query)
            qrels.writelines(f"{quote(query)} 0 {quote(other)} 1\n" for other in relevant)
