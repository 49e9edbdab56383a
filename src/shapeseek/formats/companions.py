"""The other files that a model names: buffers, material libraries and textures."""

from pathlib import Path, PurePosixPath
from urllib.parse import unquote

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


class Companions:
    """Finds a model's companion files, never outside the folder being indexed."""

    def __init__(self, folder: Path, root: Path | None = None) -> None:
        self._folder = folder
        self._root = (root or folder).resolve()
        self.touched: set[Path] = set()
        """The files read, or where a missing one was expected. A change there changes the model."""

    def __getitem__(self, name: str) -> bytes:
        """Try the path as written, then its last part in any letter case beside the model."""
        written = name.replace("\\", "/").replace("\0", "").strip('"')
        spellings = [PurePosixPath(spelling) for spelling in (written, unquote(written))]
        places = [self._folder / spelling for spelling in spellings]
        if not any(map(self._usable, places)):
            self.touched.add(places[-1])
            names = {spelling.name.lower() for spelling in spellings}
            places = sorted(path for path in self._folder.iterdir() if path.name.lower() in names)
        for path in filter(self._usable, places):
            self.touched.add(path)
            return read_bytes(path)
        raise ReadError(f"the companion file {name} is missing, or outside the indexed folder")

    def _usable(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self._root) and path.is_file()
