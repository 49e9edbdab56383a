"""Windows, simulated: its shells, streams, registry, names, times and exit statuses, and its open files."""

import ast
import contextlib
import csv
import io
import mimetypes
import ntpath
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import numba
import numpy as np
import psutil
import pytest
import typer
from fastapi.testclient import TestClient
from meshes import stl
from packing import seven_zipped, tarred, zipped

from shapeseek import Index, ReadError, UsageError, atomic, cli, compiled, stamps
from shapeseek.cli import output, wildcards
from shapeseek.describe import originals, worker_main, workers
from shapeseek.errors import JobFault
from shapeseek.store import connections, derived, drives
from shapeseek.store.database import Database
from shapeseek.web.app import create_app

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the simulation needs Linux")


class Altered:
    """A module with some attributes changed, for one importer alone."""

    def __init__(self, module, **changes):
        self.__dict__.update(changes, module=module)

    def __getattr__(self, name):
        return getattr(self.module, name)


@pytest.fixture
def on_windows(monkeypatch):
    def convince(module):
        monkeypatch.setattr(module, "sys", Altered(sys, platform="win32"))

    return convince


# The command line


@pytest.fixture
def typed(on_windows, tmp_path, monkeypatch):
    """Run `shapeseek echo`, which returns its arguments as they were parsed."""
    on_windows(wildcards)
    monkeypatch.setattr(typer.core, "os", Altered(os, name="nt"))
    monkeypatch.setattr(cli.app, "registered_commands", list(cli.app.registered_commands))
    monkeypatch.chdir(tmp_path)
    for name in "b.stl", "a.stl", "old.bak", "a[1].obj", "a1.obj", "-v.ply":
        Path(name).touch()
    parsed = []

    @cli.app.command(cls=cli.app.registered_commands[0].cls)
    def echo(
        files: list[str],
        ignore: Annotated[str, typer.Option()] = "",
        each: Annotated[bool, typer.Option("--each")] = False,
    ):
        parsed[:] = files, ignore

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["shapeseek", "echo", *arguments])
        with pytest.raises(SystemExit, match=r"^0$"):
            cli.main()
        return parsed

    return run


@pytest.mark.parametrize(
    ("arguments", "files", "ignore"),
    [
        (["*.stl", "--ignore", "*.bak"], ["a.stl", "b.stl"], "*.bak"),
        (["--ignore=*.bak", "?.stl"], ["a.stl", "b.stl"], "*.bak"),
        (["--each", "*.stl", "--ignore", "~ $HOME"], ["a.stl", "b.stl"], "~ $HOME"),
        (["--ignore", "--ignore", "*.bak"], ["old.bak"], "--ignore"),
        (["--", "--ignore", "*.bak"], ["--ignore", "old.bak"], ""),
        (["a[1].obj", "a[1].*", "*.step"], ["a[1].obj", "a[1].obj", "*.step"], ""),
        (["*.ply"], ["./-v.ply"], ""),
    ],
)
def test_wildcards_are_expanded_in_arguments_but_not_in_options(typed, arguments, files, ignore):
    assert typed(*arguments) == [files, ignore]


def test_other_systems_leave_wildcards_to_the_shell(typed, monkeypatch):
    monkeypatch.setattr(wildcards, "sys", sys)
    assert typed("*.stl") == [["*.stl"], ""]


@contextlib.contextmanager
def piped(redirect=contextlib.redirect_stdout):
    """What has come through a pipe as Windows sets it up."""
    stream = io.TextIOWrapper(io.BufferedWriter(received := io.BytesIO()), "cp1252", newline="\r\n")
    with redirect(stream):
        yield received.getvalue


def test_csv_is_utf8_with_one_line_end_and_keeps_any_name():
    with piped() as received:
        output.print_csv(["n", "path"], [[1, "椅子.stl"], [2, os.fsdecode(b"\xff\n.stl")]])
        assert received() == '"n","path"\r\n1,"椅子.stl"\r\n'.encode() + b'2,"\xff\n.stl"\r\n'


def test_csv_keeps_half_a_surrogate_pair(monkeypatch):
    monkeypatch.setattr(sys, "getfilesystemencodeerrors", lambda: "surrogatepass")
    with piped() as received:
        output.print_csv(["path"], [["\ud83d.stl"]])
        assert received().decode(errors="surrogatepass") == '"path"\r\n"\ud83d.stl"\r\n'


def test_each_row_of_csv_is_sent_before_the_next_is_made():
    with piped() as received:
        output.print_csv(["lines so far"], ([received().count(b"\n")] for _ in range(3)))
        assert received().split(b"\r\n")[1:] == [b"1", b"2", b"3", b""]


def test_duplicates_as_csv(tiny, write, files):
    paths = {str(write(name, stl(1))) for name in ("椅子.stl", "b.stl")}
    tiny.add(files)
    with piped() as received:
        cli.app(["duplicates", "--csv", "--index", str(tiny.folder)], standalone_mode=False)
        assert b"\r\r" not in received()
        assert {row["path"] for row in csv.DictReader(received().decode().splitlines())} == paths


@pytest.mark.parametrize(("chosen", "expected"), [("", "椅\r\n".encode()), ("cp1252", b"\\u6905\r\n")])
def test_pipes_are_utf8_unless_the_user_chose_otherwise(on_windows, monkeypatch, chosen, expected):
    on_windows(output)
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    with piped() as results, piped(contextlib.redirect_stderr) as messages:
        output.prepare_streams()
        print("椅", flush=True)
        output.say("椅")
        assert results() == messages() == expected


def opens_text_by_the_code_page(call):
    name = ast.unparse(call.func).rpartition(".")[2]
    if any(keyword.arg == "encoding" for keyword in call.keywords):
        return False
    if name in {"read_text", "write_text"}:
        return len(call.args) <= (name == "write_text")
    if ast.unparse(call.func) == "open":
        modes = call.args[1:2]
    elif name == "open" and all(isinstance(each, ast.Constant) for each in call.args):  # a Path's
        modes = call.args[:1]
    else:
        return False
    return not modes or "b" not in ast.unparse(modes[0])


def test_no_text_file_is_opened_without_an_encoding():
    def offenders(code):
        calls = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
        return [ast.unparse(call) for call in calls if opens_text_by_the_code_page(call)]

    assert len(offenders("open(a); a.open('w'); a.open(); a.read_text(); a.write_text(b); a.open('rb')")) == 5
    sources = Path(atomic.__file__).parent.rglob("*.py")
    assert [call for file in sources for call in offenders(file.read_bytes())] == []


# The web app, and names


def test_the_page_is_served_whatever_the_registry_says(tiny):
    files = {"app.js": "text/javascript", "base/base.css": "text/css", "logo.svg": "image/svg+xml"}
    for name in files:
        mimetypes.add_type("text/plain", Path(name).suffix)
    client = TestClient(create_app(tiny), base_url="http://localhost")
    assert {name: client.get(name).headers["content-type"].split(";")[0] for name in files} == files


@pytest.mark.parametrize(
    ("member", "name"),
    [
        ("", "kit.zip"),
        ("parts/lid.stl", "lid.stl"),
        ("d:lid?.stl", "d_lid_.stl"),
        ("Nul.stl", "_Nul.stl"),
        ("com1 .tar.stl", "_com1 .tar.stl"),
        ("console.stl", "console.stl"),
    ],
)
def test_a_download_has_just_its_own_name_and_one_that_windows_takes(on_windows, monkeypatch, member, name):
    on_windows(originals)
    monkeypatch.setattr(originals, "os", Altered(os, path=ntpath))
    monkeypatch.setattr(originals, "sized_chunks", lambda *_: iter([(0, b"")]))
    location = originals.Location(r"C:\models\kit.zip", r"C:\models", member=member)
    assert originals.Original.at(location, None).name == name


@pytest.mark.parametrize(
    ("path", "is_share"),
    [(r"\\nas\a", True), (r"\\?\UNC\nas\a", True), (r"\\?\C:\a", False), (r"C:\a", False)],
)
def test_shares_are_told_from_long_local_paths(on_windows, monkeypatch, path, is_share):
    on_windows(drives)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [])
    monkeypatch.setattr(drives, "upwards", lambda _: [])
    assert drives.is_on_network(path) == is_share


def test_sqlite_is_given_the_very_path(tmp_path):
    with Index(folder := tmp_path / r"\\nas\椅 #1?%41") as index:
        index.add_vectors("a", [[1, 0]])
    assert list(tmp_path.rglob("index.sqlite")) == [folder / "index.sqlite"]


# Times, processes and caches


def test_a_stamp_is_the_same_for_an_open_file_and_tells_when_it_was_written(on_windows):
    def stamp(written, **times):
        return stamps.stamp_of(SimpleNamespace(st_size=9, st_mtime_ns=written, **times))

    on_windows(stamps)
    by_name, when_open = (
        stamp(5, st_birthtime_ns=2, st_ctime_ns=2),
        stamp(5, st_birthtime_ns=2, st_ctime_ns=7),
    )
    assert by_name == when_open
    assert stamps.changed_at(by_name) == 5
    assert stamp(5, st_birthtime_ns=8, st_ctime_ns=8) != by_name  # a copy in its place


@pytest.mark.parametrize(
    ("status", "error"), [(0xC0000005, ReadError), (3, ReadError), (1, JobFault), (0xC000013A, JobFault)]
)
def test_workers_get_no_ctrl_c_and_only_their_crashes_blame_a_file(on_windows, monkeypatch, status, error):
    flags = set()

    def start(*arguments, creationflags, **options):
        flags.add(creationflags)
        return subprocess.Popen(*arguments, **options)

    on_windows(workers)
    windows = Altered(subprocess, Popen=start, CREATE_NEW_PROCESS_GROUP=0x200, CREATE_NO_WINDOW=0x8000000)
    monkeypatch.setattr(workers, "subprocess", windows)
    monkeypatch.setattr(workers._Worker, "status", status)
    with pytest.raises(error), contextlib.closing(workers.Workers(1)) as pool:
        pool.call(os._exit, 9)
    assert flags == {0x8000200}


def test_with_no_limit_on_memory_its_lack_is_not_blamed_on_a_file(on_windows):
    on_windows(worker_main)
    assert isinstance(worker_main._limit_memory(2**30), JobFault)


def test_compiled_loops_are_not_cached_beside_the_source(on_windows, tmp_path, monkeypatch):
    on_windows(compiled)
    monkeypatch.setenv("SHAPESEEK_CACHE", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert compiled.kernel(lambda x: 2 * x)(21) == 42
    assert list(tmp_path.rglob("*.nbc"))
    assert numba.config.CACHE_DIR == ""


# Open files


def held_under(folder):
    """The files that this process or its workers have open or mapped."""
    paths = set()
    for process in psutil.Process(), *psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            paths |= {each.path for each in (*process.open_files(), *process.memory_maps())}
    return {path for path in paths if Path(path).is_relative_to(folder)}


@pytest.fixture
def refused(tmp_path, monkeypatch):
    """Deleting, renaming or replacing what is in use fails. This is the list of what was in use."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    refusals = []

    def guard(name):
        real = getattr(os, name)

        def guarded(*paths, **options):
            folder = os.readlink(f"/proc/self/fd/{options['dir_fd']}") if options.get("dir_fd") else ""
            if held := [file for path in paths for file in held_under(Path(folder, path).absolute())]:
                refusals.extend(held)
                raise PermissionError(13, "The file is being used by another process", held[0])
            return real(*paths, **options)

        monkeypatch.setattr(os, name, guarded)

    for name in "unlink", "remove", "rename", "replace":
        guard(name)
    return refusals


def test_nothing_is_in_use_when_it_is_deleted_or_replaced(tiny, write, files, tmp_path, refused):
    write("a.zip", zipped({"a.stl": stl(1), "inner.7z": seven_zipped({"b.stl": stl(2)})}))
    write("c.tar.gz", tarred({"c.stl": stl(1)}))
    tiny.add(files)
    for item in tiny.items():
        assert tiny.search(item.id)
        tiny.extract(item.id, f"{tmp_path}/extracted/")
    assert len(tiny.duplicates()) == 1
    assert tiny.export(tmp_path / "exported") == 3
    (files / "a.zip").unlink()
    assert tiny.add(files).removed == 2
    tiny.close()
    assert (refused, held_under(tmp_path), os.listdir(tmp_path / "temp")) == ([], set(), [])


def test_an_original_that_is_not_read_to_its_end_lets_go_of_its_archive(tiny, write, files):
    tiny.add(archive := write("a.zip", zipped({"a.stl": stl(1)})))
    refused, abandoned = (tiny.open_original(tiny.items()[0].id) for _ in range(2))
    assert held_under(files) == {str(archive)}
    with pytest.raises(UsageError, match="never overwrites"):
        refused.save(archive)
    next(iter(abandoned))
    assert not held_under(files)


def test_replacing_waits_for_a_short_use_but_not_for_ever(on_windows, tmp_path, monkeypatch, refused):
    on_windows(atomic)
    (file := tmp_path / "file").touch()
    with file.open() as reader:
        monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=lambda _: None))
        with pytest.raises(PermissionError):
            atomic.write_whole(file, b"lost")
        atomic.time.sleep = lambda _: reader.close()
        atomic.write_whole(file, b"new")
    assert file.read_bytes() == b"new"


def test_mapped_arrays_do_not_stop_a_save_and_go_with_a_later_one(tmp_path, monkeypatch, refused):
    monkeypatch.setattr(derived, "LARGE", 0)
    store = derived.Derived(Database(tmp_path / "index"))
    store.save("state", "first", {"rows": np.ones(9)})
    in_use = store.load("state")
    store.save("state", "second", {"rows": np.zeros(9)})
    assert refused and in_use.arrays["rows"].all() and store.load("state").label == "second"
    del in_use
    store.save("state", "third", {"rows": np.zeros(9)})
    assert len(list(store.folder.rglob("rows.npy"))) == 1


def test_a_snapshots_copy_is_deleted_only_once_it_is_closed(tmp_path, refused):
    with contextlib.closing(sqlite3.connect(tmp_path / "index.sqlite", isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE a (b)")
        connector = connections.Connector(tmp_path)
        connector.on_network = True
        first = connector.connect()
        writer.execute("INSERT INTO a VALUES (1)")
        second = connector.connect()
    del connector
    first.close()
    second.close()
    assert (refused, os.listdir(tmp_path / "temp")) == ([], [])


def test_a_restored_checkpoint_can_be_replaced(tmp_path, refused):
    torch = pytest.importorskip("torch")
    from shapeseek.train.loop import _restore, _save

    model, file = torch.nn.Linear(2, 2), tmp_path / "checkpoint.safetensors"
    optimiser = torch.optim.AdamW(model.parameters())
    model(torch.ones(2)).sum().backward()
    optimiser.step()
    for epochs in 1, 2:
        _save(file, model, optimiser, epochs)
        assert _restore(file, model, optimiser) == epochs
