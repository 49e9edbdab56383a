"""Duplicates are separate files, as they are now."""

import io
import os
import shutil
import tarfile

import pytest
import trimesh
from fastapi.testclient import TestClient
from meshes import block, plate, stl
from packing import zipped
from PIL import Image

from shapeseek.web.app import create_app


def names(groups):
    return [[item.name for item in group.items] for group in groups]


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("suffix", [".stl", ".zip", ".3mf"])
def test_a_link_is_no_copy(tiny, write, files, link, suffix):
    data = {
        ".stl": stl(1),
        ".zip": zipped({"m.stl": stl(1)}),
        ".3mf": plate(("x", block(1)), ("y", block(2))),
    }
    link(write(f"real{suffix}", data[suffix]), files / f"a link{suffix}")
    tiny.add(files)
    assert len(tiny.duplicates()) == 0
    write(f"z copy{suffix}", data[suffix])
    tiny.add(files)
    ((first, second),) = (group.items for group in tiny.duplicates())
    assert not os.path.samefile(first.path, second.path)
    assert not os.path.islink(first.path)


def test_a_linked_folder_is_no_copy(tiny, write, files):
    write("real/a.stl", stl(1))
    (files / "link").symlink_to(files / "real")
    tiny.add(files / "real", files / "link")
    assert len(tiny.duplicates()) == 0


def test_linked_photos_are_no_copy(tiny, files):
    for name in "ab":
        (files / name).mkdir()
    Image.new("RGB", (9, 9), "red").save(files / "a/0.png")
    (files / "b/0.png").symlink_to(files / "a/0.png")
    tiny.add(files)
    assert len(tiny.duplicates()) == 0
    shutil.copytree(files / "a", files / "c")
    tiny.add(files)
    assert names(tiny.duplicates()) == [["a", "c"]]


def test_hard_links_in_a_tar_are_no_copies(tiny, files):
    with tarfile.open(files / "a.tar", "w") as archive:
        (entry := tarfile.TarInfo("a.stl")).size = len(stl(1))
        archive.addfile(entry, io.BytesIO(stl(1)))
        link = tarfile.TarInfo("b.stl")
        link.type, link.linkname = tarfile.LNKTYPE, "a.stl"
        archive.addfile(link)
    assert tiny.add(files).added == 2
    assert len(tiny.duplicates()) == 0


@pytest.mark.parametrize("up", ["auto", "y"])
def test_a_folder_in_two_collections_is_no_copy(tiny, write, files, up):
    write("shared/a.stl", stl(1))
    tiny.add(files / "shared", collection="one")
    tiny.add(files / "shared", collection="two", up=up)
    tiny.add(write("z.stl", stl(1)), collection="one")
    assert names(tiny.duplicates()) == [["a.stl", "z.stl"]]
    (group,) = tiny.duplicates("one", against="two")
    assert [(item.name, item.collection) for item in group.items] == [("a.stl", "two"), ("z.stl", "one")]


@pytest.mark.parametrize("change", ["edit", "edit keeping the date", "delete", "link"])
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_copy_that_changed_since_is_not_listed(tiny, write, files, change, name):
    for each in "abc":
        write(f"{each}.stl", stl(1))
    tiny.add(files)
    client, path = TestClient(create_app(tiny), base_url="http://localhost"), files / f"{name}.stl"
    assert len(client.get("/api/duplicates").json()["groups"][0]["items"]) == 3
    date = path.stat().st_mtime_ns
    if change in {"delete", "link"}:
        path.unlink()
    if change == "link":
        path.symlink_to(files / "c.stl")
    if change.startswith("edit"):
        path.write_bytes(stl(2))
    if change == "edit keeping the date":
        os.utime(path, ns=(date, date))
    found, left = tiny.duplicates(), [f"{each}.stl" for each in "abc" if each != name]
    assert list(map(sorted, names(found))) == [left]
    assert list(found.unchecked) == ([] if change == "link" else [str(path)])
    assert sorted(item["name"] for item in client.get("/api/duplicates").json()["groups"][0]["items"]) == left


def test_a_changed_member_or_buffer_is_not_the_same_bytes(tiny, write, files):
    write("a.stl", stl(1))
    write("a.zip", zipped({"m.stl": stl(1)}))
    for folder in "xy":
        for name, data in trimesh.creation.box().export(file_type="gltf").items():
            write(f"{folder}/{name}", data)
    tiny.add(files)
    assert len(tiny.duplicates()) == 2
    write("a.zip", zipped({"m.stl": stl(2)}))
    for name, data in trimesh.creation.box([1, 2, 3]).export(file_type="gltf").items():
        if name.endswith(".bin"):
            write(f"y/{name}", data)
    assert len(tiny.duplicates()) == 0


def test_a_file_that_changes_during_the_search_is_not_listed(tiny, write, files):
    write("a.stl", stl(1))
    write("b.stl", stl(1))
    write("c.obj", block(1).export(file_type="obj").encode())
    tiny.add(files)
    found = tiny.duplicates(progress=lambda done, total: done == total and write("b.stl", stl(2)))
    assert names(found) == [["a.stl", "c.obj"]]


@pytest.mark.parametrize("packed", [False, True])
def test_an_assembly_is_no_copy_of_the_files_that_it_links_to(tiny, linked_assembly, tmp_path, packed):
    def index_it():
        if not packed:
            return tiny.add(linked_assembly)
        return tiny.add(shutil.make_archive(tmp_path / "packed", "gztar", linked_assembly))

    index_it()
    assert len(tiny) == 5
    assert len(tiny.duplicates()) == 0
    part = min(linked_assembly.glob("linked-*"))
    shutil.copy(part, linked_assembly / "spare.stp")
    index_it()
    assert names(tiny.duplicates()) == [[part.name, "spare.stp"]]


def test_a_photo_is_no_copy_of_a_set_that_holds_it(tiny, files):
    (files / "set").mkdir()
    Image.radial_gradient("L").save(files / "set/a.png")
    Image.linear_gradient("L").save(files / "set/b.png")
    tiny.add(files / "set/a.png", shutil.copy(files / "set/a.png", files / "twin.png"), collection="single")
    tiny.add(files / "set", shutil.copytree(files / "set", files / "twins"), collection="sets")
    assert not tiny.duplicates("single", "sets")
    groups = [[item.name for item in group.items] for group in tiny.duplicates()]
    assert groups == [["set", "twins"], ["a.png", "twin.png"]]


def test_a_link_to_a_download_is_no_copy_in_the_library(tiny, write, files):
    write("downloads/b.stl", stl(1))
    (files / "library").mkdir()
    (files / "library/a.stl").symlink_to(write("downloads/a.stl", stl(1)))
    for name in "downloads", "library":
        tiny.add(files / name, collection=name)
    assert not tiny.duplicates("downloads", "library")


def test_downloads_inside_the_library_are_compared_with_the_rest_of_it(tiny, write, files):
    for name, number in {"a": 1, "downloads/a": 1, "downloads/b": 2, "downloads/b (1)": 2}.items():
        write(f"{name}.stl", stl(number))
    tiny.add(files, collection="library")
    tiny.add(files / "downloads", collection="downloads")
    (group,) = tiny.duplicates("downloads", "library")
    assert [(item.name, item.collection) for item in group.items] == [
        ("a.stl", "library"),
        ("a.stl", "downloads"),
    ]


def test_a_small_body_far_away_counts(tiny, write, files):
    pin = trimesh.creation.box([1, 1, 1]).apply_translation([300, 20, 5])
    both = trimesh.util.concatenate(block(1), pin)
    write("alone.stl", stl(1))
    write("with a pin.stl", both.export(file_type="stl"))
    write("with a pin.ply", both.export(file_type="ply"))
    tiny.add(files)
    (group,) = tiny.duplicates()
    assert (group.kind, [item.name for item in group.items]) == (
        "same shape",
        ["with a pin.ply", "with a pin.stl"],
    )


def test_what_was_not_read_whole_is_not_called_the_same(tiny, write, files):
    write("a.stl", stl(1))
    write("b.stl", stl(1)[:80] + (999).to_bytes(4, "little") + stl(1)[84:] + b"more")
    tiny.add(files)
    (group,) = tiny.duplicates()
    assert group.kind == "near"
    assert "truncated" in group.items[1].relation
