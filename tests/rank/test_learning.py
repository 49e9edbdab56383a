"""FLGE's parts, the yardsticks, and the default method's promises."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, directed_hausdorff
from synthetic import view_sets

from shapeseek.arrays import unit
from shapeseek.evaluate.scores import score_similarity
from shapeseek.rank.flge import FLGE
from shapeseek.rank.hull import hull_distance, hull_weights
from shapeseek.rank.local_diffusion import LocalDiffusion
from shapeseek.rank.neighbours import reciprocal_jaccard
from shapeseek.rank.pair_labels import Pairs, estimate_labels, graded_pairs
from shapeseek.rank.psd_metric import PairLoss, minimise
from shapeseek.rank.rank_graph import matched_views, reordered, soft_jaccard
from shapeseek.rank.whitening import whitening_by_neighbours
from shapeseek.search.methods import new_ranker

POINTS = np.random.default_rng(0).normal(size=(40, 5))
DISTANCES = cdist(POINTS, POINTS, "sqeuclidean")


def first_tier(ranker, sets, labels):
    ranker = new_ranker(ranker) if isinstance(ranker, str) else ranker
    return score_similarity(ranker.fit(sets).similarity_matrix(sets), labels, convention="plain").micro["FT"]


def reciprocal_sets(distances, k1, enough):
    """Eq. 6 and 7, written out with Python sets."""

    def mutual(p, k):
        return {g for g in np.argsort(distances[p])[: k + 1] if p in np.argsort(distances[g])[: k + 1]}

    sets = []
    for p in range(len(distances)):
        own = mutual(p, k1)
        halves = [mutual(q, k1 // 2) for q in own]
        sets.append(own.union(*(half for half in halves if enough(len(own & half), len(half)))))
    return sets


def test_jaccard_follows_the_papers_equations():
    sets = reciprocal_sets(DISTANCES, 6, lambda shared, size: shared >= size / 2)
    expected = [[1 - len(a & b) / len(a | b) for b in sets] for a in sets]
    assert reciprocal_jaccard(DISTANCES, 6) == pytest.approx(np.array(expected))


def test_k_reciprocal_follows_zhongs_algorithm():
    distances = cdist(unit(POINTS), unit(POINTS), "sqeuclidean")
    scaled, codes = distances / distances.max(axis=1, keepdims=True), np.zeros((40, 40))
    for p, members in enumerate(reciprocal_sets(distances, 8, lambda shared, size: 3 * shared > 2 * size)):
        codes[p, list(members)] = np.exp(-scaled[p, list(members)])
    codes = (codes / codes.sum(axis=1, keepdims=True))[np.argsort(distances)[:, :3]].mean(axis=1)
    shared = np.minimum(codes[:, None], codes).sum(axis=2)
    ours = new_ranker("k-reciprocal", k1=8, k2=3).fit(POINTS).similarity_matrix(POINTS)
    assert -ours == pytest.approx(0.7 * (1 - shared / (2 - shared)) + 0.3 * scaled, abs=1e-5)


def test_pair_labels_follow_the_papers_equations():
    context = reciprocal_jaccard(DISTANCES, 6)
    initial = np.argsort(DISTANCES)[:, 1:]
    refined = [
        sorted(row, key=lambda g, p=p: (context[p, g], DISTANCES[p, g])) for p, row in enumerate(initial)
    ]
    labels = estimate_labels(DISTANCES, context, 4)
    for p, row in enumerate(labels):
        close = set(initial[p, :4]) & set(refined[p][:4])
        positives = sorted(q for q in close if DISTANCES[p, q] < DISTANCES[p, initial[p, :4]].mean())
        assert list(np.flatnonzero(row > 0)) == positives
        assert row[positives] == pytest.approx(1 / (1 + np.exp(DISTANCES[p, positives])))
        negatives = {q for g in [p, *refined[p][:4]] for q in refined[g][-4:]}
        assert set(np.flatnonzero(row < 0)) == negatives - {
            p,
            *refined[p][:4],
            *np.flatnonzero(labels[:, p] > 0),
        }


def test_graded_pairs_are_alike_as_far_as_their_contexts_overlap():
    context = np.array([[0, 0.2, 0.6, 1], [0.2, 0, 1, 1], [0.6, 1, 0, 1], [1, 1, 1, 0]])
    pairs = graded_pairs(DISTANCES[:4, :4], context, 2)
    weights = np.zeros((2, 4, 4))
    weights[(pairs.labels < 0).astype(int), pairs.first, pairs.second] = pairs.weights
    alike, unlike = weights
    assert alike[0] == pytest.approx([0, 0.4, 0.1, 0])
    assert unlike[0] / unlike[0, 3] == pytest.approx([0, 0.04, 0.36, 1])
    assert [alike.sum(), unlike.sum()] == pytest.approx([1, 1])


def test_soft_sets_fill_a_class_longer_than_k1_and_stop_at_a_gap():
    places = np.r_[np.arange(8), 10.5 + np.arange(8)][:, None]
    context = soft_jaccard(cdist(places, places, "sqeuclidean"), 2)
    assert context[7, 2] < 0.9  # five steps along its own row
    assert context[7, 8] == pytest.approx(1)  # nearer than that, but over the gap


def test_matched_views_are_the_symmetric_summin_of_cosine_distances():
    sets = [POINTS[:3], POINTS[3:10], POINTS[10:11]]
    between = [[cdist(a, b, "cosine") for b in sets] for a in sets]
    expected = [[(d.min(axis=0).mean() + d.min(axis=1).mean()) / 2 for d in row] for row in between]
    assert matched_views(sets, DISTANCES[:3, :3]) == pytest.approx(np.array(expected), abs=1e-6)


def test_a_reordered_row_keeps_its_values_and_breaks_ties_by_them():
    distances = np.array([[0.0, 3, 1, 2], [3, 0, 1, 2], [1, 1, 0, 2], [2, 2, 2, 0]])
    keys = np.tile([9, -5, np.inf, np.inf], (4, 1))
    assert list(reordered(distances, keys)[0]) == [0, 1, 2, 3]


def test_flge_learns_classes_that_the_views_show_and_their_means_hide():
    random, labels = np.random.default_rng(0), np.arange(40) % 5
    looks = random.normal(size=(5, 3, 128))
    views = np.concatenate([looks, -0.7 * looks], axis=1)[labels] + 0.7 * random.normal(size=(40, 6, 128))
    assert first_tier(FLGE(), views, labels) > 0.8
    assert first_tier(FLGE(match_views=False), views, labels) < 0.4


def test_flge_keeps_what_a_better_start_knows():
    sets, labels = view_sets(classes=5, each=8, views=1, dimensions=64, spread=2.5, viewpoint=0)
    knowing = (labels[:, None] != labels) + 0.1 * np.random.default_rng(0).random((40, 40))
    alone, started = (FLGE().learn(list(unit(sets)), seed).transform(sets) for seed in (None, knowing))
    tiers = [score_similarity(points @ points.T, labels).micro["FT"] for points in (alone, started)]
    assert tiers[1] > tiers[0] + 0.15


@pytest.mark.parametrize(
    "pairs",
    [
        Pairs.of_labels(estimate_labels(DISTANCES, None, 4)),
        graded_pairs(DISTANCES, soft_jaccard(DISTANCES, 4), 8),
    ],
)
def test_the_gradient_matches_finite_differences_and_the_solver_descends(pairs):
    loss = PairLoss(POINTS, pairs, DISTANCES.mean(), pull=0.1)
    metric, step = np.cov(POINTS.T), np.cov(POINTS[:9].T) * 1e-6

    def value(at):
        return loss.value(at, loss.distances(at))

    slope = np.vdot(loss.gradient(metric, loss.distances(metric)), step)
    assert (value(metric + step) - value(metric - step)) / 2 == pytest.approx(slope, rel=1e-4)
    factor = minimise(loss, np.eye(5), tolerance=1e-12)
    best = factor @ factor.T
    assert value(best) < value(np.eye(5))
    assert np.abs(loss.gradient(best, loss.distances(best)) @ best).max() < 1e-4  # optimal on the cone


def test_the_hull_discounts_repeated_views_and_finds_a_crossing():
    assert hull_weights(np.eye(2)[[0, 0, 0, 1]], ridge=1e-6) == pytest.approx(
        [1 / 6, 1 / 6, 1 / 6, 1 / 2], abs=1e-4
    )
    ends, between = np.eye(3)[:2], np.array([[0.5, 0.5, 0.0]])
    assert hull_distance(ends, between) < 0.01 < 0.1 < hull_distance(ends, np.eye(3)[2:])


def test_set_distances_match_their_definitions():
    first, second = unit(POINTS[:4]), unit(POINTS[4:11])
    nearest = cdist(first, second).min(axis=1)
    hausdorff = max(directed_hausdorff(first, second)[0], directed_hausdorff(second, first)[0])
    for method, expected in {"nn": nearest.min(), "summin": nearest.mean(), "hausdorff": hausdorff}.items():
        assert -new_ranker(method).fit([first, second]).similarity(first)[1] == pytest.approx(
            expected, abs=1e-5
        )


def test_flges_rounds_improve_on_its_start_and_carry_to_unseen_items():
    sets, labels = view_sets(classes=20, each=24, views=1, spread=1, viewpoint=0.5)
    seen, unseen = sets[::2], sets[1::2]
    gains = []
    for rounds in 0, 3:
        points = FLGE(rounds=rounds).fit(seen).transform(unseen)
        gains.append(score_similarity(points @ points.T, labels[1::2]).micro["FT"])
    assert gains[1] > gains[0] + 0.03


@pytest.mark.parametrize("hull", ["mean", "point", "pairwise"])
def test_each_reading_of_the_hull_ranks_well(hull):
    assert first_tier(FLGE(hull=hull), *view_sets(classes=4, viewpoint=0.5)) > 0.9


def test_the_default_learns_to_ignore_viewpoint():
    sets, labels = view_sets(viewpoint=2)
    assert first_tier("default", sets, labels) > first_tier("cosine", sets, labels) + 0.2


@pytest.mark.parametrize(
    "shape",
    [
        {"classes": 1, "each": 2},
        {"classes": 3, "each": 3},
        {"classes": 8, "each": 10, "views": 41},
        {"classes": 90, "each": 10, "spread": 1},
        {"classes": 300, "each": 2, "views": 1, "dimensions": 384, "spread": 1.8, "viewpoint": 0},
    ],
)
def test_the_default_is_never_worse_than_cosine(shape):
    sets, labels = view_sets(**shape)
    assert first_tier("default", sets, labels) >= first_tier("cosine", sets, labels) - 0.02


def test_the_default_bears_loners_and_heaps_of_copies():
    sets, labels = view_sets(classes=100, each=3, spread=0.8)
    lonely = np.flatnonzero((np.arange(300) % 3 == 0) | (labels < 15))
    copied = np.arange(45).repeat(10)
    jitter = np.random.default_rng(1).normal(size=sets[copied].shape) * 1e-2
    for chosen, views in (lonely, sets[lonely]), (copied, sets[copied] + jitter):
        assert (
            first_tier("default", views, labels[chosen]) >= first_tier("cosine", views, labels[chosen]) - 0.02
        )


def test_form_tells_apart_what_looks_the_same_and_a_query_may_lack_it():
    sets, labels = view_sets(4, 20)
    is_flat = np.arange(len(sets)) % 2
    forms = np.eye(2)[is_flat][:, None].repeat(sets.shape[1], axis=1)
    ranker = LocalDiffusion(form_columns=2)
    joined = np.concatenate([sets, forms], axis=2)
    nearest = np.argsort(-ranker.fit(joined).similarity_matrix(joined))[:, :8]
    assert (labels[nearest] == labels[:, None]).mean() > 0.95
    assert (is_flat[nearest] == is_flat[:, None]).mean() > 0.9
    assert (labels[np.argsort(-ranker.similarity(sets[0]))[:15]] == labels[0]).all()


def test_what_differs_between_neighbours_is_discounted_only_if_there_are_many():
    random = np.random.default_rng(0)
    kinds = unit(random.normal(size=(300, 30))).repeat(5, axis=0)
    points = unit(np.c_[0.35 * random.normal(size=(1500, 2)), kinds])
    many, few = (np.diag(whitening_by_neighbours(points[:count])) for count in (1500, 30))
    assert many[:2].max() < 0.5 * many[2:].min()
    assert few.min() > 0.9


def test_views_that_look_upright_count_for_more():
    sets, labels = view_sets(8, 10, views=2)
    strangers = np.random.default_rng(0).permutation(sets)
    is_upright = np.tile([[5.0], [5.0], [-5.0], [-5.0]], (len(sets), 1, 1))
    mixed = np.concatenate([np.hstack([sets, strangers]), is_upright], axis=2)

    def precision(ranker):
        nearest = np.argsort(-ranker.fit(mixed).similarity_matrix(mixed))[:, :10]
        return (labels[nearest] == labels[:, None]).mean()

    assert precision(LocalDiffusion()) < 0.7 < 0.9 < precision(LocalDiffusion(0, 6 * np.eye(33)[-1]))
