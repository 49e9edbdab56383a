"""Time every kind of query through the CLI, Python and HTTP, at each size. Run `race.py` first.

    uv run python benchmarks/interfaces.py DATA WORK [--sizes N...] [--only TEXT] [--crowd]

Each index is psb-train, swollen by `swell.py` with items that carry every stored field, and is kept in WORK.
With --crowd, twenty clients then use the last one's server for a minute while more models are indexed.
"""

import argparse
import itertools
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from measure import SHAPESEEK, median_seconds, server, shapeseek
from swell import swollen

from shapeseek import Index
from shapeseek.formats import read_shape
from shapeseek.formats.stl import stl_bytes

REPEATS = 3


def searches(data, work, index):
    """For each kind of search, several questions as (example, options). An answer may be remembered, so each
    is asked once."""
    items = [each for each in index.items(folder=str(data / "psb-train")) if not each.part][::13]
    models = sorted((data / "generic").rglob("*.obj"))[::4]
    words = "teapot chair aeroplane horse sword bridge guitar bottle helmet tree ship table".split()
    return {
        "by id": [(each.id, {}) for each in items[::2]],
        "by id, under a size": [
            (each.id, {"max_size": 0.9 + place / 100}) for place, each in enumerate(items[1::2])
        ],
        "by id, with marks": [(a.id, {"like": [b.id], "unlike": [c.id]}) for a, b, c in triples(items)],
        "by an indexed file": [(Path(each.path), {}) for each in items[::-2]],
        "by a new model": [(each, {}) for each in models],
        "by a photo": [(each, {}) for each in sorted((data / "eth80/car").rglob("*066-063.jpg")) * 2],
        "by a sketch": [(each, {}) for each in sorted((data / "sketches").rglob("*.png"))[::60]],
        "by words": [(None, {"text": each}) for each in words],
        "by a name": [(None, {"text": each.name}) for each in items],
        "by three sides": [(None, {"size": "x".join(f"{side:.3f}" for side in e.box_mm)}) for e in items],
        "by a piece": [(half_of(each.path, work / "pieces"), {"partial": True}) for each in items[:20]],
    }


def triples(items):
    return itertools.batched(items[: len(items) // 3 * 3], 3, strict=True)


def half_of(model, folder):
    shape, file = read_shape(model), folder / f"{Path(model).stem}.stl"
    triangles = shape.vertices[shape.faces]
    across = triangles[..., 0].mean(axis=1)
    folder.mkdir(exist_ok=True)
    file.write_bytes(stl_bytes(triangles[across <= np.median(across)]))
    return file


def by_cli(index, example, options):
    arguments = [] if example is None else [example]
    for name, value in options.items():
        arguments.append(f"--{name.replace('_', '-')}")
        if value is not True:
            arguments += value if isinstance(value, list) else [value]
    shapeseek("search", *arguments, "--index", index.folder)


def by_http(client, example, options):
    if isinstance(example, Path):
        sent = client.post("uploads", params={"name": example.name}, content=example.read_bytes())
        options = options | {"upload": sent.json()["upload"]}
    elif example:
        options = options | {"id": example}
    return client.get("search", params=options | {"k": 10}).raise_for_status()


def features(data, work, index, client):
    """Each feature as a call through the CLI, Python and HTTP."""

    def cold(*arguments):
        return lambda: shapeseek(*arguments, "--index", index.folder)

    def get(path):
        return lambda: client.get(path).raise_for_status()

    def search(questions):
        return (
            lambda: by_cli(index, *next(questions)),
            lambda: index.search((asked := next(questions))[0], **asked[1]),
            lambda: by_http(client, *next(questions)),
        )

    found = {name: search(itertools.cycle(each)) for name, each in searches(data, work, index).items()}
    return found | {
        "status": (cold("status"), index.status, get("status")),
        "rescan": (
            cold("index", data / "psb-train"),
            lambda: index.add(data / "psb-train"),
            None,
        ),
        "map": (None, index.map, get("map")),
    }


def cell(call):
    """After one call that is not timed."""
    if call is None:
        return ""
    call()
    return f"{1000 * median_seconds(call, REPEATS):,.0f}"


def crowd(data, index, calls, seconds=60):
    requests = [http for name, (_, _, http) in calls.items() if http and name not in {"by a piece", "map"}]
    deadline = time.monotonic() + seconds

    def user(seed):
        outcomes, random = [], np.random.default_rng(seed)
        while time.monotonic() < deadline and len(outcomes) < 5000:
            try:
                outcomes.append(bool(random.choice(requests)()))
            except (httpx.HTTPError, KeyError) as error:
                outcomes.append(print(repr(error)))
        return outcomes

    command = [SHAPESEEK, "index", data / "modelnet10", "--index", index.folder]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as indexing, ThreadPoolExecutor(20) as pool:
        outcomes = [outcome for each in pool.map(user, range(20)) for outcome in each]
        still_indexing = indexing.poll() is None
        indexing.kill()
    print(
        f"20 clients: {len(outcomes):,} requests, {outcomes.count(None)} errors; indexing ran"
        f" throughout: {still_indexing}"
    )


def main(data, work, sizes, only, with_crowd):
    data, work = data.resolve(), work.resolve()
    for size in sizes:
        folder = work / f"swollen-{size}"
        with (
            Index(folder) if folder.exists() else swollen(work / "psb-default", folder, size) as index,
            server(folder) as (client, _),
        ):
            index.warm_up()
            calls = features(data, work, index, client)
            print(f"| ms among {len(index):,} | CLI | Python | HTTP |\n|---|---|---|---|")
            for name in (name for name in calls if only in name):
                print(f"| {name} | {' | '.join(map(cell, calls[name]))} |", flush=True)
            if with_crowd and size == sizes[-1]:
                crowd(data, index, calls)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--only", default="", help="the rows whose names have this text")
    parser.add_argument("--crowd", action="store_true", dest="with_crowd")
    main(**vars(parser.parse_args()))
