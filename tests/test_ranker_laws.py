"""What every method must satisfy, whatever its algorithm."""

import numpy as np
import pytest
from synthetic import view_sets

from shapeseek.evaluate.scores import score_similarity
from shapeseek.search.methods import METHODS, new_ranker

pytestmark = pytest.mark.parametrize("method", [*METHODS, "hausdorff+flge"])
SETS, LABELS = view_sets(classes=5, each=7, views=6, viewpoint=0.3)


def matrix(method, sets):
    return new_ranker(method).fit(sets).similarity_matrix(sets)


def test_it_is_finite_repeatable_and_finds_the_classes(method):
    scores = matrix(method, SETS)
    assert scores.shape == (35, 35)
    assert np.isfinite(scores).all()
    assert np.array_equal(scores, matrix(method, SETS))
    assert score_similarity(scores, LABELS).micro["FT"] > 0.7  # chance is 0.18


def test_permuting_the_input_permutes_the_output(method):
    order = np.random.default_rng(0).permutation(len(SETS))
    expected = matrix(method, SETS)[np.ix_(order, order)]
    assert matrix(method, SETS[order]) == pytest.approx(expected, rel=1e-3, abs=2e-3)


@pytest.mark.parametrize("items", [1, 2, 3, 12])
def test_tiny_galleries_and_uneven_view_counts(method, items):
    sets = [views[: 1 + number % 6] for number, views in enumerate(SETS[:items])]
    ranker = new_ranker(method).fit(sets)
    for scores in ranker.similarity(SETS[-1, :1]), ranker.similarity(sets[0], member=0):
        assert scores.shape == (items,)
        assert np.isfinite(scores).all()


def test_a_gallery_of_copies_stays_finite(method):
    assert np.isfinite(matrix(method, np.tile(SETS[0, :1], (6, 2, 1)))).all()


def test_a_saved_ranker_serves_an_outside_query(method):
    fitted = new_ranker(method).fit(SETS[1:])
    assert not any(array.dtype.hasobject for array in fitted.state().values())
    scores = new_ranker(method).restore(fitted.state()).similarity(SETS[0])
    assert np.array_equal(scores, fitted.similarity(SETS[0]))
    assert LABELS[1:][scores.argmax()] == LABELS[0]
    assert fitted.similarity(SETS[0], np.array([2, 20, 30])).argmax() == 0
