import inspect
import os
import subprocess
import sys
from pathlib import Path

from shapeseek import Index


def test_the_wheel_works_outside_the_checkout(library, tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True
    )
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", *tmp_path.glob("*.whl"), tmp_path / "site"], check=True
    )
    script = f"""
import shapeseek
assert shapeseek.__file__.startswith({str(tmp_path)!r})
index = shapeseek.Index("index", preset="fast")
assert index.add("library").added == 3 and index.search("library/mug.stl")[0].name == "mug.stl"
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment).returncode == 0


def test_tools_can_read_every_signature_of_an_index():
    methods = inspect.getmembers(Index, inspect.isfunction)
    assert "Duplicates" in {name: str(inspect.signature(method)) for name, method in methods}["duplicates"]
