import os
import subprocess
import sys

import pytest
from limits import files_up_to

SCRIPT = """
from shapeseek.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), double.stats.cache_hits.total())
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_compiled_loops_are_cached_and_made_again_if_cut_short(tmp_path, suffix):
    def run():
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output(
            [sys.executable, tmp_path / "script.py"], env=settings, text=True
        ).split()

    (tmp_path / "script.py").write_text(SCRIPT)
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:100])
    assert [run(), run()] == [["42", "0"], ["42", "1"]]


def run_where_numba_cannot_write(tmp_path, cache):
    """A file in a folder's place stops root too."""
    if not (tmp_path / "script.py").exists():
        (tmp_path / "script.py").write_text(SCRIPT)
    for name in "__pycache__", "home":
        (tmp_path / name).touch()
    settings = {name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    settings["SHAPESEEK_CACHE"] = str(tmp_path / cache)
    command = [sys.executable, tmp_path / "script.py"]
    return subprocess.check_output(command, env=os.environ | settings, text=True).split()


def test_loops_run_with_no_cache_that_can_be_written(tmp_path):
    assert run_where_numba_cannot_write(tmp_path, "home") == ["42", "0"]


def test_our_cache_folder_stands_in_for_numbas(tmp_path):
    assert [run_where_numba_cannot_write(tmp_path, "ours") for _ in range(2)] == [["42", "0"], ["42", "1"]]


def test_loops_run_on_a_full_disk(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py"]
    assert subprocess.check_output(command, preexec_fn=files_up_to(10), text=True).split() == ["42", "0"]
