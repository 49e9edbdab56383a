import pytest

from shapeseek import Item, UsageError
from shapeseek.labels.folders import example_folders

SORTED = ["a:/m/cup/1.stl", "a:/m/dog/2.stl"]


def classes(places, chosen=""):
    """``places`` are "collection:path", with "!member" for an archive. Those that start so are chosen."""
    items = []
    for place in places:
        collection, _, location = place.partition(":")
        path, _, member = location.partition("!")
        items.append(Item(place, path, collection, member))
    return [name for _, name in example_folders(items, {p for p in places if p.startswith(chosen)})]


@pytest.mark.parametrize(
    ("others", "chosen"),
    [
        (["a:/m/loose.stl"], ""),
        (["a:/m/loose.zip!3.stl"], ""),
        (["b:/inbox/3.stl", "b:/inbox/4.stl"], ""),
        (["b:/scans/monday/3.stl", "b:/scans/tuesday/4.stl"], "b:"),
        (["a:/m/unsorted/3.stl"], "a:/m/unsorted"),
        (["a:/downloads/3.stl"], "a:/downloads"),
        ([], ""),
    ],
)
def test_only_the_sorted_files_are_examples(others, chosen):
    assert classes(SORTED + others, chosen) == ["cup", "dog"]


def test_one_folder_may_be_the_only_class():
    assert classes(["a:/m/cup/1.stl", "a:/m/loose.stl"]) == ["cup"]
    assert classes(["a:/cup/1.stl", "b:/inbox/2.stl"], "b:") == ["cup"]


def test_files_that_are_all_loose_get_advice():
    with pytest.raises(UsageError, match="No files are sorted"):
        classes(["a:/m/1.stl", "a:/m/2.stl"])
