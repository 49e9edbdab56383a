"""Work that must grow with the input and no faster. These count steps; benchmarks/growth.py takes times."""

import asyncio
import io
import sys
import tarfile
import tracemalloc
import zipfile

import numpy as np
import pytest
from meshes import block, stl
from packing import seven_zipped, tarred, zipped

from shapeseek.formats.stl import stl_bytes
from shapeseek.sources.archives import list_archive
from shapeseek.web.app import create_app


def calls_in(function):
    """How many functions, of Python or C, this thread calls."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """How often worker processes have begun to unpack an archive: each time they make a temporary file."""
    (site := tmp_path / "site").mkdir()
    (log := tmp_path / "opened").touch()
    hook = f"lambda event, _: event == 'tempfile.mkstemp' and print(_, file=open({str(log)!r}, 'a'))"
    (site / "sitecustomize.py").write_text(f"import sys\nsys.addaudithook({hook})\n")
    monkeypatch.syspath_prepend(site)
    return lambda: sum("pycache" not in line for line in log.read_text().splitlines())


@pytest.mark.parametrize(
    "pack",
    [tarred, seven_zipped, lambda members: tarred({"inner.zip": zipped(members)})],
    ids=["tar", "7z", "nested"],
)
def test_an_archive_is_not_unpacked_for_each_member(opened, tiny, write, pack):
    members = {f"{number}.stl": stl(number) for number in range(10)}
    members |= {
        f"{number} turned.stl": stl_bytes(block(number).triangles[..., [1, 2, 0]]) for number in range(10)
    }
    tiny.add(write("a.tar", pack(members)))
    before = opened()
    assert len(tiny.duplicates()) == 10
    assert 1 <= opened() - before <= 2
    before = opened()
    assert {item.name: tiny.original(item.id) for item in tiny.items()} == members
    assert 1 <= opened() - before <= 4


def test_many_sources_and_removals_do_not_each_look_at_every_file(tiny, write):
    def steps(count):
        paths = [write(f"{count}/{number}.stl", stl(1)) for number in range(count)]
        tiny.add(*paths)
        return np.array([calls_in(lambda: tiny.add(*paths)), calls_in(lambda: tiny.remove(*paths))])

    steps(1)
    assert (steps(400) < 12 * steps(40)).all()


def test_hard_links_in_a_tar_cost_no_more_each_as_there_are_more(tmp_path):
    def steps(count):
        with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
            names = [f"{number}.dat" if number % 2 else f"{number}.stl" for number in range(count)]
            for name in names:
                (entry := tarfile.TarInfo(name)).size = 1
                archive.addfile(entry, io.BytesIO(b"x"))
            for name in names:
                link = tarfile.TarInfo(f"link to {name}.stl")
                link.type, link.linkname = tarfile.LNKTYPE, name
                archive.addfile(link)
        listings = []
        calls = calls_in(
            lambda: listings.append(list_archive(str(tmp_path / "a.tgz"), str(tmp_path / "scratch")))
        )
        assert len(listings[0].models) == 1.5 * count
        return calls

    steps(2)
    assert steps(600) < 12 * steps(60)


def test_look_alikes_cost_no_more_each_as_there_are_more(tiny, write):
    """Files that differ in their bytes alone, and so have one signature."""

    def memory(count):
        for number in range(count):
            write(f"{count}/{number}.stl", b"%80d" % number + stl(1)[80:])
        tiny.add(write(f"{count}/0.stl", stl(1)).parent, collection=str(count))
        tracemalloc.start()
        try:
            assert len(tiny.duplicates(str(count))[0].items) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    memory(2)
    assert memory(1000) < 12 * memory(100)


@pytest.mark.parametrize("name", ["a.stl", "a.zip"])
def test_a_download_is_never_held_whole(tiny, write, tmp_path, name):
    data = stl_bytes(np.tile(block(1).triangles, (25_000, 1, 1)))
    tiny.add(write(name, data if name == "a.stl" else zipped({"a.stl": data}, zipfile.ZIP_STORED)))
    item_id, sent = tiny.items()[0].id, []
    scope = {"type": "http", "method": "GET", "path": f"/api/originals/{item_id}", "query_string": b""}
    app = create_app(tiny)

    async def send(message):
        sent.append(len(message.get("body", b"")))

    tracemalloc.start()
    try:
        tiny.extract(item_id, tmp_path / "out.stl")
        asyncio.run(app(scope | {"headers": [(b"host", b"localhost")]}, asyncio.Event().wait, send))
        assert tracemalloc.get_traced_memory()[1] < len(data) / 3
    finally:
        tracemalloc.stop()
    assert (sum(sent), (tmp_path / "out.stl").read_bytes()) == (len(data), data)
