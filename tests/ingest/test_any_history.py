"""Whatever happens to a library, one more run gives a fresh index's items, and ids follow their objects.

For a long run: uv run pytest tests/ingest/test_any_history.py --hypothesis-profile long
"""

import contextlib
import itertools
import os
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from meshes import block, plate, stl
from packing import tarred, zipped

from shapeseek import Index
from shapeseek.describe import setup
from shapeseek.describe.describer import Describer

FOLDERS = ["", "x", "y"]
NAMES = st.builds(os.path.join, st.sampled_from(FOLDERS), st.sampled_from("abc"))
SUFFIXES = st.sampled_from([".stl", ".stl", ".stl", ".3mf", ".zip", ".tgz"])
PICK = st.integers(0, 11)
STEP = st.integers(0, 3)


class Interrupted(Exception):
    pass


@dataclass
class Thing:
    """What the user thinks of as one file."""

    shapes: list[int]
    ids: dict = field(default_factory=dict)
    """By member and part's size, at the last whole run."""
    since: set[str] = field(default_factory=set)
    """What has happened to it since."""
    has_twin: bool = False
    """Of two files with the same bytes, either may be the one that an id follows."""


class Library(RuleBasedStateMachine):
    def __init__(self, encoder, work):
        super().__init__()
        self.work, self.encoder = Path(tempfile.mkdtemp(dir=work)), encoder
        self.root, self.numbers = self.work / "library", itertools.count(1)
        self.root.mkdir()
        (self.root / "anchor.stl").write_bytes(stl(0))  # an empty source counts as unplugged
        self.index = self.new_index()
        self.things: dict[Path, Thing] = {}
        self.last_seen, self.ended, self.snapshots = {}, set(), []

    def new_index(self):
        return Index(tempfile.mkdtemp(dir=self.work), encoder=self.encoder)

    def teardown(self):
        try:
            for path in self.things:
                if path.is_symlink() and not os.path.exists(path):  # it may loop, and so be out of reach
                    path.unlink()
            self.run()
            with self.new_index() as fresh:
                fresh.add(self.root)
                assert holdings(self.index) == holdings(fresh)
            assert not self.index.add(self.root).encoded
        finally:
            self.index.close()
            shutil.rmtree(self.work)

    def picked(self, number):
        paths = sorted(path for path in self.things if path.exists())
        return paths[number % len(paths)] if paths else None

    def free(self, name, suffix):
        """A path that a new file may take. What was there is lost."""
        (path := self.root / f"{name}{suffix}").parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        self.things.pop(path, None)
        return path

    # What users do to files

    @initialize(first=st.lists(st.tuples(NAMES, SUFFIXES), min_size=2, max_size=5))
    def begin(self, first):
        for name, suffix in first:
            self.add(name, suffix)
        self.run()

    @rule(name=NAMES, suffix=SUFFIXES)
    def add(self, name, suffix):
        path = self.free(name, suffix)
        self.things[path] = Thing([next(self.numbers) for _ in range(1 if suffix == ".stl" else 3)])
        path.write_bytes(content(suffix, self.things[path].shapes))

    @rule(pick=PICK, how=st.sampled_from(["in place", "by a rename", "to nothing"]))
    def edit(self, pick, how):
        if path := self.picked(pick):
            thing = self.things[path]
            thing.shapes = [*thing.shapes[1:], next(self.numbers)]
            thing.since.add("edited")
            data = b"" if how == "to nothing" else content(path.suffix, thing.shapes)
            if how == "by a rename":
                (self.work / "saving").write_bytes(data)
                (self.work / "saving").replace(path)
            else:
                path.write_bytes(data)

    @rule(pick=PICK, name=NAMES, how=st.sampled_from([shutil.copy, shutil.copy2, os.link, os.symlink]))
    def copy_or_link(self, pick, name, how):
        if (path := self.picked(pick)) and self.root / f"{name}{path.suffix}" not in {path, path.resolve()}:
            real, thing = path.resolve(), self.things[path]
            how(real, twin := self.free(name, path.suffix))
            thing.has_twin = True
            self.things[twin] = Thing(thing.shapes, has_twin=True)
            for other, each in self.things.items():  # a link to the new name now leads to this file too
                each.has_twin |= other.exists() and other.samefile(real)

    @rule(pick=PICK, name=NAMES)
    def move(self, pick, name):
        if (path := self.picked(pick)) and (to := self.root / f"{name}{path.suffix}") not in {
            path,
            path.resolve(),
        }:
            self.free(name, path.suffix)
            self.rename(path, to)

    @rule(first=PICK, second=PICK)
    def swap(self, first, second):
        one, other = self.picked(first), self.picked(second)
        if one != other and one.suffix == other.suffix and not (one.is_symlink() or other.is_symlink()):
            for source, to in [(one, self.work / "aside"), (other, one), (self.work / "aside", other)]:
                self.rename(source, to)

    @rule()
    def swap_folders(self):
        x, y, aside = self.root / "x", self.root / "y", self.work / "aside"
        for source, to in [(x, aside), (y, x), (aside, y)]:
            if source.exists():
                self.rename(source, to)

    @rule(pick=PICK)
    def delete(self, pick):
        if path := self.picked(pick):
            path.unlink()
            del self.things[path]

    @rule(pick=PICK)
    def hide_or_show(self, pick):
        if path := self.picked(pick):
            to = path.with_name(path.name[1:] if path.name.startswith(".") else f".{path.name}")
            if not os.path.lexists(to):
                self.rename(path, to)

    def rename(self, source, to):
        source.rename(to)
        for path in [path for path in self.things if path.is_relative_to(source)]:
            thing = self.things[to / path.relative_to(source)] = self.things.pop(path)
            thing.since.add("moved")

    # What they do to the index

    @rule()
    def run(self):
        report = self.index.add(self.root)
        assert not report.faults
        self.observe()
        items = self.index.items()
        self.ended |= {key for key, item in self.last_seen.items() if not os.path.exists(item.path)}
        for path, thing in self.things.items():
            ids = {
                (item.member, item.part and item.size_mm): item.id for item in items if item.path == str(path)
            }
            if not thing.has_twin and thing.since in ({"edited"}, {"moved"}, set()):
                assert all(thing.ids.get(key, item_id) == item_id for key, item_id in ids.items()), path
            thing.ids, thing.since = ids, set()

    @rule(step=STEP)
    def interrupt(self, step):
        def stop(done, total):
            if done == step:
                raise Interrupted

        with contextlib.suppress(Interrupted):
            self.index.add(self.root, progress=stop)
        self.observe()

    @rule(step=STEP, pick=PICK, action=st.sampled_from(["edit", "delete", "swap"]))
    def change_during_a_run(self, step, pick, action):
        def meddle(done, total):
            if done == step:
                arguments = {"edit": [pick, "in place"], "delete": [pick], "swap": [pick, pick + 1]}
                getattr(self, action)(*arguments[action])

        self.index.add(self.root, progress=meddle)
        self.observe()

    @rule(folder=st.sampled_from(FOLDERS), step=STEP)
    def drop_out(self, folder, step):
        """A folder is out of reach from some moment of a run. Nothing in it is lost, or called bad."""
        self.run()
        if not (path := self.root / folder).exists():
            return
        for file in path.rglob("*"):
            with contextlib.suppress(OSError):
                os.chmod(file, file.stat().st_mode)  # so that the run reads it
        before, hidden = (self.index.items(), self.index.status().failures), self.work / "hidden"

        def hide(done=0, total=0):
            if done == step - 1 and not hidden.exists():
                path.rename(hidden)
                path.symlink_to(path)  # every look at it fails, for root too

        hide(done=-1)
        self.index.add(self.root, progress=hide)
        if hidden.exists():
            path.unlink()
            hidden.rename(path)
        assert (self.index.items(), self.index.status().failures) == before

    @rule(pick=PICK)
    def forget(self, pick):
        if items := self.index.items():
            self.index.remove(items[pick % len(items)].id)

    @rule(how=st.sampled_from(["index", "merge", "merge on another machine"]))
    def keep_another_index(self, how):
        with self.new_index() as other:
            if how == "index":
                other.add(self.root)
            else:
                place = self.root.rename(self.root if how == "merge" else self.work / "elsewhere")
                other.merge(self.index.folder)
                place.rename(self.root)
                assert other.items() == self.index.items()
        self.snapshots.append(other.folder)

    @rule(pick=PICK)
    def merge(self, pick):
        if self.snapshots:
            self.index.merge(self.snapshots[pick % len(self.snapshots)])
            self.observe()
            for thing in self.things.values():  # the other index may have seen states that this one has not
                thing.since |= {"merged"} if thing.since else set()

    def observe(self):
        """An id stays at its place or with its bytes. Once its file is gone, it stays with its bytes."""
        for item in self.index.items():
            if before := self.last_seen.get(item.id):
                same_place = item.location == before.location and not item.part and item.id not in self.ended
                assert same_place or item.size_mm == before.size_mm, (before, item)
                assert bool(item.part) == bool(before.part)
            self.last_seen[item.id] = item
            self.ended.discard(item.id)


def content(suffix, shapes):
    if suffix == ".stl":
        return stl(shapes[0])
    if suffix == ".3mf":
        return plate(*((f"part {number}", block(number)) for number in shapes))
    return (zipped if suffix == ".zip" else tarred)({f"{number}.stl": stl(number) for number in shapes})


def holdings(index):
    items = [
        (replace(item, id="", parent=None), hash(index.vectors(item.id).tobytes())) for item in index.items()
    ]
    return Counter([*items, *index.status().failures])


@pytest.fixture
def one_describer(tiny, tiny_encoder, monkeypatch):
    """Every index shares its workers, as starting them would take most of the time."""
    shared = Describer(tiny.recipe, shutil.copy(tiny_encoder, tiny.folder / "shared.onnx"))
    monkeypatch.setattr(setup, "Describer", lambda *_: shared)
    monkeypatch.setattr(shared, "close", lambda: None)
    yield
    shared.workers.close()


def test_any_history_ends_in_a_fresh_index_and_ids_follow_their_objects(
    one_describer, tiny_encoder, tmp_path
):
    steps = settings(stateful_step_count=25, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Library(tiny_encoder, tmp_path), settings=steps)
