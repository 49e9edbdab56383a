"""What has become of a file that was indexed. In doubt it is still there: trouble is not deletion."""

import contextlib
import os
import stat
from collections.abc import Iterable

from shapeseek.formats.kinds import PICTURE_SUFFIXES, suffix_of
from shapeseek.paths import Speller, upwards
from shapeseek.sources.passing_over import Rules, is_hidden
from shapeseek.sources.photo_sets import photo_sets
from shapeseek.sources.walk import Scan, look_at, mount_of, target_was_deleted

NOT_MOUNTED = "it holds no models now; its drive may not be mounted"


def is_mounted(mount: str) -> bool:
    """Windows calls any drive letter a mount point, plugged in or not."""
    return os.path.ismount(mount) and os.path.isdir(mount)


class Disk:
    """It lists each folder once, so make a new one for each job."""

    def __init__(self, scans: Iterable[Scan] = ()) -> None:
        self._speller = Speller()
        self._photo_sets: dict[str, dict[str, tuple[str, ...]]] = {}
        self._repeats = {(scan.rules.root, folder) for scan in scans for folder in scan.repeats}

    def is_gone(self, path: str, root: str, mount: str) -> bool:
        """Whether a scan of ``root`` would miss this file or photo set, although its drive is there."""
        if self._repeats and any((root, folder) in self._repeats for folder in upwards(path)):
            return True
        try:
            if _is_file(path) or self.pictures(path):
                return self._speller(path) != path  # renamed to another letter case
            nearest = next(filter(os.path.lexists, upwards(path)), path)
            if (
                os.path.islink(nearest)
                and not os.path.exists(nearest)
                and not target_was_deleted(nearest, root)
            ):
                return False
        except OSError:
            return False
        return is_mounted(mount)

    def pictures(self, path: str) -> tuple[str, ...]:
        """The pictures of the photo set that has this path, if there is one. Raises `OSError`."""
        if suffix_of(path) in PICTURE_SUFFIXES and _is_file(path):
            return (path,)
        return self._sets_in(path).get(path) or self._sets_in(os.path.dirname(path)).get(path, ())

    def origin_at(self, path: str) -> str | None:
        """The origin of what lies at a path now, if that can be told."""
        with contextlib.suppress(OSError):
            return look_at(path, "", "", self.pictures(path)).origin
        return None

    def rescan(self, path: str, rules: Rules) -> Scan:
        """Look again at one file or photo set."""
        try:
            found = look_at(path, rules.root, mount_of(path), self.pictures(path), rules.ignore)
            return Scan(path, rules, [found])
        except OSError as error:
            return Scan(path, rules, unreachable={path: error.strerror or str(error)})

    def _sets_in(self, folder: str) -> dict[str, tuple[str, ...]]:
        if folder not in self._photo_sets:
            try:
                with os.scandir(folder) as listing:
                    files = [entry.path for entry in listing if _is_picture(entry)]
            except FileNotFoundError, NotADirectoryError:
                files = []
            self._photo_sets[folder] = photo_sets(folder, files) if files else {}
        return self._photo_sets[folder]


def _is_file(path: str) -> bool:
    """Unlike `os.path.isfile`, it raises where it cannot tell."""
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError, NotADirectoryError:
        return False


def _is_picture(entry: os.DirEntry[str]) -> bool:
    return suffix_of(entry.name) in PICTURE_SUFFIXES and not is_hidden(entry.name) and entry.is_file()
