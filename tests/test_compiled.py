import os
import subprocess
import sys

import pytest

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
