"""An index's vectors, ids and thumbnails as ordinary files."""

from pathlib import Path
from typing import IO
from urllib.parse import quote

import numpy as np

from shapeseek.errors import UsageError
from shapeseek.spreadsheet import save_csv
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader


def export(reader: Reader, folder: Path, where: Filter, thumbnails: bool) -> int:
    """Write into an empty folder, a row an item. Returns the number of items."""
    reader.require_looks(where, "an export")
    entries, dimensions = list(reader.items(where)), reader.dimensions()
    if not entries or not dimensions:
        raise UsageError("There are no items to export.")
    counts = [len(reader.views(content)) for content, _ in entries]
    rows, first_view = [], 0
    # Written, not memory-mapped: a mapping meets a full disk as a signal that kills the process.
    with (folder / "vectors.npy").open("wb") as means, (folder / "views.npy").open("wb") as views:
        _write_header(means, len(entries), dimensions)
        _write_header(views, sum(counts), dimensions)
        for (content, item), count in zip(entries, counts, strict=True):
            own = reader.views(content)
            views.write(own.tobytes())
            means.write(own.mean(axis=0).astype("<f4").tobytes())
            picture = ""
            if thumbnails and (image := reader.thumbnail(content)):
                picture = f"thumbnails/{quote(item.id, safe='')}.jpg"
                (folder / "thumbnails").mkdir(exist_ok=True)
                (folder / picture).write_bytes(image)
            rows.append([item.id, item.path and item.location, item.collection, first_view, count, picture])
            first_view += count
    np.save(folder / "ids.npy", np.array([item.id for _, item in entries]))
    save_csv(folder / "items.csv", ["id", "path", "collection", "first_view", "views", "thumbnail"], rows)
    return len(entries)


def _write_header(file: IO[bytes], *shape: int) -> None:
    np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
