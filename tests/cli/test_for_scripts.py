"""`list`, `search --each`, `--csv`, and what `index` and `status` say of sources."""

import csv
import io
import json

import pytest
from meshes import as_stl, ring, stl


@pytest.fixture
def filled(tiny, write, files):
    write("a/=gear.stl", as_stl(ring(20, 8)))
    write("b/=gear.stl", as_stl(ring(20, 9)))
    write("b/台座.stl", stl(1))
    write("b/notes.txt", b"")
    write("b/scene.blend", b"")
    tiny.add(files, ignore=["*.bak"])
    return "--index", tiny.folder


def table(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_list(cli, filled):
    rows = table(cli("list", "--csv", "--folder", "b", *filled))
    assert [(row["name"], row["holes_mm"]) for row in rows] == [("'=gear.stl", "1x9"), ("台座.stl", "")]
    assert [item["holes_mm"] for item in cli("list", "--json", "--hole", 8, *filled)] == [[8]]
    done = cli("list", *filled)
    assert (len(done.stdout.splitlines()), done.stderr.count("millimetres are assumed")) == (4, 1)
    assert "No indexed folder matches 'c'" in cli("list", "--folder", "c", *filled).stderr


def test_each_file_gets_its_own_results_and_a_bad_one_costs_no_other(cli, filled, write, files):
    cut = write("../cut.stl", as_stl(ring(20, 8))[:3000])
    queries = files / "b/台座.stl", write("../bad.stl", b"<html>"), cut
    done = cli("search", "--each", *queries, "-k", 2, "--csv", *filled, check=False)
    assert [(row["query"], row["rank"]) for row in table(done)] == [
        (str(query), rank) for query in queries[::2] for rank in "12"
    ]
    assert table(done)[0]["relation"] == "same bytes"
    assert "bad.stl" in done.stderr and f"{cut}: The query's file: truncated" in done.stderr
    answers = json.loads(cli("search", "--each", *queries, "--json", *filled, check=False).stdout)
    assert [(len(each["hits"]), bool(each["error"])) for each in answers] == [
        (3, False),
        (0, True),
        (3, False),
    ]


def test_two_models_without_each_are_a_slip(cli, filled, files):
    assert "--each" in cli("search", *files.glob("b/*.stl"), *filled, check=False).stderr


def test_namesakes_are_told_apart(cli, filled):
    first, second = cli("search", "--text", "gear", *filled).stdout.splitlines()[1:]
    assert "  a, " in first and "  b, " in second


def test_a_bare_index_refreshes_and_status_counts_the_rest(cli, filled, write, files, tmp_path):
    write("new.stl", stl(2))
    write("new.bak", stl(3))
    assert cli("index", "--json", *filled)["passed_over"] == {"ignored": 1, "other .txt": 1}
    text = cli("status", *filled).stdout
    for part in (
        files,
        "4 items",
        "--ignore '*.bak'",
        "Not read: 1 .blend",
        "1 ignored, 1 other file (1 .txt)",
    ):
        assert str(part) in text
    assert "no index" in cli("index", "--index", tmp_path / "none", check=False).stderr
