"""An index that keeps itself current."""

import contextlib
import shutil
import subprocess
import sys
import threading
import time
from subprocess import PIPE

import httpx
import pytest
import watchfiles
from filelock import FileLock
from meshes import as_stl, ring, stl
from packing import zipped
from PIL import Image

from shapeseek import Index
from shapeseek.describe.describer import Describer
from shapeseek.ingest import reading, watcher


def until(condition):
    deadline = time.monotonic() + 25  # less than the time between two whole scans
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def names(index):
    return sorted(item.name for item in index.items())


@contextlib.contextmanager
def watching(index, *sources, **options):
    stop, reports = threading.Event(), []
    options |= {"stop": stop, "on_report": reports.append}
    thread = threading.Thread(target=index.watch, args=sources, kwargs=options)
    thread.start()
    try:
        until(lambda: reports)
        yield reports
        assert thread.is_alive()
    finally:
        stop.set()
        thread.join()


def test_it_follows_saves_moves_and_deletions(tiny, write, files):
    write("a.stl", stl(1))
    write("gone/b.stl", stl(2))
    with watching(tiny, files, ignore=["*.bak.*"]):
        first = tiny.items()[0]
        write("new/deep/c.stl", stl(3))
        write("new/c.bak.stl", stl(4))
        (files / "a.stl").rename(files / "new/z.stl")
        shutil.rmtree(files / "gone")
        until(lambda: names(tiny) == ["c.stl", "z.stl"])
        write("new/z.stl", stl(5))
        until(lambda: tiny.item(first.id).size_mm != first.size_mm and not tiny.status().unencoded)


def test_it_sees_a_companion_and_a_photo_set_change(tiny, write, files):
    parts = ring(20, 8).export(file_type="gltf")
    for name, data in parts.items():
        write(f"models/{name}", data)
    Image.new("RGB", (8, 8), "red").save(write("photos/mug/1.png", b""))
    with watching(tiny, files / "models", files / "photos"):
        model, photos = tiny.items()
        for name, data in ring(20, 8).apply_scale(0.5).export(file_type="gltf").items():
            if name.endswith(".bin"):
                write(f"models/{name}", data)
        Image.new("RGB", (8, 8), "blue").save(files / "photos/mug/2.png")
        until(lambda: tiny.item(model.id).size_mm[0] == pytest.approx(model.size_mm[0] / 2))
        until(lambda: len(tiny.vectors(photos.id)) == 2)


@pytest.mark.parametrize("name", ["a.stl", "a.zip"])
def test_a_stalled_download_is_neither_an_item_nor_a_failure(tiny, write, files, name):
    data = as_stl(ring(20, 8)) if name == "a.stl" else zipped({"a.stl": as_stl(ring(20, 8))})
    with watching(tiny, files):
        write(name, data[: len(data) // 2])
        write("later.stl", stl(1))
        until(lambda: len(tiny))
        assert (names(tiny), tiny.status().failures) == (["later.stl"], [])
        write(name, data)
        until(lambda: names(tiny) == ["a.stl", "later.stl"])
        assert tiny.items()[0].notes == ()


def test_a_file_that_stays_bad_fails_in_the_end(tiny, write, files, monkeypatch):
    for module in reading, watcher:
        monkeypatch.setattr(module, "ARRIVING_SECONDS", 2)
    with watching(tiny, files):
        write("bad.stl", b"")
        until(lambda: tiny.status().failures)


@pytest.mark.parametrize("is_on_network", [True, False])
def test_without_events_it_scans(tiny, write, files, monkeypatch, is_on_network):
    def refuse(*_, **__):
        assert not is_on_network
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    monkeypatch.setattr(watcher, "is_on_network", lambda folder: is_on_network)
    with watching(tiny, files):
        write("a.stl", stl(1))
        until(lambda: len(tiny))


def test_a_source_that_was_away_is_watched_again(tiny, write, files):
    tiny.add(write("a.stl", stl(1)).parent)
    files.rename(away := files.with_name("away"))
    with watching(tiny) as reports:
        assert reports[0].unreachable and len(tiny) == 1
        (away / "b.stl").write_bytes(stl(2))
        away.rename(files)
        until(lambda: len(tiny) == 2)
        write("c.stl", stl(3))
        until(lambda: len(tiny) == 3)


def test_other_commands_write_meanwhile(tiny, write, files, cli):
    tiny.add(write("a/a.stl", stl(1)).parent)
    with watching(tiny):
        cli("remove", tiny.items()[0].id, "--index", tiny.folder)
        added = cli("index", write("b/b.stl", stl(2)).parent, "--json", "--index", tiny.folder)
        write("a/a.stl", stl(3))
        write("b/c.stl", stl(4))
        until(lambda: len(tiny) == 2)
        assert (added["added"], names(tiny)) == (1, ["b.stl", "c.stl"])


def test_a_new_file_does_not_wait_for_the_looks_of_the_others(tiny, write, files, monkeypatch):
    for number in range(60):
        write(f"{number}.stl", stl(number))
    encode, stop, lacking = Describer.encode, threading.Event(), []
    monkeypatch.setattr(Describer, "encode", lambda *given: time.sleep(0.5) or encode(*given))

    def look_in(done, total):
        if stages[-1] == "Encoding" and not (files / "new.stl").exists():
            write("new.stl", stl(99))
        if len(tiny) == 61:
            lacking.append(tiny.status().unencoded)
            stop.set()

    stages = []
    tiny.watch(files, stop=stop, progress=look_in, on_stage=stages.append)
    assert lacking[0] > 20


def test_serve_with_a_source_is_a_whole_first_run(write, files, tmp_path):
    write("a.stl", stl(1))
    command = [sys.executable, "-m", "shapeseek", "serve", files, "--preset", "fast", "--port", "0"]
    with subprocess.Popen(
        [*command, "--index", tmp_path / "new"], stdout=PIPE, stderr=PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[2]
            assert "1 added" in server.stdout.readline()
            write("Zahnrad.stl", stl(2))
            until(lambda: httpx.get(f"{address}api/search?text=zahnard", trust_env=False).json()["hits"])
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
    assert len(Index(tmp_path / "new").status().sources) == 1


def test_a_removed_path_stays_out(tiny, write, files):
    write("a.stl", stl(1))
    write("junk/b.stl", stl(2))
    with watching(tiny, files):
        Index(tiny.folder).remove(files / "a.stl", files / "junk")
        for number, name in enumerate(["a.stl", "junk/c.stl", "d.stl"], start=3):
            write(name, stl(number))
        until(lambda: len(tiny) and not tiny.status().unencoded)
        assert names(tiny) == ["d.stl"]


def test_a_folder_is_still_watched_when_a_source_takes_it_in(tiny, write, files):
    write("sub/a.stl", stl(1))
    with watching(tiny, files / "sub"):
        Index(tiny.folder).add(files)
        write("sub/b.stl", stl(2))
        until(lambda: len(tiny) == 2)


def test_it_listens_again_after_a_folder_was_made_anew_or_a_name_was_no_text(tiny, write, files):
    with watching(tiny, files):
        files.rmdir()
        write("a.stl", stl(1))
        until(lambda: len(tiny) == 1)
        write("b.stl", stl(2))
        until(lambda: len(tiny) == 2)
        write("\udcff.txt", b"")
        write("c.stl", stl(3))
        until(lambda: len(tiny) == 3)
        write("d.stl", stl(4))
        until(lambda: len(tiny) == 4)


def test_a_file_that_is_a_source_may_be_away_for_a_time(tiny, write):
    write("other.txt", b"")
    with watching(tiny, path := write("a.stl", stl(1))):
        path.unlink()
        until(lambda: not len(tiny))
        write("a.stl", stl(2))
        until(lambda: len(tiny))


def test_it_waits_for_a_writer_at_its_start(tiny, write, files, caplog):
    write("a.stl", stl(1))
    lock = FileLock(tiny.folder / "writer.lock", thread_local=False)
    lock.acquire()
    threading.Thread(target=lambda: until(lambda: "Another process" in caplog.text) or lock.release()).start()
    with watching(tiny, files):
        assert len(tiny) == 1


def test_a_library_that_is_watched_at_its_new_place_leaves_no_source_behind(tiny, write, files, tmp_path):
    tiny.add(write("a.stl", stl(1)).parent)
    with watching(tiny, moved := files.rename(tmp_path / "moved")):
        assert [source.path for source in tiny.status().sources] == [str(moved)]
