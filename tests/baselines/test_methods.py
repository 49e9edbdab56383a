"""For each comparison method, a small case that needs its own idea to come out right."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from synthetic import view_sets

from shapeseek.arrays import unit
from shapeseek.baselines import ed, erd, lmdf, mstm
from shapeseek.baselines.avc import x_means
from shapeseek.baselines.hfa import HFA
from shapeseek.formats import Shape
from shapeseek.search.methods import new_ranker

A, B, C, D, E, F = np.eye(6, dtype=np.float32)


def winner(method, query, *gallery, **settings):
    return (
        new_ranker(method, **settings)
        .fit([np.array(each) for each in gallery])
        .similarity(np.array(query))
        .argmax()
    )


def shape_of(mesh):
    return Shape(np.float32(mesh.vertices), np.int32(mesh.faces))


def test_avc_finds_the_number_of_aspects_by_itself():
    random = np.random.default_rng(0)
    for aspects in 1, 2, 4:
        points = np.eye(10)[np.arange(40) % aspects] * np.arange(1, 11) + 0.02 * random.normal(size=(40, 10))
        assert len(x_means(points)) == aspects


def test_ccfv_forgives_one_view_that_matches_nothing():
    def turned(view, by):
        return unit(view + by * F)

    query, most_exact, all_rough = [A, B, C], [A, B, -C], [turned(view, 0.55) for view in (A, B, C)]
    pairs = [[turned(view, by)] for view in (D, E) for by in (0, 0.1)]
    assert winner("ccfv", query, most_exact, all_rough, *pairs) == 0
    assert winner("hausdorff", query, most_exact, all_rough, *pairs) == 1


def test_wbgm_lets_no_view_answer_for_two():
    query, one_for_both, each_its_own = [A, unit(A + 0.2 * B)], [A, C], [unit(A + 0.4 * D), unit(A + 0.4 * E)]
    assert winner("wbgm", query, one_for_both, each_its_own) == 1
    assert winner("summin", query, one_for_both, each_its_own) == 0


def test_mcg_prefers_the_same_arrangement_of_views():
    query, same_edges, other_edges = (
        [A, B],
        [unit(A + 0.7 * C), unit(B + 0.7 * D)],
        [unit(A + 0.6 * C), unit(B + 0.6 * C)],
    )
    assert winner("mcg", query, same_edges, other_edges, edge_weight=1) == 0
    assert winner("mcg", query, same_edges, other_edges, edge_weight=0) == 1


def test_hgs_prefers_an_item_that_shares_the_querys_neighbours():
    def at(degrees):
        return [np.cos(np.radians(degrees)) * A + np.sin(np.radians(degrees)) * B]

    gallery = [at(angle) for angle in (-10, -11, -12, -13, 12, 14, 16)]
    assert winner("hgs", at(0), *gallery, k=3) >= 4
    assert winner("nn", at(0), *gallery) == 0


def test_ha_links_items_that_share_no_view_through_a_third():
    sets = [np.array(views) for views in ([A, B], [B, C], [C, D], [E, F])] * 4
    scores = new_ranker("ha").fit(sets).similarity(sets[0], member=0)
    assert scores[1] > scores[2] > scores[3]


def test_erd_sees_a_hidden_inner_surface_in_any_pose():
    outer = trimesh.creation.box([1, 2, 3])
    nested = outer + trimesh.creation.box([0.5, 1, 1.5])
    turned = nested.copy().apply_transform(trimesh.transformations.euler_matrix(0.4, 1.5, 0.7))
    plain, hollow, same = (erd.describe(shape_of(mesh)) for mesh in (outer, nested, turned))
    assert np.abs(hollow - same).sum() < 0.1 * np.abs(hollow - plain).sum()


def test_ed_ignores_swaps_of_the_axes_but_not_turns_between_them():
    cone = shape_of(trimesh.creation.cone(1, 3))
    turns = Rotation.from_euler("x", [[0], [90], [45]], degrees=True).as_matrix()
    own, swapped, tilted = (
        ed.describe(Shape(np.float32(cone.vertices @ turn), cone.faces)) for turn in turns
    )
    scores = new_ranker("ed").fit([swapped, tilted]).similarity(own)
    assert scores[0] > -0.05 > -0.1 > scores[1]


def test_bovf_counts_local_features_wherever_they_lie():
    query, same_shares, same_kinds = [A] * 30 + [B] * 10, [B] * 20 + [A] * 60, [A] * 10 + [B] * 30
    assert winner("bovf", query, same_kinds, same_shares) == 1


def test_lmdf_tells_equal_shapes_apart_by_colour():
    red, blue, pale_red = (
        lmdf.describe([np.full((8, 8, 3), rgb, np.uint8)])[0]
        for rgb in ([255, 0, 0], [0, 0, 255], [230, 30, 20])
    )
    assert winner("lmdf", [np.r_[A, pale_red]], [np.r_[A, blue]], [np.r_[A, red]]) == 1


def test_mstm_matches_documents_by_topic_when_they_share_no_word():
    words = np.eye(8, dtype=np.float32)
    corpus = [words[start : start + 4].repeat(10 + extra, axis=0) for start in (0, 4) for extra in range(6)]
    ranker = new_ranker("mstm", scales=(2,), common=2).fit([words[[2, 3] * 20], words[[4, 5] * 20], *corpus])
    scores = ranker.similarity(words[[0, 1] * 20])
    assert scores[0] > 0.9 > 0.3 > scores[1]


def test_mstm_joins_data_sets_whose_topics_fall_into_separate_clusters():
    random, words, labels = np.random.default_rng(0), np.eye(24, dtype=np.float32), np.arange(24) % 3
    # Each class has four words on the first side and four on the second, and only two of them on both.
    source, target = (
        [words[8 * label + shift + random.integers(4, size=60)] for label in labels] for shift in (0, 2)
    )
    nearest = np.argsort(-mstm.across(source, labels, target), axis=1)[:, :8]
    assert np.mean(labels[nearest] == labels[:, None]) > 0.95


def test_hfa_joins_domains_that_have_different_features():
    (source, labels), (target, _) = (view_sets(3, 20, 1, size, viewpoint=0, seed=size) for size in (12, 30))
    model = HFA().fit(source[:, 0], labels, target[::7, 0], labels[::7])
    assert np.mean(model.decision_values(target[:, 0], True).argmax(axis=1) == labels) > 0.95
