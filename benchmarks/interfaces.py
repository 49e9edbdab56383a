"""Time every feature through the CLI, Python and HTTP, on a small and a large index. Run `race.py` first.

    uv run python benchmarks/interfaces.py DATA WORK

The small index is psb-train. The large one adds blends of its vectors, up to 10,000 items. Last,
twenty clients use the server on loopback for a minute while more models are indexed.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from measure import SHAPESEEK, median_seconds, server, shapeseek

from shapeseek import Index


def features(data, index, client):
    """Each feature as CLI arguments, a Python call and an HTTP call."""
    item = next(each.id for each in index.items() if each.path)
    model, photo = data / "ycb/mustard_bottle/textured.obj", data / "eth80/car/car1/car1-066-063.jpg"

    def get(path, **parameters):
        return lambda: client.get(path, params=parameters).raise_for_status()

    def upload(path):
        return lambda: get(
            "search",
            upload=client.post("uploads", params={"name": path.name}, content=path.read_bytes()).json()[
                "upload"
            ],
        )()

    return {
        "search by id": (["search", item], lambda: index.search(item), get("search", id=item)),
        "with a size filter": (
            ["search", item, "--min-size", 0.5],
            lambda: index.search(item, min_size=0.5),
            get("search", id=item, min_size=0.5),
        ),
        "by words": (
            ["search", "--text", "teapot"],
            lambda: index.search(text="teapot"),
            get("search", text="teapot"),
        ),
        "by a new model": (["search", model], lambda: index.search(model), upload(model)),
        "by a photo": (["search", photo], lambda: index.search(photo), upload(photo)),
        "status": (["status"], index.status, get("status")),
        "rescan": (["index", data / "psb-train"], lambda: index.add(data / "psb-train"), None),
        "duplicates": (["duplicates"], index.duplicates, get("duplicates")),
        "turntable": (None, lambda: index.turntable(item), get(f"turntables/{item}")),
        "map": (None, index.map, get("map")),
    }


def cells(folder, arguments, *calls):
    cold = arguments and (lambda: shapeseek(*arguments, "--index", folder))
    for call in cold, *calls:
        slow = call and median_seconds(call, 1) > 3
        yield f"{1000 * median_seconds(call, 1 if slow else 5):,.1f}" if call else ""


def crowd(data, index, client, seconds=60):
    requests = [
        calls[2]
        for name, calls in features(data, index, client).items()
        if calls[2] and name not in {"duplicates", "map"}
    ]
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


def main(data, work):
    data, table = Path(data).resolve(), {}
    print(f"--help: {1000 * median_seconds(lambda: shapeseek('--help')):.0f} ms")
    with (
        tempfile.TemporaryDirectory() as folder,
        Index(shutil.copytree(Path(work, "psb-default"), Path(folder, "index"))) as index,
    ):
        real, random = (
            np.array([np.resize(index.vectors(each.id), (4, 768)) for each in index.items()]),
            np.random.default_rng(0),
        )
        for size in len(real), 10_000:
            pairs = random.integers(len(real), size=(2, size - len(real)))
            index.add_vectors(range(size - len(real)), 0.7 * real[pairs[0]] + 0.3 * real[pairs[1]])
            with server(index.folder) as (client, _):
                for name, calls in features(data, index, client).items():
                    table.setdefault(name, []).extend(cells(index.folder, *calls))
                if size > len(real):
                    print("| ms | small: CLI | Python | HTTP | large: CLI | Python | HTTP |\n|" + "---|" * 7)
                    print(
                        "\n".join(f"| {name} | {' | '.join(row)} |" for name, row in table.items()),
                        flush=True,
                    )
                    crowd(data, index, client)


if __name__ == "__main__":
    main(*sys.argv[1:])
