import gc
import os
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from limits import files_up_to, needs_permissions, obey_permissions
from meshes import stl

from shapeseek import Index, StoreError


def test_a_second_writer_is_refused_while_searches_go_on(cli, index, library):
    other, seen = Index(index.folder), []

    def meanwhile(done, total):
        seen.append(len(other.search(np.ones(384))))
        if done == 1:
            assert "Another process" in cli("index", library, "--index", index.folder, check=False).stderr

    index.add(library, progress=meanwhile)
    assert seen == [0, 0, 0, 0, 0, 1, 2, 3]


def test_a_newer_format_is_refused_with_advice(index):
    with sqlite3.connect(index.folder / "index.sqlite") as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="Upgrade shapeseek"):
        Index(index.folder)


@needs_permissions
@pytest.mark.parametrize("left_by", ["a clean end", "a kill", "a kill, and a copy without the shared memory"])
def test_a_read_only_index_can_be_searched_and_merged(cli, index, tmp_path, left_by):
    index.add_vectors(range(30), np.random.default_rng(0).normal(size=(30, 8)))
    expected = [hit.id for hit in index.search("3") if hit.id != "4"][:5]
    with closing(sqlite3.connect(index.folder / "index.sqlite")) as database:
        with database:
            database.execute("DELETE FROM items WHERE id = '4'")
        if left_by == "a clean end":
            database.close()
            index.close()
            gc.collect()
        folder = shutil.copytree(index.folder, tmp_path / "read only")
    if "without" in left_by:
        (folder / "index.sqlite-shm").unlink()
    shutil.rmtree(folder / "derived")
    for path in folder, *folder.iterdir():
        path.chmod(0o555)

    def run(*arguments, **options):
        return cli(*arguments, before=obey_permissions, **options)

    assert run("status", "--json", "--index", folder)["items"] == 29
    assert run("search", "3", "-k", 1, "--json", "--index", folder)[0]["id"] == expected[0]
    (labels := tmp_path / "labels.csv").write_text("id,label\n1,bolt\n2,nut\n")
    assert len(run("classify", "--labels", labels, "--json", "--index", folder)) == 29
    assert "29 new" in run("merge", folder, "--index", tmp_path / "whole").stdout
    assert "read-only" in run("remove", "3", "--index", folder, check=False).stderr


def test_an_index_on_a_full_disk_can_be_searched(cli, index):
    index.add_vectors("ab", [[1, 0], [1, 1]])
    index.close()
    gc.collect()
    assert cli("search", "a", "--json", "--index", index.folder, before=files_up_to(0))[0]["id"] == "b"


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A folder that the system says is on NFS."""
    (folder := tmp_path / "share").mkdir()
    mounts = [
        *psutil.disk_partitions(all=True),
        SimpleNamespace(mountpoint=str(folder), fstype="nfs4", opts="rw"),
    ]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    monkeypatch.setattr(os, "major", lambda device: 0)  # no block device
    return folder


def test_an_index_on_a_network_drive_is_searched_but_never_written(index, share):
    with pytest.raises(StoreError, match="network drive"):
        Index(share / "new")
    index.add_vectors("ab", [[1, 0], [1, 1]])
    shutil.copy(index.folder / "index.sqlite", share)
    remote = Index(share)
    assert [hit.id for hit in remote.search("a")] == ["b"]
    with pytest.raises(StoreError, match="network drive"):
        remote.remove("a")
    index.add_vectors("c", [[1, 0.1]])
    shutil.copy(index.folder / "index.sqlite", share)
    assert [hit.id for hit in remote.search("a", method="cosine")] == ["c", "b"]
    assert os.listdir(share) == ["index.sqlite"]


def test_a_snapshot_that_is_written_to_meanwhile_gives_no_answer(tiny, write, files, share):
    write("a.stl", stl(1))
    tiny.add(write("b.stl", stl(1)).parent)
    shutil.copy(tiny.folder / "index.sqlite", share)
    with pytest.raises(StoreError, match="Try again"):
        Index(share).duplicates(progress=lambda done, total: os.utime(share / "index.sqlite"))


@pytest.mark.parametrize("shared", [True, False], ids=["one Index", "an Index each"])
def test_threads_that_write_wait_their_turn(tiny, write, shared):
    tiny.add(write("a.stl", stl(1)))
    other, waiting = tiny if shared else Index(tiny.folder), []
    with ThreadPoolExecutor(1) as pool:

        def meanwhile(done, total):
            if not done:
                waiting.append(pool.submit(other.add_vectors, ["v"], np.ones((1, 48))))
                time.sleep(2.3)  # longer than another process would wait

        tiny.add(write("b.stl", stl(2)), progress=meanwhile)
        waiting[0].result()
    assert len(tiny) == 3
