"""An id follows its object, and never names another."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from comparing import counts
from meshes import block, plate, stl
from packing import zipped
from PIL import Image

from shapeseek import Index, UsageError


def ids_by_name(index):
    return {item.name: item.id for item in index.items()}


def ids_by_length(index):
    """Each block has a length of its own."""
    return {
        round(item.size_mm[0]) - 20: item.id for item in index.items() if item.part or item.format == "stl"
    }


def test_a_file_moved_over_a_failed_one_costs_no_third(tiny, write, files):
    write("a.stl", b"")
    tiny.add(files)
    write("b.stl", stl(1))
    tiny.add(files)
    before = ids_by_name(tiny)
    (files / "b.stl").replace(files / "a.stl")
    write("c.stl", stl(2))
    tiny.add(files)
    assert set(ids_by_name(tiny)) == {"a.stl", "c.stl"}
    assert ids_by_name(tiny)["a.stl"] == before["b.stl"]


@pytest.mark.parametrize("renames", ["ba", "at ba tb", "ct bc ab ta", "az", "bz ab"])
def test_ids_go_where_their_files_are_renamed(tiny, write, files, renames):
    for number, name in enumerate("abc"):
        write(f"{name}.stl", stl(number))
    tiny.add(files)
    before = ids_by_length(tiny)
    for source, to in renames.split():
        (files / f"{source}.stl").replace(files / f"{to}.stl")
    if not (files / "a.stl").exists():
        write("a.stl", stl(9))
    tiny.add(files)
    after = ids_by_length(tiny)
    assert after.pop(9, None) not in before.values()
    assert after.items() <= before.items()


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_an_edited_file_keeps_its_id_from_its_backup(tiny, write, files, copy):
    path = write("b.stl", stl(1))
    tiny.add(files)
    (before,) = ids_by_name(tiny).values()
    copy(path, files / "a backup.stl")
    write("saving.tmp", stl(2)).replace(path)
    tiny.add(files)
    assert ids_by_name(tiny)["b.stl"] == before


def test_a_file_that_is_renamed_and_put_back_from_a_copy_has_both_items(tiny, write, files):
    write("b.stl", stl(1))
    tiny.add(files)
    (files / "b.stl").rename(files / "z.stl")
    for name in ["a", "b", *(f"m{number}" for number in range(200))]:
        write(f"{name}.stl", stl(1))
    tiny.add(files)
    assert len(tiny) == 203


def test_a_deleted_files_id_is_not_given_to_the_next_of_its_name(tiny, write, files):
    write("other.stl", stl(0))
    path = write("a.stl", stl(1))
    tiny.add(files)
    before = ids_by_length(tiny)
    path.unlink()
    tiny.add(files)
    write("a.stl", stl(2))
    tiny.add(files)
    assert ids_by_length(tiny)[2] != before[1]
    write("restored.stl", stl(1))
    tiny.add(files)
    assert ids_by_length(tiny)[1] == before[1]


def test_a_file_that_moved_and_was_broken_for_a_time_keeps_its_id(tiny, write, files):
    write("a.stl", stl(1))
    tiny.add(files)
    (before,) = ids_by_name(tiny).values()
    (files / "a.stl").rename(files / "b.stl")
    for data in stl(1), b"", stl(2):
        write("b.stl", data)
        tiny.add(files)
    assert ids_by_name(tiny) == {"b.stl": before}


def test_a_move_between_sources_is_followed_whichever_is_indexed_first(tiny, write, files):
    write("from/other.stl", stl(0))
    write("to/other.stl", stl(1))
    path = write("from/a.stl", stl(2))
    tiny.add(files / "from")
    before = ids_by_length(tiny)
    path.rename(files / "to/b.stl")
    tiny.add(files / "from")
    tiny.add(files / "to")
    assert ids_by_length(tiny)[2] == before[2]


def test_a_member_keeps_its_id_in_a_new_folder_of_its_archive(tiny, write, files):
    write("a.zip", zipped({"a.stl": stl(1), "b.stl": stl(2)}))
    tiny.add(files)
    before = ids_by_length(tiny)
    write("a.zip", zipped({"parts/a.stl": stl(1), "b.stl": stl(2)}))
    assert counts(tiny.add(files)) == {"moved": 1, "unchanged": 1}
    assert ids_by_length(tiny) == before


@pytest.mark.parametrize(("source", "to"), ["az", "za"])
def test_a_member_keeps_its_id_in_another_archive(tiny, write, files, source, to):
    between = [write(f"m{number}.stl", stl(0)) for number in range(200)]
    write(f"{source}.zip", zipped({"a.stl": stl(1), "b.stl": stl(2)}))
    tiny.add(files)
    before = ids_by_length(tiny)
    write(f"{source}.zip", zipped({"b.stl": stl(2)}))
    write(f"{to}.zip", zipped({"a.stl": stl(1)}))
    for path in between:
        os.utime(path)
    tiny.add(files)
    assert ids_by_length(tiny) == before


def test_members_and_parts_get_their_ids_back_from_a_file_that_is_mended_and_edited(tiny, write, files):
    def index(members, parts):
        write("a.zip", members)
        write("b.3mf", parts)
        tiny.add(files)
        return [item.id for item in tiny.items()]

    before = index(zipped({"a.stl": stl(1)}), plate(("x", block(2)), ("y", block(3))))
    assert index(b"PK half", b"") == []
    after = index(zipped({"a.stl": stl(4)}), plate(("x", block(2)), ("y", block(3)), ("z", block(5))))
    assert after[:4] == before


def test_a_part_that_was_taken_off_its_plate_comes_back_with_its_id(tiny, write):
    def index_plate(*numbers):
        tiny.add(write("a.3mf", plate(*((f"Body {at}", block(number)) for at, number in enumerate(numbers)))))
        return ids_by_length(tiny)

    before = index_plate(1, 20, 40)
    index_plate(1, 20)
    assert index_plate(1, 20, 60)[60] not in before.values()
    assert index_plate(1) == {}
    assert index_plate(40, 1, 20) == before


def test_an_overwritten_file_that_is_restored_gets_its_own_id_back(tiny, write, files):
    a, b = write("a.stl", stl(1)), write("b.stl", stl(2))
    tiny.add(files)
    before = ids_by_name(tiny)
    a.replace(b)
    tiny.add(files)
    write("b.stl", stl(2))
    tiny.add(files)
    write("a.stl", stl(1))
    tiny.add(files)
    assert ids_by_name(tiny) == before


def test_parts_follow_a_file_whose_whole_was_removed(tiny, write, files):
    tiny.add(write("a.3mf", plate(("x", block(2)), ("y", block(3)))))
    before = [item.id for item in tiny.items()]
    tiny.remove(before[0])
    tiny.add((files / "a.3mf").rename(files / "b.3mf"))
    assert [item.id for item in tiny.items()] == before


def test_a_removed_part_gets_its_id_back_after_an_edit(tiny, write):
    tiny.add(write("a.3mf", plate(("x", block(2)), ("y", block(3)))))
    before = ids_by_length(tiny)
    tiny.remove(before[3])
    tiny.add(write("a.3mf", plate(("y", block(3)), ("z", block(40)))))
    assert ids_by_length(tiny)[3] == before[3]


def test_copies_in_a_library_that_went_to_another_disk_keep_their_own_ids(tiny, write, files, tmp_path):
    for number in range(12):
        write(f"{number}.stl", stl(1))
    write("bad.stl", b"")
    tiny.add(files)
    before = ids_by_name(tiny)
    shutil.copytree(files, tmp_path / "elsewhere")
    shutil.rmtree(files)
    assert counts(tiny.add(tmp_path / "elsewhere")) == {"moved": 12}
    assert ids_by_name(tiny) == before
    assert [failure.path for failure in tiny.status().failures] == [str(tmp_path / "elsewhere/bad.stl")]


@pytest.mark.parametrize("name", ["", "Body", "Body {}"], ids=["unnamed", "one name", "numbered"])
def test_parts_keep_their_ids_when_others_come_and_go(tiny, write, files, name):
    def index_plate(*numbers):
        write("a.3mf", plate(*((name.format(place), block(number)) for place, number in enumerate(numbers))))
        tiny.add(files)
        return ids_by_length(tiny)

    before = index_plate(1, 20, 40)
    assert index_plate(20, 40) == {20: before[20], 40: before[40]}
    after = index_plate(40, 20, 60)
    assert after.pop(60) not in before.values()
    assert after == {20: before[20], 40: before[40]}


def test_a_mirror_twin_does_not_take_the_id_of_the_deleted_one(tiny, write, files):
    left, right, other = ("", block(1)), ("", block(1).apply_scale([-1, 1, 1])), ("", block(9))
    write("a.3mf", plate(left, right, other))
    tiny.add(files)
    before = [item.id for item in tiny.items()]
    write("a.3mf", plate(right, other))
    tiny.add(files)
    assert [item.id for item in tiny.items()] == [before[0], *before[2:]]


@pytest.mark.parametrize(("name", "edited"), [("lid", block(30)), ("", block(1).apply_scale([1.1, 1, 1]))])
def test_an_edited_part_keeps_its_id(tiny, write, files, name, edited):
    write("a.3mf", plate(("box", block(9)), (name, block(1))))
    tiny.add(files)
    whole, box, lid = (item.id for item in tiny.items())
    write("a.3mf", plate((name, edited), ("box", block(9))))
    tiny.add(files)
    assert [item.id for item in tiny.items()] == [whole, lid, box]


def test_merging_keeps_the_ids_of_a_library_that_moved(tiny, write, files, tmp_path):
    write("a.stl", stl(1))
    write("b.3mf", plate(("x", block(2)), ("y", block(3))))
    tiny.add(files)
    stale = shutil.copytree(tiny.folder, tmp_path / "stale")
    tiny.add(files.rename(tmp_path / "moved"))
    for number, order in enumerate([[tiny.folder], [stale, tiny.folder], [tiny.folder, stale]]):
        with Index(tmp_path / f"whole {number}") as whole:
            whole.merge(*order)
            assert whole.items() == tiny.items()


def test_merging_keeps_equal_files_that_lie_on_other_machines(tiny, tiny_encoder, write, files, tmp_path):
    tiny.add(write("one/a.stl", stl(1)))
    with Index(tmp_path / "other", encoder=tiny_encoder) as other:
        other.add(write("two/a.stl", stl(1)))
        expected = tiny.items() + other.items()
    shutil.rmtree(files)
    tiny.merge(other.folder)
    assert tiny.items() == expected


@pytest.mark.parametrize("origin", ["origin", "''"], ids=["known", "as in format 1"])
def test_merging_keeps_each_copy_and_link_of_a_file_on_another_machine(tiny, index, write, files, origin):
    for name in "abc":
        os.link(write(f"{name}.stl", stl(1)), files / f"{name} link.stl")
    tiny.add(files)
    with closing(sqlite3.connect(tiny.folder / "index.sqlite")) as database, database:
        database.execute(f"UPDATE items SET origin = {origin}")
    shutil.rmtree(files)
    with Index(index.folder) as whole:
        whole.merge(tiny.folder)
        assert whole.items() == tiny.items()


@pytest.mark.parametrize("to", ["a.stl", "c.stl"])
def test_merging_a_newer_index_follows_a_rename(tiny, tiny_encoder, write, files, tmp_path, to):
    write("a.stl", stl(1))
    write("b.stl", stl(2))
    tiny.add(files)
    before = ids_by_name(tiny)
    (files / "b.stl").replace(files / to)
    with Index(tmp_path / "newer", encoder=tiny_encoder) as newer:
        newer.add(files)
    tiny.merge(newer.folder)
    assert ids_by_name(tiny) == {"a.stl": before["a.stl"]} | {to: before["b.stl"]}


def test_the_last_download_keeps_its_id_when_it_is_unpacked_into_the_library(tiny, write, files):
    tiny.add(write("downloads/a.zip", zipped({"a.stl": stl(1)})).parent)
    before = ids_by_name(tiny)
    (files / "downloads/a.zip").unlink()
    tiny.add(files / "downloads", write("library/a.stl", stl(1)).parent)
    assert [item.id for item in tiny.items()] == list(before.values())


def test_merging_an_older_index_brings_no_archive_back_that_was_edited_and_moved(
    tiny, write, files, tmp_path
):
    tiny.add(write("a.zip", zipped({"a.stl": stl(1), "b.stl": stl(2)})))
    older = shutil.copytree(tiny.folder, tmp_path / "older")
    tiny.add(write("a.zip", zipped({"b.stl": stl(2)})))
    tiny.add((files / "a.zip").rename(files / "b.zip"))
    before = tiny.items()
    tiny.merge(older)
    assert tiny.items() == before


def test_merging_leaves_a_removed_part_out(tiny, write, tmp_path):
    tiny.add(write("a.3mf", plate(("x", block(1)), ("y", block(2)))))
    tiny.add(write("a.3mf", plate(("y", block(2)), ("z", block(40)))))
    tiny.remove(ids_by_length(tiny)[40])
    with Index(tmp_path / "whole") as whole:
        whole.merge(tiny.folder)
        assert whole.items() == tiny.items()


def test_merging_an_older_index_does_not_undo_a_new_photo(tiny, files, tmp_path):
    Image.radial_gradient("L").save(files / "a.png")
    tiny.add(files)
    older = shutil.copytree(tiny.folder, tmp_path / "older")
    Image.linear_gradient("L").save(files / "a.png")
    tiny.add(files)
    before = tiny.vectors(tiny.items()[0].id)
    tiny.merge(older)
    assert (tiny.vectors(tiny.items()[0].id) == before).all()


def test_merging_an_older_index_does_not_undo_an_edit(tiny, write, files, tmp_path):
    tiny.add(write("a.stl", stl(1)))
    older = shutil.copytree(tiny.folder, tmp_path / "older")
    tiny.add(write("a.stl", stl(2)))
    before = tiny.items()
    tiny.merge(older)
    assert tiny.items() == before


def test_ready_made_vectors_erase_no_other_item(tiny, write):
    tiny.add(write("a.stl", stl(1)))
    tiny.add_vectors(["v"], np.ones((1, 48)), "one")
    before = tiny.items()
    for taken, collection, holder in [(before[1].id, "default", "indexed file"), ("v", "two", "'one'")]:
        with pytest.raises(UsageError, match=holder):
            tiny.add_vectors(["new", taken], np.ones((2, 48)), collection)
    assert tiny.items() == before
    tiny.add_vectors(["v"], 2 * np.ones((1, 48)), "one")
    assert tiny.vectors("v")[0, 0] == 2


@pytest.mark.parametrize("vector", [[0, 0], [[1, 1], [0, 0]], [1e-30, 0]])
def test_a_zero_vector_is_refused(index, vector):
    with pytest.raises(UsageError, match="zero"):
        index.add_vectors(["a"], [vector])


def test_indexing_again_brings_a_removed_part_back_to_searches(tiny, write):
    tiny.add(path := write("a.3mf", plate(("x", block(2)), ("y", block(3)))))
    before = tiny.items()
    tiny.remove(before[1].id)
    os.utime(path)
    tiny.add(path)
    assert tiny.items() == before
    assert before[1].id in [hit.id for hit in tiny.search(before[2].id)]
