"""Geometry first, looks later, and upgrades."""

import threading

import numpy as np
import pytest
from meshes import as_stl, bracket, half, posed, ring, stl

from shapeseek import EncoderError, Index, ReadError, UsageError
from shapeseek.describe import describer, shelf


@pytest.fixture
def offline(monkeypatch):
    def refuse(*_):
        raise EncoderError("no weights")

    with monkeypatch.context() as patch:
        patch.setattr(describer, "open_encoder", refuse)
        yield patch


@pytest.fixture
def models(write, files):
    for name, mesh in {"bracket": bracket(1), "twin": posed(bracket(1)), "ring": ring(20, 8)}.items():
        write(f"{name}.stl", as_stl(mesh))
    write("block.stl", stl(3))
    return files


def test_everything_but_looks_works_without_the_encoder(tiny, models, offline, tmp_path):
    with pytest.raises(EncoderError):
        tiny.add(models)
    items = {item.name: item for item in tiny.items()}
    assert all(tiny.thumbnail(item.id) and item.size_mm for item in items.values())
    hits = tiny.search(items["bracket.stl"].id)
    assert (hits[0].name, hits[0].relation, len(hits), hits.unencoded) == ("twin.stl", "same shape", 3, 4)
    assert "0 of 4 items" in hits.notes[0]
    assert tiny.search(posed(ring(20, 8)))[0].name == "ring.stl"
    assert tiny.search(half(bracket(1)), partial=True)[0].relation == "part of"
    assert [hit.name for hit in tiny.search(text="brakcet")] == ["bracket.stl"]
    assert [hit.name for hit in tiny.search(holes=[8])] == ["ring.stl"]
    assert tiny.search(np.zeros((9, 9, 3), np.uint8)) == []
    assert (len(tiny.duplicates()), tiny.map(), tiny.status().unencoded) == (1, [], 4)
    for job in lambda: tiny.export(tmp_path / "out"), lambda: tiny.evaluate("folders"):
        with pytest.raises(UsageError, match="4 items have no looks"):
            job()

    offline.undo()
    report = tiny.refresh()
    assert (report.unchanged, report.encoded, tiny.search(text="ring").notes) == (4, 4, [])
    assert [item.id for item in tiny.items()] == [item.id for item in items.values()]


def test_all_is_listed_while_the_weights_are_on_their_way(tiny, models, monkeypatch):
    asked, arrived, load, seen = threading.Event(), threading.Event(), describer.open_encoder, []

    def download(*arguments):
        asked.set()
        assert arrived.wait(60)
        return load(*arguments)

    def look_in(done, total):
        if done == total and not arrived.is_set():
            seen.append((asked.wait(10), len(Index(tiny.folder).search(models / "ring.stl"))))
            arrived.set()

    monkeypatch.setattr(describer, "open_encoder", download)
    stages = []
    assert tiny.add(models, progress=look_in, on_stage=stages.append).encoded == 4
    assert (seen, stages) == ([(True, 4)], ["Measuring", "Encoding"])


def test_an_item_without_looks_is_found_among_those_that_have_them(tiny, models, write, monkeypatch):
    tiny.add(models)
    write("late.stl", as_stl(posed(ring(20, 8), 5)))

    def stop(stage):
        if stage == "Encoding":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tiny.add(models, on_stage=stop)
    hits = tiny.search(models / "ring.stl")
    assert [(hit.name, hit.copy) for hit in hits[:2]] == [("ring.stl", True), ("late.stl", True)]
    assert [hit.name for hit in tiny.search(hits[1].id)][:1] == ["ring.stl"]
    assert [hit.name for hit in tiny.search(ring(9, 3), folder=models / "late.stl")] == ["late.stl"]
    assert tiny.search(np.ones(48), folder=models / "late.stl") == []
    others = tiny.search(models / "block.stl")
    assert len(others) == 5 and [hit.score for hit in others] == sorted(
        (h.score for h in others), reverse=True
    )


def test_the_shelf_changes_no_vector(tiny, tiny_encoder, models, tmp_path, monkeypatch):
    reads, look = [], describer.Describer.look
    monkeypatch.setattr(describer.Describer, "look", lambda *given: reads.append(1) or look(*given))
    tiny.add(models)
    assert not reads and not (tiny.folder / "scratch").exists()
    monkeypatch.setattr(shelf, "_MOST_BYTES", 0)
    with Index(tmp_path / "other", encoder=tiny_encoder) as other:
        other.add(models)
        assert len(reads) == 4 and other.items() == tiny.items()
        assert all(np.array_equal(other.vectors(item.id), tiny.vectors(item.id)) for item in tiny.items())


def test_the_preset_may_change_until_the_first_looks(tiny_encoder, models, offline, tmp_path):
    with pytest.raises(EncoderError), Index(tmp_path / "index") as index:
        index.add(models)
    offline.undo()
    with Index(tmp_path / "index", encoder=tiny_encoder) as index:
        assert index.refresh().encoded == 4
    with pytest.raises(UsageError, match="--upgrade"):
        Index(tmp_path / "index", preset="fast")


def test_an_upgrade_keeps_ids_and_waits_for_every_file(tiny, models, write, tmp_path):
    tiny.add(models)
    tiny.add(write("../drive/far.stl", stl(9)).parent)
    ids, other = [item.id for item in tiny.items()], Index(tiny.folder)
    before, prepared = other.search(ids[0]), other.prepare(ring(9, 3))
    (tmp_path / "drive").rename(tmp_path / "unplugged")

    assert tiny.upgrade("fast").encoded == 4
    state = tiny.status()
    assert (state.recipe.encoder, state.upgrading_to.name, state.not_upgraded) == ("onnx", "fast", 1)
    assert [hit.score for hit in other.search(ids[0])] == [hit.score for hit in before]

    (tmp_path / "unplugged").rename(tmp_path / "drive")
    assert tiny.refresh().encoded == 1
    assert (tiny.recipe.name, tiny.status().upgrading_to, [item.id for item in tiny.items()]) == (
        "fast",
        None,
        ids,
    )
    with Index(tmp_path / "fresh", preset="fast") as fresh:
        fresh.add(models, tmp_path / "drive")
        assert other.search(ring(9, 3)) == fresh.search(ring(9, 3))
    with pytest.raises(UsageError, match="another recipe"):
        other.search(prepared)


def test_an_upgrade_can_be_called_off_and_can_lead_to_an_own_encoder(index, tiny_encoder, write, files):
    index.add(write("a/a.stl", stl(1)).parent, write("b/b.stl", stl(2)).parent)
    (files / "b").rename(files / "away")
    index.upgrade(encoder=tiny_encoder)
    assert (index.upgrade("fast").encoded, index.status().upgrading_to) == (0, None)
    index.upgrade(encoder=tiny_encoder)
    index.remove(files / "b")
    index.refresh()
    assert Index(index.folder).search(ring(9, 3))[0].name == "a.stl"
    assert index.vectors(index.items()[0].id).shape == (4, 48)


def test_ready_made_vectors_stop_an_upgrade(tiny, models):
    tiny.add(models)
    tiny.add_vectors(["v"], np.ones((1, 48)))
    with pytest.raises(UsageError, match="Ready-made"):
        tiny.upgrade("fast")
    assert tiny.status().upgrading_to is None


def test_a_file_whose_looks_cannot_be_made_is_a_failure(tiny, write, monkeypatch):
    def refuse(*_):
        raise ReadError("took too long")

    monkeypatch.setattr(describer.Describer, "look_on_shelf", refuse)
    report = tiny.add(write("a.stl", stl(1)))
    assert ([failure.cause for failure in report.failed], len(tiny)) == (["took too long"], 0)
    monkeypatch.undo()
    assert tiny.retry().encoded == 1
