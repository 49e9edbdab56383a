"""Searches between domains: words, photos, sketches and adaptation. Run `race.py` first.

uv run python benchmarks/domains.py DATA WORK [words|thumbnails|photos|sketches|people|adaptation]...
"""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
from clutter import as_photo

from shapeseek import Index
from shapeseek.demo.sketches import as_sketch
from shapeseek.formats import read_shape
from shapeseek.labels.matching import read_labels
from shapeseek.render import render
from shapeseek.render.cameras import at_angles

# Model-labelled: which mesh class each ETH-80 class is like.
LIKE = {"car": "Car", "cup": "Mug", "dog": "Quadruped", "horse": "Quadruped"}


def extended(work, name, start=None, **collections):
    """A kept index: a copy of another, with more collections."""
    if start and not (work / name).exists():
        shutil.copytree(work / start, work / name)
    index = Index(work / name)
    for collection, sources in collections.items():
        index.add(*sources, collection=collection)
    return index


def meshes(data, work):
    index = extended(work, "meshes", "psb-default", generic=[data / "generic"])
    return index, read_labels([data / "psb-train/labels-generic.csv", "folders"], index.items()).of


def words(data, work):
    for name, index, source in [
        ("generic", extended(work, "generic", default=[data / "generic"]), "folders"),
        ("modelnet10", extended(work, "modelnet10", default=[data / "modelnet10"]), "folders"),
        ("psb-train", Index(work / "psb-default"), data / "psb-train/train.cla"),
    ]:
        labels = read_labels(source, index.items()).of
        items = list(map(index.item, labels))
        # The same vectors under the same recipe, with no names to search.
        with Index(shutil.copytree(index.folder, work / "nameless")) as nameless:
            nameless.add_vectors(
                [f"v{item.id}" for item in items], [index.vectors(item.id) for item in items], "hidden"
            )
            nameless.remove(collection="default")
            rows = []
            for label in set(labels.values()):
                hits = nameless.search(text=re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label))
                right = [labels[hit.id[1:]] == label for hit in hits][: list(labels.values()).count(label)]
                rows.append([right[0], np.mean(right), hits[0].weak])
        shutil.rmtree(work / "nameless")
        print(
            "words, {}: first right {:.2f}, precision at 10 {:.2f}, called weak {:.2f}".format(
                name, *np.mean(rows, axis=0)
            )
        )


def compare(title, index, queries, is_right, k, **options):
    """Plain cosine of the untouched picture, then the default; each picture is encoded once if it can be."""
    rows = []
    for picture, truth in queries:
        query = index.prepare(picture)
        plain = index.search(
            query if query.kind == "photo" else index.prepare(picture, sketch=False),
            k,
            method="cosine",
            **options,
        )
        hits = index.search(query, k, **options)
        rows.append([is_right(plain, truth), is_right(hits, truth), hits[0].weak, query.kind == "sketch"])
    print(
        "{} ({}): cosine {:.3f}, default {:.3f}; weak {:.2f}, taken for sketches {:.2f}".format(
            title, len(rows), *np.mean(rows, axis=0)
        )
    )


def precision(labels):
    return lambda hits, truth: np.mean([labels.get(hit.id) == truth for hit in hits])


def thumbnails(data, work):
    index = Index(work / "psb-default")
    queries = [(item.path.replace(".off", "_thumb.jpg"), item.id) for item in index.items()]
    compare(
        "thumbnails, own model in the top 10",
        index,
        queries,
        lambda hits, own: own in [hit.id for hit in hits],
        10,
    )


def photos(data, work):
    index, labels = meshes(data, work)
    queries = [
        (path, like)
        for name, like in LIKE.items()
        for path in sorted((data / "eth80" / name).rglob("*.jpg"))[7::17]
    ]
    compare("ETH-80 photos, precision at 5", index, queries, precision(labels), 5)
    absent = [
        (path, "")
        for name in ("apple", "pear", "tomato")
        for path in sorted((data / "eth80" / name).rglob("*.jpg"))[::41]
    ]
    compare(
        "photos of fruit, which the index lacks",
        extended(work, "generic", default=[data / "generic"]),
        absent,
        precision({}),
        5,
    )


def sketches(data, work):
    (index, labels), random, drawn, cluttered = meshes(data, work), np.random.default_rng(0), [], []
    for item in (each for each in index.items("generic") if not each.part):
        camera = at_angles([(random.uniform(0, 360), random.uniform(0, 35))]) @ np.reshape(item.pose, (3, 3))
        views = render(read_shape(item.path), camera)
        drawn.append((as_sketch(views.images[0], views.depth[0], random), labels[item.id]))
        cluttered.append((as_photo(views.images[0], views.mask[0], random), labels[item.id]))
    for title, queries in {"sketches": drawn, "coloured renders in clutter": cluttered}.items():
        compare(
            f"{title} of generic in psb-train, precision at 5",
            Index(work / "psb-default"),
            queries,
            precision(labels),
            5,
        )


def people(data, work):
    index = Index(work / "psb-default")
    labels = read_labels(data / "psb-train/train.cla", index.items()).of
    for folder in sorted((data / "sketches").iterdir()):
        rows = (line.split(",") for line in (folder / "psb-train-classes.csv").read_text().splitlines()[1:])
        shares = [
            np.mean([labels[hit.id] in classes.split() for hit in index.search(path, 5)])
            for name, classes in rows
            for path in sorted((folder / name).iterdir())
        ]
        print(f"{folder.name} in psb-train ({len(shares)}), precision at 5: {np.mean(shares):.3f}")


def adaptation(data, work):
    meshes(data, work)
    index = extended(
        work, "domains", "meshes", points=[data / "points"], eth=[data / "eth80" / name for name in LIKE]
    )
    generic, points = data / "psb-train/labels-generic.csv", data / "psb-train/labels-points.csv"
    photo_labels = {item.id: LIKE[Path(item.path).parent.name] for item in index.items("eth")}
    for target, file, own in (
        ("generic", generic, "folders"),
        ("points", points, "folders"),
        ("eth", generic, photo_labels),
    ):
        with Index(shutil.copytree(index.folder, work / "adapted")) as copy:
            ways = [{"queries": target, "gallery": "default"}, {"queries": "default", "gallery": target}]
            before = [copy.evaluate([file, own], ["cosine", "default"], **way) for way in ways]
            copy.adapt("default", target, file)
            for way, plain in zip(ways, before, strict=True):
                tiers = (
                    plain["cosine"]["FT"],
                    plain["default"]["FT"],
                    copy.evaluate([file, own], **way)["default"]["FT"],
                )
                print(
                    "{queries} searches {gallery}:".format(**way),
                    "FT by cosine {:.3f}, default {:.3f}, adapted {:.3f}".format(*tiers),
                )
            if own == "folders":
                labels = read_labels([file, own], copy.items("default") + copy.items(target)).of
                lacking = sorted(set(labels.values()))[::4]
                source = {item.id: labels.get(item.id) for item in copy.items("default")}
                copy.remove(*(item_id for item_id, label in source.items() if label in [*lacking, None]))
                copy.adapt("default", target, labels)
                asking = [item.id for item in copy.items(target) if not item.part]
                best = {each: copy.search(each, 1, "default")[0].score for each in asking}
                for kind in False, True:
                    scores = [
                        score for item_id, score in best.items() if (labels[item_id] in lacking) == kind
                    ]
                    print(
                        f"  source {'lacks' if kind else 'has'} the class: median best score"
                        f" {np.median(scores):.2f}, {np.mean(np.array(scores) > 0.5):.0%} above 0.5"
                    )
        shutil.rmtree(work / "adapted")


if __name__ == "__main__":
    for part in sys.argv[3:] or ["words", "thumbnails", "photos", "sketches", "people", "adaptation"]:
        globals()[part](Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
