import numpy as np
import pytest


@pytest.fixture
def noisy(index):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(6, 1, 8)) + random.normal(size=(6, 7, 8))
    index.add_vectors([f"m{n}" for n in range(42)], vectors.reshape(42, 8))
    return index, {f"m{n}": f"class{n // 7}" for n in range(42)}


def test_trec_files_give_trec_eval_our_scores(noisy, tmp_path):
    pytrec_eval = pytest.importorskip("pytrec_eval")  # it has no wheel for Linux on Arm
    index, labels = noisy
    ours = index.evaluate(labels, "default", out=tmp_path / "out")["default"]
    with (tmp_path / "out/qrels.txt").open() as qrels, (tmp_path / "out/default.trec").open() as run:
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {"map", "Rprec", "P.1"})
        theirs = judge.evaluate(pytrec_eval.parse_run(run)).values()
    for name, measure in {"mAP": "map", "FT": "Rprec", "NN": "P_1"}.items():
        assert 0.3 < ours[name] == pytest.approx(np.mean([query[measure] for query in theirs]))
    assert {"precision-recall.png", "default-tsne.png"} <= {
        file.name for file in (tmp_path / "out").iterdir()
    }


def test_a_matrix_round_trips_with_absent_models_in_place(noisy, tmp_path):
    index, labels = noisy
    labels = {"gone": "class0"} | dict(reversed(labels.items()))
    first = index.evaluate(labels, "cosine", out=tmp_path / "out")
    matrix = tmp_path / "out/cosine.matrix"
    assert (first.absent, matrix.stat().st_size) == (["gone"], 4 * 43**2)
    assert index.evaluate(labels, str(matrix))[str(matrix)] == first["cosine"]


def test_evaluation_ranks_as_search_does(noisy):
    index, labels = noisy
    found = [[labels[hit.id] == label for hit in index.search(name, k=6)] for name, label in labels.items()]
    assert index.evaluate(labels)["default"]["FT"] == pytest.approx(np.mean(found))


def test_the_command_prints_the_convention_and_every_criterion(cli, indexed):
    result = cli(
        "evaluate",
        "--labels",
        "folders",
        "--method",
        "cosine",
        "--method",
        "flge",
        "--json",
        "--index",
        indexed.folder,
    )
    assert {"NN", "FT", "ST", "F", "E", "DCG", "ANMRR", "AUC", "mAP"} <= set(result["flge"])
    assert result["cosine"]["NN"] > 0.9
    assert (
        "Convention flge"
        in cli("evaluate", "--labels", "folders", "--convention", "flge", "--index", indexed.folder).stdout
    )
