"""Writing so that a kill, a full disk or a second writer never leaves half of anything."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from shapeseek.errors import FileError, UsageError
from shapeseek.paths import PathLike, absolute

_UNFINISHED = ".shapeseek-{}.part"
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1)


@contextlib.contextmanager
def whole_file(path: Path, overwrite: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete."""
    unfinished = _unfinished_in(path.parent)
    try:
        with unfinished.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            path.touch(exist_ok=False)
        move_into_place(unfinished, path)
    finally:
        with contextlib.suppress(OSError):
            unfinished.unlink()


def move_into_place(finished: Path, path: Path) -> None:
    """Windows refuses while either is open, as a reader or a virus scanner may have it for a moment."""
    if sys.platform == "win32":
        for pause in _PAUSES:
            with contextlib.suppress(PermissionError):
                finished.replace(path)
                return
            time.sleep(pause)
    finished.replace(path)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


@contextlib.contextmanager
def new_folder(path: PathLike) -> Iterator[Path]:
    """A place to write. What it holds appears in the new or empty folder ``path`` once all is done."""
    folder = Path(absolute(path))
    unfinished = _unfinished_in(folder)
    with writing_to(folder):
        existed = folder.exists()
        left_by_kills = set(folder.glob(_UNFINISHED.format("*") + "/"))
        if existed and (not folder.is_dir() or set(folder.iterdir()) - left_by_kills):
            raise UsageError(f"{folder} is not an empty folder, and shapeseek never overwrites.")
        for leftover in left_by_kills:
            shutil.rmtree(leftover)
        unfinished.mkdir(parents=True)
        try:
            yield unfinished
            for written in list(unfinished.iterdir()):
                move_into_place(written, folder / written.name)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
            if not existed and not any(folder.iterdir()):
                folder.rmdir()


@contextlib.contextmanager
def writing_to(path: PathLike) -> Iterator[None]:
    """Name an output in the system's errors, which often name no file or only a temporary one."""
    try:
        yield
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"Could not write {os.fspath(path)}: {error.strerror or error}.") from error


def _unfinished_in(folder: Path) -> Path:
    return folder / _UNFINISHED.format(os.urandom(4).hex())
