"""The other files that a model names: buffers, material libraries, textures and linked parts."""

import errno
import hashlib
import os
import stat
from abc import ABC, abstractmethod
from io import BytesIO
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from shapeseek.arrays import Array
from shapeseek.errors import ReadError, Unreachable
from shapeseek.formats.files import read_file
from shapeseek.stamps import identity_of, stamp_at

_NO_SUCH_FILE = {errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL, errno.EILSEQ}


class Companions(ABC):
    """Finds a model's companion files, and remembers what it gave out."""

    def __init__(self) -> None:
        self.hashes: set[bytes] = set()
        self.identities: set[str] = set()
        self.stamps: dict[str, str] = {}
        """Of the files read, and where a missing one was expected. A change there changes the model."""
        self.trouble: Unreachable | None = None
        """Set if one is there but could not be read. Readers go on without it, so the caller must look."""
        self._pictures: dict[str, Array | None] = {}

    def __getitem__(self, name: str) -> bytes:
        """Try the path as written, then its last part in any letter case beside the model."""
        written = name.replace("\\", "/").replace("\0", "").strip('"')
        try:
            data = self._find([PurePosixPath(spelling) for spelling in (written, unquote(written))])
        except (Unreachable, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            self.trouble = Unreachable(f"its companion file {name}: {cause}")
            raise self.trouble from error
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
            self._note(places[-1], self._folder / places[-1].name)
            names = {spelling.name.lower() for spelling in spellings}
            places = sorted(path for path in self._folder.iterdir() if path.name.lower() in names)
        for path in filter(self._usable, places):
            self._note(path)
            data, status = read_file(path)
            self.identities.add(identity_of(status))
            return data
        return None

    def _note(self, *paths: Path) -> None:
        for path in paths:
            self.stamps.setdefault(str(path), stamp_at(path))

    def _usable(self, path: Path) -> bool:
        try:
            return Path(os.path.realpath(path)).is_relative_to(self._root) and stat.S_ISREG(
                path.stat().st_mode
            )
        except ValueError:  # not a name that any file could have
            return False
        except OSError as error:
            if error.errno in _NO_SUCH_FILE:
                return False
            raise
