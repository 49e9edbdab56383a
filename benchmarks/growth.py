"""How the time of a job grows with ten times the input, and the memory of a large download.

uv run python benchmarks/growth.py [archives|sources|links|look_alikes|download]...
"""

import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import py7zr
import trimesh
from measure import median_seconds, random_turn, server

from shapeseek import Index
from shapeseek.formats.stl import stl_bytes

BOX = trimesh.creation.box().triangles


def compare(timer, count, work):
    """``timer`` gives the seconds of some jobs, by name, on a given number of files."""
    times = []
    for size in count, 10 * count:
        (folder := work / str(size)).mkdir()
        with Index(work / f"index {size}", preset="fast") as index:
            times.append(timer(index, folder, size))
    for name, small in times[0].items():
        large = times[1][name]
        print(f"{name}: {small:.2f} s at {count:,}, {large:.2f} s at {10 * count:,}: {large / small:.1f}x")


def save_each(folder, models):
    for number, data in enumerate(models):
        (folder / f"{number}.stl").write_bytes(data)
    return sorted(folder.iterdir())


def time_archives(index, folder, count):
    """Half of the members are turned copies of the others."""
    random, models = np.random.default_rng(0), []
    for _ in range(count // 2):
        stone = trimesh.convex.convex_hull(random.normal(size=(40, 3)) * random.uniform(1, 4, 3)).triangles
        models += [stl_bytes(stone), stl_bytes(stone @ random_turn(random))]
    paths, times = save_each(folder, models), {}
    with tarfile.open(folder / "a.tgz", "w:gz") as tar, py7zr.SevenZipFile(folder / "a.7z", "w") as seven:
        for path in paths:
            tar.add(path, path.name)
            seven.write(path, path.name)

    def download_all(kind):
        index.close()  # which forgets what it unpacked
        assert sorted(index.original(item.id) for item in index.items(kind)) == sorted(models)

    for kind in "tgz", "7z":
        index.add(folder / f"a.{kind}", collection=kind)
        times[f"duplicates in a {kind}"] = median_seconds(partial(index.duplicates, kind), 3)
        times[f"every member out of a {kind}"] = median_seconds(partial(download_all, kind), 3)
    return times


def time_sources(index, folder, count):
    paths = save_each(folder, [stl_bytes(BOX)] * count)
    index.add(folder)
    return {
        "index, with each file a source": median_seconds(lambda: index.add(*paths), 3),
        "remove, by each file's path": median_seconds(lambda: index.remove(*paths), 1),
    }


def time_links(index, folder, count):
    index.add(*save_each(folder, [stl_bytes(BOX)]))
    with tarfile.open(folder / "a.tgz", "w:gz") as archive:
        for number in range(count // 2):
            archive.add(folder / "0.stl", f"{number}.stl")
        for number in range(count // 2):
            link = tarfile.TarInfo(f"link {number}.stl")
            link.type, link.linkname = tarfile.LNKTYPE, f"{number}.stl"
            archive.addfile(link)
    return {"index of a tar, half hard links": median_seconds(lambda: index.add(folder / "a.tgz"), 1)}


def time_look_alikes(index, folder, count):
    """One plate with three pegs in other places: nearly one signature, and hardly any duplicates."""
    random, plate, peg = np.random.default_rng(0), BOX * [100, 60, 5], BOX * [1, 1, 4]
    places = random.uniform([-45, -25, 4.5], [45, 25, 4.5], (count, 3, 3))
    save_each(folder, (stl_bytes(np.vstack([plate, *(peg + at for at in pegs)])) for pegs in places))
    index.add(folder)
    return {"duplicates among look-alikes": median_seconds(index.duplicates, 1)}


def download(work):
    (work / "large.stl").write_bytes(stl_bytes(trimesh.creation.torus(3, 1, 4000, 1000).triangles))
    with Index(work / "index", preset="fast") as index:
        index.add(work / "large.stl")
        item = index.items()[0]
    with server(work / "index") as (client, process):
        memory = psutil.Process(process.pid).memory_info
        idle, peak, size = memory().rss, 0, 0
        with client.stream("GET", f"originals/{item.id}") as response:
            for chunk in response.raise_for_status().iter_bytes(2**22):
                peak, size = max(peak, memory().rss), size + len(chunk)
    print(f"a download of {size / 1e6:.0f} MB adds {(peak - idle) / 1e6:.0f} MB to the server's memory")


JOBS = {
    "archives": partial(compare, time_archives, 200),
    "sources": partial(compare, time_sources, 2000),
    "links": partial(compare, time_links, 2000),
    "look_alikes": partial(compare, time_look_alikes, 100),
    "download": download,
}

if __name__ == "__main__":
    for job in sys.argv[1:] or JOBS:
        with tempfile.TemporaryDirectory() as folder:
            JOBS[job](Path(folder))
