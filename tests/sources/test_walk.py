import os

import pytest

from shapeseek.formats import kinds
from shapeseek.sources import scan
from shapeseek.sources.passing_over import Rules


def test_without_the_extra_cad_files_are_counted(tmp_path, monkeypatch):
    (tmp_path / "a.STEP").touch()
    monkeypatch.setattr(kinds, "is_installed", lambda module: False)
    kinds.readable_suffixes.cache_clear()
    try:
        assert scan(str(tmp_path)).left_out == {".step": 1}
    finally:
        kinds.readable_suffixes.cache_clear()


def found_in(folder, *names, **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    start = len(str(folder)) + 1
    found = scan(str(folder), Rules(str(folder), str(folder), **options)).found
    return {each.path[start:]: [picture[start:] for picture in each.pictures] for each in found}


def test_a_folder_of_pictures_is_one_object_in_natural_order(tmp_path):
    found = found_in(tmp_path, "a/v10.jpg", "a/v2.JPG", "a/Thumbs.db", "a/._v2.jpg", "b/only.png")
    assert found == {"a": ["a/v2.JPG", "a/v10.jpg"], "b": ["b/only.png"]}


def test_renders_in_one_folder_are_grouped_by_stem(tmp_path):
    found = found_in(tmp_path, *(f"c/chair_{n}_v{v:03}.png" for n in (7, 8) for v in (1, 2, 3)))
    assert {path: len(views) for path, views in found.items()} == {"c/chair_7": 3, "c/chair_8": 3}


def test_pictures_beside_models_are_items_only_on_request(tmp_path):
    names = "a/part.stl", "a/part_thumb.jpg", "textures/wood.png"
    assert list(found_in(tmp_path, *names)) == ["a/part.stl"]
    assert sorted(found_in(tmp_path, *names, photos=True)) == ["a", "textures"]


def test_sidecars_and_link_loops_are_passed_over(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    found = found_in(tmp_path, "a.stl", "._a.stl", "__MACOSX/a.stl", "@eaDir/a.stl")
    assert list(found) == ["a.stl"]


@pytest.mark.parametrize("stray", ["x.stl", "x.blend", "x.zip", "a/x.stl", "more/x.lys"])
def test_a_stray_file_leaves_the_photo_sets_as_they_are(tmp_path, stray):
    found = found_in(tmp_path, "a/1.jpg", "a/2.jpg", "b/1.jpg", "c/1.jpg", stray)
    assert {"a", "b", "c"} <= set(found)
    assert (stray in found) == stray.endswith((".stl", ".zip"))


@pytest.mark.parametrize(
    "names",
    [
        ["a/a.lys", "a/preview.jpg", "b/b.lys", "b/preview.jpg"],
        ["m.obj", "textures/oak/1.png", "textures/ash/1.png", "Images/1.jpg"],
        ["m.stl", "holiday/1.jpg"],
    ],
)
def test_the_pictures_of_models_are_no_photo_sets(tmp_path, names):
    assert not any(found_in(tmp_path, *names).values())


def test_every_file_is_found_or_counted(tmp_path):
    bins = "@Recycle/a.stl", "#snapshot/GMT-1/a.stl", "$Recycle.Bin/S-1/a.stl", ".Trash-1000/a.stl"
    others = "a.pdf", "README", "b.blend", "a.png", ".secret.stl", "~$lock.sldprt", "old/a.stl"
    found = found_in(tmp_path, ".5mm nozzle.stl", ".25 inch/tray.stl", *bins, *others, ignore=("OLD",))
    assert sorted(found) == [".25 inch/tray.stl", ".5mm nozzle.stl"]
    os.mkfifo(tmp_path / "pipe.stl")
    (tmp_path / "link.stl").symlink_to("deleted.stl")
    assert scan(str(tmp_path), Rules(str(tmp_path), str(tmp_path), ignore=("old",))).left_out == {
        "bins and snapshots": 4,
        "other .pdf": 1,
        "other": 1,
        ".blend": 1,
        "pictures": 1,
        "hidden": 2,
        "ignored": 1,
        "devices and pipes": 1,
        "links to deleted files": 1,
    }
