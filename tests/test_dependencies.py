"""What the source imports is declared, and the lock serves every system that the README claims."""

import ast
import re
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
README, LOCK = ((ROOT / name).read_text("utf-8") for name in ("README.md", "uv.lock"))
problems = runpy.run_path(str(ROOT / "scripts/check_wheels.py"))["problems"]
# The metadata that would tell this is there only if the extra is installed.
PROVIDED_BY_EXTRAS = {"OCP": ["cadquery-ocp-novtk"], "cv2": ["opencv-python-headless"]}


def imported_modules():
    for file in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_module_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {canonicalize_name(Requirement(line).name) for group in groups for line in group}
    providers = packages_distributions() | PROVIDED_BY_EXTRAS
    modules = set(imported_modules()) - sys.stdlib_module_names - {"shapeseek"}
    assert {"numpy", "PIL", "OCP"} <= modules
    undeclared = {
        module
        for module in modules
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    }
    assert not undeclared


def test_the_lock_names_no_host_but_pypi():
    assert set(re.findall(r"://([^/\"]*)", LOCK)) == {"pypi.org", "files.pythonhosted.org"}


@pytest.mark.parametrize(
    ("true", "false", "complaint"),
    [
        ("x86-64 | 3.14 |", "x86-64 | 3.14, 3.15 |", "requires-python"),
        ("x86-64 | 3.14 |", "x86-64 | 3.14, 3.15 |", "Python 3.15: onnxruntime"),
        ("All but `baselines`", "All", "macOS 14 on Apple silicon, Python 3.14: opencv"),
        ("| System | Python |", "| Systems | Python |", "requires-python"),
    ],
)
def test_the_wheel_check_notices_a_false_claim(true, false, complaint):
    assert any(complaint in line for line in problems(README.replace(true, false), tomllib.loads(LOCK)))


def test_the_wheel_check_notices_a_wheel_for_too_new_a_system():
    found = list(problems(README, tomllib.loads(LOCK.replace("macosx_12_0_arm64", "macosx_15_0_arm64"))))
    assert any("llvmlite" in line for line in found)  # which only Numba asks for
    assert all(line.startswith("macOS 14 on Apple silicon") for line in found)
