"""What the benchmarks share: timing a whole process, running a server, and making posed copies."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
from scipy.spatial.transform import Rotation

from shapeseek.formats import read_shape
from shapeseek.formats.stl import stl_bytes

SHAPESEEK = str(Path(sys.executable).with_name("shapeseek"))


@dataclass
class Run:
    seconds: float
    megabytes: float
    """The peak of the summed resident memory of the process and its workers."""
    output: str

    @property
    def json(self):
        return json.loads(self.output)


def run(*command, memory=False):
    """Run a command from cold. Watching its memory costs a little time."""
    import psutil

    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=0.05 if memory else None)
                break
            except subprocess.TimeoutExpired:
                try:
                    peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
                except psutil.Error:
                    continue
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{errors}")
    return Run(time.perf_counter() - started, peak / 1e6, output)


def shapeseek(*arguments, **options):
    return run(SHAPESEEK, *arguments, **options)


@contextlib.contextmanager
def server(folder):
    """A client of the API, and the server's process."""
    with subprocess.Popen(
        [SHAPESEEK, "serve", "--port", "0", "--index", folder], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            with httpx.Client(
                base_url=process.stdout.readline().split()[2] + "api", timeout=120, trust_env=False
            ) as client:
                time.sleep(5)  # the server loads its networks in the background
                yield client, process
        finally:
            process.terminate()


def median_seconds(function, repeats=5):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def save_posed(source, destination, matrix, shift=0):
    """Save a model as STL after a linear map."""
    shape = read_shape(source)
    os.makedirs(Path(destination).parent, exist_ok=True)
    Path(destination).write_bytes(stl_bytes((shape.vertices @ np.transpose(matrix) + shift)[shape.faces]))


def random_turn(random):
    return Rotation.random(random_state=random).as_matrix()


def clustered_vectors(count, dimensions, seed=0, views=1):
    """Batches of (n, views, dimensions) vectors, about a hundred to a cluster."""
    random = np.random.default_rng(seed)
    centres = random.standard_normal((max(count // 100, 1), dimensions), np.float32)
    for start in range(0, count, 20_000):
        size = min(20_000, count - start)
        clusters = random.integers(len(centres), size=size)
        noise = random.standard_normal((size, views, dimensions), np.float32)
        yield np.arange(start, start + size), centres[clusters, None] + 0.6 * noise, clusters
