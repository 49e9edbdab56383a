"""Large indexes of made-up clustered vectors.

uv run python benchmarks/scale.py WORK [million|learning]...
"""

import shutil
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
from measure import clustered_vectors, median_seconds, shapeseek

from shapeseek import Index
from shapeseek.arrays import unit
from shapeseek.search import candidates
from shapeseek.store.database import Database
from shapeseek.store.writer import Writer


def million(work, count=1_000_000, dimensions=128):
    vectors = unit(np.concatenate([batch[:, 0] for _, batch, _ in clustered_vectors(count, dimensions)]))
    index, started = Index(work / "million"), time.perf_counter()
    if len(index) > count:
        index.remove("new")
    if not len(index):
        index.add_vectors(range(count), vectors)
        print(f"{count:,} x {dimensions} added and learned in {time.perf_counter() - started:.0f} s")
    index, random = Index(work / "million"), np.random.default_rng(1)
    queries = unit(
        vectors[random.integers(count, size=200)]
        + random.normal(size=(200, dimensions)) * 0.3 / dimensions**0.5
    ).astype(np.float32)
    index.search(queries[0]), index.search(queries[0], method="cosine")

    started = time.perf_counter()
    exact = [np.argpartition(vectors @ query, -10)[-10:] for query in queries]
    scan = (time.perf_counter() - started) / len(queries)
    print(f"exact NumPy scan: {1000 * scan:.1f} ms")
    for method in "cosine", "default":
        started = time.perf_counter()
        found = [index.search(query, method=method) for query in queries]
        each = (time.perf_counter() - started) / len(queries)
        recall = np.mean(
            [np.isin([int(hit.id) for hit in hits], best) for hits, best in zip(found, exact, strict=True)]
        )
        print(
            f"{method}: {1000 * each:.2f} ms, {scan / each:.0f}x; it shares {recall:.3f} of the scan's top 10"
        )
    with mock.patch.object(candidates, "GRAPH_FROM", 2 * count):
        scanned = [[hit.id for hit in index.search(query)] for query in queries[:50]]
    recall = np.mean(
        [np.isin([hit.id for hit in hits], best) for hits, best in zip(found, scanned, strict=False)]
    )
    print(f"default shares {recall:.3f} of its own top 10 without the graph")
    filtered = median_seconds(lambda: index.search(queries[0], collection="default"))
    cold = median_seconds(lambda: shapeseek("search", "12345", "--index", index.folder))
    memory = shapeseek("search", "54321", "--index", index.folder, memory=True).megabytes
    print(f"with a filter: {1000 * filtered:.1f} ms; cold CLI by id: {cold:.2f} s, {memory:.0f} MB")
    for name, call in {"status": index.status, "duplicates": index.duplicates, "map": index.map}.items():
        print(f"{name}: {median_seconds(call, 1):.1f} s")
    print(
        "one more item, then a search:"
        f" {median_seconds(lambda: (index.add_vectors(['new'], queries[:1]), index.search('new')), 1):.1f} s"
    )


def unlearned(folder, sides):
    """100,000 items of four 768-d views, stored with nothing learned yet."""
    shutil.rmtree(folder, ignore_errors=True)
    Index(folder).add_vectors(["first"], np.ones((1, 768)), sides[0])
    writer = Writer(Database(folder))
    with (folder / "labels.csv").open("w") as labels:
        for ids, batch, clusters in clustered_vectors(100_000, 768, views=4):
            for side, name in enumerate(sides):
                writer.put_vectors(
                    name, ids[side::2].astype(str).tolist(), batch[side::2] + side * (name != sides[0])
                )
            labels.writelines(
                f"{number},{cluster % 100}\n" for number, cluster in zip(ids[::2], clusters[::2], strict=True)
            )
    return folder


def learning(work):
    folder = unlearned(work / "large", ["a", "b"])
    finished = shapeseek("remove", "first", "--index", folder, memory=True)
    print(f"learning at 100,000 items: {finished.seconds:.0f} s, {finished.megabytes:.0f} MB")
    finished = shapeseek(
        "adapt",
        "--source",
        "a",
        "--target",
        "b",
        "--labels",
        folder / "labels.csv",
        "--index",
        folder,
        memory=True,
    )
    print(f"adapting 50,000 against 50,000: {finished.seconds:.0f} s, {finished.megabytes:.0f} MB")
    shutil.rmtree(folder)


if __name__ == "__main__":
    for part in sys.argv[2:] or ["million", "learning"]:
        globals()[part](Path(sys.argv[1]))
