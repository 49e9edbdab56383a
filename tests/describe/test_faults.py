"""A fault of the program is not blamed on a file."""

import os
import signal
import time

import psutil
import pytest
from meshes import stl
from packing import seven_zipped

from shapeseek import Index, ReadError, ShapeseekError
from shapeseek.describe.workers import Workers


@pytest.fixture
def in_workers(tmp_path, monkeypatch):
    """Have each new worker process run some code first. Returns a function that undoes it."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)

    def set_code(code):
        script = f"import sys\nif '-P' in sys.orig_argv:\n    exec({code!r})\n"
        (folder / "sitecustomize.py").write_text(script)
        return (folder / "sitecustomize.py").unlink

    return set_code


BUG = "import shapeseek.formats.stl as stl; stl.read_stl = lambda data: {}['oops']"


@pytest.mark.parametrize(
    ("code", "name", "cause"),
    [
        (BUG, "a.stl", "KeyError"),
        ("sys.modules['numba'] = None", "a.stl", "ModuleNotFoundError"),
        ("sys.modules['py7zr'] = None", "a.7z", "ModuleNotFoundError"),
        ("import shapeseek.sources.repacking as m; m._Repacker = None", "a.7z", "TypeError"),
        (
            "import os, shapeseek.formats.stl as stl; stl.read_stl = lambda _: os.kill(os.getpid(), 9)",
            "a.stl",
            "signal 9",
        ),
    ],
    ids=["a bug", "no module", "no module for an archive", "a bug in unpacking", "killed"],
)
def test_a_fault_keeps_the_item_and_is_tried_again(tiny, write, in_workers, caplog, code, name, cause):
    def save(number):
        return write(name, stl(number) if name == "a.stl" else seven_zipped({"a.stl": stl(number)}))

    tiny.add(save(1))
    tiny.close()
    before, mend = tiny.items(), in_workers(code)
    report = tiny.add(path := save(2))
    assert (report.failed, tiny.items()) == ([], before)
    assert cause in report.faults[str(path)]
    assert cause in caplog.text
    mend()
    tiny.close()
    assert tiny.add(path).updated == 1


def test_verbose_shows_the_workers_traceback(cli, tiny, write, in_workers, tmp_path):
    tiny.add(write("b.stl", stl(2)))
    in_workers(BUG)
    path, site = write("a.stl", stl(1)), {"PYTHONPATH": str(tmp_path / "site")}
    for command in "index", "search":
        said = cli(command, path, "--index", tiny.folder, check=False, env=site).stderr
        assert "KeyError: 'oops'" in said and "not of your files" in said
        for arguments in [command, path, "--verbose"], ["--verbose", command, path]:
            assert "in parse_model" in cli(*arguments, "--index", tiny.folder, check=False, env=site).stderr


def test_workers_that_cannot_start_stop_the_run(tiny, write, in_workers):
    in_workers("import os; os.write(2, b'broken installation'); os._exit(3)")
    with pytest.raises(ShapeseekError, match="broken installation") as raised:
        tiny.add(write("a.stl", stl(1)))
    assert not isinstance(raised.value, ReadError)
    assert tiny.status().failures == []


def test_a_crash_is_a_files_fault_only_if_other_shapes_pass(tiny, write, in_workers):
    tiny.add(write("a.stl", stl(1)))
    tiny.close()
    in_workers("import os, shapeseek.describe.looks as looks; looks.first_sight = lambda *_: os.abort()")
    with pytest.raises(ShapeseekError, match="even on a simple shape"):
        tiny.add(write("a.stl", stl(2)))
    assert len(tiny) == 1
    in_workers("import os, shapeseek.formats.stl as stl; stl.read_stl = lambda _: os.abort()")
    assert "crashed" in tiny.add(write("a.stl", stl(2))).failed[0].cause


def test_a_share_that_stalls_costs_no_item(tiny, write, in_workers, monkeypatch):
    tiny.add(write("a.stl", stl(1)))
    tiny.close()
    in_workers("import time, shapeseek.describe.loading as m; m.read_file = lambda _: time.sleep(60)")
    monkeypatch.setattr(Workers.__init__, "__defaults__", (0.5, 2**33))
    report = tiny.add(path := write("a.stl", stl(2)))
    assert "took longer" in report.unreachable[str(path)]
    assert len(tiny) == 1


def test_members_stay_while_the_extra_that_reads_them_is_missing(cli, tiny, write, tmp_path):
    ocp = pytest.importorskip("OCP")
    writer = ocp.STEPControl.STEPControl_Writer()
    writer.Transfer(ocp.BRepPrimAPI.BRepPrimAPI_MakeBox(1, 2, 3).Shape(), ocp.STEPControl.STEPControl_AsIs)
    writer.Write(str(tmp_path / "a.step"))
    tiny.add(path := write("a.7z", seven_zipped({"a.step": (tmp_path / "a.step").read_bytes()})))
    without = {
        "PYTHONPATH": str(write("site/sitecustomize.py", b"import sys; sys.modules['OCP'] = None").parent)
    }
    report = cli("index", path, "--json", "--index", tiny.folder, env=without)
    assert (report["unsupported"], report["items"]) == ({".step": 1}, 1)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_workers_that_died_idle_cost_no_file(tiny, write, files, number):
    others = set(psutil.Process().children())
    for each in range(12):
        write(f"{each}.stl", stl(each))
    tiny.add(files)
    for worker in set(psutil.Process().children()) - others:
        os.kill(worker.pid, number)
    time.sleep(0.1)
    report = tiny.add(write("new.stl", stl(50)))
    assert (report.added, report.failed) == (1, [])


def test_damaged_bytecode_in_the_cache_is_made_again(cli, tiny, write, tmp_path):
    tiny.add(write("a.stl", stl(1)))
    own_cache = {"SHAPESEEK_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    cli("index", write("b.stl", stl(2)), "--index", tiny.folder, env=own_cache)
    (file,) = (tmp_path / "cache").rglob("looks.*.pyc")
    file.write_bytes(file.read_bytes()[:200])
    assert cli("index", write("c.stl", stl(3)), "--json", "--index", tiny.folder, env=own_cache)["added"] == 1


def test_an_error_outside_the_index_does_not_blame_it(index, tmp_path):
    index.add_vectors("abcd", [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
    (tmp_path / "file").touch()
    labels = dict(zip("abcd", "xxyy", strict=True))
    for call, culprit in [
        (lambda: index.export(tmp_path / "file/out"), "file/out"),
        (lambda: index.evaluate(labels, out=tmp_path / "file/out"), "file/out"),
        (lambda: index.evaluate(labels, str(tmp_path / "absent.matrix")), "absent.matrix"),
        (lambda: index.search("a").save_sheet(tmp_path / "file/a.png"), "file/a.png"),
    ]:
        with pytest.raises(ShapeseekError, match=culprit) as raised:
            call()
        assert "The index" not in str(raised.value)
    assert len(Index(index.folder)) == 4
