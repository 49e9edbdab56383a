"""A real library: formats, planted duplicates, kills and a huge file.

uv run python benchmarks/library.py DATA [formats|duplicates|kills|huge]...
"""

import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from measure import SHAPESEEK, random_turn, save_posed, shapeseek

from shapeseek import Index
from shapeseek.formats.stl import stl_bytes


def formats(data, work):
    with Index(work / "index", preset="fast") as index:
        report = index.add(data / "formats")
    print(
        f"formats: {report.added} indexed, {len(report.failed)} refused, not read: {dict(report.unsupported)}"
    )
    for failure in report.failed:
        print(f"  {Path(failure.location).name}: {failure.cause}")


def duplicates(data, work):
    random = np.random.default_rng(0)
    originals = random.permutation(sorted((data / "psb-train").rglob("*.off")))[:100]
    for path in originals[:40]:
        mirror = np.diag([random.choice([1, -1]), 1, 1])
        matrix = random_turn(random) @ mirror * random.choice([1, 25.4, random.uniform(0.2, 9)])
        save_posed(path, work / "copies" / f"{path.stem}.stl", matrix, random.normal(size=3))
    with Index(work / "index", preset="fast") as index:
        index.add(*originals, work / "copies")
    finished = shapeseek("duplicates", "--json", "--index", work / "index")
    stems = [{Path(item["path"]).stem for item in group["items"]} for group in finished.json]
    found = sum(len(group) == 1 for group in stems)
    print(f"duplicates: {found} of 40 found, {len(stems) - found} other groups")
    print(f"  at least {found / finished.seconds:.0f} verified pairs a second, whole process")


def kills(data, work, count=100):
    """After each kill the next run resumes. A finished index is checked, then begun again."""

    def contents(folder):
        with Index(folder) as index:
            return [(item, index.vectors(item.id).tobytes()) for item in index.items()]

    shutil.copytree(data / "generic", work / "models")
    shutil.make_archive(work / "models/packed", "gztar", data / "modelnet10/chair/test")
    command = ["index", work / "models", "--preset", "fast", "--index"]
    shapeseek(*command, work / "clean")
    clean, random, killed, same = contents(work / "clean"), np.random.default_rng(0), 0, []
    while True:
        with subprocess.Popen([SHAPESEEK, *command, work / "killed"], stdout=subprocess.DEVNULL) as process:
            try:
                process.wait(random.uniform(0.1, 1.6) if killed < count else None)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGKILL)
                killed += 1
                continue
        same.append(process.returncode == 0 and contents(work / "killed") == clean)
        shutil.rmtree(work / "killed")
        if killed >= count:
            break
    print(
        f"kills: {killed} kills; {sum(same)} of {len(same)} finished indexes equal the clean one, bit for bit"
    )


def huge(data, work):
    (work / "huge.stl").write_bytes(stl_bytes(trimesh.creation.torus(3, 1, 2500, 1000).triangles))
    finished = shapeseek("index", work / "huge.stl", "--index", work / "index", memory=True)
    print(f"huge: 5 million triangles in {finished.seconds:.1f} s and {finished.megabytes:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[2:] or ["formats", "duplicates", "kills", "huge"]:
        with tempfile.TemporaryDirectory() as folder:
            globals()[name](Path(sys.argv[1]).resolve(), Path(folder))
