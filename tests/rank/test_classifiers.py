import numpy as np
import pytest
from synthetic import shifted, view_sets

from shapeseek.arrays import unit
from shapeseek.rank.adapted_classifier import AdaptedClassifier
from shapeseek.rank.classifier import NO_CLASS
from shapeseek.rank.example_classifier import ExampleClassifier
from shapeseek.rank.word_classifier import WordClassifier


def best(classifier, sets):
    return np.array([guess.best for guess in classifier.guess(sets)])


def taught(sets, labels, classes, each=3):
    """A classifier that has the first items of these classes as its examples, and the other positions."""
    known = np.concatenate([np.flatnonzero(labels == number)[:each] for number in range(classes)])
    others = np.setdiff1d(np.arange(len(sets)), known)
    return ExampleClassifier().fit(sets[known], labels[known], sets[others]), others


@pytest.mark.parametrize(("classes", "each"), [(6, 3), (6, 1), (1, 3), (1, 1)])
def test_examples_find_their_classes_and_no_others(classes, each):
    sets, labels = view_sets(each=15)
    classifier, others = taught(sets, labels, classes, each)
    found, inside = best(classifier, sets[others]), labels[others] < classes
    assert (found == labels[others])[inside].mean() > 0.9
    assert (found == NO_CLASS)[~inside].mean() > 0.9


def test_a_class_may_fill_nearly_all_of_a_collection():
    sets, labels = view_sets(classes=3, each=150)
    kept = np.r_[0:150, 150:155, 300:305]
    classifier, others = taught(sets[kept], labels[kept], 3)
    found, truth = best(classifier, sets[kept][others]), labels[kept][others]
    assert (found == truth).mean() > 0.8
    assert (found == truth)[truth > 0].all()


def test_a_lone_stranger_is_in_no_class():
    sets, labels = view_sets(each=15)
    kept = np.r_[0:45, 45:120:15]
    classifier, _ = taught(sets[kept], labels[kept], 3)
    assert (best(classifier, sets[45:120:15]) == NO_CLASS).all()


def test_many_revisions_of_a_model_stay_in_its_class():
    sets, labels = view_sets(each=15)
    revisions = sets[10] + 0.01 * np.random.default_rng(0).normal(size=(20, *sets.shape[1:]))
    classifier, _ = taught(np.vstack([sets, revisions]), np.append(labels, [0] * 20), 8)
    assert (best(classifier, revisions) == 0).all()


def test_items_outside_the_sample_are_classified_as_well():
    sets, labels = view_sets(each=60)
    classifier, _ = taught(sets[::4], labels[::4], 6)
    assert (best(classifier, sets) == np.where(labels < 6, labels, NO_CLASS)).mean() > 0.9


def test_confidence_is_shared_between_two_classes_that_are_one_cluster():
    sets, labels = view_sets(each=15)
    known = [0, 1, 2, 3, 4, 5, 15, 16, 17]
    classifier = ExampleClassifier().fit(sets[known], np.repeat([0, 1, 2], 3), np.delete(sets, known, 0))
    torn, clear = list(classifier.guess(sets[6:15])), list(classifier.guess(sets[labels == 1][3:]))
    assert all({guess.best, guess.runner_up} == {0, 1} for guess in torn)
    assert np.mean([guess.confidence for guess in torn]) < 0.75
    assert np.mean([guess.confidence for guess in clear]) > 0.9


def test_another_collection_may_look_very_different():
    source, labels, target = shifted(each=40)
    assert (best(AdaptedClassifier().fit(source, labels, target), target) == labels).mean() > 0.85


def test_another_collection_of_one_class_is_not_spread_over_all():
    sets, labels = view_sets(each=40)
    target = sets[1:40:2] + 0.2
    assert (best(AdaptedClassifier().fit(sets[::2], labels[::2], target), target) == 0).mean() > 0.9


@pytest.mark.parametrize("present", [6, 1])
def test_words_find_their_classes_and_no_others(present):
    random, labels = np.random.default_rng(0), np.repeat(np.arange(present), 10)
    directions = np.eye(32, dtype=np.float32)
    sets = directions[labels, None] + 0.1 * random.normal(size=(len(labels), 4, 32))
    classifier = WordClassifier(0.1 * unit(directions[:4])).fit(sets)
    assert (best(classifier, sets) == np.where(labels < 4, labels, NO_CLASS)).all()
