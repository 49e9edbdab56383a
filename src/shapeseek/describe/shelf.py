"""Shapes that were slow to read wait in files between a run's two passes, so that none is read twice."""

import contextlib
import os
import pickle
import shutil
import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from shapeseek.describe.looks import Posed

_MOST_BYTES = 2 * 2**30
_BYTES_A_SECOND = 100e6


class Slot(NamedTuple):
    """One file's place on the shelf. Its methods run in worker processes."""

    file: str
    bytes_a_second: float = 0
    """How much room a second of saved work is worth."""
    most_bytes: int = 0

    def offer(self, shapes: dict[int, Posed], seconds: float) -> None:
        """By part. Whatever goes wrong, the file is only read again."""
        room = min(self.most_bytes, self.bytes_a_second * seconds)
        if sum(each.surface.vertices.nbytes + each.surface.faces.nbytes for each in shapes.values()) > room:
            return
        with contextlib.suppress(OSError):
            if len(data := pickle.dumps(shapes)) <= room:
                Path(self.file).write_bytes(data)

    def take(self) -> dict[int, Posed]:
        try:
            return pickle.loads(Path(self.file).read_bytes())  # type: ignore[no-any-return]
        except OSError, EOFError, pickle.UnpicklingError:
            return {}


class Shelf:
    """The fuller it is, the slower a file must be to get a place. Threads may share it."""

    def __init__(self, scratch: Path) -> None:
        # A name that cannot be guessed, as only this process's own workers may have written a pickle.
        self._folder = scratch / f"shelf-{os.urandom(12).hex()}"
        self._sizes: dict[str, int] = {}
        self._room = self._left = 0
        self._lock = threading.Lock()

    def slot(self, digest: str) -> Slot:
        with self._lock, contextlib.suppress(OSError):
            if not self._folder.exists():
                self._folder.mkdir(0o700, parents=True)
                self._room = self._left = min(_MOST_BYTES, shutil.disk_usage(self._folder).free // 10)
                self._sizes.clear()
        return Slot(str(self._folder / digest), _BYTES_A_SECOND * self._left / max(self._room, 1), self._left)

    def count(self, digest: str) -> None:
        """After its slot was offered something."""
        with self._lock, contextlib.suppress(OSError):
            self._sizes[digest] = (self._folder / digest).stat().st_size
            self._left -= self._sizes[digest]

    def holding(self, digest: str) -> Slot | None:
        return Slot(str(self._folder / digest)) if digest in self._sizes else None

    def clear(self, digest: str) -> None:
        with self._lock, contextlib.suppress(OSError, KeyError):
            self._left += self._sizes.pop(digest)
            (self._folder / digest).unlink()
