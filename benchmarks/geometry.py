"""Pieces, revisions, twins and holes on real parts, and what they cost.

    python benchmarks/geometry.py DATA INDEXES [PART]...

The parts are pieces, scans, strangers, revisions, twins, holes, cost, large and classes.

DATA holds `printers` and `freecad`. The indexes are made under INDEXES, unless they are there. A design
is the files of one name, so a right shape under another name counts as wrong.
"""

import shutil
import sqlite3
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pieces
import trimesh

from shapeseek import Index
from shapeseek.describe.loading import in_millimetres
from shapeseek.formats import Shape, read_model
from shapeseek.geometry.bodies import separate_bodies
from shapeseek.geometry.measuring import measure
from shapeseek.geometry.solid import Solid
from shapeseek.geometry.surface import sample
from shapeseek.labels.files import read_cla
from shapeseek.store.database import Database
from shapeseek.store.reader import Reader
from shapeseek.store.writer import Writer

DATA, INDEXES = map(Path, sys.argv[1:3])
QUERIES = 100


def opened(name):
    index = Index(INDEXES / name)
    index.add(DATA / name)
    return index


def design(item):
    return Path(item.path).stem.lower()


def shape_at(path):
    model = read_model(path)
    return in_millimetres(model.shape, model.unit_mm)


def distinct_files(index):
    """One whole item for each content."""
    return list({Path(item.path).read_bytes(): item for item in index.items() if not item.part}.values())


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def spread(seconds):
    return "median {:.3f} s, 95% {:.3f} s, most {:.3f} s".format(*np.percentile(seconds, [50, 95, 100]))


def find_pieces(index, random):
    files = [item for item in distinct_files(index) if item.format == "stl"]
    sources = {
        kind: [(files[at], shape_at(files[at].path)) for at in random.permutation(len(files))[:QUERIES]]
        for kind in pieces.KINDS
    }
    sources["bodies"] = [(item, body) for item in files for body in separate_bodies(shape_at(item.path))]
    index.search(sources["bodies"][0][1], partial=True)
    for kind, chosen in sources.items():
        places, seconds, held, refused = [], [], [], []
        for item, shape in chosen:
            make = pieces.KINDS.get(kind, pieces.resampled)
            piece = pieces.moved(make(trimesh.Trimesh(shape.vertices, shape.faces), random), random)
            hits, spent = timed(index.search, piece, 5, partial=True)
            places.append(next((at for at, hit in enumerate(hits) if design(hit) == design(item)), 5))
            seconds.append(spent)
            held.append(bool(hits) and not hits[0].weak)
            if len(refused) < 20:  # no model is a third larger than another in just the same way
                grown = index.search(Shape(piece.vertices * 1.3, piece.faces), 1, partial=True)
                refused.append(not grown or grown[0].weak)
        print(
            f"{kind} ({len(places)}): top 5 {np.mean(np.less(places, 5)):.3f}, first"
            f" {np.mean(np.equal(places, 0)):.3f}, said to be held {np.mean(held):.2f}, refused at 1.3 times"
            f" the size {np.mean(refused):.2f}; {spread(seconds)}",
            flush=True,
        )


def find_scanned(index, random, count=40):
    """A plain search by a cloud from all round, as a turntable scanner gives."""
    files = [item for item in distinct_files(index) if item.format == "stl"]
    for points in 5000, 100_000:
        firsts, seconds = [], []
        for item in random.choice(files, count, replace=False):
            cloud = sample(shape_at(item.path), points)[0] + random.normal(0, 0.15, (points, 3))
            hits, spent = timed(index.search, pieces.moved(Shape(random.permutation(cloud)), random), 1)
            firsts.append(design(hits[0]) == design(item))
            seconds.append(spent)
        print(f"{points:,} points with 0.15 mm of noise: first {np.mean(firsts):.2f}; {spread(seconds)}")


def doubt_strangers(index):
    """The two makers' printers share no design, while a design's revisions do."""
    files = [item for item in distinct_files(index) if item.format == "stl"]
    counts, makers = Counter(map(design, files)), sorted((DATA / "printers").iterdir())
    strangers = [
        index.search(item.id, folder=maker)[0].weak
        for item in files[::3]
        for maker in makers
        if not Path(item.path).is_relative_to(maker)
    ]
    revised = [index.search(item.id)[0].weak for item in files if counts[design(item)] > 1]
    for name, said in ("in the other maker's parts", strangers), ("that has a revision", revised):
        print(f"nothing is a good match, for a part {name} ({len(said)}): {np.mean(said):.2f}")


def find_revisions(index, random):
    """A revision has the query's name, and is not its shape."""
    by_design = defaultdict(list)
    for item in distinct_files(index):
        by_design[design(item)].append(item)
    found, seconds, comparing = defaultdict(list), [], []
    for items in by_design.values():
        for first, second in pairwise(items):
            comparing.append(timed(index.compare, first.path, second.path)[1])
        for item in items:
            others = [each for each in items if each is not item and not _is_same(index, item, each)]
            if others:
                wanted = {Path(each.path).read_bytes() for each in others}
                for pose, query in (
                    ("as saved", item.id),
                    ("turned", pieces.moved(shape_at(item.path), random)),
                ):
                    hits, spent = timed(index.search, query, 20)
                    seconds += [spent] * (pose == "as saved")
                    files = dict.fromkeys(Path(hit.path).read_bytes() for hit in hits)
                    files.pop(Path(item.path).read_bytes(), None)
                    found[pose].append(bool(wanted.intersection(list(files)[:5])))
    for pose, hits in found.items():
        print(f"another revision among the first 5 other files, {pose} ({len(hits)}): {np.mean(hits):.3f}")
    print(f"first search by id: {spread(seconds)}\ncompare: {spread(comparing[1:])}")
    ids = [item.id for item in distinct_files(index)[::3]]
    for _ in range(2):
        again = [timed(index.search, each)[1] for each in ids]
    print(f"search by id, with nothing left to align: {spread(again)}")


def _is_same(index, first, second):
    return index.compare(first.path, second.path).relation == "same shape"


def twins_in(index):
    steps = [item for item in index.items() if item.format != "stl" and not item.part]
    stls = {
        str(Path(item.path).with_suffix("")): item
        for item in index.items()
        if not item.part and item.format == "stl"
    }
    return [(step, stls[str(Path(step.path).with_suffix("")).replace("/step/", "/stl/")]) for step in steps]


def match_twins(index, printers, random):
    twins = twins_in(index)
    relations = Counter(
        index.compare(step.path, pieces.moved(shape_at(stl.path), random)).relation for step, stl in twins
    )
    print(f"STEP and turned STL twins ({len(twins)}): {relations}")
    firsts = [index.search(step.path, 1, formats="stl")[0] for step, _ in twins]
    wrong = [(stl.name, hit.name) for hit, (_, stl) in zip(firsts, twins, strict=True) if hit.id != stl.id]
    print(f"a STEP finds its own STL first: {1 - len(wrong) / len(twins):.3f}; not so: {wrong}")
    for name, library in ("freecad", index), ("printers", printers):
        groups, spent = timed(library.duplicates)
        again = timed(library.duplicates)[1]
        kinds = Counter(item.kind for group in groups for item in group.items[1:])
        print(f"{name}: {kinds}; {len(groups.spare)} spare; {spent:.1f} s, then {again:.2f} s")
        for group in library.duplicates(kinds="same shape"):
            if len({design(item) for item in group.items}) > 1 and not any(item.part for item in group.items):
                print("  one shape under several names:", *(item.name for item in group.items))


def check_holes(index):
    truths = {step.path: _holes_in_step(step.path) for step, _ in twins_in(index)}
    for side, kind in enumerate(["STEP", "STL"]):
        found, real = [], []
        for twin in twins_in(index):
            whole, any_arc = truths[twin[0].path]
            holes = np.array(twin[side].holes_mm)
            found += [(np.abs(holes - diameter) <= 0.05).any() for diameter in whole]
            real += [(np.abs(np.array(any_arc) - diameter) <= 0.05).any() for diameter in holes]
        print(
            f"holes in the {kind}: {np.mean(found):.3f} of {len(found)} found,"
            f" {np.mean(real):.3f} of {len(real)} real"
        )


def _holes_in_step(path):
    """The diameters of the hollow cylinders that go all the way round, and of all hollow ones."""
    from OCP.BRepAdaptor import BRepAdaptor_Surface
    from OCP.GeomAbs import GeomAbs_Cylinder
    from OCP.STEPControl import STEPControl_Reader
    from OCP.TopAbs import TopAbs_FACE, TopAbs_REVERSED
    from OCP.TopExp import TopExp_Explorer
    from OCP.TopoDS import TopoDS

    reader, sectors = STEPControl_Reader(), defaultdict(set)
    reader.ReadFile(path)
    reader.TransferRoots()
    faces = TopExp_Explorer(reader.OneShape(), TopAbs_FACE)
    while faces.More():
        surface = BRepAdaptor_Surface(face := TopoDS.Face(faces.Current()))
        faces.Next()
        if surface.GetType() != GeomAbs_Cylinder:
            continue
        cylinder = surface.Cylinder()
        if (face.Orientation() == TopAbs_REVERSED) == cylinder.Direct():
            axis, origin = (
                np.array(cylinder.Axis().Direction().Coord()),
                np.array(cylinder.Location().Coord()),
            )
            axis *= np.sign(axis @ [0.83, 0.47, 0.29])
            key = round(2 * cylinder.Radius(), 3), *(origin - axis * (origin @ axis)).round(2), *axis.round(2)
            across = np.linalg.svd(axis.round(2)[None])[2][1:]
            for angle in np.linspace(surface.FirstUParameter(), surface.LastUParameter(), 200):
                x, y = across @ (np.array(surface.Value(angle, 0).Coord()) - origin)
                sectors[key].add(int(np.degrees(np.arctan2(y, x)) % 360 // 10))
    return {key[0] for key, seen in sectors.items() if len(seen) >= 36}, [key[0] for key in sectors]


def cost(index):
    shapes = [shape_at(item.path) for item in distinct_files(index)]
    seconds = [timed(lambda each=each: (separate_bodies(each), measure(Solid(each))))[1] for each in shapes]
    sql = "SELECT length(pairs.data) + length(meshes.data) FROM pairs JOIN meshes USING (content)"
    sizes = sqlite3.connect(index.folder / "index.sqlite").execute(sql).fetchall()
    print(
        f"the channel: {spread(seconds[1:])};",
        "median {:.0f} bytes, most {:.0f}".format(*np.percentile(sizes, [50, 100])),
    )


def first_tier(name, index, labels, **filters):
    """Through `search`, where geometry raises what it finds, and through `evaluate`."""
    sizes, shares = Counter(labels.values()), []
    for item_id, label in labels.items():
        others = [hit.id for hit in index.search(item_id, sizes[label] + 30, **filters) if hit.id in labels]
        shares.append(np.mean([labels[each] == label for each in others[: sizes[label] - 1]]))
    evaluated = index.evaluate(labels)["default"]["FT"]
    print(f"{name}: FT {np.mean(shares):.3f} by search, {evaluated:.3f} by evaluate")


def keep_classes(freecad):
    folder = DATA / "freecad/classes/stl"
    wholes = [item for item in freecad.page(0, 10**6, folder=folder) if not item.part]
    first_tier("freecad", freecad, {item.id: Path(item.path).parent.name for item in wholes}, folder=folder)
    with opened("psb-train") as psb:
        classes = dict(read_cla(DATA / "psb-train/train.cla"))
        first_tier("psb-train", psb, {item.id: classes[Path(item.path).stem[1:]] for item in psb.items()})


def among_many(index, random, count=100_000):
    """Each of `printers`' items many times over, with other looks and radii. Only the times mean anything."""
    folder = INDEXES / "large"
    if not folder.exists():
        shutil.copytree(index.folder, folder)
        database = Database(folder)
        reader, writer = Reader(database), Writer(database)
        originals = [
            (reader.description(content), item.id) for content, item in reader.items() if not item.part
        ]
        with database.sole_writer(), database.transaction(write=True):
            for number in range(count - len(index)):
                made, original = originals[number % len(originals)]
                views = np.roll(made.views, 1 + number % 700, axis=1) + random.normal(
                    0, 0.002, made.views.shape
                )
                radius, signature = made.geometry.radius * random.uniform(1.5, 3), random.normal(size=12)
                made = replace(
                    made, views=views, signature=signature, geometry=replace(made.geometry, radius=radius)
                )
                writer.put_descriptions(digest := f"{number:032}", [made])
                sql = """INSERT INTO items SELECT NULL, ?, collection, ?, file, member, part, format, origin
                    FROM items WHERE id = ?"""
                database.rows(sql, f"copy {number}", reader.content_of(digest), original)
            database.mark_changed()
    with Index(folder) as large:
        files = [item for item in distinct_files(index) if item.format == "stl"][::30]
        shapes = [shape_at(item.path) for item in files]
        cuts = [pieces.KINDS["halves"](trimesh.Trimesh(each.vertices, each.faces), random) for each in shapes]
        for name, queries, options in [
            ("--partial", cuts, {"partial": True}),
            ("by id, again", [item.id for item in files], {}),
            ("--size", [None] * 9, {"size": (61, 50, 22.5)}),
            ("--hole", [None] * 9, {"holes": [3.2]}),
        ]:
            for _ in range(1 + (name == "by id, again")):
                seconds = [timed(large.search, each, **options)[1] for each in queries]
            print(f"{len(large):,} items, {name}: {spread(seconds[1:])}")


if __name__ == "__main__":
    wanted, random = (
        sys.argv[3:] or ["pieces", "revisions", "twins", "holes", "cost"],
        np.random.default_rng(0),
    )
    with opened("printers") as printers, opened("freecad") as freecad:
        if "revisions" in wanted:
            find_revisions(printers, random)
        if "scans" in wanted:
            find_scanned(printers, random)
        if "strangers" in wanted:
            doubt_strangers(printers)
        if "twins" in wanted:
            match_twins(freecad, printers, random)
        if "holes" in wanted:
            check_holes(freecad)
        if "cost" in wanted:
            cost(printers)
        if "pieces" in wanted:
            find_pieces(printers, random)
        if "large" in wanted:
            among_many(printers, random)
        if "classes" in wanted:
            keep_classes(freecad)
