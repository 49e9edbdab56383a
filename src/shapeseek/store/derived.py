"""Arrays derived from the database, kept as memory-mapped files. Deleting them loses nothing."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from shapeseek.arrays import Array

# Raise this when a ranker's learned state changes its meaning.
_LAYOUT = "v1"


class Derived:
    """The newest saved state of each named thing, with the generation that it was made from."""

    def __init__(self, index_folder: Path) -> None:
        self.folder = index_folder / "derived" / _LAYOUT

    def load(self, name: str) -> tuple[str, dict[str, Array]] | None:
        """The generation and the arrays, or None if they are absent, damaged or being replaced."""
        try:
            generation, folder, *names = (self.folder / name / "current").read_text().split()
            files = {array: self.folder / name / folder / f"{array}.npy" for array in names}
            return generation, {array: np.asarray(np.load(file, "r")) for array, file in files.items()}
        except (OSError, ValueError, EOFError):
            return None

    def keep_only(self, prefix: str, names: list[str]) -> None:
        """Of the states whose names have this prefix, delete all but these."""
        for home in self.folder.glob(f"{prefix}*"):
            if home.name not in names:
                shutil.rmtree(home, ignore_errors=True)

    def save(self, name: str, generation: str, arrays: dict[str, Array]) -> None:
        """Replace the state in one step. On a full or read-only disk it is simply not kept."""
        home = self.folder / name
        with contextlib.suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            older = [path for path in home.iterdir() if path.is_dir()]
            folder = Path(tempfile.mkdtemp(dir=home))
            folder.chmod(home.stat().st_mode)
            try:
                for array_name, array in arrays.items():
                    with (folder / f"{array_name}.npy").open("wb") as file:
                        np.save(file, array, allow_pickle=False)
                        file.flush()
                        os.fsync(file.fileno())
                (folder / "current").write_text(" ".join([generation, folder.name, *arrays]))
                (folder / "current").replace(home / "current")
            except OSError:
                older = [folder]
            for path in older:
                shutil.rmtree(path, ignore_errors=True)
