import os

import pytest
from meshes import as_stl, box, bracket, plate, stl
from packing import zipped

from shapeseek import UsageError


@pytest.fixture
def stocked(tiny, write, files):
    for day, (name, side) in enumerate(
        [("b/Z.stl", 30), ("b/deep/a.stl", 10), ("a.stl", 20.3), ("b/c.stl", 20)]
    ):
        os.utime(write(name, as_stl(box([0, 0, 0], [side, 8, 5]))), (0, 1e9 + 86400 * day))
    os.utime(write("b/pack.zip", zipped({"in/m.stl": as_stl(box([0, 0, 0], [40, 8, 5]))})), (0, 5e8))
    tiny.add(files)
    return tiny


@pytest.mark.parametrize(
    ("order", "filters", "expected"),
    [
        ("path", {}, "a c a m Z"),
        ("newest", {}, "c a a Z m"),
        ("largest", {"max_size": 35}, "Z a c a"),
        ("smallest", {"folder": "b"}, "a c Z m"),
        ("closest", {"size": (20, 8, 5)}, "c a"),
        ("closest", {}, "a c a m Z"),
    ],
)
def test_pages_follow_an_order_to_its_end(stocked, order, filters, expected):
    pages = [stocked.page(offset, 2, order=order, **filters) for offset in (0, 2, 4, 6)]
    assert [item.name[0] for page in pages for item in page] == expected.split()
    assert stocked.count(order=order, **filters) == len(expected.split())


def test_a_listing_follows_the_index_and_refuses_other_orders(stocked):
    assert stocked.count() == 5
    stocked.remove(stocked.page(0, 1)[0].id)
    assert stocked.count() == len(stocked.page(0, 9)) == 4
    with pytest.raises(UsageError, match="Unknown order"):
        stocked.page(0, 1, order="id; DROP TABLE items")


def test_each_folder_of_the_tree_filters_to_its_count(stocked, files):
    stocked.add(files / "b/deep", collection="again")
    seen, waiting = {}, stocked.folders()
    while waiting:
        folder = waiting.pop()
        seen[os.path.relpath(folder.path, files)] = folder.items
        assert stocked.count(folder=folder.path) == folder.items
        below = stocked.folders(folder.path)
        assert bool(below) == folder.has_folders
        waiting += below
    assert seen == {".": 6, "b": 5, "b/deep": 2, "b/pack.zip": 1, "b/pack.zip/in": 1}
    assert [folder.name for folder in stocked.folders(collection="again")] == ["deep"]


def test_a_whole_lists_its_own_parts(tiny, write, files):
    write("pack.zip", zipped({f"{n}.3mf": plate(("x", bracket(n)), ("y", bracket(n + 5))) for n in (1, 2)}))
    tiny.add(files)
    whole, *parts = tiny.items()[:3]
    assert tiny.parts(whole.id) == parts
    assert [
        around.parts
        for around in map(tiny.surroundings([whole.id, parts[0].id]).get, [whole.id, parts[0].id])
    ] == [2, 0]


def test_a_place_is_verified_only_while_its_file_has_the_bytes(tiny, write, files):
    paths = [write(f"{name}.stl", stl(1)) for name in "abcd"]
    tiny.add(files)
    paths[0].write_bytes(stl(2))
    paths[1].unlink()
    os.utime(paths[3], (0, 0))
    places = tiny.places(tiny.items()[2].id)
    assert [(item.name[0], cause is None) for item, cause in places] == [
        ("c", True),
        ("a", False),
        ("b", False),
        ("d", True),
    ]


@pytest.mark.parametrize("text", ["clip", None])
def test_a_stacked_search_fills_its_hits_with_distinct_files(tiny, write, files, text):
    write("pack.zip", zipped({f"{copy}/clip_{n}.stl": stl(n) for n in range(5) for copy in range(30)}))
    tiny.add(files)
    hits = tiny.search(None if text else tiny.items()[0].id, k=4, text=text, stacked=True)
    assert len({hit.name for hit in hits}) == len(hits) == 4


def test_a_pasted_path_leads_its_stack(tiny, write, files):
    paths = [write(f"{folder}/clip.stl", stl(1)) for folder in "abc"]
    tiny.add(files)
    assert [hit.path for hit in tiny.search(text=str(paths[1]), stacked=True)] == [str(paths[1])]


def test_a_stack_is_led_by_a_file_that_is_there_and_crossed_as_a_whole(tiny, write, files, tmp_path):
    gone, changed, kept = (write(f"{folder}/clip.stl", stl(1)) for folder in "abc")
    other = write("other.stl", stl(2))
    tiny.add(files)
    gone.unlink()
    changed.write_bytes(stl(3))
    (query := tmp_path / "query.stl").write_bytes(stl(1))
    first = tiny.search(query, stacked=True)[0]
    assert (first.path, first.relation) == (str(kept), "same bytes")
    assert [hit.path for hit in tiny.search(query, unlike=[first.id], stacked=True)] == [str(other)]


def test_a_new_date_alone_changes_the_order(stocked, files):
    assert stocked.page(0, 1, order="newest")[0].name == "c.stl"
    os.utime(files / "b/Z.stl")
    stocked.refresh()
    assert stocked.page(0, 1, order="newest")[0].name == "Z.stl"


def test_a_stack_that_is_found_by_name_is_led_by_a_file_that_is_there(tiny, write, files):
    named, other = write("hinge.stl", stl(1)), write("untitled.stl", stl(1))
    tiny.add(files)
    named.unlink()
    assert [hit.path for hit in tiny.search(text="hinge", stacked=True)] == [str(other)]
