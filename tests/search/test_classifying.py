import shutil

import numpy as np
import pytest
import trimesh
from meshes import stl
from synthetic import shifted, view_sets

from shapeseek import Index, UsageError

SETS, CLASSES = view_sets(each=12)
IDS = [f"v{number}" for number in range(len(SETS))]
TRUTH = {name: f"class {number}" if number < 6 else None for name, number in zip(IDS, CLASSES, strict=True)}
GIVEN = {name: TRUTH[name] for name in IDS[:72:4]}


@pytest.fixture
def vectors(index):
    index.add_vectors(IDS, SETS)
    return index


def share_right(found, truth):
    return np.mean([each.label == truth[each.id] for each in found])


def test_a_few_labels_classify_the_rest(vectors):
    found = vectors.classify(labels=GIVEN | {"gone": "class 0"})
    assert share_right(found, TRUTH) > 0.9
    assert {each.id: each.label for each in found if each.given} == GIVEN
    assert (len(found), len(found.classes), found.examples, found.absent) == (96, 6, 18, 1)
    for each in found:
        assert 0 < each.confidence <= 1
        assert each.given or each.runner_up in set(found.classes) - {each.label}


def test_names_and_order_change_nothing(vectors, tmp_path):
    renamed = {name: f"w{999 - number}" for number, name in enumerate(IDS)}
    with Index(tmp_path / "other") as other:
        other.add_vectors([renamed[name] for name in IDS[::-1]], SETS[::-1])
        again = other.classify(labels={renamed[name]: GIVEN[name] for name in reversed(GIVEN)})
    expected = {renamed[each.id]: (each.label, each.confidence) for each in vectors.classify(labels=GIVEN)}
    assert {each.id: (each.label, each.confidence) for each in again} == expected


def test_labels_may_be_in_another_collection_and_nothing_is_written(index):
    source, classes, target = shifted()
    index.add_vectors([f"s{n}" for n in range(60)], source, "catalogue")
    index.add_vectors([f"t{n}" for n in range(60)], target, "scans")
    index.close()
    shutil.rmtree(index.folder / "derived", ignore_errors=True)
    before = {file: file.read_bytes() for file in index.folder.iterdir()}
    found = index.classify(labels={f"s{n}": str(name) for n, name in enumerate(classes)}, collection="scans")
    index.close()
    assert share_right(found, {f"t{n}": str(name) for n, name in enumerate(classes)}) > 0.85
    assert {file: file.read_bytes() for file in index.folder.iterdir()} == before


def test_more_examples_than_it_learns_from_still_teach_every_class(vectors, monkeypatch):
    monkeypatch.setattr("shapeseek.search.examples._MOST_EXAMPLES", 12)
    found = vectors.classify(labels={name: TRUTH[name] for name in [*IDS[:10], *GIVEN]})
    assert share_right(found, TRUTH) > 0.9


def test_too_many_classes_are_refused(vectors, monkeypatch):
    monkeypatch.setattr("shapeseek.search.examples._MOST_CLASSES", 5)
    with pytest.raises(UsageError, match="6 classes, and the limit is 5"):
        vectors.classify(labels=GIVEN)


def add_without_looks(index, folder):
    def stop(stage):
        if stage == "Encoding":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add(folder, on_stage=stop)


def test_items_without_looks_are_left_out_and_counted(tiny, write, files):
    for number, name in enumerate(["a/1.stl", "b/2.stl", "loose.stl"], 1):
        write(name, stl(number))
    add_without_looks(tiny, files)
    with pytest.raises(UsageError, match="None of the labelled items has its looks"):
        tiny.classify(labels="folders")
    tiny.refresh()
    write("c/late example.stl", stl(4))
    write("late.stl", stl(5))
    add_without_looks(tiny, files)
    found = tiny.classify(labels="folders")
    assert sorted(each.name for each in found) == ["1.stl", "2.stl", "loose.stl"]
    assert (found.classes, found.examples, found.without_looks) == (["a", "b"], 2, 2)


def test_words_find_nothing_to_classify_before_any_looks(write, files, tmp_path):
    write("1.stl", stl(1))
    with Index(tmp_path / "words") as index:
        add_without_looks(index, files)
        found = index.classify("chair,mug")
    assert (found, found.without_looks) == ([], 1)


def test_loose_files_copies_and_parts_beside_class_folders(index, shapes, files):
    for name in "chair", "mug", "car":
        shutil.copytree(shapes / name, files / name)
        (files / name / f"{name}_1.stl").rename(files / f"loose-{name}.stl")
    shutil.copy(files / "mug/mug_2.stl", files / "copy.stl")
    bodies = (
        trimesh.creation.box([9, 9, 9]),
        trimesh.creation.icosphere(radius=5).apply_translation([40, 0, 0]),
    )
    trimesh.util.concatenate(bodies).export(files / "car/plate.stl")
    index.add(files)
    found = index.classify(labels="folders")
    suggested = {each.name: each for each in found if not each.given and not each.part}
    assert {name: each.label for name, each in suggested.items()} == {
        "copy.stl": "mug",
        **{f"loose-{name}.stl": name for name in ("chair", "mug", "car")},
    }
    assert suggested["copy.stl"].confidence == 1
    parts = [each for each in found if each.part]
    assert parts and not any(each.given for each in parts)
    assert "block" in index.classify(labels={parts[0].id: "block"}).classes


def test_words_classify_models_and_a_filter_only_chooses(with_words, shapes):
    found = with_words.classify("Chair,coffee_mug,,car,chair")
    assert found.classes == ["Chair", "car", "coffee_mug"]
    by_folder = {name: [each for each in found if f"/{name}/" in each.path] for name in ("chair", "mug")}
    assert {each.label for each in by_folder["chair"]} == {"Chair"}
    assert {each.label for each in by_folder["mug"]} == {"coffee_mug"}
    assert with_words.classify(found.classes, folder=shapes / "mug") == by_folder["mug"]
    assert {each.label for each in with_words.classify("giraffe", folder=shapes / "mug")} == {None}


def test_words_need_a_text_tower(indexed):
    with pytest.raises(UsageError, match=r"\(fast\) cannot classify by words.*--labels"):
        indexed.classify("chair")


@pytest.mark.parametrize("both", [{}, {"classes": "chair", "labels": GIVEN}])
def test_it_takes_words_or_labels(vectors, both):
    with pytest.raises(UsageError, match="either"):
        vectors.classify(**both)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("collection", ["default", "other"])
def test_one_example_and_one_item_are_enough(index, collection):
    index.add_vectors(["known"], SETS[:1])
    index.add_vectors(["new"], SETS[1:2], collection)
    (new,) = [each for each in index.classify(labels={"known": "bolt"}) if not each.given]
    assert {new.label, new.runner_up} == {"bolt", None}
    assert 0.5 <= new.confidence <= 1
