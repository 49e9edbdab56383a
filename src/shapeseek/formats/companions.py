"""The other files that a model names: buffers, material libraries, textures and linked parts."""

import hashlib
import os
from abc import ABC, abstractmethod
from io import BytesIO
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from shapeseek.arrays import Array
from shapeseek.errors import ReadError

MAX_FILE_BYTES = 2**31


def read_bytes(path: Path) -> bytes:
    """A whole file, within the size limit."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ReadError(f"larger than the limit of {MAX_FILE_BYTES // 2**30} GiB")
        return path.read_bytes()
    except OSError as error:
        raise ReadError(error.strerror or str(error)) from error


class Companions(ABC):
    """Finds a model's companion files, and remembers what it gave out."""

    def __init__(self) -> None:
        self.hashes: set[bytes] = set()
        self.touched: set[str] = set()
        """The files read, or where a missing one was expected. A change there changes the model."""
        self._pictures: dict[str, Array | None] = {}

    def __getitem__(self, name: str) -> bytes:
        """Try the path as written, then its last part in any letter case beside the model."""
        written = name.replace("\\", "/").replace("\0", "").strip('"')
        data = self._find([PurePosixPath(spelling) for spelling in (written, unquote(written))])
        if data is None:
            raise ReadError(f"the companion file {name} is missing, or outside the indexed folder")
        self.hashes.add(hashlib.sha256(data).digest())
        return data

    def picture(self, name: str, notes: list[str]) -> Array | None:
        """A texture. One that is missing or damaged costs a note, not the model."""
        from shapeseek.formats.picture import read_picture

        if name not in self._pictures:
            try:
                self._pictures[name] = read_picture(BytesIO(self[name]))
            except ReadError as error:
                self._pictures[name] = None
                notes.append(str(error))
        return self._pictures[name]

    @abstractmethod
    def _find(self, spellings: list[PurePosixPath]) -> bytes | None: ...


class FolderCompanions(Companions):
    """Files near a model on disk, never outside ``root``, even through a link."""

    def __init__(self, folder: Path, root: Path | None = None) -> None:
        super().__init__()
        self._folder, self._root = folder, (root or folder).resolve()

    def _find(self, spellings: list[PurePosixPath]) -> bytes | None:
        places = [self._folder / spelling for spelling in spellings]
        if not any(map(self._usable, places)):
            self.touched.update(map(str, [places[-1], self._folder / places[-1].name]))
            names = {spelling.name.lower() for spelling in spellings}
            places = sorted(path for path in self._folder.iterdir() if path.name.lower() in names)
        for path in filter(self._usable, places):
            self.touched.add(str(path))
            return read_bytes(path)
        return None

    def _usable(self, path: Path) -> bool:
        return os.path.isfile(path) and path.resolve().is_relative_to(self._root)
