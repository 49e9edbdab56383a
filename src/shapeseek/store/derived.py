"""Arrays derived from the database, kept as files. Deleting them loses nothing, and damage is noticed."""

import contextlib
import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array
from shapeseek.atomic import move_into_place
from shapeseek.seals import LARGE, is_intact, seal
from shapeseek.stamps import ABSENT, stamp_at
from shapeseek.store.database import Database

# Raise this when a ranker's learned state changes its meaning.
_LAYOUT = "v5"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Saved:
    label: str
    """What it was made from."""
    arrays: dict[str, Array]
    mapped: dict[Path, str]
    """The stamps of the large files, which are memory-mapped and not copied."""

    def is_unchanged(self) -> bool:
        """Whether the arrays still hold what was checked. A mapping outlives its file's deletion."""
        return all(stamp_at(file) in {stamp, ABSENT} for file, stamp in self.mapped.items())


class Derived:
    """The newest saved state of each named thing."""

    def __init__(self, database: Database) -> None:
        self._database, self.folder = database, database.folder / "derived" / _LAYOUT

    def load(self, name: str) -> Saved | None:
        """None if it is absent, damaged or being replaced."""
        arrays, mapped = {}, {}
        try:
            folder = self.folder / name / (self.folder / name / "current").read_text("utf-8")
            label, *names = _intact(folder / "contents.txt").read_text("utf-8").split()
            for array in names:
                file = _intact(folder / f"{array}.npy")
                if file.stat().st_size > LARGE:
                    mapped[file] = stamp_at(file)
                arrays[array] = np.asarray(np.load(file, "r" if file in mapped else None))
        except (OSError, ValueError) as error:
            _log.debug("Nothing usable is saved for %s: %s", name, error)
            return None
        return Saved(label, arrays, mapped)

    def keep_only(self, prefix: str, names: list[str]) -> None:
        """Of the states whose names have this prefix, delete all but these."""
        for home in self.folder.glob(f"{prefix}*"):
            if home.name not in names:
                shutil.rmtree(home, ignore_errors=True)

    def save(self, name: str, label: str, arrays: dict[str, Array]) -> None:
        """Replace the state in one step. On a full or read-only disk it is simply not kept."""
        if self._database.is_read_only:
            return
        home = self.folder / name
        with contextlib.suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            older = [path for path in home.iterdir() if path.is_dir()]
            older += [layout for layout in self.folder.parent.iterdir() if layout != self.folder]
            folder = home / os.urandom(8).hex()
            folder.mkdir()  # on Windows, `mkdtemp` would keep other users out whatever the mode
            folder.chmod(home.stat().st_mode)
            try:
                for array_name, array in arrays.items():
                    with (folder / f"{array_name}.npy").open("wb") as file:
                        np.save(file, array, allow_pickle=False)
                        file.flush()
                        if file.tell() > LARGE:  # whose seal is trusted without a look, after a power cut too
                            os.fsync(file.fileno())
                (folder / "contents.txt").write_text(" ".join([label, *arrays]), "utf-8")
                for written in list(folder.iterdir()):
                    seal(written)
                (folder / "current").write_text(folder.name, "utf-8")
                move_into_place(folder / "current", home / "current")
            except OSError as error:
                _log.debug("Could not save %s: %s", name, error)
                older = [folder]
            for path in older:  # on Windows, a file that is still mapped stays until a later save
                shutil.rmtree(path, ignore_errors=True)


def _intact(file: Path) -> Path:
    if not is_intact(file):
        raise ValueError(f"{file} is damaged")
    return file
