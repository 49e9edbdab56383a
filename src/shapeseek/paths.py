"""Paths as users give them."""

import os
from pathlib import Path

from shapeseek.errors import UsageError

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> str:
    return os.path.abspath(os.path.expanduser(path))


def is_under(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def new_folder(path: PathLike) -> Path:
    folder = Path(absolute(path))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder, and shapeseek never overwrites.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
