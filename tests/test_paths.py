"""A disk that ignores letter case, as on Windows and macOS. Links stand in for the other spellings."""

import os

import pytest
from comparing import counts
from meshes import stl


@pytest.fixture
def ignoring_case(monkeypatch):
    """Make a path answer to other spellings, which its folder does not list."""
    hidden, listdir, scandir = set(), os.listdir, os.scandir

    class Listing(list):
        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    def listed(folder="."):
        if not any(str(folder).lower() == os.path.dirname(path).lower() for path in hidden):
            return scandir(folder)
        names = {os.path.basename(path) for path in hidden}
        return Listing(entry for entry in scandir(folder) if entry.name not in names)

    monkeypatch.setattr(os, "scandir", listed)
    monkeypatch.setattr(os, "listdir", lambda at=".": [n for n in listdir(at) if f"{at}/{n}" not in hidden])

    def answer_to(path, *names):
        for name in {*names, *(name.swapcase() for name in (*names, path.name))} - {path.name}:
            path.with_name(name).symlink_to(path)
            hidden.add(str(path.with_name(name)))

    return answer_to


def test_a_source_in_another_case_is_the_same_source(tiny, write, files, ignoring_case):
    path = write("Models/a.stl", stl(1))
    ignoring_case(files / "Models", "models")
    tiny.add(files / "Models")
    assert counts(tiny.add(files / "models")) == {"unchanged": 1}
    assert [hit.path for hit in tiny.search(files / "models/a.stl", folder=files / "models")] == [str(path)]
    assert tiny.remove(files / "models") == 1


def test_a_file_renamed_to_another_case_is_one_item(tiny, write, files, ignoring_case):
    tiny.add(write("gear.stl", stl(1)).parent)
    (before,) = tiny.items()
    ignoring_case((files / "gear.stl").rename(files / "Gear.stl"), "gear.stl")
    tiny.add(files)
    assert [(item.id, item.name) for item in tiny.items()] == [(before.id, "Gear.stl")]


def test_where_case_counts_both_spellings_are_files(tiny, write, files):
    write("a.stl", stl(1))
    if write("A.STL", stl(2)).samefile(files / "a.stl"):
        pytest.skip("this disk ignores case")
    assert tiny.add(files / "a.stl", files / "A.STL").added == 2
