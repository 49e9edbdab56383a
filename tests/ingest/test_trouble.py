"""Trouble is not deletion, and vectors belong to the bytes that were hashed."""

import contextlib
import os
import shutil
import sqlite3
import threading

import pytest
import trimesh
from comparing import counts
from limits import needs_permissions, obey_permissions
from meshes import stl
from packing import tarred, zipped
from PIL import Image

from shapeseek import Index


def lengths(index):
    return {item.name: round(item.size_mm[0]) - 20 for item in index.items()}


@contextlib.contextmanager
def before_describing(action):
    """Act once, after the first file was hashed and before it is parsed."""
    actions = [action]

    def watch(frame, event, argument):
        if event == "call" and frame.f_code.co_qualname == "Describer.measure" and actions:
            actions.pop()()

    threading.setprofile(watch)
    try:
        yield
    finally:
        threading.setprofile(None)
    assert not actions


def test_a_folder_that_drops_out_during_a_run_loses_nothing(tiny, write, files, tmp_path):
    for number in range(40):
        write(f"{number}.stl", stl(number))
    tiny.add(files)
    before = tiny.items()
    for path in files.iterdir():
        os.utime(path)
    report = tiny.add(files, progress=lambda done, total: done == 3 and files.rename(tmp_path / "away"))
    assert (tiny.items(), report.failed) == (before, [])
    assert len(report.unreachable) > 20
    (tmp_path / "away").rename(files)
    assert counts(tiny.add(files)) == {"unchanged": 40}


def test_new_files_that_were_out_of_reach_need_no_retry(tiny, write, files, tmp_path):
    for number in range(3):
        write(f"{number}.stl", stl(number))
    write("a.tgz", tarred({"a.stl": stl(5)}))
    tiny.add(files, progress=lambda done, total: done == 0 and files.rename(tmp_path / "away"))
    (tmp_path / "away").rename(files)
    assert tiny.add(files).added == 4


@needs_permissions
@pytest.mark.parametrize("locked", ["locked", "locked/a.stl"])
def test_an_unreadable_file_stays_and_does_not_move_to_its_copy(cli, tiny, write, files, locked):
    write("locked/a.stl", stl(1))
    tiny.add(files)
    (before,) = tiny.items()
    write("copy.stl", stl(1))
    (files / locked).chmod(0)
    report = cli("index", files, "--json", "--index", tiny.folder, before=obey_permissions)
    (files / locked).chmod(0o700)
    assert (report["added"], report["failed"]) == (1, [])
    assert report["unreachable"] == {str(files / locked): "Permission denied"}
    assert tiny.item(before.id) == before


@needs_permissions
def test_an_unreadable_companion_costs_no_item(cli, tiny, write, files):
    for name, data in trimesh.creation.box().export(file_type="gltf").items():
        write(name, data)
    tiny.add(files)
    before = tiny.items()
    next(files.glob("*.bin")).chmod(0)
    report = cli("index", files, "--json", "--index", tiny.folder, before=obey_permissions)
    assert "Permission denied" in report["unreachable"][str(files / "model.gltf")]
    assert tiny.items() == before


def test_an_unplugged_drive_letter_is_not_mounted(tiny, write, files, tmp_path, monkeypatch):
    tiny.add(write("E/a.stl", stl(1)))
    (before,) = tiny.items()
    with sqlite3.connect(tiny.folder / "index.sqlite") as database:
        database.execute("UPDATE files SET mount = ?", [os.fsencode(files / "E")])
    shutil.rmtree(files / "E")
    is_mount = os.path.ismount  # on Windows it judges a drive letter by its spelling alone
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(files / "E") or is_mount(path))
    write("C/copy.stl", stl(1))
    assert str(files / "E") in tiny.add(files).unreachable
    assert tiny.item(before.id) == before


@pytest.mark.parametrize("keeps_its_date", [False, True])
def test_a_save_between_hashing_and_describing_stores_no_wrong_shape(tiny, write, files, keeps_its_date):
    date = (path := write("a.stl", stl(1))).stat().st_mtime_ns

    def save():
        path.write_bytes(stl(2))
        if keeps_its_date:
            os.utime(path, ns=(date, date))

    with before_describing(save):
        tiny.add(files)
    write("b.stl", stl(1))
    tiny.add(files)
    assert lengths(tiny) == {"a.stl": 2, "b.stl": 1}


def test_a_companion_saved_between_hashing_and_describing_is_noticed(tiny, write, files):
    def export(length):
        for name, data in trimesh.creation.box([length / 1000, 0.01, 0.01]).export(file_type="gltf").items():
            if not (name.endswith(".gltf") and (files / name).exists()):
                write(name, data)

    export(21)
    with before_describing(lambda: export(22)):
        tiny.add(files)
    export(21)
    tiny.add(files)
    assert lengths(tiny) == {"model.gltf": 1}


def test_a_photo_saved_between_hashing_and_describing_is_noticed(tiny, tiny_encoder, files, tmp_path):
    def paint(colour):
        Image.new("RGB", (40, 40), colour).save(files / "0.png")

    paint("red")
    with before_describing(lambda: paint("blue")):
        tiny.add(files)
    paint("red")
    tiny.add(files)
    with Index(tmp_path / "fresh", encoder=tiny_encoder) as fresh:
        fresh.add(files)
        assert (tiny.vectors(tiny.items()[0].id) == fresh.vectors(fresh.items()[0].id)).all()


@pytest.mark.parametrize("in_place", [False, True])
def test_a_zip_replaced_during_a_run_mixes_nothing_up(tiny, write, files, in_place):
    members = {f"{number}.stl": stl(number) for number in range(29)}
    path, turned = write("a.zip", zipped(members)), zipped(dict(reversed(members.items())))

    def replace(done, total):
        if done == 2:
            write("a.zip" if in_place else "new.tmp", turned).replace(path)

    assert tiny.add(files, progress=replace).failed == []
    assert all(name == f"{length}.stl" for name, length in lengths(tiny).items())
    tiny.add(files)
    assert lengths(tiny) == {f"{number}.stl": number for number in range(29)}


def test_the_buffer_of_a_glb_counts_toward_it(tiny, write, files):
    def export(length):
        parts = trimesh.creation.box([length / 1000, 0.01, 0.01]).export(file_type="gltf")
        text = parts.pop("model.gltf")
        for name, data in parts.items():
            write(name, data)
        sizes = (number.to_bytes(4, "little") for number in (2, 20 + len(text), len(text)))
        return b"glTF" + b"".join(sizes) + b"JSON" + text

    write("a.glb", export(21))
    tiny.add(files)
    export(22)
    tiny.add(files)
    assert lengths(tiny) == {"a.glb": 2}


def test_a_link_goes_with_its_deleted_file_but_not_with_a_missing_drive(tiny, write, files):
    write("library/other.stl", stl(0))
    write("drive/other.stl", stl(1))
    for name in "ab":
        (files / f"library/{name}.stl").symlink_to(write(f"drive/{name}.stl", stl(ord(name))))
    tiny.add(files / "library")
    (files / "drive/a.stl").unlink()
    assert tiny.add(files / "library").removed == 1
    shutil.rmtree(files / "drive")
    assert str(files / "library/b.stl") in tiny.add(files / "library").unreachable
    assert len(tiny) == 2


def test_a_folder_that_is_now_met_by_its_own_name_is_listed_once(tiny, write, files):
    write("library/other.stl", stl(0))
    write("outside/a.stl", stl(1))
    (files / "library/link").symlink_to(files / "outside")
    tiny.add(files / "library")
    (files / "outside").rename(files / "library/inside")
    (files / "outside").symlink_to(files / "library/inside")
    assert counts(tiny.add(files / "library")) == {"moved": 1, "unchanged": 1}
    assert len(tiny) == 2


def test_photos_that_regroup_leave_no_stale_set(tiny, files):
    for name in "a_0 a_1 a_2 b_0 b_1 b_2".split():
        Image.new("RGB", (9, 9), (ord(name[0]), int(name[2]), 0)).save(files / f"{name}.png")
    tiny.add(files)
    (files / "b_2.png").unlink()
    tiny.add(files)
    assert [item.name for item in tiny.items()] == ["files"]


def test_previews_do_not_become_photo_sets_while_the_models_are_away(tiny, write, files):
    write("drive/a.stl", stl(1))
    (files / "library/previews").mkdir(parents=True)
    Image.radial_gradient("L").save(files / "library/previews/a.png")
    (files / "library/models").symlink_to(files / "drive")
    tiny.add(files / "library")
    before = tiny.items()
    (files / "drive").rename(files / "away")
    assert tiny.add(files / "library").unreachable
    assert tiny.items() == before


def test_an_item_of_a_missing_source_does_not_move_to_its_copy(tiny, write, files):
    tiny.add(write("drive/a.stl", stl(1)).parent)
    (before,) = tiny.items()
    write("other/copy.stl", stl(1))
    (files / "drive").rename(files / "away")
    assert counts(tiny.add(files / "drive", files / "other")) == {"added": 1}
    assert tiny.item(before.id) == before
