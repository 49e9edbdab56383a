"""On a full disk an output is an error with its cause, and nothing is left of it."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from limits import files_up_to
from meshes import block

from shapeseek.formats.stl import stl_bytes


@pytest.fixture
def labelled(index, tmp_path):
    index.add_vectors(range(400), np.random.default_rng(0).normal(size=(400, 256)))
    (tmp_path / "labels.csv").write_text("".join(f"{number},{number % 40}\n" for number in range(400)))
    return index


@pytest.mark.parametrize("exists", [False, True])
def test_export_and_evaluate(cli, labelled, tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    for command in ["export", out], ["evaluate", "--labels", tmp_path / "labels.csv", "--out", out]:
        said = cli(*command, "--index", labelled.folder, check=False, before=files_up_to(200_000)).stderr
        assert f"Could not write {out}" in said
        assert out.exists() == exists and not list(out.glob("*"))


def test_export_to_a_disk_that_is_really_full(labelled, tmp_path):
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=100k tmpfs "$0"'
    (disk := tmp_path / "disk").mkdir()
    if not shutil.which("unshare") or subprocess.run([*private, mount, disk], capture_output=True).returncode:
        pytest.skip("it needs a small disk of its own")
    export = [sys.executable, "-m", "shapeseek", "export", disk / "out", "--index", labelled.folder]
    done = subprocess.run(
        [*private, f'{mount}; "$@"; echo $?; ls -A "$0"', disk, *export], capture_output=True
    )
    assert (done.stdout.split(), b"No space left" in done.stderr) == ([b"1"], True)


def test_extract(cli, tiny, write, tmp_path):
    tiny.add(write("a.stl", stl_bytes(np.tile(block(1).triangles, (300, 1, 1)))))
    (out := tmp_path / "out").mkdir()
    done = cli(
        "extract", tiny.items()[0].id, out, "--index", tiny.folder, check=False, before=files_up_to(200_000)
    )
    assert "Could not write" in done.stderr
    assert not list(out.iterdir())


def test_what_a_killed_export_left_does_not_block_the_next(index, tmp_path):
    index.add_vectors("a", [[1, 0]])
    script = "import os, sys, shapeseek.atomic as a\nwith a.new_folder(sys.argv[1]): os._exit(1)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "out"])
    assert any((tmp_path / "out").iterdir())
    assert index.export(tmp_path / "out") == 1
    assert not list((tmp_path / "out").glob(".*"))
