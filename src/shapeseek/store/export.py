"""An index's vectors, ids and thumbnails as ordinary files."""

from pathlib import Path
from urllib.parse import quote

import numpy as np

from shapeseek.errors import UsageError
from shapeseek.spreadsheet import save_csv
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader


def export(reader: Reader, folder: Path, where: Filter, thumbnails: bool) -> int:
    """Write into an empty folder, a row an item. Returns the number of items."""
    entries, dimensions = list(reader.items(where)), reader.dimensions()
    if not entries or not dimensions:
        raise UsageError("There are no items to export.")
    counts = [len(reader.views(content)) for content, _ in entries]
    bounds = np.cumsum([0, *counts])
    means = np.lib.format.open_memmap(folder / "vectors.npy", "w+", "<f4", (len(entries), dimensions))
    views = np.lib.format.open_memmap(folder / "views.npy", "w+", "<f4", (sum(counts), dimensions))
    rows = []
    for row, (content, item) in enumerate(entries):
        views[bounds[row] : bounds[row + 1]] = own = reader.views(content)
        means[row] = own.mean(axis=0)
        picture = ""
        if thumbnails and (image := reader.thumbnail(content)):
            picture = f"thumbnails/{quote(item.id, safe='')}.jpg"
            (folder / "thumbnails").mkdir(exist_ok=True)
            (folder / picture).write_bytes(image)
        rows.append(
            [item.id, item.path and item.location, item.collection, int(bounds[row]), counts[row], picture]
        )
    np.save(folder / "ids.npy", np.array([item.id for _, item in entries]))
    save_csv(folder / "items.csv", ["id", "path", "collection", "first_view", "views", "thumbnail"], rows)
    return len(entries)
