import shutil

import numpy as np
import pytest
from synthetic import view_sets

from shapeseek import Index, UsageError
from shapeseek.search import examples, rankers


@pytest.fixture
def labels(index):
    """Four classes, each of two kinds that look unlike. Half of the items are in the collection "known"."""
    sets, kinds = view_sets(8, 20)
    index.add_vectors(range(0, 160, 2), sets[::2], "known")
    index.add_vectors(range(1, 160, 2), sets[1::2], "new")
    return {str(number): f"class{kind // 2}" for number, kind in enumerate(kinds)}


def test_it_joins_what_only_labels_can_and_is_not_tested_on_its_examples(index, labels):
    assert index.teach(labels, "known").examples == 80
    result = Index(index.folder).evaluate(labels, ["default", "taught"])
    assert result["default"]["mAP"] < 0.8 < 0.97 < result["taught"]["mAP"]
    assert sorted(map(int, result.query_ids)) == list(range(1, 160, 2))
    with pytest.raises(UsageError, match="no fair test"):
        index.evaluate(labels, "taught", queries="known")


def test_the_default_ranking_knows_nothing_of_it(index, labels):
    before = index.search("1", 50)
    index.teach(labels, "known")
    index.close()
    shutil.rmtree(index.folder / "derived")
    assert index.search("1", 50) == before


def test_the_most_alike_of_a_class_come_first(index, labels):
    index.teach(labels, "known")
    found = [int(hit.id) for hit in index.search("1", 39, method="taught")]
    assert (max(found[:19]), max(found)) == (19, 39)


def test_a_kind_that_was_not_taught_still_finds_its_own(index, labels):
    index.teach({name: label for name, label in labels.items() if int(name) < 120}, "known")
    hits = index.search("141", 19, method="taught")
    assert min(int(hit.id) for hit in hits) == 140


def test_teaching_again_replaces_it_even_for_a_process_that_was_open(index, labels):
    with Index(index.folder) as other:
        index.teach(labels, "known")
        assert max(int(hit.id) for hit in other.search("1", 39, method="taught")) == 39
        index.teach({name: str(int(name) // 20 % 4) for name in labels}, "known")
        assert {int(hit.id) // 20 for hit in other.search("1", 39, method="taught")} == {0, 4}


def test_later_items_are_ranked_and_it_ends_with_its_last_example(index, labels):
    index.teach(labels, "known")
    index.add_vectors(["late"], [index.vectors("21") + 0.01], "new")
    assert "late" in [hit.id for hit in index.search("1", 40, method="taught")]
    index.remove(collection="known")
    with pytest.raises(UsageError, match="shapeseek teach"):
        index.search("1", method="taught")


def test_one_class_and_flge_are_refused(index, labels):
    with pytest.raises(UsageError, match="two classes"):
        index.teach(dict.fromkeys(labels, "all"))
    with pytest.raises(UsageError, match="cannot start FLGE"):
        index.search("1", method="taught+flge")


def test_from_the_command_line_test_folders_are_kept_for_the_test(cli, tiny, shapes, files):
    for name, number in np.ndindex(3, 3):
        kind = ("chair", "mug", "car")[name]
        (folder := files / kind / ("test" if number else "train")).mkdir(parents=True, exist_ok=True)
        shutil.copy(sorted((shapes / kind).iterdir())[number], folder)
    tiny.add(files)
    at = "--labels", "folders", "--json", "--index", tiny.folder
    assert cli("teach", *at) == {
        "examples": 3,
        "classes": ["car", "chair", "mug"],
        "held_out": 6,
        "absent": 0,
    }
    assert cli("evaluate", "--method", "taught", "--convention", "plain", *at)["taught"]["queries"] == 6


def test_what_was_labelled_but_not_sampled_is_not_tested_either(index, labels, monkeypatch):
    monkeypatch.setattr(examples, "_MOST_EXAMPLES", 20)
    assert index.teach(labels, "known").examples == 20
    assert len(index.evaluate(labels, "taught").query_ids) == 80


def test_a_removed_example_teaches_no_more_in_a_large_index(index, labels, monkeypatch):
    monkeypatch.setattr(rankers, "_ALWAYS_REFIT_UP_TO", 10)
    index.teach({"0": "a", "80": "a", "40": "b"})
    assert {int(hit.id) // 20 for hit in index.search("1", 30, method="taught")} == {0, 4}
    index.remove("80")
    assert index.search("1", 30, method="taught")[-1].score < 0.2


def test_a_library_that_lies_in_a_folder_named_test_is_not_held_out(tiny, shapes, files):
    for source, kind in ("test/library", "chair"), ("elsewhere", "mug"):
        shutil.copytree(shapes / kind, files / source)
        tiny.add(files / source)
    assert tiny.teach("folders").examples == 6


def test_an_inbox_can_be_ignored_and_a_class_may_be_named_test(cli, tiny, shapes, files):
    for name, kind in {"chairs": "chair", "test": "mug", "Inbox": "car"}.items():
        shutil.copytree(shapes / kind, files / name)
    tiny.add(files)
    done = cli("teach", "--labels", "folders", "--ignore", "inbox", "--index", tiny.folder)
    assert "6 examples: chairs, test" in done.stdout
    assert "Taught: 6 examples" in cli("status", "--index", tiny.folder).stdout
    with pytest.raises(UsageError, match="no fair test"):  # one class would score perfectly
        tiny.evaluate("folders", "taught")
    with pytest.raises(UsageError, match="no class 'inbx'"):
        tiny.teach("folders", ignore="inbx")
