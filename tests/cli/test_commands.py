import os
import subprocess
import sys

import pytest


def test_the_commands_work_together(cli, library, tmp_path):
    here = {"SHAPESEEK_INDEX": str(tmp_path / "index")}
    assert "3 added" in cli("index", library, "--preset", "fast", env=here).stdout
    hits = cli("search", library / "mug.stl", "-k", 2, "--json", env=here)
    assert [hit["path"] for hit in hits][:1] == [str(library / "mug.stl")]
    assert "chair.stl" in cli("search", hits[0]["id"], env=here).stdout
    cli("remove", hits[0]["id"], env=here)
    cli("export", tmp_path / "out", env=here)
    assert len(os.listdir(tmp_path / "out/thumbnails")) == cli("status", "--json", env=here)["items"] == 2


def test_the_demo_finds_chairs(cli, tmp_path):
    lines = cli("demo", "--preset", "fast", "--index", tmp_path).stdout.splitlines()
    assert all("chair_" in line for line in lines[2:8])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "nothing"], "neither a file"),
        (["search", "nothing", "--method", "magic"], "Unknown method"),
        (["index", "/no/such/folder"], "does not exist"),
        (["evaluate", "--labels", "absent.csv"], "Cannot read the labels"),
    ],
)
def test_mistakes_get_a_message_on_stderr(cli, indexed, arguments, message):
    done = cli(*arguments, "--index", indexed.folder, check=False)
    assert message in done.stderr
    assert done.stdout == ""


def test_reading_commands_do_not_create_an_index(cli, tmp_path):
    assert "no index" in cli("status", "--index", tmp_path / "typo", check=False).stderr
    assert not (tmp_path / "typo").exists()


def test_help_and_a_search_by_id_load_nothing_heavy(indexed):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "shapeseek", *arguments]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
        return {line.split("|")[-1].strip() for line in lines}

    assert "numpy" not in imported("--help")
    heavy = {"numba", "onnxruntime", "trimesh", "scipy", "PIL"}
    assert not heavy & imported("search", indexed.items()[0].id, "--index", indexed.folder)
