import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from shapeseek import UsageError
from shapeseek.evaluate.criteria import Judgement
from shapeseek.evaluate.scores import paired_p_value, score, score_similarity

WORKED = Judgement.of([1, 0, 1, 0, 0, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ("psb", {"NN": 1, "FT": 0.6667, "ST": 1, "E": 0.5, "DCG": 0.7670, "mAP": 0.7222, "ANMRR": 0.2424}),
        ("flge", {"NN": 1, "FT": 0.5, "ST": 0.75, "DCG": 0.6199, "ANMRR": 0.2308, "F": 8 / 14}),
        ("vda", {"FT": 2 / 3, "ST": 2 / 3, "DCG": 0.6199, "ANMRR": (11 / 3 - 2) / 5, "F": 0.5}),
    ],
)
def test_a_ranking_worked_by_hand(convention, expected):
    micro = score([WORKED], ["a"], convention).micro
    assert {name: micro[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_a_perfect_ranking_reaches_each_conventions_ceiling():
    labels = np.repeat(list("abcdefgh"), 10)
    perfect = (labels == labels[:, None]).astype(float)
    psb, flge = (score_similarity(perfect, labels, convention=name).micro for name in ("psb", "flge"))
    assert [psb[name] for name in ("FT", "ST", "DCG", "AUC", "mAP", "ANMRR")] == pytest.approx(
        [1, 1, 1, 1, 1, 0]
    )
    assert [flge[name] for name in ("FT", "ST", "F", "AUC", "ANMRR")] == pytest.approx(
        [0.9, 0.9, 2 / 3, 0.9, 0]
    )


def test_small_and_miscellaneous_classes_do_not_query_under_psb():
    labels = ["a", "a", "a", "b", "b", "-1", "-1", "-1"]
    assert list(score_similarity(np.eye(8), labels).queries) == [0, 1, 2]
    assert list(score_similarity(np.eye(8), labels, convention="plain").queries) == [0, 1, 2, 3, 4]
    with pytest.raises(UsageError, match="three or more"):
        score_similarity(np.eye(2), ["a", "a"])


def test_separate_sets_agree_with_scikit_learn_and_macro_weighs_classes_equally():
    similarity, gallery = np.random.default_rng(0).random((4, 30)), np.array(list("ab") * 15)
    scores = score_similarity(similarity, list("aaab"), gallery)
    expected = [average_precision_score(gallery == c, row) for c, row in zip("aaab", similarity, strict=True)]
    assert scores.per_query["mAP"] == pytest.approx(expected)
    assert scores.macro["mAP"] == pytest.approx((np.mean(expected[:3]) + expected[3]) / 2)


def test_the_paired_test_tells_a_gain_from_chance():
    labels, random = np.repeat(list("abcde"), 8), np.random.default_rng(0)
    noise, other, better = (
        score_similarity(random.random((40, 40)) + gain * (labels == labels[:, None]), labels)
        for gain in (0, 0, 0.3)
    )
    assert paired_p_value(noise, better) < 1e-4 < 0.05 < paired_p_value(noise, other)
    assert paired_p_value(noise, noise) == 1
