"""What a release made keeps working. Each archive in releases/ was written by scripts/pin_release.py."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from limits import needs_permissions, obey_permissions

from shapeseek import Index, StoreError

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def release(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


@pytest.fixture
def answers(release):
    """What the release said, with the library's paths changed to where it now lies, in the index too."""
    text, library = (release / "answers.json").read_text(), release / "library"
    written_at = json.loads(text)["library"]
    with closing(sqlite3.connect(release / "index/index.sqlite")) as database, database:
        for key, path, root in database.execute("SELECT key, path, root FROM files").fetchall():
            places = [each.replace(os.fsencode(written_at), os.fsencode(library)) for each in (path, root)]
            database.execute("UPDATE files SET path = ?, root = ? WHERE key = ?", [*places, key])
    return json.loads(text.replace(written_at, str(library)))


def has_fields(value, expected):
    """Later versions may add fields."""
    plain = value if isinstance(value, dict) else json.loads(json.dumps(asdict(value)))
    return all(
        has_fields(plain[name], each) if name == "recipe" else plain[name] == each
        for name, each in expected.items()
    )


def assert_whole(index, answers):
    items = index.items()
    assert all(has_fields(item, expected) for item, expected in zip(items, answers["items"], strict=True))
    assert has_fields(index.status(), answers["status"] | {"folder": str(index.folder)})
    assert [np.abs(index.vectors(item.id)).sum() for item in items] == pytest.approx(answers["sums"])
    assert [len(index.thumbnail(item.id) or b"") for item in items] == answers["thumbnails"]
    for question, scores in answers["searches"]:
        found = {hit.id: hit.score for hit in index.search(**question, k=99)}
        if "collection" in question:  # the stored adaptation decides
            assert found == pytest.approx(scores, abs=2e-3)
        else:  # the default ranking may get better
            leaders = {item_id for item_id, score in scores.items() if score > 0.5}
            assert leaders
            assert (found.keys(), set(list(found)[: len(leaders)])) == (scores.keys(), leaders)


def index_again(index, library):
    return [index.add(library / name, collection=name) for name in ("furniture", "mixed", "photos")]


def test_a_released_index_opens_whole(release, answers):
    with Index(release / "index", create=False) as index:
        assert_whole(index, answers)
        assert [[item.id for item in group.items] for group in index.duplicates()] == answers["duplicates"]
        member = next(item for item in index.items() if item.member == "seat.stl")
        assert index.original(member.id) == (release / "library/furniture/chair/chair_1.stl").read_bytes()


def test_a_released_index_is_still_whole_after_a_run_that_encodes_nothing(release, answers):
    with Index(release / "index") as index:
        reports = index_again(index, release / "library")
        assert [report.unchanged for report in reports] == [4, 5, 1]
        assert not any(report.encoded for report in reports)
    with Index(release / "index") as index:
        assert_whole(index, answers)


def test_a_refresh_completes_a_released_index_and_keeps_out_what_it_did_not_have(release, answers):
    folder = release / "library/furniture/chair"
    (folder / "old").mkdir()
    for name in "unwanted.stl", "old/a.stl":
        shutil.copy(folder / "chair_1.stl", folder / name)
    with closing(sqlite3.connect(release / "index/index.sqlite")) as database, database:
        database.execute("UPDATE files SET stamp = ? WHERE stamp LIKE '%:%'", [f"1:1:{time.time_ns()} auto"])
    with Index(release / "index") as index:
        assert index.search(text="chair_1.stl")[0].name == "chair_1.stl"
        assert (index.refresh().encoded, index.status().unmeasured) == (0, 0)
        assert_whole(index, answers)
        assert index.status().sources[0].removed == [str(folder / "old"), str(folder / "unwanted.stl")]
        for name in "later.stl", "old/b.stl":
            shutil.copy(folder / "chair_1.stl", folder / name)
        assert (index.refresh().added, index.search(text="latre")[0].name) == (1, "later.stl")
        assert {source.collection for source in index.status().sources} == {"furniture", "mixed", "photos"}


def test_the_ranking_is_learned_afresh_once_a_released_index_gains_its_forms(release, answers):
    def scores():
        with Index(release / "index") as index:
            return {hit.id: hit.score for hit in index.search(answers["items"][0]["id"], 99)}

    by_looks_alone = scores()
    with Index(release / "index") as index:
        assert index.refresh().encoded == 0
    with_forms = scores()
    shutil.rmtree(release / "index/derived")
    assert with_forms == scores() != pytest.approx(by_looks_alone, abs=1e-3)


def test_a_refresh_takes_in_what_came_later_or_what_a_release_could_not_read(release, answers):
    folder = release / "library/furniture/chair"
    shutil.copy(folder / "chair_1.stl", folder / "later.stl")
    with closing(sqlite3.connect(release / "index/index.sqlite")) as database, database:
        stamp = f"1:1:{time.time_ns()} auto"
        database.execute("UPDATE files SET stamp = ? WHERE collection = 'mixed'", [stamp])
    shutil.copy(folder / "chair_1.stl", release / "library/mixed/.5mm.stl")
    with Index(release / "index") as index:
        assert index.refresh().added == 2


@needs_permissions
def test_a_released_index_is_searched_where_it_cannot_be_written(release, answers, cli):
    for path in [release / "index", *(release / "index").rglob("*")]:
        path.chmod(0o555)
    options = "--json", "--index", release / "index"
    hits = cli("search", "--text", "chiar", "--folder", "furniture", *options, before=obey_permissions)
    assert "chair" in hits[0]["path"]
    assert len(cli("list", *options, before=obey_permissions)) == len(answers["items"])
    assert cli("status", *options, before=obey_permissions)["sources"] == []


def test_what_a_release_misread_is_described_anew_under_its_id(release, answers):
    with closing(sqlite3.connect(release / "index/index.sqlite")) as database, database:
        database.execute("UPDATE contents SET signature = zeroblob(48) WHERE signature IS NOT NULL")
    with Index(release / "index") as index:
        assert index.refresh().encoded
        wholes = [item["id"] for item in answers["items"] if not item["part"]]
        assert [item.id for item in index.items() if not item.part] == wholes
        assert (len(index), index.refresh().encoded) == (len(answers["items"]), 0)


def test_a_released_index_follows_its_library_to_another_place(release):
    with Index(release / "index") as index:
        before = {item.id: item.name for item in index.items()}
        assert [report.moved for report in index_again(index, release / "library")] == [4, 5, 1]
        assert {item.id: item.name for item in index.items()} == before


def test_a_released_index_can_be_merged(release, answers, tmp_path):
    with Index(tmp_path / "whole") as index:
        index.merge(release / "index")
        assert [(item.id, item.path) for item in index.items()] == [
            (i["id"], i["path"]) for i in answers["items"]
        ]


@pytest.mark.parametrize("name", ["fast", "default", "accurate", "colour", "resnet18"])
def test_a_released_recipe_gives_the_same_vectors(release, name):
    golden = release / "golden"
    recorded, expected = json.loads((golden / f"{name}.json").read_text()), np.load(golden / f"{name}.npz")
    options = recorded["options"]
    if "encoder" not in options:
        options["preset"] = options.get("preset", "default") + "-1"
    with Index(release / "new", **options) as index:
        index.add(golden / "models", golden / "photos")
        assert has_fields(index.recipe, recorded["recipe"])
        assert sorted(item.name for item in index.items()) == sorted(expected)
        # One float that rounds another way moves an 8-bit vector to a cosine of about 0.996. So it is
        # the float32 recipe that holds the renderer, which all share, to a finer limit.
        least = 0.99 if index.recipe.precision == "int8" else 0.9995
        for item in index.items():
            assert (index.vectors(item.id) * expected[item.name]).sum(axis=1).min() > least, item.name


@pytest.mark.parametrize(
    "change",
    [
        {"weights": "0" * 40},
        {"pose": "upright-99"},
        {"shading": "phong-99"},
        {"encoder": "other"},
        {"precision": "int4"},
        {"cameras": "spiral"},
        {"lighting": "studio"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_recipe_that_cannot_be_honoured_is_refused(release, change):
    with closing(sqlite3.connect(release / "index/index.sqlite")) as database, database:
        patch = "UPDATE settings SET value = json_patch(value, ?) WHERE name = 'recipe'"
        database.execute(patch, [json.dumps(change)])
    with pytest.raises(StoreError, match=f"{next(iter(change))}.*Upgrade shapeseek"):
        Index(release / "index")
