"""Checks on what callers pass to `Index`."""

import os
from pathlib import Path

from shapeseek.errors import UsageError

PathLike = str | os.PathLike[str]
UP_AXES = ("auto", "x", "y", "z", "-x", "-y", "-z")


def absolute(path: PathLike) -> str:
    return os.path.abspath(os.path.expanduser(path))


def no_progress(done: int, total: int) -> None:
    pass


def checked_up(up: str | None) -> str | None:
    if up is not None and up.lower().removeprefix("+") not in UP_AXES:
        raise UsageError(f"Unknown up axis {up!r}. Choose from: {', '.join(UP_AXES)}.")
    return up and up.lower().removeprefix("+")


def new_folder(path: PathLike) -> Path:
    folder = Path(absolute(path))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder, and shapeseek never overwrites.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def check_name(name: str, what: str) -> None:
    if not name or not name.isprintable():
        raise UsageError(f"{what} must be printable text, not {name!r}.")
