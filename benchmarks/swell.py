"""A large index whose items all differ and carry every stored field, cloned from a small real one.

uv run python benchmarks/swell.py SEED FOLDER [COUNT]

It is for timing, not for judging quality. A clone has its own path, name, digest, sizes, signature and
vectors. Its thumbnail, pair table, form and small mesh are its model's, and its file does not exist.
A graph is learned from `candidates.GRAPH_FROM` contents on, and copies in the seed count only once there.
"""

import argparse
import contextlib
import hashlib
import json
import os
import sqlite3
import time
from pathlib import Path

import numpy as np

from shapeseek import Index
from shapeseek.arrays import unit
from shapeseek.geometry.channel import SIGNATURE_MOMENTS, SIGNATURE_RADIUS
from shapeseek.store.database import Database
from shapeseek.store.schema import NAMED_ITEMS, WORDS_OF_ITEMS
from shapeseek.store.words import without_extension

TEAMS = "Archive Customers Downloads Fixtures Products Prototypes Suppliers Workshop".split()
PROJECTS = "Aster Birch Comet Delta Ember Fjord Granite Heron Indigo Juniper Kestrel Lumen".split()
STAGES = "concept drafts export print release".split()
ENDINGS = "alt draft final long mod new old rev short test v wide".split()
FILES_A_PROJECT = 200
# The length of the noise on a unit view vector. A clone stays nearer its model than other shapes are.
NOISES = 0.1, 0.3

# Whole files only: a part would need its assembly and its siblings.
MODELS = """SELECT content, file, path, member, format, facts, signature, count, vectors
    FROM items JOIN files ON files.key = file JOIN contents ON contents.key = content
    JOIN views USING (content) WHERE items.part = 0 AND signature IS NOT NULL GROUP BY content"""
# ?1 is the new content, ?2 that of its model, and ?3 the scale.
COPIES = (
    "INSERT INTO thumbnails SELECT ?1, image FROM thumbnails WHERE content = ?2",
    "INSERT INTO pairs SELECT ?1, data FROM pairs WHERE content = ?2",
    "INSERT INTO forms SELECT ?1, data FROM forms WHERE content = ?2",
    "INSERT INTO meshes SELECT ?1, centre, blur, data FROM meshes WHERE content = ?2",
)
SCALED_COPIES = (
    """INSERT INTO geometry SELECT ?1, version, radius * ?3, diameter * ?3, area * ?3 * ?3, triangles, flaws
        FROM geometry WHERE content = ?2""",
    "INSERT INTO boxes SELECT ?1, a * ?3, b * ?3, c * ?3 FROM boxes WHERE content = ?2",
    "INSERT INTO holes SELECT ?1, hole_size(diameter, ?3), count FROM holes WHERE content = ?2",
)


def swollen(seed_folder, folder, count):
    """An index of ``count`` items in a new folder, ready to search. The seed is only read."""
    folder = Path(folder).absolute()
    with Index(seed_folder, create=False) as seed:
        clones = count - len(seed)
    if clones < 0:
        raise ValueError(f"The seed holds more than {count:,} items.")
    folder.mkdir(parents=True)
    copy_database(seed.folder / "index.sqlite", folder / "index.sqlite")
    with contextlib.closing(Database(folder, False)) as database, database.sole_writer():
        add_clones(database, folder / "library", clones)
    index = Index(folder)
    index.merge()  # of nothing, but every writer ends by learning what searches need
    return index


def copy_database(source, target):
    """Unlike a copy of the file, a backup takes in the write-ahead log."""
    with (
        contextlib.closing(sqlite3.connect(source)) as old,
        contextlib.closing(sqlite3.connect(target)) as new,
    ):
        old.backup(new)


def add_clones(database, root, count):
    models, random = database.rows(MODELS).fetchall(), np.random.default_rng(0)
    if not models:
        raise ValueError("The seed holds no encoded model.")
    database.rows("SELECT 1").connection.create_function("hole_size", 2, hole_size)
    last_real = database.value("SELECT max(number) FROM items")
    for start in range(0, count, 2000):  # which keeps the write-ahead log small
        with database.transaction(write=True):
            for number in range(start, min(start + 2000, count)):
                add_clone(database, models[random.integers(len(models))], root, number, random)
    with database.transaction(write=True):
        database.rows(f"INSERT INTO names {WORDS_OF_ITEMS} FROM ({NAMED_ITEMS} WHERE number > ?)", last_real)
        database.mark_changed()
        database.renew("identity")


def add_clone(database, model, root, number, random):
    old_content, old_file, old_path, member, kind, facts, signature, views, vectors = model
    path = made_up_path(root, member or os.fsdecode(old_path), kind, number, random)
    digest = hashlib.sha256(f"clone {number} in {root}".encode()).hexdigest()[:32]
    scale, signature = 2 ** random.uniform(-1, 1), other_signature(signature, random)
    values = digest, scaled_facts(facts, scale), signature.tobytes(), float(signature[0])
    content = database.rows("INSERT INTO contents VALUES (NULL, ?, 0, ?, ?, ?)", *values).lastrowid
    database.rows("INSERT INTO views VALUES (?, ?, ?)", content, views, other_views(vectors, views, random))
    for sql in COPIES:
        database.rows(sql, content, old_content)
    for sql in SCALED_COPIES:
        database.rows(sql, content, old_content, scale)
    sql = "INSERT INTO files SELECT NULL, collection, ?, ?, mount, stamp, '[]', '{}' FROM files WHERE key = ?"
    file = database.rows(sql, os.fsencode(path), os.fsencode(root), old_file).lastrowid
    sql = "INSERT INTO items SELECT NULL, ?, collection, ?, key, '', 0, ?, ? FROM files WHERE key = ?"
    database.rows(sql, digest[:12], content, kind, f"clone:{number}", file)


def made_up_path(root, model, kind, number, random):
    """Such as ``Products/Heron 12/release/Idler_rev2417.stl``."""
    project = number // FILES_A_PROJECT
    team, title = TEAMS[project % len(TEAMS)], f"{PROJECTS[project % len(PROJECTS)]} {project}"
    stage, ending = STAGES[random.integers(len(STAGES))], ENDINGS[random.integers(len(ENDINGS))]
    name = f"{without_extension(os.path.basename(model))}_{ending}{number}.{kind}"
    return os.path.join(root, team, title, stage, name)


def hole_size(diameter, scale):
    """For the facts and for the table of holes, which must agree."""
    return round(diameter * scale, 2)


def scaled_facts(text, scale):
    facts = json.loads(text)
    for name in "size_mm", "box_mm":
        if facts.get(name):
            facts[name] = [float(f"{side * scale:.6g}") for side in facts[name]]
    if facts.get("holes_mm"):
        facts["holes_mm"] = [hole_size(diameter, scale) for diameter in facts["holes_mm"]]
    if facts.get("volume_mm3"):
        facts["volume_mm3"] *= scale**3
    return json.dumps(facts)


def other_signature(data, random):
    """Far enough from the model's that neither passes for a copy of the other."""
    signature = np.frombuffer(data, "<f4").copy()
    direction = unit(random.normal(size=SIGNATURE_MOMENTS))
    signature[:SIGNATURE_MOMENTS] += direction * SIGNATURE_RADIUS * random.uniform(3, 10)
    return signature


def other_views(data, count, random):
    """All views move the same way. Noise of their own would cancel out in their mean."""
    views = np.frombuffer(data, "<f4").reshape(count, -1)
    noise = unit(random.standard_normal(views.shape[1], np.float32)) * random.uniform(*NOISES)
    return unit(unit(views) + noise).astype("<f4").tobytes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seed", help="an index of real models")
    parser.add_argument("folder", help="where to make the new index")
    parser.add_argument("count", type=int, nargs="?", default=100_000)
    arguments, started = parser.parse_args(), time.perf_counter()
    with swollen(arguments.seed, arguments.folder, arguments.count) as large:
        print(f"{len(large):,} items in {time.perf_counter() - started:.0f} s")
