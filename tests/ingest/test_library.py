"""What an index remembers of its sources."""

import os
import shutil

import pytest
from meshes import stl
from packing import zipped
from PIL import Image

from shapeseek import Index, UsageError


def names(index, collection=None):
    return sorted(item.name for item in index.items(collection))


def sources(index):
    return [(os.path.basename(each.path), each.collection) for each in index.status().sources]


def test_a_refresh_reads_each_source_with_its_own_options(tiny, write, files):
    for number, name in enumerate(["a/one.stl", "a/one_old.stl", "b/two.stl"]):
        write(name, stl(number))
    tiny.add(files / "a", ignore=["*_old*"])
    tiny.add(files / "b", collection="scans", up="y")
    for number, name in enumerate(["a/three.stl", "a/three_old.stl", "b/four_old.stl"], start=3):
        write(name, stl(number))
    (files / "a/one.stl").unlink()
    report = Index(tiny.folder).refresh()
    assert (report.added, report.removed, report.passed_over) == (2, 1, {"ignored": 2})
    assert (names(tiny, "default"), names(tiny, "scans")) == (["three.stl"], ["four_old.stl", "two.stl"])
    first, second = tiny.status().sources
    assert (first.ignore, first.items, first.passed_over) == (("*_old*",), 1, {"ignored": 2})
    assert (second.collection, second.up, second.items) == ("scans", "y", 2)


def test_options_hold_until_others_are_given(tiny, write, files):
    write("a.stl", stl(1))
    write("pack.zip", zipped({"b.stl": stl(2), "old/c.stl": stl(3), "note.txt": b""}))
    tiny.add(files, collection="mine")
    before = {item.name: item.id for item in tiny.items()}
    assert tiny.add(files, ignore=["old", "A.*"]).removed == 2
    assert tiny.add(files).unchanged == 1
    assert (names(tiny, "mine"), sources(tiny)) == (["b.stl"], [("files", "mine")])
    assert tiny.status().passed_over == {"ignored": 2, "other .txt": 1}
    tiny.add(files, ignore=[""])
    assert {item.name: item.id for item in tiny.items()} == before


def test_what_was_removed_stays_out_until_its_source_is_named(tiny, write, files):
    for number, name in enumerate(["a.stl", "b.stl", "c.stl", "sub/d.stl"]):
        write(name, stl(number))
    write("pack.zip", zipped({"e.stl": stl(5), "f.stl": stl(6)}))
    tiny.add(files)
    before = {item.name: item.id for item in tiny.items()}
    assert tiny.remove(files / "a.stl", before["b.stl"], files / "sub", before["e.stl"]) == 4
    write("b.stl", stl(7))
    write("sub/new.stl", stl(8))
    (files / "pack.zip").rename(files / "moved.zip")
    report = tiny.refresh()
    assert (names(tiny), report.added, report.encoded) == (["c.stl", "f.stl"], 0, 0)
    assert tiny.status().passed_over == {"removed": 4}
    assert tiny.add(files).restored == 4
    assert {item.name: item.id for item in tiny.items()}.items() > before.items()


def test_removing_a_source_or_a_collection_forgets_it(tiny, write, files):
    for number, name in enumerate("abc"):
        tiny.add(write(f"{name}/{name}.stl", stl(number)).parent, collection="x" if name == "c" else None)
    tiny.remove(files / "a")
    tiny.remove(collection="x")
    tiny.refresh()
    assert (names(tiny), sources(tiny)) == (["b.stl"], [("b", "default")])
    tiny.remove(files)
    with pytest.raises(UsageError, match="no sources"):
        tiny.refresh()


def test_a_folder_within_a_source_is_one_of_its_own_only_if_it_is_read_otherwise(tiny, write, files):
    for number, name in enumerate(["new/a.stl", "old/b.stl", "old/c.stl", ".kept/d.stl"]):
        write(name, stl(number))
    tiny.add(files / "new", collection="mine")
    tiny.add(files, collection="mine", ignore=["old"])
    tiny.add(files / "new", files / "old/b.stl", files / ".kept")
    assert sources(tiny) == [(name, "mine") for name in ("files", ".kept", "b.stl")]
    report = tiny.refresh()
    assert (names(tiny), report.unchanged, report.removed) == (["a.stl", "b.stl", "d.stl"], 3, 0)


@pytest.mark.parametrize("order", [("nas", "shortcut"), ("shortcut", "nas"), ("shortcut", "")])
def test_a_folder_by_two_paths_is_read_once(tiny, write, files, order):
    write("nas/a.stl", stl(1))
    (files / "shortcut").symlink_to("nas")
    for name in order:
        tiny.add(files / name)
    assert (len(tiny), tiny.refresh().unchanged, len(tiny)) == (1, 1, 1)


def test_a_source_is_forgotten_once_its_files_have_moved_or_gone_but_not_while_away(tiny, write, files):
    tiny.add(write("a/a.stl", stl(1)).parent, write("b/b.stl", stl(2)).parent, write("c.stl", stl(3)))
    before = {item.name: item.id for item in tiny.items()}
    tiny.add((files / "a").rename(files / "moved"))
    (files / "b").rename(files / "away")
    (files / "c.stl").unlink()
    assert list(tiny.refresh().unreachable) == [str(files / "b")]
    assert {item.name: item.id for item in tiny.items()} == {
        name: before[name] for name in ("a.stl", "b.stl")
    }
    assert [(os.path.basename(s.path), s.out_of_reach) for s in tiny.status().sources] == [
        ("b", 1),
        ("moved", 0),
    ]


def test_a_merge_brings_the_sources_and_their_removals(tiny, tiny_encoder, write, files, tmp_path):
    paths = [write(f"{number}.stl", stl(number)) for number in range(4)]
    with Index(tmp_path / "other", encoder=tiny_encoder) as other:
        other.add(files, collection="x", ignore=["0*"])
        other.remove(paths[1], other.items()[1].id)
    tiny.merge(other.folder)
    write("4.stl", stl(4))
    tiny.refresh()
    assert names(tiny, "x") == ["3.stl", "4.stl"]


def test_what_a_source_is_does_not_turn_on_a_later_file(tiny, write, files):
    def photograph(*folders):
        for number, folder in enumerate(folders):
            Image.new("RGB", (8, 8), (number, len(folder), 0)).save(write(f"{folder}/1.png", b""))

    photograph("photos/mug")
    tiny.add(files / "photos", write("models/a.stl", stl(1)).parent)
    write("photos/mug/stray.stl", stl(2))
    photograph("photos/cup", "models/x", "models/yy")
    tiny.refresh()
    assert names(tiny) == ["a.stl", "cup", "mug", "stray.stl"]
    shutil.rmtree(files / "photos/cup")
    assert tiny.refresh().removed == 1


def test_removals_and_options_follow_a_move(tiny, write, files, tmp_path):
    for number, name in enumerate(["p/a.stl", "p/b.stl", "p/c.stl", "p/d_old.stl", "p/e.stl", "junk/f.stl"]):
        write(name, stl(number))
    tiny.add(files, collection="mine", ignore=["*_old*"])
    tiny.remove(files / "p/a.stl", files / "junk", tiny.search(text="b.stl")[0].id)
    (files / "p").rename(files / "q")
    tiny.refresh()
    assert names(tiny) == ["c.stl", "e.stl"]
    shutil.copytree(files, tmp_path / "elsewhere")
    shutil.rmtree(files)
    assert tiny.add(tmp_path / "elsewhere").moved == 2
    assert (names(tiny, "mine"), sources(tiny)) == (["c.stl", "e.stl"], [("elsewhere", "mine")])


def test_what_is_removed_while_its_drive_is_away_stays_out(tiny, write, files, tmp_path):
    tiny.add(write("a.stl", stl(1)).parent, write("junk/b.stl", stl(2)).parent.parent)
    files.rename(tmp_path / "away")
    tiny.remove(files / "junk")
    (tmp_path / "away").rename(files)
    tiny.refresh()
    assert names(tiny) == ["a.stl"]


def test_a_new_pattern_holds_for_files_that_were_named_before(tiny, write, files):
    tiny.add(write("a.stl", stl(1)), write("a_supported.stl", stl(2)))
    tiny.add(files, ignore=["*_supported*"])
    assert (names(tiny), sources(tiny)) == (["a.stl"], [("files", "default")])


def test_the_patterns_of_a_folders_photos_leave_its_models_alone(tiny, write, files):
    write("old/a.stl", stl(1))
    Image.new("RGB", (8, 8)).save(write("mug/1.png", b""))
    tiny.add(files, ignore=["mug"])
    assert tiny.add(files, photos=True, ignore=["old"]).removed == 0
    assert (tiny.refresh().unchanged, names(tiny)) == (2, ["a.stl", "mug"])


@pytest.mark.parametrize(
    "pattern",
    [
        "wip/",
        "b/wip",
        "./b/w*",
        "{files}/b/wip",
        "files/b/wip",
        "**/b/**/*_x.stl",
        "B\\WIP",
        "[[]a]*",
        "[a]_*",
    ],
)
def test_patterns_as_people_type_them(tiny, write, files, pattern, monkeypatch):
    monkeypatch.chdir(files.parent)
    write("b/wip/[a]_x.stl", stl(1))
    write("b/wipe.stl" if "*" not in pattern else "b/y.stl", stl(2))
    tiny.add(files, ignore=[pattern.format(files=files)])
    assert len(tiny) == 1 and "_x" not in names(tiny)[0]


def test_new_patterns_undo_no_removal(tiny, write, files, caplog):
    write("pack.zip", zipped({"a.stl": stl(1), "b.stl": stl(2), "old/c.stl": stl(3), "d.stl": stl(4)}))
    tiny.add(files, ignore=["d.*"])
    assert tiny.search(str(files / "pack.zip/a.stl"))[0].name != "a.stl"
    assert tiny.remove(files / "pack.zip/a.stl") == 1
    tiny.add(files, ignore=["pack.zip/old"])
    assert names(tiny) == ["b.stl", "d.stl"] and "no longer ignores 'd.*'" in caplog.text


def test_a_photo_set_keeps_its_id_when_renamed_among_many_models(tiny, write, files):
    Image.new("RGB", (8, 8)).save(write("cup/1.png", b""))
    tiny.add(files)
    (before,) = tiny.items()
    for number in range(4):
        write(f"{number}.stl", stl(number))
    tiny.refresh()
    (files / "cup").rename(files / "mug")
    assert (tiny.refresh().moved, tiny.item(before.id).name) == (1, "mug")


def test_a_pattern_does_not_match_the_folders_above_a_source(tiny, write, files):
    write("a.stl", stl(1))
    assert tiny.add(files, ignore=["files/*"]).added == 1


def test_a_first_picture_makes_no_objects_of_later_previews(tiny, write, files):
    Image.new("RGB", (8, 8)).save(write("screenshot.png", b""))
    tiny.add(files)
    for number in range(3):
        write(f"{number}/{number}.stl", stl(number))
        Image.new("RGB", (8, 8), (number, 9, 9)).save(write(f"{number}/preview.png", b""))
        tiny.refresh()
    assert names(tiny) == ["0.stl", "1.stl", "2.stl", "files"]


def test_a_new_source_is_not_taken_for_one_that_is_away(tiny, write, files):
    Image.new("RGB", (8, 8)).save(write("usb/mug/1.png", b""))
    tiny.add(files / "usb/mug", write("usb/a.stl", stl(1)), collection="usb", ignore=["b*"])
    (files / "usb").rename(files / "away")
    tiny.add(write("m/bracket.stl", stl(2)).parent, write("other.stl", stl(3)))
    assert names(tiny, "default") == ["bracket.stl", "other.stl"]


def test_removals_and_sources_within_a_folder_follow_it(tiny, write, files, tmp_path):
    for number, name in enumerate(["a.stl", "sub/b.stl", "sub/c.stl", "z/d.stl", "z/q.stl"]):
        write(name, stl(number))
    tiny.add(files)
    tiny.add(files / "z", ignore=["q*"])
    tiny.remove(files / "sub/b.stl")
    tiny.remove(files / "sub")
    (files / "sub").rename(files / "sub2")
    tiny.add(files.rename(tmp_path / "moved"))
    assert (names(tiny), sources(tiny)) == (["a.stl", "d.stl"], [("moved", "default"), ("z", "default")])


def test_a_removed_folder_that_is_named_comes_back_whatever_the_options(tiny, write, files):
    write("a.stl", stl(1))
    write("sub/b.stl", stl(2))
    tiny.add(files)
    tiny.remove(files / "sub")
    assert tiny.add(files / "sub", ignore=["x"]).added == 1
