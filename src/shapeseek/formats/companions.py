"""The other files that a model names: buffers, material libraries, textures and linked parts."""

import errno
import hashlib
import os
import re
import stat
import unicodedata
from abc import ABC, abstractmethod
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from shapeseek.arrays import Array
from shapeseek.errors import ReadError, Unreachable
from shapeseek.formats.files import read_file
from shapeseek.stamps import identity_of, stamp_at

_NO_SUCH_FILE = {errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL, errno.EILSEQ}
_ACCENT_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
_MISSING = "the companion file {} is missing, or outside the indexed folder"


def missing_in(message: str) -> list[str]:
    """The companions that an error or a note says are missing."""
    return list(dict.fromkeys(re.findall(_MISSING.format("(.+?)"), message)))


def folded(name: str) -> str:
    """The same in any letter case, and whether or not macOS has parted its accents from their letters."""
    return unicodedata.normalize("NFC", name).lower()


class Companions(ABC):
    """Finds a model's companion files, and remembers what it gave out."""

    def __init__(self) -> None:
        self.hashes: set[bytes] = set()
        self.identities: set[str] = set()
        self.stamps: dict[str, str] = {}
        """Of the files read, and where a missing one was expected. A change there changes the model."""
        self.places: dict[str, str] = {}
        """For each name that led to a file, the way there from the model's folder."""
        self.trouble: Unreachable | None = None
        """Set if one is there but could not be read. Readers go on without it, so the caller must look."""
        self._pictures: dict[str, Array | None] = {}

    def __getitem__(self, name: str) -> bytes:
        """Try the path as written, then its last part in any letter case beside the model."""
        written = name.replace("\\", "/").replace("\0", "").strip('"')
        try:
            found = self._find([PurePosixPath(spelling) for spelling in (written, unquote(written))])
        except (Unreachable, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            self.trouble = Unreachable(f"its companion file {name}: {cause}")
            raise self.trouble from error
        if found is None:
            raise ReadError(_MISSING.format(name))
        self.places[name], data = found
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
    def _find(self, spellings: list[PurePosixPath]) -> tuple[str, bytes] | None: ...


class FolderCompanions(Companions):
    """Files near a model on disk, never outside ``root``, even through a link.

    Links count as inside where the ``model`` itself is reached by one: in a linked folder, or when both
    files are links into one folder, as in a Hugging Face cache.
    """

    def __init__(self, folder: Path, root: Path | None = None, model: Path | None = None) -> None:
        super().__init__()
        self._folder, self._root, self._model = folder, root or folder, model

    def _find(self, spellings: list[PurePosixPath]) -> tuple[str, bytes] | None:
        places = [self._folder / spelling for spelling in spellings]
        if not any(map(self._usable, places)):
            self._note(places[-1], self._folder / places[-1].name)
            names = {folded(spelling.name) for spelling in spellings}
            places = [
                self._folder / unicodedata.normalize(form, str(spellings[-1])) for form in _ACCENT_FORMS
            ]
            places += sorted(path for path in self._folder.iterdir() if folded(path.name) in names)
        for path in filter(self._usable, places):
            self._note(path)
            data, status = read_file(path)
            self.identities.add(identity_of(status))
            return os.path.relpath(path, self._folder).replace(os.sep, "/"), data
        return None

    def _note(self, *paths: Path) -> None:
        for path in paths:
            self.stamps.setdefault(str(path), stamp_at(path))

    def _usable(self, path: Path) -> bool:
        try:
            return self._is_inside(path) and stat.S_ISREG(path.stat().st_mode)
        except ValueError:  # not a name that any file could have
            return False
        except OSError as error:
            if error.errno in _NO_SUCH_FILE:
                return False
            raise

    def _is_inside(self, path: Path) -> bool:
        target, roots = _real(path), [_real(self._root), _real(self._folder)]
        if any(map(target.is_relative_to, roots)):
            return True
        if not (self._model and self._model.is_symlink() and path.is_symlink()):
            return False
        return target.parent == _real(self._model).parent and any(
            map(_real(path.parent).is_relative_to, roots)
        )


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, it raises nothing for a loop of links."""
    return Path(os.path.realpath(path))
