import json
import subprocess
import sys

import pytest
from comparing import same_index


def test_a_cluster_survives_the_death_of_a_worker(indexed, shapes, index, tmp_path):
    distributed = pytest.importorskip("distributed")
    common = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]

    def start(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *common], stderr=subprocess.DEVNULL
        )

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        report = index.add(
            shapes, scheduler=address, progress=lambda done, total: done == 8 and processes[1].kill()
        )
    finally:
        for process in processes:
            process.kill()
    assert (report.added, report.failed) == (36, [])
    assert same_index(index, indexed)
