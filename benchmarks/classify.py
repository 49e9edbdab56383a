"""Accuracy, "none of these", calibration and cost of `classify`.

uv run python benchmarks/classify.py DATA WORK [words|labels|across|scale]...
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from measure import clustered_vectors, run

from shapeseek import Index
from shapeseek.labels.matching import read_labels

SETS = ["generic", "modelnet10", "psb-train", "points", "eth80"]
DRAWS = 10


def labelled_views(data, work, name, labels=None):
    """The view vectors and the classes of a set's labelled models. Its index is kept."""
    usual = data / name / "train.cla" if name == "psb-train" else "folders"
    with Index(work / f"ix-{name}") as index:
        index.add(data / name, collection=name, photos=name == "eth80")
        truth = read_labels(labels or usual, index.items()).of
        views = np.fromiter(map(index.vectors, truth), object)  # their numbers differ
        return views, np.array(list(truth.values()))


def nameless(work, **collections):
    """An index of the default preset that holds only these vectors, numbered, so that no name can help."""
    shutil.rmtree(work / "nameless", ignore_errors=True)
    index = Index(shutil.copytree(work / "ix-generic", work / "nameless"))
    for name, views in collections.items():
        index.add_vectors([f"{name}{number}" for number in range(len(views))], list(views), name)
    index.remove(collection="generic")
    return index


def outcomes(suggestions, truth):
    """A row a suggestion: whether its class was on offer, it was rejected, it was right; its confidence."""
    rows = []
    for each in suggestions:
        if not each.given:
            own = truth[int(each.id.removeprefix(each.collection))]
            right = own if own in suggestions.classes else None
            rows.append([right is not None, each.label is None, each.label == right, each.confidence])
    return rows


def report(title, draws):
    offered, rejected, right, _ = np.concatenate(draws).T
    inside = offered == 1
    line = f"{title}: right {right[inside].mean():.3f}, wrongly rejected {rejected[inside].mean():.3f}"
    print(line + ("" if inside.all() else f", outsiders rejected {rejected[~inside].mean():.3f}"), flush=True)
    return draws


def report_calibration(title, draws):
    _, _, right, confidence = np.concatenate(draws).T
    bands = np.digitize(confidence, [0.5, 0.7, 0.9])
    for band in np.unique(bands):
        chosen = bands == band
        print(
            f"{title}, {chosen.mean():.0%} of suggestions:"
            f" confidence {confidence[chosen].mean():.2f}, right {right[chosen].mean():.2f}"
        )


def most_classes(truth, random):
    """All but a quarter."""
    names = random.permutation(np.unique(truth))
    return names[len(names) // 4 :]


def unbalanced(truth, random):
    """Positions that leave the classes from all down to a tenth of their items, but at least four."""
    names = random.permutation(np.unique(truth))
    kept = []
    for name, share in zip(names, np.geomspace(1, 0.1, len(names)), strict=True):
        members = random.permutation(np.flatnonzero(truth == name))
        kept += list(members[: max(round(share * len(members)), 4)])
    return np.array(kept)


def examples(truth, classes, each, random):
    """Labels for some items of these classes, which leave at least one of each to suggest."""
    members = (random.permutation(np.flatnonzero(truth == name))[1:][:each] for name in classes)
    return {f"v{number}": str(truth[number]) for numbers in members for number in numbers}


def words(data, work):
    pooled = []
    for name in SETS:
        (views, truth), random = labelled_views(data, work, name), np.random.default_rng(0)
        classes = np.unique(truth).tolist()
        with nameless(work, v=views) as index:
            pooled += report(f"words, {name}", [outcomes(index.classify(classes), truth)])
            draws = [outcomes(index.classify(most_classes(truth, random).tolist()), truth) for _ in range(3)]
            pooled += report("  a quarter of the classes not named", draws)[:1]
        kept = unbalanced(truth, random)
        kept = kept[np.isin(truth[kept], most_classes(truth, random))]
        with nameless(work, v=views[kept]) as index:
            report("  unbalanced, a quarter absent", [outcomes(index.classify(classes), truth[kept])])
    report_calibration("words", pooled)


def labels(data, work):
    pooled = []
    for name in SETS:
        (views, truth), random = labelled_views(data, work, name), np.random.default_rng(0)
        every, fewer = [np.unique(truth)] * DRAWS, [most_classes(truth, random) for _ in range(DRAWS)]
        kept = unbalanced(truth, random)
        with nameless(work, v=views) as index:
            pooled += report(f"three labels, {name}", from_labels(index, truth, every, 3, random))
            report("  one label", from_labels(index, truth, every, 1, random))
            pooled += report(
                "  a quarter of the classes without", from_labels(index, truth, fewer, 3, random)
            )
        with nameless(work, v=views[kept]) as index:
            report("  unbalanced", from_labels(index, truth[kept], every, 3, random))
    report_calibration("labels", pooled)


def from_labels(index, truth, offers, each, random):
    return [outcomes(index.classify(labels=examples(truth, offer, each, random)), truth) for offer in offers]


def across(data, work):
    pooled = []
    for name in "generic", "points":
        source, known = labelled_views(data, work, "psb-train", data / f"psb-train/labels-{name}.csv")
        (target, truth), random = labelled_views(data, work, name), np.random.default_rng(0)
        every = {f"v{number}": str(label) for number, label in enumerate(known)}
        trials = {
            f"psb-train's labels, {name}": [every],
            "  a quarter of the classes without": [
                examples(known, most_classes(known, random), len(known), random) for _ in range(DRAWS)
            ],
            "  three labels": [examples(known, np.unique(known), 3, random) for _ in range(DRAWS)],
        }
        with nameless(work, v=source, t=target) as index:
            for title, offers in trials.items():
                pooled += report(title, [outcomes(index.classify(None, each, "t"), truth) for each in offers])
        three = (np.isin(truth, random.permutation(np.unique(truth))[:3]) for _ in range(5))
        for title, subsets in {"unbalanced": [unbalanced(truth, random)], "three classes": three}.items():
            draws = []
            for kept in subsets:
                with nameless(work, v=source, t=target[kept]) as index:
                    draws.append(outcomes(index.classify(None, every, "t"), truth[kept]))
            report(f"  {title}", draws)
    report_calibration("across", pooled)


def scale(_, work, count=200_000):
    """Made-up vectors in 2,000 clusters, of which 200 have three labels."""
    folder, file, truth = work / "classify-large", work / "classify-large.csv", []
    with Index(folder) as index:
        is_new = not len(index)
        for ids, vectors, clusters in clustered_vectors(count, 768):
            truth += list(clusters)
            if is_new:
                index.add_vectors([f"v{number}" for number in ids], vectors)
    truth = np.array(truth)
    given = examples(truth, range(200), 3, np.random.default_rng(0))
    file.write_text("id,label\n" + "".join(f"{item},{label}\n" for item, label in given.items()))
    command = sys.executable, "-m", "shapeseek", "classify", "--labels", file, "--json", "--index", folder
    done = run(*command, memory=True)
    found = [(truth[int(each["id"][1:])], each["label"]) for each in done.json]
    right = np.mean([label == str(own) for own, label in found if own < 200])
    rejected = np.mean([label is None for own, label in found if own >= 200])
    print(
        f"{count:,} items: {done.seconds:.1f} s, {done.megabytes:.0f} MB;"
        f" right {right:.3f}, outsiders rejected {rejected:.3f}"
    )


if __name__ == "__main__":
    labelled_views(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), "generic")  # `nameless` copies its index
    for part in sys.argv[3:] or ["words", "labels", "across", "scale"]:
        globals()[part](Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
