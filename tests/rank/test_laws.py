"""What every method must satisfy, whatever its algorithm."""

from functools import cache

import numpy as np
import pytest
from synthetic import view_sets

from shapeseek.demo.designs import DESIGNS
from shapeseek.evaluate.scores import score_similarity
from shapeseek.formats import Shape
from shapeseek.geometry.framing import Frame
from shapeseek.search.methods import METHODS, new_ranker

pytestmark = pytest.mark.parametrize("method", [*METHODS, "hausdorff+flge", "wbgm+flge-paper"])
VIEWS, LABELS = view_sets(classes=5, each=7, views=6, viewpoint=0.3)


@cache
def inputs(method):
    """Five classes of seven, as the method takes them."""
    features = new_ranker(method).features
    if not features:
        return list(VIEWS)
    if features.beside_views:
        return [np.pad(views, [(0, 0), (0, 11)]) for views in VIEWS]
    if features.name in {"bovf", "mstm"}:
        pytest.importorskip("cv2")
    describe, random = features.describe, np.random.default_rng(0)
    soups = [
        np.vstack(DESIGNS[name](random.uniform))
        for name in "chair bottle airplane gear house".split()
        for _ in range(7)
    ]
    return [
        describe(Frame.of(Shape(s.reshape(-1, 3), np.arange(3 * len(s)).reshape(-1, 3))).shape) for s in soups
    ]


def fitted(method, sets):
    return new_ranker(
        method, **{"scales": (4, 8), "words": 60, "common": 10} if method == "mstm" else {}
    ).fit(sets)


def matrix(method, sets):
    return fitted(method, sets).similarity_matrix(sets)


def test_it_is_finite_repeatable_and_finds_the_classes(method):
    scores = matrix(method, inputs(method))
    assert scores.shape == (35, 35)
    assert np.isfinite(scores).all()
    assert matrix(method, inputs(method)) == pytest.approx(scores, abs=1e-6)
    assert score_similarity(scores, LABELS).micro["FT"] > 0.7  # chance is 0.18


def test_permuting_the_input_permutes_the_output(method):
    sets, order = inputs(method), np.random.default_rng(0).permutation(35)
    expected = matrix(method, sets)[np.ix_(order, order)]
    np.fill_diagonal(expected, 0)  # the root of a rounding error, in a distance to itself
    permuted = matrix(method, [sets[i] for i in order])
    np.fill_diagonal(permuted, 0)
    assert permuted == pytest.approx(expected, rel=1e-3, abs=2e-3)


@pytest.mark.parametrize("items", [1, 2, 3, 12])
def test_tiny_galleries_and_uneven_view_counts(method, items):
    sets = [rows if method == "ed" else rows[: 1 + number % 6] for number, rows in enumerate(inputs(method))]
    ranker = fitted(method, sets[:items])
    for scores in ranker.similarity(sets[30]), ranker.similarity(sets[0], member=0):
        assert scores.shape == (items,)
        assert np.isfinite(scores).all()


def test_a_gallery_of_copies_stays_finite(method):
    assert np.isfinite(matrix(method, inputs(method)[:1] * 6)).all()


def test_a_saved_ranker_serves_an_outside_query(method):
    query, *gallery = inputs(method)
    ranker = fitted(method, gallery)
    assert not any(array.dtype.hasobject for array in ranker.state().values())
    scores = fitted(method, gallery[:2]).restore(ranker.state()).similarity(query)
    assert np.array_equal(scores, ranker.similarity(query))
    assert LABELS[1:][scores.argmax()] == LABELS[0]
    among = np.sort([scores.argmax(), scores.argmin()])
    assert among[ranker.similarity(query, among).argmax()] == scores.argmax()
