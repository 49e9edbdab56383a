import numpy as np
import pytest
from synthetic import shifted, view_sets

from shapeseek import Index, UsageError


@pytest.fixture
def sides(index):
    source, labels, target = shifted()
    index.add_vectors([f"s{n}" for n in range(60)], source, "catalogue")
    index.add_vectors([f"t{n}" for n in range(60)], target, "scans")
    return {f"{side}{n}": f"class{label}" for side in "st" for n, label in enumerate(labels)}


def test_adapting_helps_both_ways_and_lasts(index, sides):
    def tiers(opened):
        ways = [("scans", "catalogue"), ("catalogue", "scans")]
        return np.array([opened.evaluate(sides, queries=a, gallery=b)["default"]["FT"] for a, b in ways])

    before = tiers(index)
    assert index.adapt("catalogue", "scans", sides).k == 6
    assert (tiers(Index(index.folder)) > np.maximum(before + 0.02, 0.9)).all()


def test_target_labels_change_nothing(index, sides):
    index.adapt("catalogue", "scans", sides)
    expected = index.search("t0", collection="catalogue")
    index.adapt(
        "catalogue", "scans", {name: label if name < "t" else "wrong" for name, label in sides.items()}
    )
    assert index.search("t0", collection="catalogue") == expected


def test_new_items_and_outside_queries_use_it(index, sides):
    index.adapt("catalogue", "scans", sides)
    expected, vectors = index.search("t0", collection="catalogue"), index.vectors("t0") * 2
    outside = index.search(vectors, collection="catalogue", side="scans")
    index.add_vectors(["new"], [vectors], "scans")
    for hits in outside, index.search("new", collection="catalogue"):
        assert [hit.id for hit in hits] == [hit.id for hit in expected]
    assert index.search(vectors, collection="catalogue")[0].score != pytest.approx(expected[0].score)


def test_the_most_similar_item_of_a_class_comes_first(index):
    sets, labels = view_sets()
    index.add_vectors([f"s{n}" for n in range(64)], sets, "a")
    index.add_vectors([f"t{n}" for n in range(64)], sets + 0.3, "b")
    index.adapt("a", "b", {f"s{n}": str(label) for n, label in enumerate(labels)})
    assert all(index.search(f"t{n}", 1, "a")[0].id == f"s{n}" for n in range(64))


def test_a_class_that_the_source_lacks_gets_no_confident_score(index, sides):
    index.remove(*(f"s{n}" for n in range(10)))
    index.adapt("catalogue", "scans", sides)
    best = [index.search(f"t{n}", 1, "catalogue")[0].score for n in range(60)]
    assert np.median(best[:10]) < 0.5 < 0.7 < np.median(best[10:])


def test_without_labels_it_centres_and_says_so(cli, index, sides):
    done = cli("adapt", "--source", "catalogue", "--target", "scans", "--index", index.folder)
    assert "by centring each side" in done.stdout
    assert index.evaluate(sides, queries="scans", gallery="catalogue")["default"]["FT"] > 0.8
    index.remove(collection="scans")
    assert index.status().adaptations == []
    with pytest.raises(UsageError, match="two different collections"):
        index.adapt("catalogue", "catalogue")


def test_the_three_scenarios_with_their_controls_and_sweeps(index, sides, tmp_path):
    scenarios = index.evaluate_across("catalogue", "scans", sides, out=tmp_path / "out")
    assert list(scenarios) == ["scans searches catalogue", "catalogue searches scans", "mixture"]
    for scenario in scenarios.values():
        assert scenario["adapt"]["FT"] > scenario["cosine"]["FT"]
        assert "predicted-class" in scenario.scores
    assert {"sweep-beta.png", "sweep-k.png"} <= {file.name for file in (tmp_path / "out").iterdir()}


def test_models_are_adapted_by_looks_and_form_and_keep_their_labels(index, shapes):
    for kind in "chair", "mug", "car":
        for number, path in enumerate(sorted((shapes / kind).iterdir())):
            index.add(path, collection="new" if number == 0 else "known")
    index.adapt("known", "new", "folders")
    with Index(index.folder) as reopened:
        for item in (each for each in reopened.items("new") if not each.part):
            for hits in (
                reopened.search(item.id, 1, "known"),
                reopened.search(reopened.vectors(item.id), 1, "known", side="new"),  # which has no form
            ):
                assert (hits[0].name[:3], hits[0].score > 0.5) == (item.name[:3], True)
