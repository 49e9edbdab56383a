"""Suggest a class for each item of an index. Only stored vectors are read, and nothing is written."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from shapeseek.arrays import Array
from shapeseek.describe.setup import Setup
from shapeseek.errors import UsageError
from shapeseek.labels.folders import example_folders
from shapeseek.labels.matching import AnyLabels, read_labels
from shapeseek.labels.words import read_classes
from shapeseek.rank.adapted_classifier import AdaptedClassifier
from shapeseek.rank.classifier import NO_CLASS, SAMPLE, Classifier, Guess
from shapeseek.rank.example_classifier import ExampleClassifier
from shapeseek.rank.word_classifier import WordClassifier
from shapeseek.search.examples import Entries, Examples, require_few
from shapeseek.search.suggestions import Suggestion, Suggestions
from shapeseek.store.filter import Filter
from shapeseek.store.reader import Reader, StoredViews
from shapeseek.store.records import Item


def classify(
    reader: Reader, setup: Setup, classes: str | Iterable[str] | None, labels: AnyLabels | None, where: Filter
) -> Suggestions:
    """Classify the items that pass a filter. Labels may be those of any items."""
    if classes is not None and labels is None:
        return _by_words(reader, setup, read_classes(classes), where)
    if labels is not None and classes is None:
        return _by_labels(reader, labels, where)
    raise UsageError("Give either classes in words, with --classes, or labelled examples, with --labels.")


def _by_words(reader: Reader, setup: Setup, classes: dict[str, str], where: Filter) -> Suggestions:
    require_few(len(classes))
    recipe = setup.recipe()
    if not recipe.reads_words:
        raise UsageError(
            f"This index ({recipe.name}) cannot classify by words. Give some examples with --labels,"
            " or change its preset: shapeseek index --upgrade --preset default"
        )
    names = sorted(classes)
    words = np.array([setup.describer().encode_words(classes[name]) for name in names])
    chosen, without_looks = _with_looks(list(reader.items(where)), reader.contents(where))

    def fitted(collection: str) -> Classifier:
        return WordClassifier(words, recipe.mixes_poses).fit(
            list(StoredViews(reader, reader.contents(Filter(collection), SAMPLE)))
        )

    return Suggestions(_suggestions(reader, chosen, names, fitted, {}, {}), names, without_looks)


def _by_labels(reader: Reader, sources: AnyLabels, where: Filter) -> Suggestions:
    everything, contents = list(reader.items()), reader.contents()
    chosen = everything if where == Filter() else list(reader.items(where))
    folders = partial(example_folders, chosen={item.id for _, item in chosen})
    labels = read_labels(sources, (item for _, item in everything), parts=True, folders=folders)
    labelled, _ = _with_looks([entry for entry in everything if entry[1].id in labels.of], contents)
    if not labelled:
        raise UsageError("None of the labelled items has its looks yet. Run index to finish them.")
    examples = Examples(labelled, labels.of, contents)
    fitted = partial(_from_examples, reader, examples, [item.collection for _, item in labelled])
    chosen, without_looks = _with_looks(chosen, contents)
    found = _suggestions(reader, chosen, examples.names, fitted, labels.of, examples.class_of_copy)
    return Suggestions(found, examples.names, without_looks, len(labelled), len(labels.absent))


def _from_examples(reader: Reader, examples: Examples, homes: list[str], collection: str) -> Classifier:
    """``homes`` has each labelled item's collection."""
    contents = reader.contents(Filter(collection))
    unlabelled = contents[~np.isin(contents, examples.labelled)]
    sample = (unlabelled if len(unlabelled) else contents)[:SAMPLE]
    classifier = ExampleClassifier() if 2 * homes.count(collection) >= len(homes) else AdaptedClassifier()
    known, others = (list(StoredViews(reader, each)) for each in (examples.contents, sample))
    return classifier.fit(known, examples.classes, others)


def _suggestions(
    reader: Reader,
    chosen: Entries,
    names: list[str],
    fitted: Callable[[str], Classifier],
    given: dict[str, str],
    class_of_copy: dict[int, int],
) -> Iterable[Suggestion]:
    """Each collection has a classifier of its own, as each has its own look and mix of classes."""
    unknown = defaultdict(set)
    for content, item in chosen:
        if item.id not in given and content not in class_of_copy:
            unknown[item.collection].add(content)
    guesses = {}
    for collection, contents in unknown.items():
        ordered = sorted(contents)
        found = fitted(collection).guess(StoredViews(reader, np.array(ordered)))
        guesses[collection] = dict(zip(ordered, found, strict=True))
    for content, item in chosen:
        if item.id in given:
            yield Suggestion(**vars(item), label=given[item.id], confidence=1.0, given=True)
        elif content in class_of_copy:
            yield Suggestion(**vars(item), label=names[class_of_copy[content]], confidence=1.0)
        else:
            yield _named(item, guesses[item.collection][content], names)


def _named(item: Item, guess: Guess, names: list[str]) -> Suggestion:
    label, runner_up = (
        None if number == NO_CLASS else names[number] for number in (guess.best, guess.runner_up)
    )
    return Suggestion(**vars(item), label=label, confidence=round(guess.confidence, 3), runner_up=runner_up)


def _with_looks(entries: Entries, contents: Array) -> tuple[Entries, int]:
    """Those whose content is one of these, and how many others there are."""
    described = set(contents.tolist())
    kept = [entry for entry in entries if entry[0] in described]
    return kept, len(entries) - len(kept)
