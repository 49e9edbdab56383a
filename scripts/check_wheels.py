"""Check that uv.lock has a wheel of every package for each system, Python and extra that the README claims.

It reads only those two files, so it runs anywhere and offline.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).parents[1]

Package = dict[str, Any]


@dataclass(frozen=True)
class System:
    """The oldest machine that a row of the README admits."""

    sys_platform: str
    machine: str
    release: str
    wheel_platforms: tuple[str, ...]


def linux(machine: str) -> System:
    names = ["manylinux1", "manylinux2010", "manylinux2014", *(f"manylinux_2_{n}" for n in range(5, 29))]
    return System("linux", machine, "4.18.0", tuple(f"{name}_{machine}" for name in names))


def mac(version: int, machine: str) -> System:
    return System("darwin", machine, f"{version + 9}.0.0", tuple(tags.mac_platforms((version, 0), machine)))


SYSTEMS = {
    "Linux on x86-64, glibc 2.28 or later": linux("x86_64"),
    "Linux on arm64, glibc 2.28 or later": linux("aarch64"),
    "Windows on x86-64": System("win32", "AMD64", "10", ("win_amd64",)),
    "macOS 15 or later on Apple silicon": mac(15, "arm64"),
    "macOS 14 on Apple silicon": mac(14, "arm64"),
}


@dataclass(frozen=True)
class Target:
    """A system with one Python, and the extras that it must do without."""

    name: str
    minor: int
    lacking: tuple[str, ...]

    def meets(self, marker: str) -> bool:
        system = SYSTEMS[self.name]
        kernel = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}[system.sys_platform]
        return Marker(marker).evaluate(
            {
                "implementation_name": "cpython",
                "os_name": "nt" if system.sys_platform == "win32" else "posix",
                "platform_machine": system.machine,
                "platform_python_implementation": "CPython",
                "platform_release": system.release,
                "platform_system": kernel,
                "python_full_version": f"3.{self.minor}.0",
                "python_version": f"3.{self.minor}",
                "sys_platform": system.sys_platform,
            }
        )

    def wheel_tags(self) -> set[tags.Tag]:
        python, name, platforms = (3, self.minor), f"cp3{self.minor}", SYSTEMS[self.name].wheel_platforms
        return {*tags.cpython_tags(python, [name], platforms), *tags.compatible_tags(python, name, platforms)}


def claimed_targets(readme: str) -> list[Target]:
    """From the table whose rows are such as ``| System | 3.14, 3.15 | All but `torch` |``."""
    table = readme.partition("| System | Python | Extras |\n|---|---|---|\n")[2].partition("\n\n")[0]
    targets = []
    for row in table.splitlines():
        name, pythons, extras = (cell.strip() for cell in row.strip("|").split("|"))
        lacking = tuple(re.findall(r"`(\w+)`", extras))
        targets += [Target(name, int(minor), lacking) for minor in re.findall(r"3\.(\d+)", pythons)]
    return targets


def installed_on(target: Target, lock: dict[str, Any]) -> list[Package]:
    """What `uv sync` takes, with the tests' packages and every extra that the target can have."""
    (project,) = (package for package in lock["package"] if "editable" in package["source"])
    waiting = [*project["dependencies"], *project["dev-dependencies"]["dev"]]
    for extra, dependencies in project["optional-dependencies"].items():
        if extra not in target.lacking:
            waiting += dependencies
    followed, found = [], {}
    while waiting:
        dependency = waiting.pop()
        if dependency in followed or ("marker" in dependency and not target.meets(dependency["marker"])):
            continue
        followed.append(dependency)
        package = _locked(dependency, lock)
        found[package["name"], package["version"]] = package
        waiting += package.get("dependencies", [])
        for extra in dependency.get("extra", []):
            waiting += package["optional-dependencies"][extra]
    return [found[key] for key in sorted(found)]


def _locked(dependency: dict[str, Any], lock: dict[str, Any]) -> Package:
    """A dependency names a version only where the lock holds several."""
    named = (package for package in lock["package"] if package["name"] == dependency["name"])
    return next(each for each in named if dependency.get("version") in {None, each["version"]})


def problems(readme: str, lock: dict[str, Any]) -> Iterator[str]:
    targets = claimed_targets(readme)
    admitted = {minor for minor in range(100) if f"3.{minor}.0" in SpecifierSet(lock["requires-python"])}
    if admitted != {target.minor for target in targets}:
        yield f"requires-python is {lock['requires-python']}, but the README's table names other Pythons."
    for target in targets:
        usable = target.wheel_tags()
        for package in installed_on(target, lock):
            files = (wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", []))
            if not any(usable & parse_wheel_filename(file)[3] for file in files):
                release = f"{package['name']} {package['version']}"
                yield f"{target.name}, Python 3.{target.minor}: {release} has no wheel."


def main() -> None:
    readme, lock = ((ROOT / name).read_text("utf-8") for name in ("README.md", "uv.lock"))
    if found := list(problems(readme, tomllib.loads(lock))):
        sys.exit("\n".join(found))
    print(f"Every package has a wheel for all {len(claimed_targets(readme))} pairs of system and Python.")


if __name__ == "__main__":
    main()
